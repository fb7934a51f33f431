/* Coefficients to and from bytes: BitPack and BitUnpack, and the samplers of section 7.3. */
#include "mldsa/x86/mldsa_avx512.h"

void pqrig_mldsa_pack_avx512(uint8_t *out, const mldsa_poly *in, unsigned bits, int32_t top) {
    const pqrig_field_plan plan = *pqrig_wide_plans[bits];
    PQRIG_UNROLL(4)
    for (size_t i = 0; i < MLDSA_VECTORS; i++) {
        store_wide(out, i, _mm512_sub_epi32(_mm512_set1_epi32(top), mldsa_load(in->c, i)), &plan);
    }
}

void pqrig_mldsa_unpack_avx512(mldsa_poly *out, const uint8_t *in, unsigned bits, int32_t top) {
    const pqrig_field_plan plan = *pqrig_wide_plans[bits];
    PQRIG_UNROLL(4)
    for (size_t i = 0; i < MLDSA_VECTORS; i++) {
        mldsa_store(out->c, i, _mm512_sub_epi32(_mm512_set1_epi32(top), load_fields(in, i, &plan)));
    }
}

/* Appends the values that are `kept` to `count` < 256 coefficients, as far as they fit. */
PQRIG_INLINE size_t append(int32_t c[MLDSA_N], size_t count, __m512i values, __mmask16 kept) {
    values = _mm512_mask_compress_epi32(values, kept, values);
    if (count <= MLDSA_N - 16) {
        _mm512_storeu_si512(&c[count], values);
    } else {
        _mm512_mask_storeu_epi32(&c[count], (__mmask16)((1u << (MLDSA_N - count)) - 1), values);
    }
    return count + (size_t)_mm_popcnt_u32(kept);
}

/* A block is three and a half vectors of candidates. */
size_t pqrig_mldsa_take_uniform_avx512(int32_t c[MLDSA_N], size_t count, const uint8_t *block) {
    const pqrig_field_plan plan = *pqrig_wide_plans[24];
    const __m512i low_bits = mldsa_splat((1 << 23) - 1), q = mldsa_splat(MLDSA_Q);
    PQRIG_UNROLL(4)
    for (size_t i = 0; i < 4; i++) {
        if (count >= MLDSA_N) {
            break;
        }
        __m512i fields = i < 3 ? load_fields(block, i, &plan)
                               : load_last_fields(block, i, PQRIG_SHAKE128_RATE, &plan);
        __m512i values = _mm512_and_si512(fields, low_bits);
        count = append(c, count, values,
                       _mm512_mask_cmplt_epi32_mask(i < 3 ? 0xFFFF : 0xFF, values, q));
    }
    return count;
}

size_t pqrig_mldsa_take_bounded_avx512(int32_t c[MLDSA_N], size_t count, const uint8_t *block,
                                       int32_t eta) {
    const pqrig_field_plan plan = *pqrig_wide_plans[4];
    /* A lookup within a register takes constant time. */
    const __m512i results = (__m512i)(eta == 2 ? 2 - IN_ORDER % 5 : 4 - IN_ORDER);
    const __m512i limit = _mm512_set1_epi32(eta == 2 ? 15 : 9);
    for (size_t i = 0; i < PQRIG_SHAKE256_RATE / 8 && count < MLDSA_N; i++) {
        __m512i halves = load_fields(block, i, &plan);
        /* Which half bytes are dropped says nothing of those that are kept. */
        __mmask16 kept = _mm512_cmplt_epi32_mask(halves, limit);
        count = append(c, count, _mm512_permutexvar_epi32(halves, results), kept);
    }
    return count;
}
