/* Four states side by side, one in each 64-bit element of a 256-bit register. */
#include <immintrin.h>

#include "keccak/x86/keccak_avx2.h"

typedef uint64_t lane __attribute__((vector_size(32)));

PQRIG_INLINE lane rotate(lane value, unsigned bits) {
    if (bits == 0) {
        return value;
    }
    if (bits % 8 == 0) { /* one byte shuffle in place of two shifts and an OR */
        const lane bytes = {0x0706050403020100, 0x0F0E0D0C0B0A0908, 0x0706050403020100,
                            0x0F0E0D0C0B0A0908};
        lane order = bytes << bits | bytes >> (64 - bits);
        return (lane)_mm256_shuffle_epi8((__m256i)value, (__m256i)order);
    }
    return (bits == 1 ? value + value : value << bits) | value >> (64 - bits);
}

#define HAS_AND_NOT true
#define HAS_WIDE_REGISTERS true
#include "keccak/round.h"

/* Two words of each state at a time; the last pair ends with a spare one. */
static void permute_ways(uint64_t *const states[], unsigned busy) {
    (void)busy;
    __m128i *a = (__m128i *)states[0], *b = (__m128i *)states[1];
    __m128i *c = (__m128i *)states[2], *d = (__m128i *)states[3];
    lane lanes[PQRIG_KECCAK_LANES + 1];
    PQRIG_UNROLL(13)
    for (size_t i = 0; 2 * i < PQRIG_KECCAK_LANES; i++) {
        __m256i ac = _mm256_loadu2_m128i(c + i, a + i), bd = _mm256_loadu2_m128i(d + i, b + i);
        lanes[2 * i] = (lane)_mm256_unpacklo_epi64(ac, bd);
        lanes[2 * i + 1] = (lane)_mm256_unpackhi_epi64(ac, bd);
    }
    keccak_rounds(lanes);
    PQRIG_UNROLL(13)
    for (size_t i = 0; 2 * i < PQRIG_KECCAK_LANES; i++) {
        __m256i even = (__m256i)lanes[2 * i], odd = (__m256i)lanes[2 * i + 1];
        _mm256_storeu2_m128i(c + i, a + i, _mm256_unpacklo_epi64(even, odd));
        _mm256_storeu2_m128i(d + i, b + i, _mm256_unpackhi_epi64(even, odd));
    }
}

const pqrig_keccak pqrig_keccak_avx2 = {4, pqrig_keccak_permute_bmi, permute_ways};
