/* The NTT and products in its domain. Each pass over memory does two layers. */
#include "mldsa/portable.h"
#include "mldsa/zetas.h"

PQRIG_INLINE void forward_butterfly(int32_t *a, int32_t *b, mldsa_factor zeta, int32_t q) {
    int32_t product = mldsa_scale(*b, zeta, q);
    *b = *a - product;
    *a += product;
}

PQRIG_INLINE void inverse_butterfly(int32_t *a, int32_t *b, mldsa_factor zeta, int32_t q) {
    int32_t difference = *b - *a;
    *a += *b;
    *b = mldsa_scale(difference, zeta, q);
}

/* The layer that has `blocks` blocks of four quarters, and the next. */
PQRIG_INLINE void forward_pass(int32_t *out, const int32_t *in, size_t blocks, size_t quarter) {
    int32_t q = mldsa_opaque_q();
    for (size_t m = blocks; m < 2 * blocks; m++, in += 3 * quarter, out += 3 * quarter) {
        mldsa_factor outer = mldsa_prepare(pqrig_mldsa_zetas[m]);
        mldsa_factor left = mldsa_prepare(pqrig_mldsa_zetas[2 * m]);
        mldsa_factor right = mldsa_prepare(pqrig_mldsa_zetas[2 * m + 1]);
        for (size_t j = 0; j < quarter; j++, in++, out++) {
            int32_t a = in[0], b = in[quarter], c = in[2 * quarter], d = in[3 * quarter];
            forward_butterfly(&a, &c, outer, q);
            forward_butterfly(&b, &d, outer, q);
            forward_butterfly(&a, &b, left, q);
            forward_butterfly(&c, &d, right, q);
            out[0] = a, out[quarter] = b, out[2 * quarter] = c, out[3 * quarter] = d;
        }
    }
}

/* Undoes a forward pass, but for a factor of 4, which is also the growth of the bound. */
PQRIG_INLINE void inverse_pass(int32_t *out, const int32_t *in, size_t blocks, size_t quarter) {
    int32_t q = mldsa_opaque_q();
    bool is_last = blocks == 1;
    mldsa_factor scale = mldsa_prepare(MLDSA_INVERSE_SCALE);
    for (size_t m = 2 * blocks - 1; m >= blocks; m--, in += 3 * quarter, out += 3 * quarter) {
        mldsa_factor outer =
            mldsa_prepare(is_last ? MLDSA_INVERSE_SCALE_ZETA : pqrig_mldsa_zetas[m]);
        mldsa_factor left = mldsa_prepare(pqrig_mldsa_zetas[2 * m + 1]);
        mldsa_factor right = mldsa_prepare(pqrig_mldsa_zetas[2 * m]);
        for (size_t j = 0; j < quarter; j++, in++, out++) {
            int32_t a = in[0], b = in[quarter], c = in[2 * quarter], d = in[3 * quarter];
            inverse_butterfly(&a, &b, left, q);
            inverse_butterfly(&c, &d, right, q);
            inverse_butterfly(&a, &c, outer, q);
            inverse_butterfly(&b, &d, outer, q);
            if (is_last) {
                a = mldsa_scale(a, scale, q);
                b = mldsa_scale(b, scale, q);
            }
            out[0] = a, out[quarter] = b, out[2 * quarter] = c, out[3 * quarter] = d;
        }
    }
}

void pqrig_mldsa_transform(mldsa_ntt *out, const mldsa_poly *in) {
    PQRIG_ASSERT(mldsa_is_below(in->c, MLDSA_Q));
    forward_pass(out->c, in->c, 1, 64);
    forward_pass(out->c, out->c, 4, 16);
    forward_pass(out->c, out->c, 16, 4);
    forward_pass(out->c, out->c, 64, 1);
    PQRIG_ASSERT(mldsa_is_below(out->c, MLDSA_NTT_BOUND));
}

/* Sums grow to below 256 q, which just fits in 31 bits. */
static void invert(int32_t out[MLDSA_N], const int32_t in[MLDSA_N]) {
    PQRIG_ASSERT(mldsa_is_below(in, MLDSA_Q));
    inverse_pass(out, in, 64, 1);
    inverse_pass(out, out, 16, 4);
    inverse_pass(out, out, 4, 16);
    inverse_pass(out, out, 1, 64);
    PQRIG_ASSERT(mldsa_is_below(out, MLDSA_REDUCED_BOUND));
}

void pqrig_mldsa_invert(mldsa_poly *out, const mldsa_ntt *sum) {
    invert(out->c, sum->c);
}

void pqrig_mldsa_accumulate(mldsa_ntt *sum, const mldsa_ntt *a, const mldsa_ntt *b) {
    int32_t q = mldsa_opaque_q();
    for (size_t i = 0; i < MLDSA_N; i++) {
        sum->c[i] = mldsa_barrett(sum->c[i] + mldsa_montgomery((int64_t)a->c[i] * b->c[i], q), q);
    }
}

/* Each sum is below (7 * 9 + 81) q^2 < 2^31 q, so one reduction brings it below q. */
void pqrig_mldsa_multiply(mldsa_poly *out, const mldsa_ntt *a, const mldsa_ntt *b, unsigned count) {
    int32_t q = mldsa_opaque_q();
    for (size_t i = 0; i < MLDSA_N; i += 4) {
        int64_t sums[4] = {0};
        for (size_t term = 0; term < count; term++) {
            PQRIG_UNROLL(4)
            for (size_t j = 0; j < 4; j++) {
                sums[j] = pqrig_add64(sums[j], (int64_t)a[term].c[i + j] * b[term].c[i + j]);
            }
        }
        PQRIG_UNROLL(4)
        for (size_t j = 0; j < 4; j++) {
            out->c[i + j] = mldsa_montgomery(sums[j], q);
        }
    }
    invert(out->c, out->c);
}
