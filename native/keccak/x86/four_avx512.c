/* Four states in 256-bit registers, which most CPUs work on faster than on 512-bit ones. */
#include "keccak/x86/keccak_avx512.h"

typedef uint64_t lane __attribute__((vector_size(32)));
#include "keccak/x86/four_states.h"
#include "keccak/x86/rounds_avx512.h"

void pqrig_keccak_permute_four_avx512(uint64_t *const states[4]) {
    lane lanes[PQRIG_KECCAK_LANES + 1];
    interleave_four(lanes, states);
    register_rounds(lanes);
    separate_four(states, lanes);
}
