/* The AVX-512 backend's descriptors. */
#include "keccak/x86/keccak_avx512.h"
#include "mldsa/x86/mldsa_avx512.h"

MLDSA_BACKEND(pqrig_mldsa_avx512, pqrig_keccak_avx512, pqrig_mldsa_take_uniform_avx512,
              pqrig_mldsa_take_bounded_avx512, .permute = pqrig_keccak_permute_avx512,
              .transform = pqrig_mldsa_transform_avx512, .multiply = pqrig_mldsa_multiply_avx512,
              .add_product = pqrig_mldsa_add_product_avx512, .pack = pqrig_mldsa_pack_avx512,
              .unpack = pqrig_mldsa_unpack_avx512, .round_key = pqrig_mldsa_round_key_avx512,
              .pack_high_bits = pqrig_mldsa_pack_high_bits_avx512,
              .exceeds = pqrig_mldsa_exceeds_avx512,
              .low_bits_exceed = pqrig_mldsa_low_bits_exceed_avx512,
              .make_hint = pqrig_mldsa_make_hint_avx512);
