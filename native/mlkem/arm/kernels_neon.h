/* The steps of the NEON backend, and their arithmetic on eight coefficients. R is 2^16. */
#ifndef PQRIG_MLKEM_ARM_KERNELS_NEON_H
#define PQRIG_MLKEM_ARM_KERNELS_NEON_H

#include "common/arm/lanes_neon.h"
#include "mlkem/field.h"
#include "mlkem/host/backend.h"

#define MLKEM_VECTORS (MLKEM_N / 8)

void pqrig_mlkem_forward_neon(pqrig_mlkem_poly *f);
void pqrig_mlkem_inverse_neon(pqrig_mlkem_poly *f);
void pqrig_mlkem_prepare_neon(pqrig_mlkem_factor *out, const pqrig_mlkem_ntt *b);
void pqrig_mlkem_dot_neon(pqrig_mlkem_ntt *out, const pqrig_mlkem_ntt *a, size_t stride,
                          const pqrig_mlkem_factor *b, size_t k);
void pqrig_mlkem_encode_neon(uint8_t out[MLKEM_POLY_BYTES], pqrig_mlkem_ntt *f);
uint32_t pqrig_mlkem_decode_neon(pqrig_mlkem_ntt *f, const uint8_t in[MLKEM_POLY_BYTES]);
void pqrig_mlkem_compress_neon(uint8_t *out, const pqrig_mlkem_ring *f, unsigned d);
void pqrig_mlkem_decompress_neon(pqrig_mlkem_ring *f, const uint8_t *in, unsigned d);
mlkem_accept pqrig_mlkem_accept_neon;
mlkem_binomial pqrig_mlkem_binomial_neon;

/* a / q modulo R. Unsigned, since it wraps. */
PQRIG_INLINE uint16x8_t mlkem_over_q(int16x8_t a) {
    return (uint16x8_t)a * (uint16_t)MLKEM_Q_INVERSE;
}

/* mlkem_montgomery(a b), for b below q. NEON's high products are doubled, so their difference is
 * halved. */
PQRIG_INLINE int16x8_t mlkem_scale(int16x8_t a, int16x8_t b) {
    int16x8_t multiple = (int16x8_t)((uint16x8_t)a * mlkem_over_q(b));
    return vhsubq_s16(vqdmulhq_s16(a, b), vqdmulhq_n_s16(multiple, MLKEM_Q));
}

/* Barrett reduction of any coefficients to below q. */
PQRIG_INLINE int16x8_t mlkem_centre(int16x8_t a) {
    uint16x8_t quotient = (uint16x8_t)vrshrq_n_s16(vqdmulhq_n_s16(a, MLKEM_BARRETT), 11);
    return (int16x8_t)((uint16x8_t)a - quotient * MLKEM_Q);
}

#endif
