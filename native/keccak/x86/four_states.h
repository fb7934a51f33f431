/* Four states to and from 256-bit lanes, two words of each at a time. The last pair ends with a
 * spare word. The including file defines `lane`. */
#ifndef PQRIG_KECCAK_X86_FOUR_STATES_H
#define PQRIG_KECCAK_X86_FOUR_STATES_H

#include <immintrin.h>

#include "keccak/host/jobs.h"

PQRIG_INLINE void interleave_four(lane lanes[PQRIG_KECCAK_LANES + 1], uint64_t *const states[4]) {
    __m128i *a = (__m128i *)states[0], *b = (__m128i *)states[1];
    __m128i *c = (__m128i *)states[2], *d = (__m128i *)states[3];
    PQRIG_UNROLL(13)
    for (size_t i = 0; 2 * i < PQRIG_KECCAK_LANES; i++) {
        __m256i ac = _mm256_loadu2_m128i(c + i, a + i), bd = _mm256_loadu2_m128i(d + i, b + i);
        lanes[2 * i] = (lane)_mm256_unpacklo_epi64(ac, bd);
        lanes[2 * i + 1] = (lane)_mm256_unpackhi_epi64(ac, bd);
    }
}

PQRIG_INLINE void separate_four(uint64_t *const states[4],
                                const lane lanes[PQRIG_KECCAK_LANES + 1]) {
    __m128i *a = (__m128i *)states[0], *b = (__m128i *)states[1];
    __m128i *c = (__m128i *)states[2], *d = (__m128i *)states[3];
    PQRIG_UNROLL(13)
    for (size_t i = 0; 2 * i < PQRIG_KECCAK_LANES; i++) {
        __m256i even = (__m256i)lanes[2 * i], odd = (__m256i)lanes[2 * i + 1];
        _mm256_storeu2_m128i(c + i, a + i, _mm256_unpacklo_epi64(even, odd));
        _mm256_storeu2_m128i(d + i, b + i, _mm256_unpackhi_epi64(even, odd));
    }
}

#endif
