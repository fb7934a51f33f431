/* Polynomials to and from bytes (FIPS 203, section 4.2.1). */
#include "mlkem/arm/kernels_neon.h"

void pqrig_mlkem_encode_neon(uint8_t out[MLKEM_POLY_BYTES], pqrig_mlkem_ntt *f) {
    for (size_t i = 0; i < MLKEM_VECTORS; i++) {
        uint16x8_t centred = (uint16x8_t)mlkem_centre(vld1q_s16(f->c + 8 * i));
        uint16x8_t canonical = vminq_u16(centred, centred + MLKEM_Q);
        vst1q_s16(f->c + 8 * i, (int16x8_t)canonical);
        pqrig_pack8(out + 12 * i, canonical, 12);
    }
}

uint32_t pqrig_mlkem_decode_neon(pqrig_mlkem_ntt *f, const uint8_t in[MLKEM_POLY_BYTES]) {
    uint16x8_t largest = {0};
    for (size_t i = 0; i < MLKEM_VECTORS; i++) {
        uint16x8_t fields = pqrig_unpack8(in, MLKEM_POLY_BYTES, i, 12);
        largest = vmaxq_u16(largest, fields);
        vst1q_s16(f->c + 8 * i, (int16x8_t)fields);
    }
    return pqrig_mask_negative(MLKEM_Q - 1 - vmaxvq_u16(largest));
}

/* The method of mlkem_compress. */
PQRIG_INLINE void compress(uint8_t *out, const pqrig_mlkem_ring *f, unsigned d) {
    const uint32x4_t half = vdupq_n_u32(UINT32_C(1) << (31 - d));
    for (size_t i = 0; i < MLKEM_VECTORS; i++) {
        int16x8_t a = vld1q_s16(f->c + 8 * i), more = vqdmulhq_n_s16(a, MLKEM_RECIPROCAL_LOW / 2);
        uint32x4_t low = (uint32x4_t)vmovl_s16(vget_low_s16(a)) * MLKEM_RECIPROCAL +
                         (uint32x4_t)vmovl_s16(vget_low_s16(more));
        uint32x4_t high =
            (uint32x4_t)vmovl_high_s16(a) * MLKEM_RECIPROCAL + (uint32x4_t)vmovl_high_s16(more);
        uint16x8_t fractions = vaddhn_high_u32(vaddhn_u32(low, half), high, half);
        pqrig_pack8(out + d * i, fractions >> (uint16_t)(16 - d), d);
    }
}

void pqrig_mlkem_compress_neon(uint8_t *out, const pqrig_mlkem_ring *f, unsigned d) {
    PQRIG_ASSERT(mlkem_is_below(f->c, MLKEM_COMPRESS_BOUND));
    MLKEM_WITH_CONSTANT_WIDTH(compress, out, f, d);
}

PQRIG_INLINE void decompress(pqrig_mlkem_ring *f, const uint8_t *in, unsigned d) {
    for (size_t i = 0; i < MLKEM_VECTORS; i++) {
        uint16x8_t fractions = pqrig_unpack8(in, MLKEM_PACKED_BYTES(d), i, d) << (uint16_t)(15 - d);
        vst1q_s16(f->c + 8 * i, vqrdmulhq_n_s16((int16x8_t)fractions, MLKEM_Q));
    }
}

void pqrig_mlkem_decompress_neon(pqrig_mlkem_ring *f, const uint8_t *in, unsigned d) {
    MLKEM_WITH_CONSTANT_WIDTH(decompress, f, in, d);
}
