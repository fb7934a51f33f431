/* Products in the NTT domain (FIPS 203, algorithms 11 and 12). */
#include "mlkem/arm/kernels_neon.h"
#include "mlkem/zetas.h"

void pqrig_mlkem_prepare_neon(pqrig_mlkem_factor *out, const pqrig_mlkem_ntt *b) {
    for (size_t i = 0; i < MLKEM_N; i += 16) {
        int16x4_t zetas = vld1_s16(mlkem_zetas + 64 + i / 4);
        int16x8_t gammas = vcombine_s16(vzip1_s16(zetas, -zetas), vzip2_s16(zetas, -zetas));
        int16x8x2_t pairs = vld2q_s16(b->c + i);
        int16x8_t b0 = mlkem_scale(pairs.val[0], vdupq_n_s16(MLKEM_R_SQUARED));
        int16x8_t b1 = mlkem_scale(pairs.val[1], vdupq_n_s16(MLKEM_R_SQUARED));
        int16x8x2_t even = {{b0, mlkem_scale(b1, gammas)}}, odd = {{b1, b0}};
        vst2q_s16(out->even + i, even);
        vst2q_s16(out->odd + i, odd);
    }
}

PQRIG_INLINE void accumulate(int32x4_t sums[2], int16x8_t a, int16x8_t b) {
    sums[0] = vmlal_s16(sums[0], vget_low_s16(a), vget_low_s16(b));
    sums[1] = vmlal_high_s16(sums[1], a, b);
}

/* The sums stay below 2 k q^2 < q R / 2, so one Montgomery reduction at the end is enough. */
PQRIG_INLINE void dot(pqrig_mlkem_ntt *out, const pqrig_mlkem_ntt *a, size_t stride,
                      const pqrig_mlkem_factor *b, size_t k) {
    for (size_t i = 0; i < MLKEM_N; i += 8) {
        int32x4_t even[2] = {{0}}, odd[2] = {{0}};
        PQRIG_UNROLL(4)
        for (size_t j = 0; j < k; j++) {
            int16x8_t pairs = vld1q_s16(a[j * stride].c + i);
            accumulate(even, pairs, vld1q_s16(b[j].even + i));
            accumulate(odd, pairs, vld1q_s16(b[j].odd + i));
        }
        int16x8_t evens = (int16x8_t)vpaddq_s32(even[0], even[1]);
        int16x8_t odds = (int16x8_t)vpaddq_s32(odd[0], odd[1]);
        int16x8_t multiple = (int16x8_t)mlkem_over_q(vtrn1q_s16(evens, odds));
        vst1q_s16(out->c + i, vtrn2q_s16(evens, odds) - (vqdmulhq_n_s16(multiple, MLKEM_Q) >> 1));
    }
}

void pqrig_mlkem_dot_neon(pqrig_mlkem_ntt *out, const pqrig_mlkem_ntt *a, size_t stride,
                          const pqrig_mlkem_factor *b, size_t k) {
    for (size_t j = 0; j < k; j++) {
        PQRIG_ASSERT(mlkem_is_below(a[j * stride].c, MLKEM_Q));
    }
    MLKEM_WITH_CONSTANT_RANK(dot, out, a, stride, b, k);
}
