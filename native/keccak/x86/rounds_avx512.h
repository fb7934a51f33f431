/* Keccak-f[1600] with the whole state in registers, 90 instructions a round.
 *
 * The including file defines `lane`, a vector of 64-bit words. There are 32 registers at every
 * width, rotation is one instruction, and so is any function of three inputs. */
#ifndef PQRIG_KECCAK_X86_ROUNDS_AVX512_H
#define PQRIG_KECCAK_X86_ROUNDS_AVX512_H

#include "common/compiler.h"
#include "keccak/keccak.h"

/* In assembly, because the intrinsics have a name for each width. */
PQRIG_INLINE lane xor3(lane a, lane b, lane c) {
    __asm__("vpternlogq $0x96, %2, %1, %0" : "+v"(a) : "v"(b), "v"(c));
    return a;
}

/* a ^ (~b & c) */
PQRIG_INLINE lane chi3(lane a, lane b, lane c) {
    __asm__("vpternlogq $0xD2, %2, %1, %0" : "+v"(a) : "v"(b), "v"(c));
    return a;
}

#define ROTATED(value, bits)                                                                       \
    __extension__({                                                                                \
        lane rotated;                                                                              \
        __asm__("vprolq %2, %1, %0" : "=v"(rotated) : "v"(value), "i"(bits));                      \
        rotated;                                                                                   \
    })

/* Rho, pi and chi for one plane: where each of its lanes comes from, and its rotation. */
#define PLANE(y, i0, r0, i1, r1, i2, r2, i3, r3, i4, r4)                                           \
    do {                                                                                           \
        lane b0 = r0 ? ROTATED(in[i0], r0) : in[i0], b1 = ROTATED(in[i1], r1),                     \
             b2 = ROTATED(in[i2], r2), b3 = ROTATED(in[i3], r3), b4 = ROTATED(in[i4], r4);         \
        out[5 * y] = chi3(b0, b1, b2), out[5 * y + 1] = chi3(b1, b2, b3);                          \
        out[5 * y + 2] = chi3(b2, b3, b4), out[5 * y + 3] = chi3(b3, b4, b0);                      \
        out[5 * y + 4] = chi3(b4, b0, b1);                                                         \
    } while (0)

PQRIG_INLINE void register_round(lane out[PQRIG_KECCAK_LANES], lane in[PQRIG_KECCAK_LANES],
                                 uint64_t constant) {
    lane parity[5];
    PQRIG_UNROLL(5)
    for (unsigned x = 0; x < 5; x++) {
        parity[x] = xor3(xor3(in[x], in[x + 5], in[x + 10]), in[x + 15], in[x + 20]);
    }
    PQRIG_UNROLL(5)
    for (unsigned x = 0; x < 5; x++) {
        lane next = ROTATED(parity[(x + 1) % 5], 1);
        PQRIG_UNROLL(5)
        for (unsigned y = 0; y < 5; y++) {
            in[x + 5 * y] = xor3(in[x + 5 * y], parity[(x + 4) % 5], next);
        }
    }
    PLANE(0, 0, 0, 6, 44, 12, 43, 18, 21, 24, 14);
    PLANE(1, 3, 28, 9, 20, 10, 3, 16, 45, 22, 61);
    PLANE(2, 1, 1, 7, 6, 13, 25, 19, 8, 20, 18);
    PLANE(3, 4, 27, 5, 36, 11, 10, 17, 15, 23, 56);
    PLANE(4, 2, 62, 8, 55, 14, 39, 15, 41, 21, 2);
    out[0] ^= constant;
}

PQRIG_INLINE void register_rounds(lane state[PQRIG_KECCAK_LANES]) {
    lane other[PQRIG_KECCAK_LANES];
    PQRIG_UNROLL(1)
    for (unsigned round = 0; round < PQRIG_KECCAK_ROUNDS; round += 2) {
        register_round(other, state, pqrig_keccak_round_constants[round]);
        register_round(state, other, pqrig_keccak_round_constants[round + 1]);
    }
}

#endif
