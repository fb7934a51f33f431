/* Reductions, rounding and hints against the standard's definitions, on every residue. */
#include "mldsa/hint.h"
#include "model.h"

static int32_t centred(int32_t r, int32_t modulus) {
    r %= modulus;
    return r > modulus / 2 ? r - modulus : r;
}

/* Algorithm 36. */
static mldsa_parts decompose(const mldsa_params *p, int32_t r) {
    r = mod_q(r);
    int32_t low = centred(r, 2 * p->gamma2);
    return r - low == MLDSA_Q - 1 ? (mldsa_parts){0, low - 1}
                                  : (mldsa_parts){(r - low) / (2 * p->gamma2), low};
}

static void check_barrett(int32_t a) {
    int32_t reduced = mldsa_barrett(a, MLDSA_Q);
    CHECK(abs(reduced) < MLDSA_Q && mod_q((int64_t)a - reduced) == 0);
}

static void test_barrett(void) {
    for (int32_t a = 0; a < 2 * MLDSA_Q; a++) { /* all that mldsa_accumulate gives it */
        check_barrett(a);
        check_barrett(-a);
    }
    /* Between the steps of the quotient, the result is linear. */
    for (int32_t step = 1 << 22; step < 254 << 23; step += 1 << 23) {
        for (int32_t a = step - 1; a <= step + 1; a++) {
            check_barrett(a);
            check_barrett(-a);
        }
    }
    check_barrett(255 * MLDSA_Q - 1);
}

static void test_montgomery(void) {
    CHECK(MLDSA_Q_INVERSE * MLDSA_Q == 1);
    const int32_t far[] = {INT32_MIN, INT32_MAX, 1, -1};
    for (int32_t factor = -MLDSA_Q / 2; factor <= MLDSA_Q / 2; factor++) {
        int32_t a = factor & 4 ? far[factor & 3] : random_between(-(1 << 29), 1 << 29) * 3;
        int64_t product = (int64_t)a * factor;
        int32_t reduced = mldsa_montgomery(product, MLDSA_Q);
        CHECK(abs(reduced) < MLDSA_REDUCED_BOUND);
        CHECK(mod_q(reduced * (INT64_C(1) << 32) - product) == 0);
        CHECK(mldsa_scale(a, mldsa_prepare(factor), MLDSA_Q) == reduced);
    }
}

static void test_power2round(void) {
    for (int32_t r = 1 - MLDSA_Q; r < MLDSA_Q; r++) {
        mldsa_parts parts = mldsa_power2round(r);
        CHECK(parts.low == centred(mod_q(r), 1 << 13));
        CHECK(parts.high * (1 << 13) + parts.low == mod_q(r));
    }
}

static void test_decompose(const mldsa_params *p) {
    for (int32_t r = 1 - MLDSA_Q; r < MLDSA_Q; r++) {
        mldsa_parts parts = mldsa_decompose(p, r), expected = decompose(p, r);
        CHECK(parts.high == expected.high && parts.low == expected.low);
    }
}

/* Algorithm 40, with a hint at position 0 of row 0. */
static void test_use_hint(const mldsa_params *p) {
    uint8_t encoded[256] = {0};
    encoded[p->omega] = 1;
    mldsa_poly w;
    for (int32_t r = 0; r < MLDSA_Q; r++) {
        mldsa_parts parts = decompose(p, r);
        w.c[0] = r;
        pqrig_mldsa_use_hint(&w, p, encoded, 0);
        CHECK(abs(w.c[0]) < MLDSA_Q);
        int32_t expected = (parts.high + (parts.low > 0 ? 1 : p->w1_values - 1)) % p->w1_values;
        CHECK(decompose(p, w.c[0]).high == expected);
    }
}

static void test_a_spoilt_hint_is_not_read_past_its_end(const mldsa_params *p) {
    uint8_t encoded[256];
    for (unsigned i = 0; i < sizeof encoded; i++) {
        encoded[i] = (uint8_t)i;
    }
    encoded[p->omega] = 255;
    mldsa_poly w = {{0}};
    pqrig_mldsa_use_hint(&w, p, encoded, 0);
    for (unsigned i = 0; i < MLDSA_N; i++) {
        CHECK((w.c[i] != 0) == (i < p->omega));
    }
}

/* Algorithm 39, for every r, with a random shift. */
static void test_make_hint(const mldsa_params *p) {
    for (int32_t first = -MLDSA_Q / 2; first <= MLDSA_Q / 2; first += MLDSA_N) {
        mldsa_poly r, shift;
        mldsa_hint hint;
        fill_pattern(shift.c, PATTERNS, -p->gamma2, p->gamma2);
        for (int32_t i = 0; i < MLDSA_N; i++) {
            r.c[i] = first + i;
        }
        unsigned ones = pqrig_mldsa_make_hint(&hint, p, &r, &shift);
        for (unsigned i = 0; i < MLDSA_N; i++) {
            unsigned differs = decompose(p, r.c[i]).high != decompose(p, r.c[i] + shift.c[i]).high;
            CHECK((hint.bits[i / 8] >> i % 8 & 1) == differs);
            ones -= differs;
        }
        CHECK(ones == 0);
    }
}

static void test_bounds_are_exact(const mldsa_params *p) {
    int32_t bound = p->gamma2 - p->beta;
    for (unsigned i = 0; i < MLDSA_N; i++) {
        const int32_t values[] = {bound - 1, 1 - bound, bound, -bound};
        for (unsigned v = 0; v < 4; v++) {
            mldsa_poly poly = {{0}};
            poly.c[i] = values[v];
            CHECK(pqrig_mldsa_exceeds(&poly, bound) == (v < 2 ? 0 : UINT32_MAX));
            poly.c[i] += 2 * p->gamma2;
            CHECK(pqrig_mldsa_low_bits_exceed(p, &poly) == (v < 2 ? 0 : UINT32_MAX));
        }
    }
}

int main(void) {
    test_barrett();
    test_montgomery();
    test_power2round();
    for (unsigned set = 0; set < 2; set++) { /* ML-DSA-87 rounds as ML-DSA-65 does */
        test_decompose(&pqrig_mldsa_params[set]);
        test_use_hint(&pqrig_mldsa_params[set]);
        test_make_hint(&pqrig_mldsa_params[set]);
    }
    FOR_EACH_SET(p) {
        test_bounds_are_exact(p);
        test_a_spoilt_hint_is_not_read_past_its_end(p);
    }
    return 0;
}
