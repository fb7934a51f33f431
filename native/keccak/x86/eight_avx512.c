/* Eight states side by side, one in each 64-bit element of a 512-bit register. */
#include <immintrin.h>

#include "keccak/x86/keccak_avx512.h"

typedef uint64_t lane __attribute__((vector_size(64)));
#include "keccak/x86/rounds_avx512.h"

#define LAST (PQRIG_KECCAK_LANES - 1)

/* Transposes a 4 by 4 block of words in each half of four registers. */
PQRIG_INLINE void transpose_halves(__m512i v[4]) {
    const __m512i lows = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
    const __m512i highs = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
    __m512i even01 = _mm512_unpacklo_epi64(v[0], v[1]), odd01 = _mm512_unpackhi_epi64(v[0], v[1]);
    __m512i even23 = _mm512_unpacklo_epi64(v[2], v[3]), odd23 = _mm512_unpackhi_epi64(v[2], v[3]);
    v[0] = _mm512_permutex2var_epi64(even01, lows, even23);
    v[1] = _mm512_permutex2var_epi64(odd01, lows, odd23);
    v[2] = _mm512_permutex2var_epi64(even01, highs, even23);
    v[3] = _mm512_permutex2var_epi64(odd01, highs, odd23);
}

/* Words i to i + 3 of each state. */
PQRIG_INLINE void load_words(__m512i v[4], uint64_t *const states[8], size_t i) {
    PQRIG_UNROLL(4)
    for (size_t w = 0; w < 4; w++) {
        __m512i low = _mm512_castsi256_si512(_mm256_load_si256((__m256i *)(states[w] + i)));
        v[w] = _mm512_inserti64x4(low, _mm256_load_si256((__m256i *)(states[w + 4] + i)), 1);
    }
    transpose_halves(v);
}

PQRIG_INLINE void store_words(uint64_t *const states[8], size_t i, __m512i v[4]) {
    transpose_halves(v);
    PQRIG_UNROLL(4)
    for (size_t w = 0; w < 4; w++) {
        _mm256_store_si256((__m256i *)(states[w] + i), _mm512_castsi512_si256(v[w]));
        _mm256_store_si256((__m256i *)(states[w + 4] + i), _mm512_extracti64x4_epi64(v[w], 1));
    }
}

static void permute_eight(uint64_t *const pointers[8]) {
    uint64_t *const states[8] = {pointers[0], pointers[1], pointers[2], pointers[3],
                                 pointers[4], pointers[5], pointers[6], pointers[7]};
    lane lanes[PQRIG_KECCAK_LANES + 3]; /* the spare words are never used */
    PQRIG_UNROLL(7)
    for (size_t i = 0; i < PQRIG_KECCAK_LANES; i += 4) {
        __m512i v[4];
        load_words(v, states, i);
        PQRIG_UNROLL(4)
        for (size_t j = 0; j < 4; j++) {
            lanes[i + j] = (lane)v[j];
        }
    }
    register_rounds(lanes);
    PQRIG_UNROLL(7)
    for (size_t i = 0; i < PQRIG_KECCAK_LANES; i += 4) {
        __m512i v[4];
        PQRIG_UNROLL(4)
        for (size_t j = 0; j < 4; j++) {
            v[j] = (__m512i)lanes[i < LAST ? i + j : LAST];
        }
        store_words(states, i, v);
    }
}

static void permute_ways(uint64_t *const states[], unsigned busy) {
    if (busy <= 4) {
        pqrig_keccak_permute_four_avx512(states);
    } else {
        permute_eight(states);
    }
}

const pqrig_keccak pqrig_keccak_avx512 = {8, pqrig_keccak_permute_avx512, permute_ways, NULL};
