/* One state, a lane to each 128-bit register. That takes half the instructions of scalar code. */
#include "keccak/x86/keccak_avx512.h"

typedef uint64_t lane __attribute__((vector_size(16)));
#include "keccak/x86/rounds_avx512.h"

/* The moves are in assembly, since GCC would take some lanes through general registers. */
void pqrig_keccak_permute_avx512(uint64_t state[PQRIG_KECCAK_LANES]) {
    lane lanes[PQRIG_KECCAK_LANES];
    PQRIG_UNROLL(25)
    for (size_t i = 0; i < PQRIG_KECCAK_LANES; i++) {
        __asm__("vmovq %1, %0" : "=v"(lanes[i]) : "m"(state[i]));
    }
    register_rounds(lanes);
    PQRIG_UNROLL(25)
    for (size_t i = 0; i < PQRIG_KECCAK_LANES; i++) {
        __asm__("vmovq %1, %0" : "=m"(state[i]) : "v"(lanes[i]));
    }
}
