/* The NEON steps of kernels.h. */
#ifndef PQRIG_MLDSA_ARM_MLDSA_NEON_H
#define PQRIG_MLDSA_ARM_MLDSA_NEON_H

#include "common/arm/lanes_neon.h"
#include "mldsa/host/backend.h"

mldsa_take_uniform pqrig_mldsa_take_uniform_neon;
mldsa_take_bounded pqrig_mldsa_take_bounded_neon;
mldsa_transform pqrig_mldsa_transform_neon;
mldsa_multiply pqrig_mldsa_multiply_neon;
mldsa_add_product pqrig_mldsa_add_product_neon;
mldsa_pack pqrig_mldsa_pack_neon;
mldsa_unpack pqrig_mldsa_unpack_neon;
mldsa_round_key pqrig_mldsa_round_key_neon;
mldsa_pack_high_bits pqrig_mldsa_pack_high_bits_neon;
mldsa_exceeds pqrig_mldsa_exceeds_neon;
mldsa_low_bits_exceed pqrig_mldsa_low_bits_exceed_neon;
mldsa_make_hint pqrig_mldsa_make_hint_neon;

/* The low halves of eight coefficients. */
PQRIG_INLINE uint16x8_t mldsa_narrow(int32x4_t first, int32x4_t second) {
    return vuzp1q_u16((uint16x8_t)first, (uint16x8_t)second);
}

#endif
