/* The last five layers of every AVX-512 NTT work on pairs of registers, as 32 elements of 32 bits.
 *
 * A butterfly's partners face each other in the two registers. A perfect shuffle after each layer
 * brings the next layer's face to face, and the fifth restores the order. At depth d, element e
 * then needs twiddle e mod 2^d of the pair's own, which is one broadcasting load.
 *
 * An inverse needs each layer's twiddles backwards. So it holds its elements backwards instead,
 * from its first shuffle to its last, and loads those of the mirrored pair. */
#ifndef PQRIG_COMMON_X86_PAIRS_AVX512_H
#define PQRIG_COMMON_X86_PAIRS_AVX512_H

#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"

#define PAIR_LAYERS 5

typedef int32_t places __attribute__((vector_size(64)));
#define IN_ORDER ((places){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

PQRIG_INLINE void shuffle_pair(__m512i pair[2], places first, places second) {
    __m512i a = pair[0], b = pair[1];
    pair[0] = _mm512_permutex2var_epi32(a, (__m512i)first, b);
    pair[1] = _mm512_permutex2var_epi32(a, (__m512i)second, b);
}

PQRIG_INLINE void zip_pair(__m512i pair[2]) {
    places first = IN_ORDER >> 1 | (IN_ORDER & 1) << 4;
    shuffle_pair(pair, first, first + 8);
}

/* Comes before the inverse's layer at `depth`, which counts down to zero. */
PQRIG_INLINE void unzip_pair(__m512i pair[2], unsigned depth) {
    int32_t wanted_backwards = depth > 0 ? 15 : 0,
            held_backwards = depth < PAIR_LAYERS - 1 ? 15 : 0;
    places first = (IN_ORDER ^ wanted_backwards) << 1;
    shuffle_pair(pair, first ^ held_backwards, (first + 1) ^ held_backwards);
}

/* 2^depth twiddles, over and over. */
PQRIG_INLINE __m512i load_twiddles(const int32_t *first, unsigned depth) {
    switch (depth) {
    case 0:
        return _mm512_set1_epi32(*first);
    case 1:
        return _mm512_broadcastq_epi64(_mm_loadl_epi64((const __m128i_u *)first));
    case 2:
        return _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i_u *)first));
    case 3:
        return _mm512_broadcast_i64x4(_mm256_loadu_si256((const __m256i_u *)first));
    default:
        return _mm512_loadu_si512(first);
    }
}

/* A constant that stays in a register. Compilers would otherwise build it again at each use, or
 * replace one multiplication by it with a chain of shifts. */
PQRIG_INLINE __m512i keep(__m512i constant) {
    __asm__("" : "+v"(constant));
    return constant;
}

#endif
