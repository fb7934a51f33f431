/* The AVX2 backend's descriptors. */
#include "keccak/x86/keccak_avx2.h"
#include "mldsa/x86/mldsa_avx2.h"

MLDSA_BACKEND(pqrig_mldsa_avx2, pqrig_keccak_avx2, pqrig_mldsa_take_uniform_avx2,
              pqrig_mldsa_take_bounded_avx2, .permute = pqrig_keccak_permute_bmi,
              .transform = pqrig_mldsa_transform_avx2, .multiply = pqrig_mldsa_multiply_avx2,
              .add_product = pqrig_mldsa_add_product_avx2, .pack = pqrig_mldsa_pack_avx2,
              .unpack = pqrig_mldsa_unpack_avx2, .round_key = pqrig_mldsa_round_key_avx2,
              .pack_high_bits = pqrig_mldsa_pack_high_bits_avx2,
              .exceeds = pqrig_mldsa_exceeds_avx2,
              .low_bits_exceed = pqrig_mldsa_low_bits_exceed_avx2,
              .make_hint = pqrig_mldsa_make_hint_avx2);
