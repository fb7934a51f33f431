/* The NTT in three passes: two of two layers, and one of four on 16 neighbouring coefficients.
 * The bounds are those of the portable code. */
#include "mldsa/arm/mldsa_neon.h"
#include "mldsa/zetas.h"

/* a / q modulo 2^32. Unsigned, since it wraps. */
PQRIG_INLINE uint32x4_t over_q(int32x4_t a) {
    return (uint32x4_t)a * MLDSA_Q_INVERSE;
}

/* The Montgomery reduction of a b, for b below q. NEON's high products are doubled, so their
 * difference is halved. */
PQRIG_INLINE int32x4_t scale(int32x4_t a, int32x4_t b) {
    int32x4_t multiple = (int32x4_t)((uint32x4_t)a * over_q(b));
    return vhsubq_s32(vqdmulhq_s32(a, b), vqdmulhq_n_s32(multiple, MLDSA_Q));
}

PQRIG_INLINE void load(int32x4_t v[4], const int32_t *c, size_t gap) {
    v[0] = vld1q_s32(c), v[1] = vld1q_s32(c + gap);
    v[2] = vld1q_s32(c + 2 * gap), v[3] = vld1q_s32(c + 3 * gap);
}

PQRIG_INLINE void store(int32_t *c, const int32x4_t v[4], size_t gap) {
    vst1q_s32(c, v[0]), vst1q_s32(c + gap, v[1]);
    vst1q_s32(c + 2 * gap, v[2]), vst1q_s32(c + 3 * gap, v[3]);
}

PQRIG_INLINE void reverse(int32x4_t v[4]) {
    int32x4_t first = v[0], second = v[1];
    v[0] = v[3], v[1] = v[2], v[2] = second, v[3] = first;
}

/* The factors of two layers: entry m of the table, and entries 2 m and 2 m + 1. */
typedef struct {
    int32x4_t outer, even, odd;
} twiddles;

PQRIG_INLINE twiddles same_in_all(size_t m) {
    const int32_t *zetas = pqrig_mldsa_zetas;
    return (twiddles){vdupq_n_s32(zetas[m]), vdupq_n_s32(zetas[2 * m]),
                      vdupq_n_s32(zetas[2 * m + 1])};
}

/* Those of m to m + 3. */
PQRIG_INLINE twiddles one_in_each_lane(size_t m) {
    int32x4x2_t inner = vld2q_s32(pqrig_mldsa_zetas + 2 * m);
    return (twiddles){vld1q_s32(pqrig_mldsa_zetas + m), inner.val[0], inner.val[1]};
}

PQRIG_INLINE void forward_butterfly(int32x4_t *a, int32x4_t *b, int32x4_t zeta) {
    int32x4_t product = scale(*b, zeta);
    *b = *a - product;
    *a += product;
}

PQRIG_INLINE void forward_layers(int32x4_t v[4], twiddles t) {
    forward_butterfly(&v[0], &v[2], t.outer);
    forward_butterfly(&v[1], &v[3], t.outer);
    forward_butterfly(&v[0], &v[1], t.even);
    forward_butterfly(&v[2], &v[3], t.odd);
}

PQRIG_INLINE void forward_block(int32_t *out, const int32_t *in, size_t quarter, twiddles t) {
    PQRIG_UNROLL(2)
    for (size_t i = 0; i < quarter; i += 4) {
        int32x4_t v[4];
        load(v, in + i, quarter);
        forward_layers(v, t);
        store(out + i, v, quarter);
    }
}

void pqrig_mldsa_transform_neon(mldsa_ntt *out, const mldsa_poly *in) {
    int32_t *c = out->c;
    PQRIG_ASSERT(mldsa_is_below(in->c, MLDSA_Q));
    forward_block(c, in->c, 64, same_in_all(1));
    PQRIG_UNROLL(1)
    for (size_t block = 0; block < 4; block++) {
        forward_block(c + 64 * block, c + 64 * block, 16, same_in_all(4 + block));
    }
    PQRIG_UNROLL(2)
    for (size_t block = 0; block < 16; block++) {
        int32x4_t v[4];
        load(v, c + 16 * block, 4);
        forward_layers(v, same_in_all(16 + block));
        pqrig_transpose(v);
        forward_layers(v, one_in_each_lane(64 + 4 * block));
        pqrig_transpose(v);
        store(c + 16 * block, v, 4);
    }
    PQRIG_ASSERT(mldsa_is_below(c, MLDSA_NTT_BOUND));
}

PQRIG_INLINE void inverse_butterfly(int32x4_t *a, int32x4_t *b, int32x4_t zeta) {
    int32x4_t difference = *b - *a;
    *a += *b;
    *b = scale(difference, zeta);
}

PQRIG_INLINE void inverse_layers(int32x4_t v[4], twiddles t) {
    inverse_butterfly(&v[0], &v[1], t.odd);
    inverse_butterfly(&v[2], &v[3], t.even);
    inverse_butterfly(&v[0], &v[2], t.outer);
    inverse_butterfly(&v[1], &v[3], t.outer);
}

PQRIG_INLINE void inverse_block(int32_t *c, size_t quarter, twiddles t, bool is_last) {
    PQRIG_UNROLL(2)
    for (size_t i = 0; i < quarter; i += 4) {
        int32x4_t v[4];
        load(v, c + i, quarter);
        inverse_layers(v, t);
        if (is_last) {
            v[0] = scale(v[0], vdupq_n_s32(MLDSA_INVERSE_SCALE));
            v[1] = scale(v[1], vdupq_n_s32(MLDSA_INVERSE_SCALE));
        }
        store(c + i, v, quarter);
    }
}

/* Sixteen coefficients of the sum of products, each reduced once, to below q. */
PQRIG_INLINE void sum_products(int32x4_t v[4], const mldsa_ntt *a, const mldsa_ntt *b,
                               unsigned count, size_t at) {
    int64x2_t sums[4][2] = {{{0}}};
    for (size_t term = 0; term < count; term++) {
        int32x4_t x[4], y[4];
        load(x, a[term].c + at, 4), load(y, b[term].c + at, 4);
        PQRIG_UNROLL(4)
        for (size_t i = 0; i < 4; i++) {
            sums[i][0] = vmlal_s32(sums[i][0], vget_low_s32(x[i]), vget_low_s32(y[i]));
            sums[i][1] = vmlal_high_s32(sums[i][1], x[i], y[i]);
        }
    }
    PQRIG_UNROLL(4)
    for (size_t i = 0; i < 4; i++) {
        int32x4_t first = (int32x4_t)sums[i][0], second = (int32x4_t)sums[i][1];
        int32x4_t multiple = (int32x4_t)over_q(vuzp1q_s32(first, second));
        v[i] = vuzp2q_s32(first, second) - (vqdmulhq_n_s32(multiple, MLDSA_Q) >> 1);
    }
}

/* Sums grow to below 256 q, which just fits in 31 bits. */
void pqrig_mldsa_multiply_neon(mldsa_poly *out, const mldsa_ntt *a, const mldsa_ntt *b,
                               unsigned count) {
    int32_t *c = out->c;
    PQRIG_UNROLL(1)
    for (size_t block = 0; block < 16; block++) {
        int32x4_t v[4];
        sum_products(v, a, b, count, 16 * block);
        reverse(v); /* the inverse reads the table backwards */
        pqrig_transpose(v);
        inverse_layers(v, one_in_each_lane(124 - 4 * block));
        pqrig_transpose(v);
        reverse(v);
        inverse_layers(v, same_in_all(31 - block));
        store(c + 16 * block, v, 4);
    }
    PQRIG_UNROLL(1)
    for (size_t block = 0; block < 4; block++) {
        inverse_block(c + 64 * block, 16, same_in_all(7 - block), false);
    }
    twiddles last = same_in_all(1);
    last.outer = vdupq_n_s32(MLDSA_INVERSE_SCALE_ZETA);
    inverse_block(c, 64, last, true);
    PQRIG_ASSERT(mldsa_is_below(c, MLDSA_REDUCED_BOUND));
}
