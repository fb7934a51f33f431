#include "mlkem/pke.h"
#include "common/bytes.h"
#include "common/secret.h"
#include "mlkem/algebra.h"

/* Lists the k^2 jobs that fill in the transposed matrix, and returns the end of the list. */
static pqrig_mlkem_job *list_matrix_jobs(pqrig_mlkem_job *job, pqrig_mlkem_ntt *rows,
                                         const uint8_t *rho, size_t k) {
    size_t column = 0;
    do { /* so that compilers see that the list is never empty */
        size_t row = 0;
        do {
            *job++ = mlkem_matrix_job(rows++, rho, row, column);
        } while (++row < k);
    } while (++column < k);
    return job;
}

void pqrig_mlkem_pke_generate(const pqrig_kem *kem, uint8_t *public_key, uint8_t *private_key,
                              pqrig_mlkem_ntt *rows, pqrig_mlkem_ntt *s,
                              const pqrig_mlkem_seeds *seeds, pqrig_mlkem_poly *work) {
    const pqrig_mlkem_params *params = kem->params;
    const pqrig_mlkem_kernels *kernels = kem->kernels;
    size_t k = params->k;

    pqrig_mlkem_job jobs[MLKEM_MAX_K * (MLKEM_MAX_K + 2)];
    pqrig_mlkem_job *job = list_matrix_jobs(jobs, rows, seeds->rho, k); /* lines 3 to 7 */
    for (size_t n = 0; n < 2 * k; n++) { /* lines 8 to 15: the secret, then the error */
        *job++ = mlkem_noise_job(&work[n].ring, seeds->sigma, n, params->eta1);
    }
    kernels->run_jobs(jobs, k * (k + 2));

    mlkem_derive_keys(kernels, k, public_key, private_key, rows, seeds->rho, work);
    pqrig_copy(s, work, k * sizeof *s);
}

int pqrig_mlkem_pke_load_public(const pqrig_kem *kem, pqrig_mlkem_ntt *rows,
                                uint8_t hash[MLKEM_SEED_BYTES], const uint8_t *public_key) {
    const pqrig_mlkem_params *params = kem->params;
    const pqrig_mlkem_kernels *kernels = kem->kernels;
    size_t k = params->k;

    for (size_t i = 0; i < k; i++) {
        if (kernels->decode(&rows[k * k + i], public_key + i * MLKEM_POLY_BYTES)) {
            return PQRIG_BAD_COEFFICIENT;
        }
    }
    pqrig_mlkem_job jobs[1 + MLKEM_MAX_K * MLKEM_MAX_K];
    jobs[0] = mlkem_key_hash_job(hash, public_key, k);
    list_matrix_jobs(jobs + 1, rows, public_key + MLKEM_VECTOR_BYTES(k), k);
    kernels->run_jobs(jobs, 1 + k * k);
    return PQRIG_OK;
}

int pqrig_mlkem_pke_load_private(const pqrig_kem *kem, pqrig_mlkem_ntt *s,
                                 const uint8_t *private_key) {
    const pqrig_mlkem_params *params = kem->params;
    const pqrig_mlkem_kernels *kernels = kem->kernels;
    uint32_t out_of_range = 0;
    for (size_t i = 0; i < params->k; i++) {
        out_of_range |= kernels->decode(&s[i], private_key + i * MLKEM_POLY_BYTES);
    }
    /* The same for every valid key, and the caller is told. */
    PQRIG_DECLASSIFY(&out_of_range, sizeof out_of_range);
    return out_of_range ? PQRIG_BAD_COEFFICIENT : PQRIG_OK;
}

void pqrig_mlkem_pke_encrypt(const pqrig_kem *kem, uint8_t *ciphertext, const pqrig_mlkem_ntt *rows,
                             const uint8_t message[MLKEM_SEED_BYTES],
                             const uint8_t r[MLKEM_SEED_BYTES], const pqrig_mlkem_job *other_job,
                             pqrig_mlkem_poly *work) {
    const pqrig_mlkem_params *params = kem->params;
    const pqrig_mlkem_kernels *kernels = kem->kernels;
    size_t k = params->k;

    pqrig_mlkem_job jobs[2 * MLKEM_MAX_K + 2];
    size_t count = 0;
    if (other_job != NULL) {
        jobs[count++] = *other_job;
    }
    for (size_t n = 0; n <= 2 * k; n++) { /* lines 9 to 17 */
        jobs[count++] = mlkem_noise_job(&work[n].ring, r, n, n < k ? params->eta1 : MLKEM_ETA2);
    }
    kernels->run_jobs(jobs, count);

    mlkem_encrypt_noise(kernels, params, k, ciphertext, rows, message, work);
}

void pqrig_mlkem_pke_decrypt(const pqrig_kem *kem, uint8_t message[MLKEM_SEED_BYTES],
                             const pqrig_mlkem_ntt *s, const uint8_t *ciphertext,
                             pqrig_mlkem_poly *work) {
    const pqrig_mlkem_params *params = kem->params;
    const pqrig_mlkem_kernels *kernels = kem->kernels;
    size_t k = params->k;
    pqrig_mlkem_poly *product = work, *w = work + 1;
    pqrig_mlkem_factor *u = mlkem_factors_in(work, k);

    for (size_t i = 0; i < k; i++, ciphertext += MLKEM_PACKED_BYTES(params->du)) { /* line 3 */
        kernels->decompress(&work->ring, ciphertext, params->du);
        kernels->forward(work);
        kernels->prepare(&u[i], &work->ntt);
    }
    kernels->decompress(&w->ring, ciphertext, params->dv); /* line 4 */
    kernels->dot(&product->ntt, s, 1, u, k);               /* line 6 */
    kernels->inverse(product);
    mlkem_subtract(w->ring.c, product->ring.c);
    kernels->compress(message, &w->ring, 1); /* line 7 */
}
