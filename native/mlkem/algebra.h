/* K-PKE's arithmetic once the sampling is done, for one operation or for each of a batch. */
#ifndef PQRIG_MLKEM_ALGEBRA_H
#define PQRIG_MLKEM_ALGEBRA_H

#include "common/bytes.h"
#include "mlkem/kernels.h"

/* The work area is 2 k + 1 polynomials, then k factors. */
PQRIG_INLINE pqrig_mlkem_factor *mlkem_factors_in(pqrig_mlkem_poly *work, size_t k) {
    return (pqrig_mlkem_factor *)(work + 2 * k + 1);
}

/* Algorithm 13 from line 16. `work` starts with the secret, left transformed, and the error. */
PQRIG_INLINE void mlkem_derive_keys(const pqrig_mlkem_kernels *kernels, size_t k,
                                    uint8_t *public_key, uint8_t *private_key,
                                    pqrig_mlkem_ntt *rows, const uint8_t *rho,
                                    pqrig_mlkem_poly *work) {
    pqrig_mlkem_poly *secret = work, *error = work + k;
    pqrig_mlkem_factor *factors = mlkem_factors_in(work, k);
    pqrig_mlkem_ntt *t = rows + k * k;
    for (size_t i = 0; i < k; i++) { /* lines 16 and 20 */
        kernels->forward(&secret[i]);
        kernels->prepare(&factors[i], &secret[i].ntt);
        kernels->encode(private_key + i * MLKEM_POLY_BYTES, &secret[i].ntt);
    }
    for (size_t i = 0; i < k; i++) { /* lines 17 to 19 */
        kernels->forward(&error[i]);
        kernels->dot(&t[i], rows + i, k, factors, k);
        mlkem_add(t[i].c, error[i].ntt.c); /* below 9 q */
        kernels->encode(public_key + i * MLKEM_POLY_BYTES, &t[i]);
    }
    pqrig_copy(public_key + MLKEM_VECTOR_BYTES(k), rho, MLKEM_SEED_BYTES);
}

/* Algorithm 14 from line 18. `work` starts with y, e1 and e2. */
PQRIG_INLINE void mlkem_encrypt_noise(const pqrig_mlkem_kernels *kernels,
                                      const pqrig_mlkem_params *params, size_t k,
                                      uint8_t *ciphertext, const pqrig_mlkem_ntt *rows,
                                      const uint8_t *message, pqrig_mlkem_poly *work) {
    pqrig_mlkem_poly *error = work + k; /* e1, then e2 */
    pqrig_mlkem_factor *y = mlkem_factors_in(work, k);
    for (size_t i = 0; i < k; i++) { /* line 18 */
        kernels->forward(&work[i]);
        kernels->prepare(&y[i], &work[i].ntt);
    }
    kernels->decompress(&work->ring, message, 1); /* line 20 */
    mlkem_add(error[k].ring.c, work->ring.c);
    for (size_t i = 0; i <= k; i++) { /* lines 19 and 21 to 23: u, then v */
        kernels->dot(&work->ntt, rows + i * k, 1, y, k);
        kernels->inverse(work);
        mlkem_add(work->ring.c, error[i].ring.c);
        kernels->compress(ciphertext + i * MLKEM_PACKED_BYTES(params->du), &work->ring,
                          i < k ? params->du : params->dv);
    }
}

#endif
