/* The samplers of A, s and y (FIPS 204, section 7.3), on a vector backend. */
#include "common/host/batch.h"
#include "mldsa/host/backend.h"

/* Returns the end of the list. */
static pqrig_job *list_matrix(const mldsa_backend *backend, pqrig_job *job, mldsa_ntt *rows,
                              const mldsa_params *p, const uint8_t *rho) {
    for (unsigned row = 0; row < p->k; row++) {
        for (unsigned column = 0; column < p->l; column++) {
            pqrig_put_job(job++, pqrig_stream_job(&rows[row * (p->l + 1) + column], MLDSA_N,
                                                  backend->sample_uniform, PQRIG_SHAKE128, rho,
                                                  MLDSA_SEED_BYTES, row << 8 | column, 2));
        }
    }
    return job;
}

/* Runs a list that ends with a matrix's `entries`. Sliced ways pay when three quarters are busy. */
static void run_with_matrix(const pqrig_keccak *keccak, const pqrig_job *jobs, size_t count,
                            size_t entries) {
    while (keccak->sample_sliced != NULL && entries >= PQRIG_SLICED_WAYS * 3 / 4) {
        size_t taken = pqrig_smaller(entries, PQRIG_SLICED_WAYS);
        entries -= taken, count -= taken;
        keccak->sample_sliced(jobs + count, taken);
    }
    pqrig_run_jobs(keccak, jobs, count);
}

void pqrig_mldsa_matrix_on(const mldsa_backend *backend, mldsa_ntt *rows, const mldsa_params *p,
                           const uint8_t *rho) {
    pqrig_job jobs[MLDSA_MAX_K * MLDSA_MAX_L];
    list_matrix(backend, jobs, rows, p, rho);
    run_with_matrix(backend->keccak, jobs, p->k * p->l, p->k * p->l);
}

void pqrig_mldsa_secrets_on(const mldsa_backend *backend, mldsa_poly *s, const mldsa_params *p,
                            const uint8_t *seed) {
    pqrig_job jobs[MLDSA_MAX_L + MLDSA_MAX_K];
    pqrig_sampler *sample = p->eta == 2 ? backend->sample_eta2 : backend->sample_eta4;
    unsigned count = 0;
    do {
        pqrig_put_job(&jobs[count], pqrig_stream_job(&s[count], MLDSA_N, sample, PQRIG_SHAKE256,
                                                     seed, MLDSA_HASH_BYTES, count, 2));
    } while (++count < p->l + p->k);
    pqrig_run_jobs(backend->keccak, jobs, count);
}

unsigned pqrig_mldsa_masks_on(const mldsa_backend *backend, mldsa_poly *y, const mldsa_params *p,
                              const uint8_t *seed, unsigned nonce) {
    pqrig_job jobs[MLDSA_MAX_LANES];
    uint8_t streams[MLDSA_MAX_LANES][MLDSA_PACKED_BYTES(MLDSA_MAX_Z_BITS)];
    for (unsigned i = 0; i < MLDSA_MAX_LANES; i++) {
        pqrig_put_job(&jobs[i], mldsa_mask_job(streams[i], p, seed, nonce + i));
    }
    pqrig_run_jobs(backend->keccak, jobs, MLDSA_MAX_LANES);
    for (unsigned i = 0; i < MLDSA_MAX_LANES; i++) {
        backend->steps.unpack(&y[i], streams[i], p->z_bits, p->gamma1);
    }
    pqrig_wipe(streams, sizeof streams);
    return MLDSA_MAX_LANES;
}

void pqrig_mldsa_expand_public(const mldsa_backend *backend, mldsa_ntt *rows, uint8_t *tr,
                               const mldsa_params *p, const uint8_t *public_key) {
    pqrig_job jobs[1 + MLDSA_MAX_K * MLDSA_MAX_L];
    pqrig_put_job(&jobs[0], pqrig_hash_job(tr, MLDSA_HASH_BYTES, PQRIG_SHAKE256, public_key,
                                           MLDSA_PUBLIC_KEY_BYTES(p->k), NULL, 0));
    pqrig_job *first = jobs + (tr == NULL);
    pqrig_job *end = list_matrix(backend, jobs + 1, rows, p, public_key);
    run_with_matrix(backend->keccak, first, (size_t)(end - first), p->k * p->l);
    for (unsigned i = 0; i < p->k; i++) {
        mldsa_ntt *last = &rows[i * (p->l + 1) + p->l];
        backend->steps.unpack((mldsa_poly *)last, public_key + MLDSA_T1_AT(i), MLDSA_T1_BITS, 0);
        backend->steps.transform(last, (mldsa_poly *)last); /* of -t1 */
    }
}

int pqrig_mldsa_load_public_in_lanes(const pqrig_signer *signer, void *loaded_public,
                                     const uint8_t *public_key, void *work) {
    (void)work;
    mldsa_public *loaded = loaded_public;
    pqrig_mldsa_expand_public(signer->kernels, loaded->rows, loaded->tr, signer->params,
                              public_key);
    return PQRIG_OK;
}
