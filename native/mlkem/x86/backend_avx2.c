/* The AVX2 backend. */
#include "keccak/x86/keccak_avx2.h"
#include "mlkem/x86/kernels_avx2.h"

MLKEM_BACKEND(pqrig_mlkem_avx2, pqrig_keccak_avx2, pqrig_mlkem_accept_avx2,
              pqrig_mlkem_binomial_avx2, .permute = pqrig_keccak_permute_bmi,
              .forward = pqrig_mlkem_forward_avx2, .inverse = pqrig_mlkem_inverse_avx2,
              .prepare = pqrig_mlkem_prepare_avx2, .dot = pqrig_mlkem_dot_avx2,
              .encode = pqrig_mlkem_encode_avx2, .decode = pqrig_mlkem_decode_avx2,
              .compress = pqrig_mlkem_compress_avx2, .decompress = pqrig_mlkem_decompress_avx2);
