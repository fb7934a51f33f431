/* Algorithm 7 on many messages. Each of Keccak's ways has a slot, all slots make an attempt
 * together, and one that succeeds takes the next message. */
#include "common/bytes.h"
#include "mldsa/attempt.h"
#include "mldsa/host/batch.h"

/* mu and the mask's seed are hashed for this many messages at once. */
#define QUEUE (2 * PQRIG_MAX_WAYS)

typedef struct {
    uint8_t mu[MLDSA_HASH_BYTES], seed[MLDSA_HASH_BYTES];
} hashed;

typedef struct {
    signing s;
    uint8_t *signature;
    unsigned attempts;
} slot;

/* What a slot keeps from one round of hashing to the next, after the head of its work area. */
#define SLOT_BYTES(k, l) MLDSA_WORK_BYTES((k) + (l))

typedef struct {
    pqrig_job jobs[PQRIG_MAX_WAYS * MLDSA_MAX_L];
    slot slots[PQRIG_MAX_WAYS]; /* the busy ones come first */
    uint8_t blocks[PQRIG_MAX_WAYS][PQRIG_SHAKE256_RATE];
    hashed queue[QUEUE]; /* this and all after it are secret */
    mldsa_ntt y_hat[MLDSA_MAX_L];
    PQRIG_ALIGNED uint8_t areas[PQRIG_MAX_WAYS * SLOT_BYTES(MLDSA_MAX_K, MLDSA_MAX_L)];
} signers;
_Static_assert(sizeof(signers) <= PQRIG_BATCH_WORK_BYTES, "it is the work area");
_Static_assert(2 * QUEUE <= PQRIG_MAX_WAYS * MLDSA_MAX_L, "the queue's jobs fit");

/* Lines 6 and 7. */
static void fill_queue(signers *all, const pqrig_keccak *keccak, const mldsa_private *key,
                       size_t count, const pqrig_message *messages, const uint8_t *randomness) {
    for (size_t i = 0; i < count; i++) {
        hashed *item = &all->queue[i];
        pqrig_job seed =
            pqrig_hash_job(item->seed, sizeof item->seed, PQRIG_SHAKE256, key->key, sizeof key->key,
                           randomness + i * PQRIG_RANDOMNESS_BYTES, PQRIG_RANDOMNESS_BYTES);
        seed.in[2] = (pqrig_span){item->mu, sizeof item->mu};
        pqrig_put_job(&all->jobs[2 * i], mldsa_message_job(item->mu, key->tr, &messages[i]));
        pqrig_put_job(&all->jobs[2 * i + 1], pqrig_chained(seed));
    }
    pqrig_run_jobs(keccak, all->jobs, 2 * count);
}

/* Lines 11 to 15. The stream of each mask waits in the room of a polynomial of w, as l <= k. */
static void commit_all(signers *all, const pqrig_keccak *keccak, const mldsa_params *p,
                       unsigned busy) {
    pqrig_job *job = all->jobs;
    for (slot *slot = all->slots; slot < all->slots + busy; slot++) {
        for (unsigned j = 0; j < p->l; j++) {
            pqrig_put_job(job++, mldsa_mask_job((uint8_t *)&slot->s.w[j], p, slot->s.work->seed,
                                                slot->attempts * p->l + j));
        }
    }
    pqrig_run_jobs(keccak, all->jobs, busy * p->l);
    for (unsigned i = 0; i < busy; i++) {
        signing *s = &all->slots[i].s;
        for (unsigned j = 0; j < p->l; j++) {
            s->kernels->unpack(&s->y[j], (const uint8_t *)&s->w[j], p->z_bits, p->gamma1);
        }
        multiply_masks(s);
        pqrig_put_job(&all->jobs[i],
                      mldsa_commitment_job(all->slots[i].signature, p, s->work->mu, s->work->w1));
    }
    pqrig_run_jobs(keccak, all->jobs, busy);
    for (unsigned i = 0; i < busy; i++) {
        mldsa_publish_challenge(p, all->slots[i].signature);
        pqrig_put_job(&all->jobs[i],
                      mldsa_challenge_job(all->blocks[i], p, all->slots[i].signature));
    }
    pqrig_run_jobs(keccak, all->jobs, busy);
}

/* Lines 16 to 33. Frees the slots that succeed, and returns how many are still busy. */
static unsigned respond_all(signers *all, const mldsa_params *p, unsigned busy, int *status) {
    for (unsigned i = busy; i-- > 0;) {
        slot *current = &all->slots[i];
        pqrig_mldsa_challenge_from(&current->s.work->challenge, p, all->blocks[i],
                                   current->signature);
        if (respond(&current->s) && make_hints(&current->s)) {
            encode(current->signature, &current->s);
            slot freed = *current;
            *current = all->slots[--busy], all->slots[busy] = freed;
        } else if (++current->attempts == MLDSA_MAX_ATTEMPTS) {
            *status = PQRIG_INCONSISTENT_KEY;
        }
    }
    return busy;
}

int pqrig_mldsa_sign_many(const pqrig_signer *signer, size_t count, uint8_t *signatures,
                          size_t *lengths, const void *loaded_private,
                          const pqrig_message *messages, const uint8_t *randomness, void *area) {
    const mldsa_params *p = signer->params;
    const pqrig_keccak *keccak = ((const mldsa_backend *)signer->kernels)->keccak;
    const mldsa_private *key = loaded_private;
    signers *all = area;
    const unsigned slots = (unsigned)pqrig_smaller(count, keccak->ways);
    for (unsigned i = 0; i < slots; i++) {
        mldsa_work *work = (mldsa_work *)(all->areas + i * SLOT_BYTES(p->k, p->l));
        all->slots[i].s = signing_with(signer, key, work, all->y_hat, &work->vectors[p->k]);
    }
    int status = PQRIG_OK;
    unsigned busy = 0;
    for (size_t next = 0; (next < count || busy > 0) && status == PQRIG_OK;) {
        for (; next < count && busy < slots; next++, busy++) {
            if (next % QUEUE == 0) {
                fill_queue(all, keccak, key, pqrig_smaller(QUEUE, count - next), messages + next,
                           randomness + next * PQRIG_RANDOMNESS_BYTES);
            }
            slot *slot = &all->slots[busy];
            pqrig_copy(slot->s.work->mu, all->queue[next % QUEUE].mu, MLDSA_HASH_BYTES);
            pqrig_copy(slot->s.work->seed, all->queue[next % QUEUE].seed, MLDSA_HASH_BYTES);
            slot->signature = signatures + next * signer->signature_bytes, slot->attempts = 0;
            lengths[next] = signer->signature_bytes;
        }
        commit_all(all, keccak, p, busy);
        busy = respond_all(all, p, busy, &status);
    }
    pqrig_wipe(all->queue, offsetof(signers, areas) - offsetof(signers, queue) +
                               slots * SLOT_BYTES(p->k, p->l));
    return status;
}
