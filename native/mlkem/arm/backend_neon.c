/* The NEON backend. */
#include "keccak/arm/keccak_neon.h"
#include "mlkem/arm/kernels_neon.h"

MLKEM_BACKEND(pqrig_mlkem_neon, pqrig_keccak_neon, pqrig_mlkem_accept_neon,
              pqrig_mlkem_binomial_neon, .permute = pqrig_keccak_permute,
              .forward = pqrig_mlkem_forward_neon, .inverse = pqrig_mlkem_inverse_neon,
              .prepare = pqrig_mlkem_prepare_neon, .dot = pqrig_mlkem_dot_neon,
              .encode = pqrig_mlkem_encode_neon, .decode = pqrig_mlkem_decode_neon,
              .compress = pqrig_mlkem_compress_neon, .decompress = pqrig_mlkem_decompress_neon);
