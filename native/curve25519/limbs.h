/* Numbers as 32-bit words, and as the 26-bit limbs in which they are multiplied.
 *
 * Nothing here adds 64-bit integers. RV32 needs four instructions for that, and the ESP32 a
 * branch, whose time would depend on the carry. */
#ifndef PQRIG_CURVE25519_LIMBS_H
#define PQRIG_CURVE25519_LIMBS_H

#include <stdint.h>

#include "common/compiler.h"

#define CURVE25519_BYTES 32
#define CURVE25519_WORDS 8
#define CURVE25519_LIMBS 10
#define CURVE25519_LIMB_BITS 26
#define CURVE25519_LIMB_MASK ((UINT32_C(1) << CURVE25519_LIMB_BITS) - 1)

/* Little-endian, so both members hold the same number. */
typedef union {
    uint32_t words[CURVE25519_WORDS];
    uint8_t bytes[CURVE25519_BYTES];
} curve25519_number;

/* a * limb / 2^26, rounded down, in one instruction. limb < 2^26. */
PQRIG_INLINE uint32_t curve25519_high_product(uint32_t a, uint32_t limb) {
    return (uint32_t)((uint64_t)a * (limb << (32 - CURVE25519_LIMB_BITS)) >> 32);
}

/* Fills 10 limbs for every 8 words. */
PQRIG_INLINE void curve25519_split(uint32_t *limbs, const uint32_t *words, unsigned word_count) {
    PQRIG_UNROLL(20)
    for (unsigned i = 0; i < word_count + (word_count >> 2); i++) {
        unsigned word = CURVE25519_LIMB_BITS * i >> 5, shift = CURVE25519_LIMB_BITS * i & 31;
        uint32_t limb = words[word] >> shift;
        if (shift + CURVE25519_LIMB_BITS > 32 && word + 1 < word_count) {
            limb |= words[word + 1] << (32 - shift);
        }
        limbs[i] = limb & CURVE25519_LIMB_MASK;
    }
}

/* Each limb is below 2^26, and the whole below 2^256. */
PQRIG_INLINE void curve25519_join(curve25519_number *out, const uint32_t limbs[CURVE25519_LIMBS]) {
    unsigned limb = 0, shift = 0;
    PQRIG_UNROLL(8)
    for (unsigned i = 0; i < CURVE25519_WORDS; i++) {
        uint32_t word = limbs[limb] >> shift;
        word |= limbs[++limb] << (CURVE25519_LIMB_BITS - shift);
        shift += 32 - CURVE25519_LIMB_BITS;
        if (shift > CURVE25519_LIMB_BITS) {
            shift -= CURVE25519_LIMB_BITS;
            word |= limbs[++limb] << (32 - shift);
        }
        out->words[i] = word;
    }
}

PQRIG_INLINE uint32_t curve25519_bit(const curve25519_number *number, unsigned position) {
    return number->words[position >> 5] >> (position & 31) & 1;
}

#endif
