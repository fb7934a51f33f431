/* c s in bytes: a whole polynomial fits in sixteen registers. */
#include "mldsa/arm/mldsa_neon.h"

PQRIG_INLINE void add_eight(int32_t *c, int16x8_t terms) {
    vst1q_s32(c, vaddw_s16(vld1q_s32(c), vget_low_s16(terms)));
    vst1q_s32(c + 4, vaddw_high_s16(vld1q_s32(c + 4), terms));
}

/* At most 127 / eta terms, so that no byte overflows. */
static void add_terms(mldsa_poly *sum, const uint16_t *exponents, unsigned count,
                      const mldsa_rotations *s) {
    int8x16_t bytes[16] = {{0}};
    for (unsigned term = 0; term < count; term++) {
        const int8_t *window = mldsa_rotated(s, exponents[term]);
        PQRIG_UNROLL(16)
        for (size_t i = 0; i < 16; i++) {
            bytes[i] += vld1q_s8(window + 16 * i);
        }
    }
    PQRIG_UNROLL(16)
    for (size_t i = 0; i < 16; i++) {
        add_eight(sum->c + 16 * i, vmovl_s8(vget_low_s8(bytes[i])));
        add_eight(sum->c + 16 * i + 8, vmovl_high_s8(bytes[i]));
    }
}

void pqrig_mldsa_add_product_neon(mldsa_poly *sum, const mldsa_params *p, const mldsa_challenge *c,
                                  const mldsa_rotations *s) {
    unsigned first = p->beta <= INT8_MAX ? p->tau : p->tau / 2;
    add_terms(sum, c->exponents, first, s);
    if (first < p->tau) {
        add_terms(sum, c->exponents + first, p->tau - first, s);
    }
}
