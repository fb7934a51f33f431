/* The AVX-512 backend. */
#include "keccak/x86/keccak_avx512.h"
#include "mlkem/x86/kernels_avx512.h"

MLKEM_BACKEND(pqrig_mlkem_avx512, pqrig_keccak_avx512, pqrig_mlkem_accept_avx512,
              pqrig_mlkem_binomial_avx512, .permute = pqrig_keccak_permute_avx512,
              .forward = pqrig_mlkem_forward_avx512, .inverse = pqrig_mlkem_inverse_avx512,
              .prepare = pqrig_mlkem_prepare_avx512, .dot = pqrig_mlkem_dot_avx512,
              .encode = pqrig_mlkem_encode_avx512, .decode = pqrig_mlkem_decode_avx512,
              .compress = pqrig_mlkem_compress_avx512, .decompress = pqrig_mlkem_decompress_avx512);
