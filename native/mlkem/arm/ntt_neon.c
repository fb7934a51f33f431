/* The number-theoretic transform in two passes: three layers on vectors that are far apart, and
 * four on 32 neighbouring coefficients. The bounds are those of the portable code. */
#include "mlkem/arm/kernels_neon.h"
#include "mlkem/zetas.h"

PQRIG_INLINE int16x8_t zeta(size_t i) {
    return vdupq_n_s16(mlkem_zetas[i]);
}

PQRIG_INLINE void load(int16x8_t *v, const int16_t *c, size_t count, size_t gap) {
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < count; i++) {
        v[i] = vld1q_s16(c + i * gap);
    }
}

PQRIG_INLINE void store(int16_t *c, const int16x8_t *v, size_t count, size_t gap) {
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < count; i++) {
        vst1q_s16(c + i * gap, v[i]);
    }
}

/* Afterwards vector i has pair i of each, so the layers within a vector become layers between
 * vectors. */
PQRIG_INLINE void transpose_pairs(int16x8_t v[4]) {
    int32x4_t pairs[4] = {(int32x4_t)v[0], (int32x4_t)v[1], (int32x4_t)v[2], (int32x4_t)v[3]};
    pqrig_transpose(pairs);
    v[0] = (int16x8_t)pairs[0], v[1] = (int16x8_t)pairs[1];
    v[2] = (int16x8_t)pairs[2], v[3] = (int16x8_t)pairs[3];
}

PQRIG_INLINE void reverse(int16x8_t v[4]) {
    int16x8_t first = v[0], second = v[1];
    v[0] = v[3], v[1] = v[2], v[2] = second, v[3] = first;
}

/* The factors of two layers: entry i of the table, and entries 2 i and 2 i + 1. */
typedef struct {
    int16x8_t outer, even, odd;
} twiddles;

PQRIG_INLINE twiddles same_in_all(size_t i) {
    return (twiddles){zeta(i), zeta(2 * i), zeta(2 * i + 1)};
}

/* Those of i to i + 3, one in each pair of lanes. */
PQRIG_INLINE twiddles one_in_each_pair(size_t i) {
    int16x4_t four = vld1_s16(mlkem_zetas + i);
    int16x8_t outer = vcombine_s16(four, four), inner = vld1q_s16(mlkem_zetas + 2 * i);
    return (twiddles){vzip1q_s16(outer, outer), vtrn1q_s16(inner, inner), vtrn2q_s16(inner, inner)};
}

PQRIG_INLINE void forward_butterfly(int16x8_t *a, int16x8_t *b, int16x8_t factor) {
    int16x8_t product = mlkem_scale(*b, factor);
    *b = *a - product;
    *a += product;
}

PQRIG_INLINE void forward_layers(int16x8_t v[4], twiddles t) {
    forward_butterfly(&v[0], &v[2], t.outer);
    forward_butterfly(&v[1], &v[3], t.outer);
    forward_butterfly(&v[0], &v[1], t.even);
    forward_butterfly(&v[2], &v[3], t.odd);
}

void pqrig_mlkem_forward_neon(pqrig_mlkem_poly *f) {
    int16_t *c = f->ring.c;
    int16x8_t v[8];
    PQRIG_ASSERT(mlkem_is_below(c, MLKEM_Q));
    PQRIG_UNROLL(1)
    for (size_t at = 0; at < 32; at += 8) {
        load(v, c + at, 8, 32);
        PQRIG_UNROLL(4)
        for (size_t i = 0; i < 4; i++) {
            forward_butterfly(&v[i], &v[i + 4], zeta(1));
        }
        forward_layers(v, same_in_all(2));
        forward_layers(v + 4, same_in_all(3));
        store(c + at, v, 8, 32);
    }
    PQRIG_UNROLL(2)
    for (size_t block = 0; block < 8; block++) {
        load(v, c + 32 * block, 4, 8);
        forward_layers(v, same_in_all(8 + block));
        transpose_pairs(v);
        forward_layers(v, one_in_each_pair(32 + 4 * block));
        transpose_pairs(v);
        store(c + 32 * block, v, 4, 8);
    }
    PQRIG_ASSERT(mlkem_is_below(c, MLKEM_NTT_BOUND));
}

PQRIG_INLINE void inverse_butterfly(int16x8_t *a, int16x8_t *b, int16x8_t factor) {
    int16x8_t difference = *b - *a;
    *a += *b;
    *b = mlkem_scale(difference, factor);
}

/* Coefficients below 2 q stay so. */
PQRIG_INLINE void inverse_layers(int16x8_t v[4], twiddles t) {
    inverse_butterfly(&v[0], &v[1], t.odd);
    inverse_butterfly(&v[2], &v[3], t.even);
    inverse_butterfly(&v[0], &v[2], t.outer);
    inverse_butterfly(&v[1], &v[3], t.outer);
    v[0] = mlkem_centre(v[0]);
}

void pqrig_mlkem_inverse_neon(pqrig_mlkem_poly *f) {
    int16_t *c = f->ntt.c;
    int16x8_t v[8];
    PQRIG_ASSERT(mlkem_is_below(c, MLKEM_Q));
    PQRIG_UNROLL(2)
    for (size_t block = 0; block < 8; block++) {
        load(v, c + 32 * block, 4, 8);
        reverse(v); /* the inverse reads the table backwards */
        transpose_pairs(v);
        inverse_layers(v, one_in_each_pair(60 - 4 * block));
        transpose_pairs(v);
        reverse(v);
        inverse_layers(v, same_in_all(15 - block));
        store(c + 32 * block, v, 4, 8);
    }
    PQRIG_UNROLL(1)
    for (size_t at = 0; at < 32; at += 8) {
        load(v, c + at, 8, 32);
        inverse_layers(v, same_in_all(3));
        inverse_layers(v + 4, same_in_all(2));
        PQRIG_UNROLL(4)
        for (size_t i = 0; i < 4; i++) {
            inverse_butterfly(&v[i], &v[i + 4], vdupq_n_s16(MLKEM_LAST_ZETA));
            v[i] = mlkem_scale(v[i], vdupq_n_s16(MLKEM_LAST_SCALE));
        }
        store(c + at, v, 8, 32);
    }
    PQRIG_ASSERT(mlkem_is_below(c, MLKEM_Q));
}
