/* One state, a lane to each 128-bit register. That takes half the instructions of scalar code. */
#include <immintrin.h>

#include "keccak/x86/keccak_avx512.h"

typedef uint64_t lane __attribute__((vector_size(16)));
#include "keccak/x86/rounds_avx512.h"

void pqrig_keccak_permute_avx512(uint64_t state[PQRIG_KECCAK_LANES]) {
    lane lanes[PQRIG_KECCAK_LANES];
    PQRIG_UNROLL(25)
    for (size_t i = 0; i < PQRIG_KECCAK_LANES; i++) {
        lanes[i] = (lane)_mm_loadl_epi64((const __m128i_u *)(state + i));
    }
    register_rounds(lanes);
    PQRIG_UNROLL(25)
    for (size_t i = 0; i < PQRIG_KECCAK_LANES; i++) {
        _mm_storel_epi64((__m128i_u *)(state + i), (__m128i)lanes[i]);
    }
}
