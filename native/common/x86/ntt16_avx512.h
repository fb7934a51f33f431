/* The seven-layer NTT in 16 bits that ML-KEM (modulo 3329) and Saber (7681 too) share. A polynomial
 * is eight registers, and ends as 128 residues modulo x^2 - gamma in the order of FIPS 203.
 *
 * R is 2^16. Bounds are given for 7681, then for 3329. */
#ifndef PQRIG_COMMON_X86_NTT16_AVX512_H
#define PQRIG_COMMON_X86_NTT16_AVX512_H

#include <stdbool.h>

#include "common/x86/pairs_avx512.h"

#define NTT16_VECTORS 8

/* Pairs of factors, and their quotients by the prime modulo R. */
typedef struct {
    PQRIG_ALIGNED int32_t values[128], quotients[128];
} pqrig_ntt16_factors;

typedef struct {
    pqrig_ntt16_factors roots;  /* r^bitreverse7(k) R twice, for the least root r of x^128 + 1 */
    pqrig_ntt16_factors gammas; /* R and gamma R, for each residue */
} pqrig_ntt16_tables;

extern const pqrig_ntt16_tables pqrig_ntt16_3329, pqrig_ntt16_7681;

#define NTT16_INVERSE_OF(prime) ((prime) == 3329 ? -3327 : -7679) /* modulo R */

typedef struct {
    __m512i value, quotient;
} ntt16_factor;

typedef struct {
    int prime;
    __m512i p, inverse, reciprocal;
    const pqrig_ntt16_tables *tables;
} ntt16_field;

PQRIG_INLINE __m512i ntt16_splat(int value) {
    return keep(_mm512_set1_epi16((int16_t)value));
}

PQRIG_INLINE ntt16_field ntt16_field_of(int prime) {
    return (ntt16_field){prime, ntt16_splat(prime), ntt16_splat(NTT16_INVERSE_OF(prime)),
                         ntt16_splat(prime == 3329 ? 20159 : 8737), /* 2^26 / p, rounded */
                         prime == 3329 ? &pqrig_ntt16_3329 : &pqrig_ntt16_7681};
}

PQRIG_INLINE ntt16_factor ntt16_constant(int value, ntt16_field f) {
    return (ntt16_factor){ntt16_splat(value), ntt16_splat(value * NTT16_INVERSE_OF(f.prime))};
}

PQRIG_INLINE ntt16_factor ntt16_load(const pqrig_ntt16_factors *table, size_t k, unsigned depth) {
    return (ntt16_factor){load_twiddles(&table->values[k], depth),
                          load_twiddles(&table->quotients[k], depth)};
}

/* a b / R, at most p / 2 + |a| p / 2^17 in size. */
PQRIG_INLINE __m512i ntt16_scale(__m512i a, ntt16_factor b, ntt16_field f) {
    __m512i multiple = _mm512_mullo_epi16(a, b.quotient);
    return _mm512_sub_epi16(_mm512_mulhi_epi16(a, b.value), _mm512_mulhi_epi16(multiple, f.p));
}

/* The centred residue. */
PQRIG_INLINE __m512i ntt16_reduce(__m512i a, ntt16_field f) {
    __m512i quotient =
        _mm512_mulhrs_epi16(_mm512_mulhi_epi16(a, f.reciprocal), _mm512_set1_epi16(1 << 5));
    return _mm512_sub_epi16(a, _mm512_mullo_epi16(quotient, f.p));
}

/* The product of residues a and b is (a . twisted b) + (a . swapped b) x. */
PQRIG_INLINE __m512i ntt16_twisted(__m512i b, size_t vector, ntt16_field f) {
    return ntt16_scale(b, ntt16_load(&f.tables->gammas, 16 * vector, 4), f);
}

PQRIG_INLINE __m512i ntt16_swapped(__m512i b) {
    return _mm512_rol_epi32(b, 16);
}

/* The two coefficients of each residue in a sum of such products, in 32 bits. */
typedef struct {
    __m512i even, odd;
} ntt16_sums;

PQRIG_INLINE void ntt16_add_product(ntt16_sums *sums, __m512i a, __m512i twisted, __m512i swapped) {
    sums->even = _mm512_add_epi32(sums->even, _mm512_madd_epi16(a, twisted));
    sums->odd = _mm512_add_epi32(sums->odd, _mm512_madd_epi16(a, swapped));
}

/* The sums over R. */
PQRIG_INLINE __m512i ntt16_reduce_sums(ntt16_sums sums, ntt16_field f) {
    __m512i low = _mm512_shldi_epi32(sums.odd, _mm512_slli_epi32(sums.even, 16), 16);
    __m512i high = _mm512_shrdi_epi32(sums.even, _mm512_srli_epi32(sums.odd, 16), 16);
    return _mm512_sub_epi16(high, _mm512_mulhi_epi16(_mm512_mullo_epi16(low, f.inverse), f.p));
}

PQRIG_INLINE void ntt16_butterfly(__m512i *a, __m512i *b, size_t k, unsigned depth, ntt16_field f) {
    __m512i product = ntt16_scale(*b, ntt16_load(&f.tables->roots, k, depth), f);
    *b = _mm512_sub_epi16(*a, product);
    *a = _mm512_add_epi16(*a, product);
}

/* Each layer adds less than p. With `is_reduced`, 4096 grows to 32,470 or 15,410 in six layers,
 * and the results are within 9,600 or 3,730. */
PQRIG_INLINE void ntt16_forward(__m512i v[NTT16_VECTORS], bool is_reduced, ntt16_field f) {
    PQRIG_UNROLL(4)
    for (size_t i = 0; i < 4; i++) {
        ntt16_butterfly(&v[i], &v[i + 4], 1, 0, f);
    }
    PQRIG_UNROLL(4)
    for (size_t i = 0; i < 4; i++) {
        ntt16_butterfly(&v[i + (i & 2)], &v[i + (i & 2) + 2], 2 + i / 2, 0, f);
    }
    PQRIG_UNROLL(5)
    for (unsigned depth = 0; depth < PAIR_LAYERS; depth++) {
        PQRIG_UNROLL(4)
        for (size_t i = 0; i < 4; i++) {
            if (is_reduced && depth == PAIR_LAYERS - 1) {
                v[2 * i] = ntt16_reduce(v[2 * i], f);
            }
            ntt16_butterfly(&v[2 * i], &v[2 * i + 1], (4 + i) << depth, depth, f);
            zip_pair(&v[2 * i]);
        }
    }
}

PQRIG_INLINE void ntt16_unbutterfly(__m512i *a, __m512i *b, ntt16_factor root, ntt16_field f) {
    __m512i difference = _mm512_sub_epi16(*b, *a);
    *a = _mm512_add_epi16(*a, *b);
    *b = ntt16_scale(difference, root, f);
}

/* From within 15,100 or 3,370 to below p, times 128 scale / R. `scaled_root` is root 1 times
 * scale / R. Sums double, and are reduced where the next layer could overflow: in layers 1, 3 and
 * 5 at 30,200, 22,500 and 20,700, or in layers 3, at 27,000, and 5. */
PQRIG_INLINE void ntt16_inverse(__m512i v[NTT16_VECTORS], int scale, int scaled_root,
                                ntt16_field f) {
    const pqrig_ntt16_factors *roots = &f.tables->roots;
    PQRIG_UNROLL(5)
    for (unsigned layer = 1; layer <= PAIR_LAYERS; layer++) {
        unsigned depth = PAIR_LAYERS - layer;
        PQRIG_UNROLL(4)
        for (size_t i = 0; i < 4; i++) {
            __m512i *pair = &v[2 * i];
            unzip_pair(pair, depth);
            ntt16_unbutterfly(&pair[0], &pair[1], ntt16_load(roots, (7 - i) << depth, depth), f);
            if (layer == 3 || layer == 5 || (layer == 1 && f.prime == 7681)) {
                pair[0] = ntt16_reduce(pair[0], f);
            }
        }
    }
    PQRIG_UNROLL(4)
    for (size_t i = 0; i < 4; i++) {
        ntt16_unbutterfly(&v[i + (i & 2)], &v[i + (i & 2) + 2], ntt16_load(roots, 3 - i / 2, 0), f);
    }
    ntt16_factor for_sums = ntt16_constant(scale, f), last = ntt16_constant(scaled_root, f);
    PQRIG_UNROLL(4)
    for (size_t i = 0; i < 4; i++) {
        ntt16_unbutterfly(&v[i], &v[i + 4], last, f);
        v[i] = ntt16_scale(v[i], for_sums, f);
    }
}

PQRIG_INLINE void ntt16_copy(__m512i *out, const __m512i *in) {
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        out[i] = in[i];
    }
}

#endif
