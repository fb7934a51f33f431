/* BitPack and BitUnpack, eight fields at a time. */
#include "mldsa/arm/mldsa_neon.h"

PQRIG_INLINE void pack_width(uint8_t *out, const mldsa_poly *in, unsigned bits, int32_t top) {
    for (size_t i = 0; i < MLDSA_N; i += 8, out += bits) {
        int32x4_t first = top - vld1q_s32(in->c + i), second = top - vld1q_s32(in->c + i + 4);
        if (bits < 16) {
            pqrig_pack8(out, mldsa_narrow(first, second), bits);
        } else {
            pqrig_pack4(out, (uint32x4_t)first, bits);
            pqrig_pack4(out + bits / 2, (uint32x4_t)second, bits);
        }
    }
}

PQRIG_INLINE void unpack_width(mldsa_poly *out, const uint8_t *in, unsigned bits, int32_t top) {
    const size_t bytes = MLDSA_PACKED_BYTES(bits);
    for (size_t i = 0; i < MLDSA_N / 8; i++) {
        vst1q_s32(out->c + 8 * i, top - (int32x4_t)pqrig_unpack4(in, bytes, 2 * i, bits));
        vst1q_s32(out->c + 8 * i + 4, top - (int32x4_t)pqrig_unpack4(in, bytes, 2 * i + 1, bits));
    }
}

#define WITH_CONSTANT_WIDTH(routine)                                                               \
    (bits == 3    ? routine(out, in, 3, top)                                                       \
     : bits == 4  ? routine(out, in, 4, top)                                                       \
     : bits == 10 ? routine(out, in, 10, top)                                                      \
     : bits == 13 ? routine(out, in, 13, top)                                                      \
     : bits == 18 ? routine(out, in, 18, top)                                                      \
                  : (PQRIG_ASSERT(bits == 20), routine(out, in, 20, top)))

void pqrig_mldsa_pack_neon(uint8_t *out, const mldsa_poly *in, unsigned bits, int32_t top) {
    WITH_CONSTANT_WIDTH(pack_width);
}

void pqrig_mldsa_unpack_neon(mldsa_poly *out, const uint8_t *in, unsigned bits, int32_t top) {
    WITH_CONSTANT_WIDTH(unpack_width);
}
