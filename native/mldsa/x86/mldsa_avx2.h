/* The AVX2 steps of kernels.h. A polynomial is 32 vectors of 8 coefficients. */
#ifndef PQRIG_MLDSA_X86_MLDSA_AVX2_H
#define PQRIG_MLDSA_X86_MLDSA_AVX2_H

#include <immintrin.h>

#include "mldsa/host/backend.h"

#define MLDSA_VECTORS (MLDSA_N / 8)

mldsa_take_uniform pqrig_mldsa_take_uniform_avx2;
mldsa_take_bounded pqrig_mldsa_take_bounded_avx2;
mldsa_transform pqrig_mldsa_transform_avx2;
mldsa_multiply pqrig_mldsa_multiply_avx2;
mldsa_add_product pqrig_mldsa_add_product_avx2;
mldsa_pack pqrig_mldsa_pack_avx2;
mldsa_unpack pqrig_mldsa_unpack_avx2;
mldsa_round_key pqrig_mldsa_round_key_avx2;
mldsa_pack_high_bits pqrig_mldsa_pack_high_bits_avx2;
mldsa_exceeds pqrig_mldsa_exceeds_avx2;
mldsa_low_bits_exceed pqrig_mldsa_low_bits_exceed_avx2;
mldsa_make_hint pqrig_mldsa_make_hint_avx2;

/* For each 8-bit mask, the positions of its ones, one in each hexadecimal digit from the lowest. */
extern const uint32_t pqrig_mldsa_positions_of_ones[256];

PQRIG_INLINE __m256i mldsa_load(const int32_t c[MLDSA_N], size_t vector) {
    return _mm256_load_si256((const __m256i *)c + vector);
}

PQRIG_INLINE void mldsa_store(int32_t c[MLDSA_N], size_t vector, __m256i value) {
    _mm256_store_si256((__m256i *)c + vector, value);
}

/* The sign of element i, in bit i. */
PQRIG_INLINE uint32_t mldsa_signs(__m256i value) {
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(value));
}

#endif
