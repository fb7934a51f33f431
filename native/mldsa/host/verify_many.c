/* Algorithm 8 on a group of signatures at a time, as many as Keccak has ways. An encoded key is
 * expanded just before its use, into the one place that there is. Nothing here is secret. */
#include <string.h>

#include "mldsa/challenge.h"
#include "mldsa/hint.h"
#include "mldsa/host/batch.h"

typedef struct {
    const pqrig_claim *claim;
    uint8_t *status;
    bool is_new_key; /* encoded, and not the same as the last such key */
    uint8_t tr[MLDSA_HASH_BYTES], mu[MLDSA_HASH_BYTES], c_tilde[MLDSA_HASH_BYTES];
    uint8_t block[PQRIG_SHAKE256_RATE];
    uint8_t w1[MLDSA_PACKED_BYTES(MLDSA_MAX_K * 4)];
} item;

typedef struct {
    const mldsa_params *p;
    const mldsa_backend *backend;
    const uint8_t *last_key; /* the last encoded one, or NULL */
    uint8_t last_tr[MLDSA_HASH_BYTES];
    item items[PQRIG_MAX_WAYS];
    pqrig_job jobs[2 * PQRIG_MAX_WAYS];
    mldsa_poly scratch;
    mldsa_ntt vector[MLDSA_MAX_L + 1];
    mldsa_ntt rows[MLDSA_MAX_K * (MLDSA_MAX_L + 1)];
} group;
_Static_assert(sizeof(group) <= PQRIG_BATCH_WORK_BYTES, "it is the work area");

/* Line 6, once for a run of equal keys; then lines 7 and 8. */
static void hash_inputs(group *g, size_t size) {
    const size_t key_bytes = MLDSA_PUBLIC_KEY_BYTES(g->p->k);
    size_t count = 0;
    for (item *item = g->items; item < g->items + size; item++) {
        const uint8_t *key = item->claim->public_key;
        item->is_new_key = item->claim->loaded_public == NULL &&
                           (g->last_key == NULL || memcmp(g->last_key, key, key_bytes) != 0);
        if (item->is_new_key) {
            g->last_key = key;
            pqrig_put_job(
                &g->jobs[count++],
                pqrig_hash_job(item->tr, sizeof item->tr, PQRIG_SHAKE256, key, key_bytes, NULL, 0));
        }
    }
    pqrig_run_jobs(g->backend->keccak, g->jobs, count);
    for (size_t i = 0; i < size; i++) {
        item *item = &g->items[i];
        const mldsa_public *loaded = item->claim->loaded_public;
        if (item->is_new_key) {
            memcpy(g->last_tr, item->tr, sizeof item->tr);
        }
        memcpy(item->tr, loaded != NULL ? loaded->tr : g->last_tr, sizeof item->tr);
        pqrig_put_job(&g->jobs[i], mldsa_message_job(item->mu, item->tr, &item->claim->message));
        pqrig_put_job(&g->jobs[size + i],
                      mldsa_challenge_job(item->block, g->p, item->claim->signature));
    }
    pqrig_run_jobs(g->backend->keccak, g->jobs, 2 * size);
}

/* Lines 9 to 11, into the item's w1. */
static int find_commitment(group *g, item *item, const mldsa_ntt *rows) {
    const mldsa_params *p = g->p;
    const mldsa_kernels *kernels = &g->backend->steps;
    const uint8_t *signature = item->claim->signature;
    for (unsigned j = 0; j < p->l; j++) {
        kernels->unpack(&g->scratch, signature + mldsa_z_at(p, j), p->z_bits, p->gamma1);
        if (kernels->exceeds(&g->scratch, p->gamma1 - p->beta)) {
            return PQRIG_WRONG_SIGNATURE;
        }
        kernels->transform(&g->vector[j], &g->scratch);
    }
    mldsa_challenge challenge;
    pqrig_mldsa_challenge_from(&challenge, p, item->block, signature);
    pqrig_mldsa_spread_challenge(&g->scratch, p, &challenge, 1 << MLDSA_T0_BITS);
    kernels->transform(&g->vector[p->l], &g->scratch);
    for (unsigned i = 0; i < p->k; i++) {
        kernels->multiply(&g->scratch, &rows[i * (p->l + 1)], g->vector, p->l + 1);
        pqrig_mldsa_use_hint(&g->scratch, p, signature + mldsa_hint_at(p), i);
        kernels->pack_high_bits(item->w1 + i * MLDSA_PACKED_BYTES(p->w1_bits), p, &g->scratch);
    }
    return PQRIG_OK;
}

/* The claims from `ahead` to `end` are those of later groups. */
static void verify_group(group *g, size_t size, const pqrig_claim *ahead, const pqrig_claim *end) {
    const mldsa_params *p = g->p;
    hash_inputs(g, size);
    size_t count = 0;
    for (item *item = g->items; item < g->items + size; item++) {
        const mldsa_public *loaded = item->claim->loaded_public;
        if (item->is_new_key) {
            pqrig_mldsa_expand_public(g->backend, g->rows, NULL, p, item->claim->public_key);
        }
        if (ahead < end) { /* not yet known to be of the right length, as this item is */
            pqrig_prefetch(ahead->signature,
                           pqrig_smaller(ahead->signature_bytes, item->claim->signature_bytes));
            ahead++;
        }
        *item->status = (uint8_t)find_commitment(g, item, loaded != NULL ? loaded->rows : g->rows);
        if (*item->status == PQRIG_OK) {
            pqrig_put_job(&g->jobs[count++],
                          mldsa_commitment_job(item->c_tilde, p, item->mu, item->w1));
        }
    }
    pqrig_run_jobs(g->backend->keccak, g->jobs, count);
    for (item *item = g->items; item < g->items + size; item++) {
        if (*item->status == PQRIG_OK &&
            memcmp(item->c_tilde, item->claim->signature, p->c_tilde_bytes) != 0) {
            *item->status = PQRIG_WRONG_SIGNATURE;
        }
    }
}

void pqrig_mldsa_verify_many(const pqrig_signer *signer, size_t count, uint8_t *statuses,
                             const pqrig_claim *claims, void *work) {
    group *g = work;
    g->p = signer->params, g->backend = signer->kernels, g->last_key = NULL;
    for (size_t next = 0; next < count;) {
        size_t size = 0;
        for (; next < count && size < g->backend->keccak->ways; next++) {
            const pqrig_claim *claim = &claims[next];
            statuses[next] = PQRIG_MALFORMED_SIGNATURE;
            if (pqrig_mldsa_is_well_formed(g->p, claim->signature, claim->signature_bytes)) {
                g->items[size].claim = claim, g->items[size++].status = &statuses[next];
            }
        }
        verify_group(g, size, claims + next, claims + count);
    }
}
