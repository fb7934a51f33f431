/* The NEON backend's descriptors. */
#include "keccak/arm/keccak_neon.h"
#include "mldsa/arm/mldsa_neon.h"

MLDSA_BACKEND(pqrig_mldsa_neon, pqrig_keccak_neon, pqrig_mldsa_take_uniform_neon,
              pqrig_mldsa_take_bounded_neon, .permute = pqrig_keccak_permute,
              .transform = pqrig_mldsa_transform_neon, .multiply = pqrig_mldsa_multiply_neon,
              .add_product = pqrig_mldsa_add_product_neon, .pack = pqrig_mldsa_pack_neon,
              .unpack = pqrig_mldsa_unpack_neon, .round_key = pqrig_mldsa_round_key_neon,
              .pack_high_bits = pqrig_mldsa_pack_high_bits_neon,
              .exceeds = pqrig_mldsa_exceeds_neon,
              .low_bits_exceed = pqrig_mldsa_low_bits_exceed_neon,
              .make_hint = pqrig_mldsa_make_hint_neon);
