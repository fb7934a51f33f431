/* The KEM on a group of items at a time, as many as Keccak has ways. An item's hashes form chains,
 * so each way runs one item's; the arithmetic goes item by item. */
#include "common/host/batch.h"
#include "common/bytes.h"
#include "common/secret.h"
#include "saber/host/backend.h"
#include "saber/pke.h"

typedef struct {
    const pqrig_kem *kem;
    const pqrig_keccak *keccak;
    pqrig_job *end, jobs[5 * PQRIG_MAX_WAYS];
    PQRIG_ALIGNED uint8_t key[SABER_LOADED_PRIVATE_BYTES(SABER_MAX_RANK)];
    PQRIG_ALIGNED uint8_t items[PQRIG_MAX_WAYS * SABER_WORK_BYTES(SABER_MAX_RANK)];
} group;
_Static_assert(sizeof(group) <= PQRIG_BATCH_WORK_BYTES, "it is the work area");

static group *begin(const pqrig_kem *kem, void *work) {
    group *g = work;
    g->kem = kem, g->keccak = ((const saber_backend *)kem->kernels)->keccak, g->end = g->jobs;
    return g;
}

static void finish(group *g, size_t count) {
    pqrig_wipe(g->items, pqrig_smaller(count, g->keccak->ways) * g->kem->work_bytes);
}

static saber_work *item_of(group *g, size_t i) {
    return (saber_work *)(g->items + i * g->kem->work_bytes);
}

static void list(group *g, saber_hash hash) {
    pqrig_put_job(g->end++, saber_job(hash));
}

static void list_next(group *g, saber_hash hash) {
    pqrig_put_job(g->end++, pqrig_chained(saber_job(hash)));
}

static void run_jobs(group *g) {
    pqrig_run_jobs(g->keccak, g->jobs, (size_t)(g->end - g->jobs));
    g->end = g->jobs;
}

static void list_matrix_next(group *g, saber_work *item, const uint8_t *public_key) {
    unsigned rank = rank_of(g->kem);
    list_next(g, (saber_hash){PQRIG_SHAKE128, (uint8_t *)item->vector, SABER_MATRIX_BYTES(rank),
                              public_key + SABER_P_BYTES(rank), SABER_SEED_BYTES});
}

static saber_key *take_matrix(group *g, const saber_work *item) {
    saber_key *key = (saber_key *)g->key;
    unsigned rank = rank_of(g->kem);
    transform_all(g->kem->kernels, key->elements, (const uint8_t *)item->vector, rank * rank,
                  SABER_Q_BITS);
    return key;
}

static void list_noise_next(group *g, saber_work *item) {
    list_next(g, noise_from(g->kem->params, item->transcript.output.noise_seed, item));
}

/* The ciphertext's hash replaces the noise seed, to lie after the prekey. */
static void list_secret(group *g, uint8_t *secret, saber_work *item, const uint8_t *ciphertext) {
    saber_transcript *t = &item->transcript;
    list(g, saber_h_of(t->output.noise_seed, ciphertext, g->kem->ciphertext_bytes));
    list_next(g, saber_h_of(secret, (const uint8_t *)&t->output, sizeof t->output));
}

static void generate(const pqrig_kem *kem, size_t count, uint8_t *public_keys,
                     uint8_t *private_keys, const uint8_t *seeds, void *work) {
    group *g = begin(kem, work);
    const unsigned rank = rank_of(kem);
    for (size_t first = 0; first < count; first += g->keccak->ways) {
        size_t end = pqrig_smaller(first + g->keccak->ways, count);
        for (size_t i = first; i < end; i++) {
            const uint8_t *seed = seeds + i * kem->seed_bytes;
            uint8_t *public_key = public_keys + i * kem->public_key_bytes;
            list(g, (saber_hash){PQRIG_SHAKE128, public_key + SABER_P_BYTES(rank), SABER_SEED_BYTES,
                                 seed, SABER_SEED_BYTES});
            list_matrix_next(g, item_of(g, i - first), public_key);
            list_next(g, noise_from(kem->params, seed + SABER_SEED_BYTES, item_of(g, i - first)));
        }
        run_jobs(g);
        for (size_t i = first; i < end; i++) {
            uint8_t *public_key = public_keys + i * kem->public_key_bytes;
            uint8_t *private_key = private_keys + i * kem->private_key_bytes;
            saber_work *item = item_of(g, i - first);
            derive_keys(kem, public_key, private_key, take_matrix(g, item), item);
            pqrig_copy(private_key + SABER_Q_BYTES(rank), public_key, kem->public_key_bytes);
            pqrig_copy(private_key + SABER_REJECTION_OFFSET(rank),
                       seeds + i * kem->seed_bytes + 2 * SABER_SEED_BYTES, SABER_SEED_BYTES);
            list(g, saber_h_of(private_key + SABER_KEY_HASH_OFFSET(rank), public_key,
                               kem->public_key_bytes));
        }
        run_jobs(g);
    }
    pqrig_wipe(g->key, kem->loaded_private_bytes);
    finish(g, count);
}

/* To `key`, or if that is NULL to each of `public_keys`. */
static void encapsulate_to(group *g, size_t count, uint8_t *secrets, uint8_t *ciphertexts,
                           const saber_key *key, const uint8_t *public_keys,
                           const uint8_t *randomness) {
    const pqrig_kem *kem = g->kem;
    for (size_t first = 0; first < count; first += g->keccak->ways) {
        size_t end = pqrig_smaller(first + g->keccak->ways, count);
        for (size_t i = first; i < end; i++) {
            saber_work *item = item_of(g, i - first);
            uint8_t *key_hash = item->transcript.input.key_hash;
            list(g, saber_h_of(item->transcript.input.message,
                               randomness + i * PQRIG_RANDOMNESS_BYTES, PQRIG_RANDOMNESS_BYTES));
            if (key != NULL) {
                pqrig_copy(key_hash, key->key_hash, SABER_SEED_BYTES);
            } else {
                const uint8_t *public_key = public_keys + i * kem->public_key_bytes;
                list_next(g, saber_h_of(key_hash, public_key, kem->public_key_bytes));
                list_matrix_next(g, item, public_key);
            }
            list_next(g, saber_g_of(&item->transcript));
            list_noise_next(g, item);
        }
        run_jobs(g);
        for (size_t i = first; i < end; i++) {
            saber_work *item = item_of(g, i - first);
            uint8_t *ciphertext = ciphertexts + i * kem->ciphertext_bytes;
            if (key == NULL) {
                expand_b(kem, take_matrix(g, item), public_keys + i * kem->public_key_bytes);
            }
            encrypt(kem, ciphertext, key != NULL ? key : (saber_key *)g->key, item);
            list_secret(g, secrets + i * PQRIG_SECRET_BYTES, item, ciphertext);
        }
        run_jobs(g);
    }
    finish(g, count);
}

static void encapsulate(const pqrig_kem *kem, size_t count, uint8_t *secrets, uint8_t *ciphertexts,
                        const void *loaded_public, const uint8_t *randomness, void *work) {
    encapsulate_to(begin(kem, work), count, secrets, ciphertexts, loaded_public, NULL, randomness);
}

/* Every string of the right length is a public key. */
static void encapsulate_each(const pqrig_kem *kem, size_t count, uint8_t *statuses,
                             uint8_t *secrets, uint8_t *ciphertexts, const uint8_t *public_keys,
                             const uint8_t *randomness, void *work) {
    pqrig_zero(statuses, count);
    encapsulate_to(begin(kem, work), count, secrets, ciphertexts, NULL, public_keys, randomness);
}

static void decapsulate(const pqrig_kem *kem, size_t count, uint8_t *secrets,
                        const void *loaded_private, const uint8_t *ciphertexts, void *work) {
    group *g = begin(kem, work);
    const saber_key *key = loaded_private;
    const size_t bytes = kem->ciphertext_bytes;
    for (size_t first = 0; first < count; first += g->keccak->ways) {
        size_t end = pqrig_smaller(first + g->keccak->ways, count);
        for (size_t i = first; i < end; i++) {
            saber_work *item = item_of(g, i - first);
            decrypt(kem, key, ciphertexts + i * bytes, item);
            pqrig_copy(item->transcript.input.key_hash, key->key_hash, SABER_SEED_BYTES);
            list(g, saber_g_of(&item->transcript));
            list_noise_next(g, item);
        }
        run_jobs(g);
        for (size_t i = first; i < end; i++) {
            saber_work *item = item_of(g, i - first);
            encrypt(kem, item->ciphertext, key, item);
            uint32_t rejected = pqrig_mask_differ(item->ciphertext, ciphertexts + i * bytes, bytes);
            pqrig_copy_if(item->transcript.output.prekey, key->rejection, SABER_SEED_BYTES,
                          rejected);
            list_secret(g, secrets + i * PQRIG_SECRET_BYTES, item, ciphertexts + i * bytes);
        }
        run_jobs(g);
    }
    finish(g, count);
}

const pqrig_kem_batch pqrig_saber_batch = {generate, encapsulate, encapsulate_each, decapsulate};
