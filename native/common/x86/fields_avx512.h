/* A register of bit fields to and from a byte stream, for every family's AVX-512 backend.
 *
 * A register is 32 narrow elements of 16 bits or 16 wide ones of 32. Loads and stores are masked
 * to its own bytes, so none passes the end of a buffer. */
#ifndef PQRIG_COMMON_X86_FIELDS_AVX512_H
#define PQRIG_COMMON_X86_FIELDS_AVX512_H

#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"

/* How to move fields of one width. A group is the fields of one 64-bit word of the register. */
typedef struct {
    PQRIG_ALIGNED uint8_t sources[64]; /* the eight stream bytes where each group starts */
    uint8_t windows[64];               /* the bit of those where each register byte starts */
    uint8_t first[64], last[64];       /* the register bytes that make each stream byte */
    uint64_t leads[8];                 /* the bit of its first stream byte where a group starts */
    uint64_t field_masks, byte_mask;
    uint32_t bytes, half_group_bits;
} pqrig_field_plan;

/* By width. Only the widths that a family uses are filled in. */
extern const pqrig_field_plan *const pqrig_narrow_plans[14], *const pqrig_wide_plans[25];

PQRIG_INLINE __m512i fields_from(__m512i stream, const pqrig_field_plan *plan) {
    __m512i groups = _mm512_permutexvar_epi8(_mm512_load_si512(plan->sources), stream);
    __m512i fields = _mm512_multishift_epi64_epi8(_mm512_load_si512(plan->windows), groups);
    return _mm512_and_si512(fields, _mm512_set1_epi64((long long)plan->field_masks));
}

/* Register number `index` of the stream. */
PQRIG_INLINE __m512i load_fields(const uint8_t *stream, size_t index,
                                 const pqrig_field_plan *plan) {
    return fields_from(_mm512_maskz_loadu_epi8(plan->byte_mask, stream + index * plan->bytes),
                       plan);
}

/* The same, of the last register of a block of `bytes` bytes, which fills only part of it. */
PQRIG_INLINE __m512i load_last_fields(const uint8_t *stream, size_t index, size_t bytes,
                                      const pqrig_field_plan *plan) {
    size_t start = index * plan->bytes;
    return fields_from(
        _mm512_maskz_loadu_epi8((UINT64_C(1) << (bytes - start)) - 1, stream + start), plan);
}

/* Each 32-bit element holds half a group, and nothing above it. */
PQRIG_INLINE void store_halves(uint8_t *stream, size_t index, __m512i halves,
                               const pqrig_field_plan *plan) {
    __m512i gap = _mm512_set1_epi64(32 - plan->half_group_bits);
    __m512i raised = _mm512_mask_sllv_epi32(halves, 0x5555, halves, gap);
    __m512i groups =
        _mm512_sllv_epi64(_mm512_srlv_epi64(raised, gap), _mm512_load_si512(plan->leads));
    __m512i bytes = _mm512_or_si512(_mm512_permutexvar_epi8(_mm512_load_si512(plan->first), groups),
                                    _mm512_permutexvar_epi8(_mm512_load_si512(plan->last), groups));
    _mm512_mask_storeu_epi8(stream + index * plan->bytes, plan->byte_mask, bytes);
}

/* These two store the low bits of each element. */
PQRIG_INLINE void store_wide(uint8_t *stream, size_t index, __m512i elements,
                             const pqrig_field_plan *plan) {
    __m512i fields = _mm512_and_si512(elements, _mm512_set1_epi64((long long)plan->field_masks));
    store_halves(stream, index, fields, plan);
}

PQRIG_INLINE void store_narrow(uint8_t *stream, size_t index, __m512i elements,
                               const pqrig_field_plan *plan) {
    __m512i fields = _mm512_and_si512(elements, _mm512_set1_epi64((long long)plan->field_masks));
    __m512i weights = _mm512_set1_epi32(1 | 1 << (16 + plan->half_group_bits / 2));
    store_halves(stream, index, _mm512_madd_epi16(fields, weights), plan);
}

/* 256 coefficients, each the ones in the low half of a field of 2 eta bits, less those in its high
 * half. */
PQRIG_INLINE void sample_binomial(__m512i out[8], const uint8_t *stream, unsigned eta) {
    const pqrig_field_plan plan = *pqrig_narrow_plans[2 * eta];
    __m512i high_half = _mm512_set1_epi16((int16_t)(((1 << eta) - 1) << eta));
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < 8; i++) {
        __m512i coins = _mm512_xor_si512(load_fields(stream, i, &plan), high_half);
        out[i] = _mm512_sub_epi16(_mm512_popcnt_epi16(coins), _mm512_set1_epi16((int16_t)eta));
    }
}

#endif
