/* Coefficients from the bytes that a sponge gave (FIPS 203, section 4.2.2). */
#include "mlkem/arm/kernels_neon.h"

size_t pqrig_mlkem_accept_neon(int16_t *out, const uint8_t block[PQRIG_SHAKE128_RATE]) {
    size_t count = 0;
    PQRIG_UNROLL(28)
    for (size_t i = 0; i < MLKEM_BLOCK_CANDIDATES / 4; i++) {
        uint32x4_t candidates = pqrig_unpack4(block, PQRIG_SHAKE128_RATE, i, 12);
        size_t kept = pqrig_keep(&candidates, vcltq_u32(candidates, vdupq_n_u32(MLKEM_Q)));
        vst1_s16(out + count, (int16x4_t)vmovn_u32(candidates));
        count += kept;
    }
    return count;
}

/* With the bits of y inverted, a field has x + eta - y ones. */
PQRIG_INLINE void binomial(pqrig_mlkem_ring *out, const uint8_t *stream, unsigned eta) {
    const uint16_t bits_of_y = (uint16_t)(((1u << eta) - 1) << eta);
    for (size_t i = 0; i < MLKEM_VECTORS; i++) {
        uint16x8_t fields = pqrig_unpack8(stream, MLKEM_NOISE_BYTES(eta), i, 2 * eta) ^ bits_of_y;
        vst1q_s16(out->c + 8 * i, (int16x8_t)vcntq_u8((uint8x16_t)fields) - (int16_t)eta);
    }
}

void pqrig_mlkem_binomial_neon(pqrig_mlkem_ring *out, const uint8_t *stream, unsigned eta) {
    if (eta == 2) {
        binomial(out, stream, 2);
    } else {
        binomial(out, stream, 3);
    }
}
