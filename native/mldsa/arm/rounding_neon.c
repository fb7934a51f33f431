/* High and low bits of whole polynomials, by the methods of field.h, and tests of their size. */
#include "mldsa/arm/mldsa_neon.h"

typedef struct {
    int32x4_t high, low;
} parts;

/* From (-q, q) to [0, q). */
PQRIG_INLINE int32x4_t canonical(int32x4_t r) {
    return (int32x4_t)vminq_u32((uint32x4_t)r, (uint32x4_t)(r + MLDSA_Q));
}

PQRIG_INLINE parts power2round(int32x4_t r) {
    r = canonical(r);
    int32x4_t high = (r + (MLDSA_T0_OFFSET - 1)) >> MLDSA_T0_BITS;
    return (parts){high, r - (high << MLDSA_T0_BITS)};
}

PQRIG_INLINE parts decompose(const mldsa_params *p, int32x4_t r) {
    r = canonical(r);
    uint32x4_t shifted = (uint32x4_t)(r + (p->gamma2 - 1)) >> MLDSA_W1_PRESHIFT;
    int32x4_t high = (int32x4_t)(vmulq_n_u32(shifted, p->w1_reciprocal) >> MLDSA_W1_SHIFT);
    int32x4_t wraps = (int32x4_t)vceqq_s32(high, vdupq_n_s32(p->w1_values));
    return (parts){high & ~wraps, vmlsq_n_s32(r, high, 2 * p->gamma2) + wraps};
}

void pqrig_mldsa_round_key_neon(uint8_t *t1, uint8_t *t0, mldsa_poly *t, const mldsa_poly *s2) {
    for (size_t i = 0; i < MLDSA_N; i += 8, t1 += MLDSA_T1_BITS, t0 += MLDSA_T0_BITS) {
        parts first = power2round(vld1q_s32(t->c + i) + vld1q_s32(s2->c + i));
        parts second = power2round(vld1q_s32(t->c + i + 4) + vld1q_s32(s2->c + i + 4));
        pqrig_pack8(t1, mldsa_narrow(first.high, second.high), MLDSA_T1_BITS);
        pqrig_pack8(t0, MLDSA_T0_OFFSET - mldsa_narrow(first.low, second.low), MLDSA_T0_BITS);
    }
}

/* `p` is a copy, which no store through `out` can change. */
PQRIG_INLINE void pack_high_width(uint8_t *out, mldsa_params p, const mldsa_poly *w,
                                  unsigned bits) {
    for (size_t i = 0; i < MLDSA_N; i += 8, out += bits) {
        int32x4_t first = decompose(&p, vld1q_s32(w->c + i)).high;
        int32x4_t second = decompose(&p, vld1q_s32(w->c + i + 4)).high;
        pqrig_pack8(out, mldsa_narrow(first, second), bits);
    }
}

void pqrig_mldsa_pack_high_bits_neon(uint8_t *out, const mldsa_params *p, const mldsa_poly *w) {
    PQRIG_ASSERT(mldsa_is_below(w->c, MLDSA_Q));
    if (p->w1_bits == 4) {
        pack_high_width(out, *p, w, 4);
    } else {
        pack_high_width(out, *p, w, 6);
    }
}

uint32_t pqrig_mldsa_exceeds_neon(const mldsa_poly *in, int32_t bound) {
    PQRIG_ASSERT(mldsa_is_below(in->c, MLDSA_Q));
    int32x4_t largest = {0};
    for (size_t i = 0; i < MLDSA_N; i += 4) {
        largest = vmaxq_s32(largest, vabsq_s32(vld1q_s32(in->c + i)));
    }
    return pqrig_mask_negative(bound - 1 - vmaxvq_s32(largest));
}

uint32_t pqrig_mldsa_low_bits_exceed_neon(const mldsa_params *p, const mldsa_poly *r) {
    PQRIG_ASSERT(mldsa_is_below(r->c, MLDSA_Q));
    int32x4_t largest = {0};
    for (size_t i = 0; i < MLDSA_N; i += 4) {
        largest = vmaxq_s32(largest, vabsq_s32(decompose(p, vld1q_s32(r->c + i)).low));
    }
    return pqrig_mask_negative(p->gamma2 - p->beta - 1 - vmaxvq_s32(largest));
}

/* All ones where the high bits stay as they are. */
PQRIG_INLINE int32x4_t is_unchanged(const mldsa_params *p, const int32_t *r, const int32_t *ct0) {
    int32x4_t before = vld1q_s32(r), after = before + vld1q_s32(ct0);
    return (int32x4_t)vceqq_s32(decompose(p, before).high, decompose(p, after).high);
}

unsigned pqrig_mldsa_make_hint_neon(mldsa_hint *hint, const mldsa_params *p, const mldsa_poly *r,
                                    const mldsa_poly *ct0) {
    const uint16x8_t weights = {0x101, 0x102, 0x104, 0x108, 0x110, 0x120, 0x140, 0x180};
    const mldsa_params copy = *p;
    unsigned ones = 0;
    for (size_t i = 0; i < MLDSA_N; i += 8) {
        uint16x8_t unchanged = mldsa_narrow(is_unchanged(&copy, r->c + i, ct0->c + i),
                                            is_unchanged(&copy, r->c + i + 4, ct0->c + i + 4));
        unsigned count_and_bits = vaddvq_u16(weights & ~unchanged);
        hint->bits[i / 8] = (uint8_t)count_and_bits;
        ones += count_and_bits >> 8;
    }
    return ones;
}
