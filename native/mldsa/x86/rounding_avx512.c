/* High and low bits, hints and tests of size: mldsa/field.h on sixteen coefficients at once. */
#include "common/bytes.h"
#include "mldsa/x86/mldsa_avx512.h"

typedef struct {
    __m512i q, rounding, reciprocal, values;
} divisor;

PQRIG_INLINE divisor divisor_of(const mldsa_params *p) {
    return (divisor){mldsa_splat(MLDSA_Q), _mm512_set1_epi32(p->gamma2 - 1),
                     _mm512_set1_epi16((int16_t)p->w1_reciprocal),
                     _mm512_set1_epi16((int16_t)p->w1_values)};
}

/* As unsigned numbers, negative ones are the largest. */
PQRIG_INLINE __m512i canonical(__m512i a, __m512i q) {
    return _mm512_min_epu32(a, _mm512_add_epi32(a, q));
}

PQRIG_INLINE uint32_t any_reaches(__m512i sizes, int32_t bound) {
    return pqrig_mask_nonzero(_mm512_cmpge_epi32_mask(sizes, _mm512_set1_epi32(bound)));
}

/* From 0 <= r < q to the 16-bit number whose quotient is its high part, before that wraps. */
PQRIG_INLINE __m512i dividend(__m512i r, divisor d) {
    return _mm512_srli_epi32(_mm512_add_epi32(r, d.rounding), MLDSA_W1_PRESHIFT);
}

PQRIG_INLINE __m512i quotient(__m512i dividends, divisor d) {
    return _mm512_srli_epi16(_mm512_mulhi_epu16(dividends, d.reciprocal), MLDSA_W1_SHIFT - 16);
}

/* HighBits of two vectors, as 32 narrow elements. */
PQRIG_INLINE __m512i high_bits(__m512i first, __m512i second, divisor d) {
    const places low_words = IN_ORDER * 0x00040004 + 0x00020000;
    __m512i dividends =
        _mm512_permutex2var_epi16(dividend(canonical(first, d.q), d), (__m512i)low_words,
                                  dividend(canonical(second, d.q), d));
    __m512i high = quotient(dividends, d);
    return _mm512_min_epu16(high, _mm512_sub_epi16(high, d.values));
}

void pqrig_mldsa_round_key_avx512(uint8_t *t1, uint8_t *t0, mldsa_poly *t, const mldsa_poly *s2) {
    const pqrig_field_plan high_plan = *pqrig_wide_plans[MLDSA_T1_BITS];
    const pqrig_field_plan low_plan = *pqrig_wide_plans[MLDSA_T0_BITS];
    const __m512i q = mldsa_splat(MLDSA_Q), offset = mldsa_splat(MLDSA_T0_OFFSET);
    for (size_t i = 0; i < MLDSA_VECTORS; i++) {
        __m512i r = canonical(_mm512_add_epi32(mldsa_load(t->c, i), mldsa_load(s2->c, i)), q);
        __m512i raised = _mm512_add_epi32(r, _mm512_set1_epi32(MLDSA_T0_OFFSET - 1));
        store_wide(t1, i, _mm512_srli_epi32(raised, MLDSA_T0_BITS), &high_plan);
        store_wide(t0, i, _mm512_sub_epi32(offset, r), &low_plan); /* t0 is r, modulo 2^13 */
    }
}

void pqrig_mldsa_pack_high_bits_avx512(uint8_t *out, const mldsa_params *p, const mldsa_poly *w) {
    PQRIG_ASSERT(mldsa_is_below(w->c, MLDSA_Q));
    const pqrig_field_plan plan = *pqrig_narrow_plans[p->w1_bits];
    divisor d = divisor_of(p);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < MLDSA_VECTORS; i += 2) {
        store_narrow(out, i / 2, high_bits(mldsa_load(w->c, i), mldsa_load(w->c, i + 1), d), &plan);
    }
}

uint32_t pqrig_mldsa_exceeds_avx512(const mldsa_poly *in, int32_t bound) {
    PQRIG_ASSERT(mldsa_is_below(in->c, MLDSA_Q));
    __m512i largest = _mm512_setzero_si512();
    PQRIG_UNROLL(16)
    for (size_t i = 0; i < MLDSA_VECTORS; i++) {
        largest = _mm512_max_epi32(largest, _mm512_abs_epi32(mldsa_load(in->c, i)));
    }
    return any_reaches(largest, bound);
}

/* Where the high part wraps, the low one is one less. */
uint32_t pqrig_mldsa_low_bits_exceed_avx512(const mldsa_params *p, const mldsa_poly *r) {
    PQRIG_ASSERT(mldsa_is_below(r->c, MLDSA_Q));
    divisor d = divisor_of(p);
    const __m512i step = _mm512_set1_epi32(2 * p->gamma2 >> MLDSA_W1_PRESHIFT);
    const __m512i last = _mm512_set1_epi32(p->w1_values - 1);
    __m512i largest = _mm512_setzero_si512();
    PQRIG_UNROLL(4)
    for (size_t i = 0; i < MLDSA_VECTORS; i++) {
        __m512i value = canonical(mldsa_load(r->c, i), d.q), high = quotient(dividend(value, d), d);
        __m512i multiple = _mm512_slli_epi32(_mm512_mullo_epi16(high, step), MLDSA_W1_PRESHIFT);
        __m512i wraps = _mm512_srai_epi32(_mm512_sub_epi32(last, high), 31);
        __m512i low = _mm512_add_epi32(_mm512_sub_epi32(value, multiple), wraps);
        largest = _mm512_max_epi32(largest, _mm512_abs_epi32(low));
    }
    return any_reaches(largest, p->gamma2 - p->beta);
}

unsigned pqrig_mldsa_make_hint_avx512(mldsa_hint *hint, const mldsa_params *p, const mldsa_poly *r,
                                      const mldsa_poly *ct0) {
    divisor d = divisor_of(p);
    unsigned ones = 0;
    for (size_t i = 0; i < MLDSA_VECTORS; i += 2) {
        __m512i first = mldsa_load(r->c, i), second = mldsa_load(r->c, i + 1);
        __m512i after = high_bits(_mm512_add_epi32(first, mldsa_load(ct0->c, i)),
                                  _mm512_add_epi32(second, mldsa_load(ct0->c, i + 1)), d);
        uint32_t bits = _mm512_cmpneq_epi16_mask(high_bits(first, second, d), after);
        pqrig_copy(hint->bits + 2 * i, &bits, sizeof bits);
        ones += (unsigned)_mm_popcnt_u32(bits);
    }
    return ones;
}
