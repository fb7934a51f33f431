/* Moves values between NEON lanes, and between lanes and strings of little-endian bit fields.
 * Widths must be constants where these are inlined, so that shifts and lookup orders fold. */
#ifndef PQRIG_COMMON_ARM_LANES_NEON_H
#define PQRIG_COMMON_ARM_LANES_NEON_H

#include <arm_neon.h>

#include "common/secret.h"

/* Lane j of vector i changes places with lane i of vector j. */
PQRIG_INLINE void pqrig_transpose(int32x4_t v[4]) {
    int64x2_t a = (int64x2_t)vtrn1q_s32(v[0], v[1]), b = (int64x2_t)vtrn2q_s32(v[0], v[1]);
    int64x2_t c = (int64x2_t)vtrn1q_s32(v[2], v[3]), d = (int64x2_t)vtrn2q_s32(v[2], v[3]);
    v[0] = (int32x4_t)vtrn1q_s64(a, c), v[1] = (int32x4_t)vtrn1q_s64(b, d);
    v[2] = (int32x4_t)vtrn2q_s64(a, c), v[3] = (int32x4_t)vtrn2q_s64(b, d);
}

/* Fields 4 group to 4 group + 3, of at most 24 bits, from a string of 16 or more bytes. Near its
 * end the load starts earlier, so nothing past it is read. */
PQRIG_INLINE uint32x4_t pqrig_unpack4(const uint8_t *in, size_t bytes, size_t group,
                                      unsigned bits) {
    size_t at = group * bits / 2, start = at < bytes - 16 ? at : bytes - 16;
    uint32x4_t first_bits = (uint32x4_t){0, 1, 2, 3} * bits + (uint32_t)(group & bits & 1) * 4;
    uint8x16_t order = (uint8x16_t)((first_bits >> 3) * 0x01010101 + 0x03020100);
    uint8x16_t words = vqtbl1q_u8(vld1q_u8(in + start), order + (uint8_t)(at - start));
    return (uint32x4_t)words >> (first_bits & 7) & ((1u << bits) - 1);
}

/* The same for eight fields of at most 16 bits. */
PQRIG_INLINE uint16x8_t pqrig_unpack8(const uint8_t *in, size_t bytes, size_t group,
                                      unsigned bits) {
    return vuzp1q_u16((uint16x8_t)pqrig_unpack4(in, bytes, 2 * group, bits),
                      (uint16x8_t)pqrig_unpack4(in, bytes, 2 * group + 1, bits));
}

/* Writes exactly bits / 2 bytes. `bits` is even and below 32, and each field fits. */
PQRIG_INLINE void pqrig_pack4(uint8_t *out, uint32x4_t fields, unsigned bits) {
    uint64x2_t pairs = (uint64x2_t)fields;
    pairs = (pairs & UINT32_MAX) | pairs >> 32 << bits;
    unsigned __int128 all = (unsigned __int128)pairs[1] << 2 * bits | pairs[0];
    __builtin_memcpy(out, &all, bits / 2);
}

/* Writes exactly `bits` bytes. `bits` is below 16, and each field fits. */
PQRIG_INLINE void pqrig_pack8(uint8_t *out, uint16x8_t fields, unsigned bits) {
    uint32x4_t pairs = (uint32x4_t)fields;
    pqrig_pack4(out, (pairs & UINT16_MAX) | pairs >> 16 << bits, 2 * bits);
}

/* For each 4-bit mask, the bytes of the lanes whose bits are set. */
extern const uint32_t pqrig_kept_lanes[16][4];

/* Moves the lanes where `is_kept` is all ones to the front, and returns how many they are. */
PQRIG_INLINE size_t pqrig_keep(uint32x4_t *values, uint32x4_t is_kept) {
    uint32_t count_and_mask = vaddvq_u32(is_kept & (uint32x4_t){0x11, 0x12, 0x14, 0x18});
    /* Which candidates a rejection sampler drops says nothing of those that it keeps. */
    PQRIG_DECLASSIFY(&count_and_mask, sizeof count_and_mask);
    uint8x16_t order = (uint8x16_t)vld1q_u32(pqrig_kept_lanes[count_and_mask & 15]);
    *values = (uint32x4_t)vqtbl1q_u8((uint8x16_t)*values, order);
    return count_and_mask >> 4;
}

#endif
