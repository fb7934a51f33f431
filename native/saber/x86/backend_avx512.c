/* The AVX-512 backend: products by an NTT modulo 7681 and 3329, joined by the Chinese remainder
 * theorem. The primes' product, 25,570,049, is just above 2 SABER_MAX_PRODUCT. */
#include "common/x86/fields_avx512.h"
#include "common/x86/ntt16_avx512.h"
#include "keccak/x86/keccak_avx512.h"
#include "saber/host/backend.h"

PQRIG_INLINE ntt16_field field_of(size_t which) {
    return ntt16_field_of(which == 0 ? 7681 : 3329);
}

PQRIG_INLINE __m512i *residues(const saber_ntt *poly, size_t which) {
    return (__m512i *)poly->narrow[which];
}

PQRIG_INLINE void load_signed(__m512i v[NTT16_VECTORS], const uint8_t *packed, unsigned bits) {
    const pqrig_field_plan plan = *pqrig_narrow_plans[bits];
    __m512i sign = _mm512_set1_epi16((int16_t)(1 << (bits - 1)));
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        v[i] = _mm512_sub_epi16(_mm512_xor_si512(load_fields(packed, i, &plan), sign), sign);
    }
}

/* Of signed coefficients, at most 4096 in size. */
static void forward(saber_ntt *out, const __m512i in[NTT16_VECTORS]) {
    PQRIG_UNROLL(2)
    for (size_t which = 0; which < 2; which++) {
        __m512i v[NTT16_VECTORS];
        ntt16_copy(v, in);
        ntt16_forward(v, true, field_of(which));
        ntt16_copy(residues(out, which), v);
    }
}

static void transform_packed(saber_ntt *out, const uint8_t *packed, unsigned bits) {
    load_signed(residues(out, 1), packed, bits);
    forward(out, residues(out, 1));
}

static void transform_noise(saber_ntt *out, saber_poly *secret, const uint8_t *noise, unsigned mu) {
    sample_binomial((__m512i *)secret->coefficients, noise, mu / 2);
    forward(out, (__m512i *)secret->coefficients);
}

/* Register k of every output. The two forms of the secret serve all the rows. Eight terms within
 * ntt16_forward's bounds reduce to within ntt16_inverse's. */
PQRIG_INLINE void multiply_vector(saber_ntt *out, saber_matrix matrix, const saber_ntt *secret,
                                  unsigned columns, size_t which, size_t k, ntt16_field f) {
    __m512i twisted[SABER_MAX_RANK], swapped[SABER_MAX_RANK];
    PQRIG_UNROLL(4)
    for (size_t j = 0; j < columns; j++) {
        twisted[j] = ntt16_twisted(residues(&secret[j], which)[k], k, f);
        swapped[j] = ntt16_swapped(residues(&secret[j], which)[k]);
    }
    const saber_ntt *row = matrix.entries;
    for (size_t i = 0; i < matrix.rows; i++, row += matrix.row_step) {
        ntt16_sums sums = {0};
        PQRIG_UNROLL(4)
        for (size_t j = 0; j < columns; j++) {
            __m512i entry = residues(&row[j * matrix.column_step], which)[k];
            ntt16_add_product(&sums, entry, twisted[j], swapped[j]);
        }
        residues(&out[i], which)[k] = ntt16_reduce_sums(sums, f);
    }
}

PQRIG_INLINE void multiply_columns(saber_ntt *out, saber_matrix matrix, const saber_ntt *secret,
                                   unsigned columns) {
    PQRIG_UNROLL(2)
    for (size_t which = 0; which < 2; which++) {
        ntt16_field f = field_of(which);
        PQRIG_UNROLL(1)
        for (size_t k = 0; k < NTT16_VECTORS; k++) {
            multiply_vector(out, matrix, secret, columns, which, k, f);
        }
    }
}

static void multiply(saber_ntt *out, const saber_matrix *matrix, const saber_ntt *secret) {
    PQRIG_UNROLL(4)
    for (unsigned columns = 1; columns <= SABER_MAX_RANK; columns++) {
        if (columns == matrix->columns) { /* a constant count keeps the secret in registers */
            multiply_columns(out, *matrix, secret, columns);
        }
    }
}

/* With r the residue modulo 7681, a coefficient is r + 7681 t, and t is (x - r) / 7681 modulo
 * 3329. Its size is below (SABER_MAX_PRODUCT + 7681) / 7681 < 3329/2, so the centred one is it. */
static void invert(saber_poly *out, saber_ntt *product) {
    ntt16_field f0 = field_of(0), f1 = field_of(1);
    __m512i r[NTT16_VECTORS], x[NTT16_VECTORS];
    ntt16_copy(r, residues(product, 0));
    ntt16_copy(x, residues(product, 1));
    /* 2^32 / 128 undoes the doublings and two Montgomery reductions. */
    ntt16_inverse(r, 3824, -1788, f0);              /* 2^25 */
    ntt16_inverse(x, 73, -285, f1);                 /* 2^25 / 7681 */
    ntt16_factor divide = ntt16_constant(1190, f1); /* 2^16 / 7681 */
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        __m512i t = ntt16_reduce(_mm512_sub_epi16(x[i], ntt16_scale(r[i], divide, f1)), f1);
        ((__m512i *)out->coefficients)[i] = _mm512_add_epi16(r[i], _mm512_mullo_epi16(t, f0.p));
    }
}

static void add_packed(saber_poly *sum, const uint8_t *packed, unsigned bits, int factor) {
    __m512i terms[NTT16_VECTORS], *v = (__m512i *)sum->coefficients;
    load_signed(terms, packed, bits);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        v[i] = _mm512_add_epi16(v[i], _mm512_mullo_epi16(terms[i], ntt16_splat(factor)));
    }
}

static void pack(uint8_t *out, saber_poly *poly, unsigned bits, unsigned addend, unsigned shift) {
    const pqrig_field_plan plan = *pqrig_narrow_plans[bits];
    __m512i addends = ntt16_splat((int)addend), shifts = ntt16_splat((int)shift);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        __m512i sum = _mm512_add_epi16(((__m512i *)poly->coefficients)[i], addends);
        store_narrow(out, i, _mm512_srlv_epi16(sum, shifts), &plan);
    }
}

SABER_BACKEND(pqrig_saber_avx512, pqrig_keccak_avx512, .transform_packed = transform_packed,
              .transform_noise = transform_noise, .multiply = multiply, .invert = invert,
              .add_packed = add_packed, .pack = pack);
