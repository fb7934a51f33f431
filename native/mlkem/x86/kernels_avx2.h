/* The steps of the AVX2 backend; mlkem/host/backend.h gives their contracts. */
#ifndef PQRIG_MLKEM_X86_KERNELS_AVX2_H
#define PQRIG_MLKEM_X86_KERNELS_AVX2_H

#include "mlkem/host/backend.h"

void pqrig_mlkem_forward_avx2(pqrig_mlkem_poly *f);
void pqrig_mlkem_inverse_avx2(pqrig_mlkem_poly *f);
void pqrig_mlkem_prepare_avx2(pqrig_mlkem_factor *out, const pqrig_mlkem_ntt *b);
void pqrig_mlkem_dot_avx2(pqrig_mlkem_ntt *out, const pqrig_mlkem_ntt *a, size_t stride,
                          const pqrig_mlkem_factor *b, size_t k);
void pqrig_mlkem_encode_avx2(uint8_t out[MLKEM_POLY_BYTES], pqrig_mlkem_ntt *f);
uint32_t pqrig_mlkem_decode_avx2(pqrig_mlkem_ntt *f, const uint8_t in[MLKEM_POLY_BYTES]);
void pqrig_mlkem_compress_avx2(uint8_t *out, const pqrig_mlkem_ring *f, unsigned d);
void pqrig_mlkem_decompress_avx2(pqrig_mlkem_ring *f, const uint8_t *in, unsigned d);
mlkem_accept pqrig_mlkem_accept_avx2;
mlkem_binomial pqrig_mlkem_binomial_avx2;

#endif
