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
#include "keccak/x86/four_states.h"

static void permute_ways(uint64_t *const states[], unsigned busy) {
    (void)busy;
    lane lanes[PQRIG_KECCAK_LANES + 1];
    interleave_four(lanes, states);
    keccak_rounds(lanes);
    separate_four(states, lanes);
}

const pqrig_keccak pqrig_keccak_avx2 = {4, pqrig_keccak_permute_bmi, permute_ways,
                                        pqrig_keccak_sample_sliced_avx2};
