/* The AVX-512 steps of kernels.h. A polynomial is 16 vectors of 16 coefficients. */
#ifndef PQRIG_MLDSA_X86_MLDSA_AVX512_H
#define PQRIG_MLDSA_X86_MLDSA_AVX512_H

#include "common/x86/fields_avx512.h"
#include "common/x86/pairs_avx512.h"
#include "mldsa/host/backend.h"

#define MLDSA_VECTORS (MLDSA_N / 16)

mldsa_take_uniform pqrig_mldsa_take_uniform_avx512;
mldsa_take_bounded pqrig_mldsa_take_bounded_avx512;
mldsa_transform pqrig_mldsa_transform_avx512;
mldsa_multiply pqrig_mldsa_multiply_avx512;
mldsa_add_product pqrig_mldsa_add_product_avx512;
mldsa_pack pqrig_mldsa_pack_avx512;
mldsa_unpack pqrig_mldsa_unpack_avx512;
mldsa_round_key pqrig_mldsa_round_key_avx512;
mldsa_pack_high_bits pqrig_mldsa_pack_high_bits_avx512;
mldsa_exceeds pqrig_mldsa_exceeds_avx512;
mldsa_low_bits_exceed pqrig_mldsa_low_bits_exceed_avx512;
mldsa_make_hint pqrig_mldsa_make_hint_avx512;

PQRIG_INLINE __m512i mldsa_load(const int32_t c[MLDSA_N], size_t vector) {
    return _mm512_load_si512((const __m512i *)c + vector);
}

PQRIG_INLINE void mldsa_store(int32_t c[MLDSA_N], size_t vector, __m512i value) {
    _mm512_store_si512((__m512i *)c + vector, value);
}

PQRIG_INLINE __m512i mldsa_splat(int32_t value) {
    return keep(_mm512_set1_epi32(value));
}

#endif
