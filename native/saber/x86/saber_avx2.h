/* The steps of the AVX2 backend; saber/kernels.h describes them. */
#ifndef PQRIG_SABER_X86_SABER_AVX2_H
#define PQRIG_SABER_X86_SABER_AVX2_H

#include "saber/kernels.h"

#define SABER_VECTORS (SABER_N / 16) /* registers to a polynomial */

/* The NTT has seven layers, modulo each of two primes. Their product, 25,570,049, is just above
 * 2 SABER_MAX_PRODUCT, and they are small enough to need few reductions in 16 bits. */
#define SABER_PRIME_0 7681
#define SABER_PRIME_1 3329

/* roots[k] is r^bitreverse7(k) 2^16 mod p, centred, where r is the least root of x^128 + 1.
 * quotients[k] is roots[k] / p mod 2^16. */
typedef struct {
    int16_t roots[128], quotients[128];
} saber_twiddles;

extern const saber_twiddles pqrig_saber_twiddles_avx2[2];

/* Signed coefficients of size at most 4096. `in` may be out->narrow[1]. */
void pqrig_saber_forward_avx2(saber_ntt *out, const int16_t in[SABER_N]);
void pqrig_saber_multiply_avx2(saber_ntt *out, const saber_matrix *matrix, const saber_ntt *secret);
void pqrig_saber_invert_avx2(saber_poly *out, saber_ntt *product);

#endif
