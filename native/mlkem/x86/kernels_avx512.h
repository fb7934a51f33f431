/* The steps of the AVX-512 backend; mlkem/host/backend.h gives their contracts. */
#ifndef PQRIG_MLKEM_X86_KERNELS_AVX512_H
#define PQRIG_MLKEM_X86_KERNELS_AVX512_H

#include "common/x86/fields_avx512.h"
#include "common/x86/ntt16_avx512.h"
#include "mlkem/field.h"
#include "mlkem/host/backend.h"

/* Polynomials are aligned, so they can be indexed as arrays of registers. */
#define AS_VECTORS(coefficients) ((__m512i *)(coefficients))
#define AS_CONST_VECTORS(coefficients) ((const __m512i *)(coefficients))

void pqrig_mlkem_forward_avx512(pqrig_mlkem_poly *f);
void pqrig_mlkem_inverse_avx512(pqrig_mlkem_poly *f);
void pqrig_mlkem_prepare_avx512(pqrig_mlkem_factor *out, const pqrig_mlkem_ntt *b);
void pqrig_mlkem_dot_avx512(pqrig_mlkem_ntt *out, const pqrig_mlkem_ntt *a, size_t stride,
                            const pqrig_mlkem_factor *b, size_t k);
void pqrig_mlkem_encode_avx512(uint8_t out[MLKEM_POLY_BYTES], pqrig_mlkem_ntt *f);
uint32_t pqrig_mlkem_decode_avx512(pqrig_mlkem_ntt *f, const uint8_t in[MLKEM_POLY_BYTES]);
void pqrig_mlkem_compress_avx512(uint8_t *out, const pqrig_mlkem_ring *f, unsigned d);
void pqrig_mlkem_decompress_avx512(pqrig_mlkem_ring *f, const uint8_t *in, unsigned d);
mlkem_accept pqrig_mlkem_accept_avx512;
mlkem_binomial pqrig_mlkem_binomial_avx512;

#endif
