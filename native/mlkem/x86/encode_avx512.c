/* Polynomials to and from bytes, and from the streams that a sponge gave. */
#include "mlkem/x86/kernels_avx512.h"

void pqrig_mlkem_encode_avx512(uint8_t out[MLKEM_POLY_BYTES], pqrig_mlkem_ntt *f) {
    const pqrig_field_plan plan = *pqrig_narrow_plans[12];
    ntt16_field field = ntt16_field_of(MLKEM_Q);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        __m512i centred = ntt16_reduce(AS_VECTORS(f->c)[i], field);
        /* Read as unsigned, a negative coefficient is above its sum with q. */
        __m512i canonical = _mm512_min_epu16(centred, _mm512_add_epi16(centred, field.p));
        AS_VECTORS(f->c)[i] = canonical;
        store_narrow(out, i, canonical, &plan);
    }
}

uint32_t pqrig_mlkem_decode_avx512(pqrig_mlkem_ntt *f, const uint8_t in[MLKEM_POLY_BYTES]) {
    const pqrig_field_plan plan = *pqrig_narrow_plans[12];
    __m512i largest = _mm512_setzero_si512();
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        __m512i fields = load_fields(in, i, &plan);
        largest = _mm512_max_epi16(largest, fields);
        AS_VECTORS(f->c)[i] = fields;
    }
    return pqrig_mask_nonzero(_mm512_cmpge_epi16_mask(largest, _mm512_set1_epi16(MLKEM_Q)));
}

/* The estimate is the floor of a number within 1/4 of a 2^d / q, as |a| < 2^14. So the rounded
 * quotient is the estimate or one more, and the remainder, exact modulo R, says which. */
void pqrig_mlkem_compress_avx512(uint8_t *out, const pqrig_mlkem_ring *f, unsigned d) {
    PQRIG_ASSERT(mlkem_is_below(f->c, MLKEM_COMPRESS_BOUND));
    const pqrig_field_plan plan = *pqrig_narrow_plans[d];
    const __m512i q = ntt16_splat(MLKEM_Q), half_q = ntt16_splat(MLKEM_Q / 2);
    const __m512i shift = ntt16_splat((int)d);
    const __m512i reciprocal = ntt16_splat(((MLKEM_BARRETT * 2 >> (11 - d)) + 1) >> 1);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        __m512i a = AS_CONST_VECTORS(f->c)[i];
        __m512i estimate = _mm512_mulhi_epi16(_mm512_add_epi16(a, a), reciprocal);
        __m512i remainder =
            _mm512_sub_epi16(_mm512_sllv_epi16(a, shift), _mm512_mullo_epi16(estimate, q));
        __m512i minus_one_more = _mm512_srai_epi16(_mm512_sub_epi16(half_q, remainder), 15);
        store_narrow(out, i, _mm512_sub_epi16(estimate, minus_one_more), &plan);
    }
}

void pqrig_mlkem_decompress_avx512(pqrig_mlkem_ring *f, const uint8_t *in, unsigned d) {
    const pqrig_field_plan plan = *pqrig_narrow_plans[d];
    const __m512i q = ntt16_splat(MLKEM_Q), shift = ntt16_splat(15 - (int)d);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        __m512i fractions = _mm512_sllv_epi16(load_fields(in, i, &plan), shift);
        AS_VECTORS(f->c)[i] = _mm512_mulhrs_epi16(fractions, q);
    }
}

/* A block is three and a half registers of candidates. */
size_t pqrig_mlkem_accept_avx512(int16_t *out, const uint8_t block[PQRIG_SHAKE128_RATE]) {
    const pqrig_field_plan plan = *pqrig_narrow_plans[12];
    const __m512i q = _mm512_set1_epi16(MLKEM_Q);
    size_t count = 0;
    PQRIG_UNROLL(3)
    for (size_t i = 0; i < 3; i++) {
        __m512i candidates = load_fields(block, i, &plan);
        __mmask32 kept = _mm512_cmplt_epi16_mask(candidates, q);
        _mm512_storeu_si512(out + count, _mm512_mask_compress_epi16(candidates, kept, candidates));
        count += (size_t)_mm_popcnt_u32(kept);
    }
    __m256i last = _mm512_castsi512_si256(load_last_fields(block, 3, PQRIG_SHAKE128_RATE, &plan));
    __mmask16 kept = _mm256_cmplt_epi16_mask(last, _mm512_castsi512_si256(q));
    _mm256_storeu_si256((__m256i_u *)(out + count), _mm256_mask_compress_epi16(last, kept, last));
    return count + (size_t)_mm_popcnt_u32(kept);
}

void pqrig_mlkem_binomial_avx512(pqrig_mlkem_ring *out, const uint8_t *stream, unsigned eta) {
    sample_binomial(AS_VECTORS(out->c), stream, eta);
    PQRIG_ASSERT(mlkem_is_below(out->c, (int32_t)eta + 1));
}
