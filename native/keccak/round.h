/* The rounds of Keccak-f[1600] (FIPS 202, 3.2 and 3.3), written once for every kind of lane.
 *
 * The including file defines the type `lane` (a 64-bit word, or a vector of them), and
 *   lane rotate(lane value, unsigned bits);
 *   HAS_AND_NOT, true if ~a & b is one instruction;
 *   HAS_WIDE_REGISTERS, true if a lane fits one register.
 * All loops unroll, so that every index, rotation and condition is a constant. */
#ifndef PQRIG_KECCAK_ROUND_H
#define PQRIG_KECCAK_ROUND_H

#include <stdbool.h>

#include "common/compiler.h"
#include "keccak/rho.h"

/* Holding these lanes inverted between rounds leaves chi one NOT in a plane instead of five
 * (lane complementing). */
enum { INVERTED = HAS_AND_NOT ? 0 : 1 << 1 | 1 << 2 | 1 << 8 | 1 << 12 | 1 << 17 | 1 << 20 };

PQRIG_INLINE bool is_inverted(unsigned index) {
    return INVERTED >> index & 1;
}

PQRIG_INLINE bool is_inverted_after_theta(unsigned x, unsigned y) {
    unsigned parities = INVERTED ^ INVERTED >> 5 ^ INVERTED >> 10 ^ INVERTED >> 15 ^ INVERTED >> 20;
    return is_inverted(x + 5 * y) ^ ((parities >> (x + 4) % 5 ^ parities >> (x + 1) % 5) & 1);
}

PQRIG_INLINE void invert_lanes(lane state[PQRIG_KECCAK_LANES]) {
    PQRIG_UNROLL(25)
    for (unsigned i = 0; i < PQRIG_KECCAK_LANES; i++) {
        if (is_inverted(i)) {
            state[i] = ~state[i];
        }
    }
}

/* a ^ (~b & c), inverted if `flip`, where `b` and `c` may be given inverted. */
PQRIG_INLINE lane chi(lane a, lane b, lane c, bool flip, bool b_inverted, bool c_inverted) {
    if (b_inverted != c_inverted) {
        return (flip != c_inverted ? ~a : a) ^ (b_inverted ? b & c : b | c);
    }
    if (b_inverted) {
        return a ^ (flip ? ~b | c : b & ~c);
    }
    return a ^ (flip ? b | ~c : ~b & c);
}

PQRIG_INLINE void column_parities(lane parity[5], const lane state[PQRIG_KECCAK_LANES]) {
    PQRIG_UNROLL(5)
    for (unsigned x = 0; x < 5; x++) {
        parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
    }
}

/* Stops the compiler from interleaving two steps, for which narrow registers are too few. */
PQRIG_INLINE void keep_apart(const lane *state) {
    if (!HAS_WIDE_REGISTERS) {
        __asm__ volatile("" : : "r"(state) : "memory");
    }
}

/* One round, a plane of `out` at a time. With wide registers, `parity` holds the column parities
 * of `in` on entry and those of `out` on return; with narrow ones it is cheaper to load again. */
PQRIG_INLINE void keccak_round(lane *restrict out, const lane *restrict in, lane parity[5],
                               uint64_t constant) {
    if (!HAS_WIDE_REGISTERS) {
        column_parities(parity, in);
        keep_apart(in);
    }
    lane theta[5];
    PQRIG_UNROLL(5)
    for (unsigned x = 0; x < 5; x++) {
        theta[x] = parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1);
    }
    PQRIG_UNROLL(5)
    for (unsigned y = 0; y < 5; y++) {
        lane moved[5];
        bool inverted[5];
        PQRIG_UNROLL(5)
        for (unsigned x = 0; x < 5; x++) {
            unsigned column = (x + 3 * y) % 5, source = column + 5 * x; /* pi */
            moved[x] = rotate(in[source] ^ theta[column], rho_offsets[source]);
            inverted[x] = is_inverted_after_theta(column, x);
        }
        PQRIG_UNROLL(5)
        for (unsigned x = 0; x < 5; x++) {
            unsigned b = (x + 1) % 5, c = (x + 2) % 5;
            bool flip = inverted[x] != is_inverted(x + 5 * y);
            lane result = chi(moved[x], moved[b], moved[c], flip, inverted[b], inverted[c]);
            if (x == 0 && y == 0) {
                result ^= constant;
            }
            out[x + 5 * y] = result;
            parity[x] = y == 0 ? result : parity[x] ^ result;
        }
        keep_apart(out);
    }
}

PQRIG_INLINE void keccak_rounds(lane state[PQRIG_KECCAK_LANES]) {
    lane other[PQRIG_KECCAK_LANES], parity[5];
    invert_lanes(state);
    column_parities(parity, state);
    PQRIG_UNROLL(1)
    for (unsigned round = 0; round < PQRIG_KECCAK_ROUNDS; round += 2) {
        keccak_round(other, state, parity, pqrig_keccak_round_constants[round]);
        keccak_round(state, other, parity, pqrig_keccak_round_constants[round + 1]);
    }
    invert_lanes(state);
}

#endif
