/* The NTT and products in its domain, with a whole polynomial in registers.
 *
 * Most layers multiply as Shoup does: a w - q floor(a w' / 2^32), with w' = w 2^32 / q rounded.
 * That is within |a| q / 2^33 of [0, q), and takes three instructions fewer than Montgomery's way.
 * The layer at either end uses Montgomery's, whose results are centred, to keep poly.h's bounds. */
#include "common/x86/repeat.h"
#include "mldsa/x86/mldsa_avx512.h"
#include "mldsa/zetas.h"

#define PAIRS (MLDSA_VECTORS / 2)

/* POWER_i is 1753^(2^i), and ZETA(k) is 1753^BitRev8(k), in [0, q). */
#define SQUARE(i, before) POWER_##i = (int64_t)POWER_##before * POWER_##before % MLDSA_Q
enum {
    POWER_0 = 1753,
    SQUARE(1, 0),
    SQUARE(2, 1),
    SQUARE(3, 2),
    SQUARE(4, 3),
    SQUARE(5, 4),
    SQUARE(6, 5),
    SQUARE(7, 6)
};
#define TIMES(k, i) *((k) >> (7 - i) & 1 ? POWER_##i : 1) % MLDSA_Q
#define ZETA(k)                                                                                    \
    (INT64_C(1) TIMES(k, 0) TIMES(k, 1) TIMES(k, 2) TIMES(k, 3) TIMES(k, 4) TIMES(k, 5)            \
         TIMES(k, 6) TIMES(k, 7))

/* Both are centred: the quotient of a zeta above q / 2 wraps to that of zeta - q. */
#define VALUE(k, q) (int32_t)((ZETA(k) + q / 2) % q - q / 2)
#define QUOTIENT(k, q) (int32_t)(uint32_t)(((ZETA(k) << 32) + q / 2) / q)
#define TABLE(F) {REPEAT128(F, 0, MLDSA_Q), REPEAT128(F, 128, MLDSA_Q)}
static PQRIG_ALIGNED const int32_t values[MLDSA_N] = TABLE(VALUE);
static PQRIG_ALIGNED const int32_t quotients[MLDSA_N + 1] = TABLE(QUOTIENT); /* one to spare */

/* The multiplier reads only the even elements, so the odd ones are moved down for it. */
PQRIG_INLINE __m512i odd_down(__m512i a) {
    return _mm512_castps_si512(_mm512_movehdup_ps(_mm512_castsi512_ps(a)));
}

PQRIG_INLINE __m512i high_halves(__m512i even, __m512i odd) {
    return _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

/* a times the 2^depth zetas from number k on. */
PQRIG_INLINE __m512i shoup(__m512i a, size_t k, unsigned depth, __m512i q) {
    __m512i even = _mm512_mul_epi32(a, load_twiddles(&quotients[k], depth));
    __m512i odd = _mm512_mul_epi32(odd_down(a), load_twiddles(&quotients[k + (depth > 0)], depth));
    return _mm512_sub_epi32(_mm512_mullo_epi32(a, load_twiddles(&values[k], depth)),
                            _mm512_mullo_epi32(high_halves(even, odd), q));
}

/* Montgomery reduction of 64-bit products, given their low halves times the inverse of q. */
PQRIG_INLINE __m512i reduce_with(__m512i even, __m512i odd, __m512i even_over_q, __m512i odd_over_q,
                                 __m512i q) {
    return high_halves(_mm512_sub_epi32(even, _mm512_mul_epi32(even_over_q, q)),
                       _mm512_sub_epi32(odd, _mm512_mul_epi32(odd_over_q, q)));
}

typedef struct {
    __m512i value, over_q;
} factor;

PQRIG_INLINE factor factor_of(int32_t value) {
    return (factor){mldsa_splat(value), mldsa_splat((int32_t)((uint32_t)value * MLDSA_Q_INVERSE))};
}

PQRIG_INLINE __m512i montgomery(__m512i a, factor f, __m512i q) {
    __m512i odd = odd_down(a);
    return reduce_with(_mm512_mul_epi32(a, f.value), _mm512_mul_epi32(odd, f.value),
                       _mm512_mul_epi32(a, f.over_q), _mm512_mul_epi32(odd, f.over_q), q);
}

PQRIG_INLINE void add_and_subtract(__m512i *a, __m512i *b, __m512i term) {
    *b = _mm512_sub_epi32(*a, term);
    *a = _mm512_add_epi32(*a, term);
}

PQRIG_INLINE void forward_butterfly(__m512i *a, __m512i *b, size_t k, unsigned depth, __m512i q) {
    add_and_subtract(a, b, shoup(*b, k, depth, q));
}

PQRIG_INLINE void inverse_butterfly(__m512i *a, __m512i *b, size_t k, unsigned depth, __m512i q) {
    __m512i difference = _mm512_sub_epi32(*b, *a);
    *a = _mm512_add_epi32(*a, *b);
    *b = shoup(difference, k, depth, q);
}

/* The first layer adds 0.51 q at most, and each of the others 1.01 q. */
void pqrig_mldsa_transform_avx512(mldsa_ntt *out, const mldsa_poly *in) {
    PQRIG_ASSERT(mldsa_is_below(in->c, MLDSA_Q));
    const __m512i q = mldsa_splat(MLDSA_Q);
    __m512i v[MLDSA_VECTORS];
    factor first = factor_of(pqrig_mldsa_zetas[1]);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < PAIRS; i++) {
        v[i] = mldsa_load(in->c, i);
        add_and_subtract(&v[i], &v[i + PAIRS], montgomery(mldsa_load(in->c, i + PAIRS), first, q));
    }
    PQRIG_UNROLL(2)
    for (unsigned layer = 1; layer <= 2; layer++) {
        PQRIG_UNROLL(8)
        for (size_t i = 0; i < PAIRS; i++) {
            size_t gap = PAIRS >> layer, block = i >> (3 - layer), low = i + block * gap;
            forward_butterfly(&v[low], &v[low + gap], ((size_t)1 << layer) + block, 0, q);
        }
    }
    PQRIG_UNROLL(5)
    for (unsigned depth = 0; depth < PAIR_LAYERS; depth++) {
        PQRIG_UNROLL(8)
        for (size_t i = 0; i < PAIRS; i++) {
            forward_butterfly(&v[2 * i], &v[2 * i + 1], (PAIRS + i) << depth, depth, q);
            zip_pair(&v[2 * i]);
        }
    }
    PQRIG_UNROLL(16)
    for (size_t i = 0; i < MLDSA_VECTORS; i++) {
        mldsa_store(out->c, i, v[i]);
    }
    PQRIG_ASSERT(mldsa_is_below(out->c, MLDSA_NTT_BOUND));
}

/* Sums double in each layer, to below 256 q < 2^31. */
static void invert(int32_t c[MLDSA_N]) {
    PQRIG_ASSERT(mldsa_is_below(c, MLDSA_Q));
    const __m512i q = mldsa_splat(MLDSA_Q);
    __m512i v[MLDSA_VECTORS];
    PQRIG_UNROLL(16)
    for (size_t i = 0; i < MLDSA_VECTORS; i++) {
        v[i] = mldsa_load(c, i);
    }
    PQRIG_UNROLL(5)
    for (unsigned layer = 1; layer <= PAIR_LAYERS; layer++) {
        unsigned depth = PAIR_LAYERS - layer;
        PQRIG_UNROLL(8)
        for (size_t i = 0; i < PAIRS; i++) {
            unzip_pair(&v[2 * i], depth);
            inverse_butterfly(&v[2 * i], &v[2 * i + 1], (2 * PAIRS - 1 - i) << depth, depth, q);
        }
    }
    PQRIG_UNROLL(2)
    for (unsigned layer = 2; layer >= 1; layer--) {
        PQRIG_UNROLL(8)
        for (size_t i = 0; i < PAIRS; i++) {
            size_t gap = PAIRS >> layer, block = i >> (3 - layer), low = i + block * gap;
            inverse_butterfly(&v[low], &v[low + gap], ((size_t)2 << layer) - 1 - block, 0, q);
        }
    }
    factor scale = factor_of(MLDSA_INVERSE_SCALE), last = factor_of(MLDSA_INVERSE_SCALE_ZETA);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < PAIRS; i++) {
        mldsa_store(c, i, montgomery(_mm512_add_epi32(v[i], v[i + PAIRS]), scale, q));
        mldsa_store(c, i + PAIRS, montgomery(_mm512_sub_epi32(v[i + PAIRS], v[i]), last, q));
    }
    PQRIG_ASSERT(mldsa_is_below(c, MLDSA_REDUCED_BOUND));
}

void pqrig_mldsa_multiply_avx512(mldsa_poly *out, const mldsa_ntt *a, const mldsa_ntt *b,
                                 unsigned count) {
    const __m512i q = mldsa_splat(MLDSA_Q), q_inverse = mldsa_splat(MLDSA_Q_INVERSE);
    for (size_t i = 0; i < MLDSA_VECTORS; i += 8) {
        __m512i even[8], odd[8];
        PQRIG_UNROLL(8)
        for (size_t j = 0; j < 8; j++) {
            even[j] = odd[j] = _mm512_setzero_si512();
        }
        for (size_t term = 0; term < count; term++) {
            PQRIG_UNROLL(8)
            for (size_t j = 0; j < 8; j++) {
                __m512i x = keep(mldsa_load(a[term].c, i + j)),
                        y = keep(mldsa_load(b[term].c, i + j));
                even[j] = _mm512_add_epi64(even[j], _mm512_mul_epi32(x, y));
                odd[j] = _mm512_add_epi64(odd[j], _mm512_mul_epi32(odd_down(x), odd_down(y)));
            }
        }
        PQRIG_UNROLL(8)
        for (size_t j = 0; j < 8; j++) {
            mldsa_store(out->c, i + j,
                        reduce_with(even[j], odd[j], _mm512_mul_epi32(even[j], q_inverse),
                                    _mm512_mul_epi32(odd[j], q_inverse), q));
        }
    }
    invert(out->c);
}
