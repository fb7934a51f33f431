/* Two states side by side. Plain ARMv8-A: a Raspberry Pi has no SHA-3 instructions. */
#include <arm_neon.h>

#include "keccak/arm/keccak_neon.h"

typedef uint64x2_t lane;

/* As a sum, the second shift and the join are one instruction (USRA). */
PQRIG_INLINE lane rotate(lane value, unsigned bits) {
    return bits == 0 ? value : (value << bits) + (value >> (64 - bits));
}

#define HAS_AND_NOT true
#define HAS_WIDE_REGISTERS true
#include "keccak/round.h"

/* Two words of each state at a time; the last pair ends with a spare one. */
static void permute_ways(uint64_t *const states[], unsigned busy) {
    (void)busy;
    uint64_t *a = states[0], *b = states[1];
    lane lanes[PQRIG_KECCAK_LANES + 1];
    PQRIG_UNROLL(13)
    for (size_t i = 0; i < PQRIG_KECCAK_LANES; i += 2) {
        lane of_a = vld1q_u64(a + i), of_b = vld1q_u64(b + i);
        lanes[i] = vtrn1q_u64(of_a, of_b), lanes[i + 1] = vtrn2q_u64(of_a, of_b);
    }
    keccak_rounds(lanes);
    PQRIG_UNROLL(13)
    for (size_t i = 0; i < PQRIG_KECCAK_LANES; i += 2) {
        vst1q_u64(a + i, vtrn1q_u64(lanes[i], lanes[i + 1]));
        vst1q_u64(b + i, vtrn2q_u64(lanes[i], lanes[i + 1]));
    }
}

const pqrig_keccak pqrig_keccak_neon = {2, pqrig_keccak_permute, permute_ways, NULL};
