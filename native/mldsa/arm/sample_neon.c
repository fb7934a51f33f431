/* Coefficients from the bytes that a sponge gave (FIPS 204, section 7.3). */
#include "mldsa/arm/mldsa_neon.h"

/* Appends the kept values to `count` < 256 coefficients, as far as they fit. */
PQRIG_INLINE size_t append(int32_t c[MLDSA_N], size_t count, uint32x4_t values,
                           uint32x4_t is_kept) {
    size_t kept = pqrig_keep(&values, is_kept);
    if (count <= MLDSA_N - 4) {
        vst1q_s32(c + count, (int32x4_t)values);
    } else {
        PQRIG_UNROLL(1)
        for (size_t i = count; i < MLDSA_N; i++, values = vextq_u32(values, values, 1)) {
            c[i] = (int32_t)values[0];
        }
    }
    return count + kept;
}

size_t pqrig_mldsa_take_uniform_neon(int32_t c[MLDSA_N], size_t count, const uint8_t *block) {
    for (size_t i = 0; i < PQRIG_SHAKE128_RATE / 12 && count < MLDSA_N; i++) {
        uint32x4_t values = pqrig_unpack4(block, PQRIG_SHAKE128_RATE, i, 24) & ((1 << 23) - 1);
        count = append(c, count, values, vcltq_u32(values, vdupq_n_u32(MLDSA_Q)));
    }
    return count;
}

size_t pqrig_mldsa_take_bounded_neon(int32_t c[MLDSA_N], size_t count, const uint8_t *block,
                                     int32_t eta) {
    /* Below 15, a half byte over 5 is 13 times it over 64. For eta = 4 there is no reduction. */
    const uint32_t reciprocal = eta == 2 ? 13 : 0, limit = eta == 2 ? 15 : 9;
    for (size_t i = 0; i < PQRIG_SHAKE256_RATE / 2 && count < MLDSA_N; i++) {
        uint32x4_t halves = pqrig_unpack4(block, PQRIG_SHAKE256_RATE, i, 4);
        uint32x4_t residues = halves - (halves * reciprocal >> 6) * 5;
        count = append(c, count, (uint32_t)eta - residues, vcltq_u32(halves, vdupq_n_u32(limit)));
    }
    return count;
}
