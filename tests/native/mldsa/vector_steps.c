/* Every vector step against the portable one, at the extremes of what it may be given. */
#include "mldsa/challenge.h"
#include "mldsa/host/backend.h"
#include "samplers.h"

#define SAME(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0)

static const mldsa_kernels *vector;

static void check_congruent(const int32_t a[MLDSA_N], const int32_t b[MLDSA_N]) {
    for (unsigned i = 0; i < MLDSA_N; i++) {
        CHECK(mod_q(a[i]) == mod_q(b[i]));
    }
}

static void test_transform(unsigned pattern) {
    mldsa_poly in;
    mldsa_ntt out, expected;
    fill_pattern(in.c, pattern, 1 - MLDSA_Q, MLDSA_Q - 1);
    pqrig_mldsa_transform(&expected, &in);
    vector->transform(&out, &in);
    check_congruent(out.c, expected.c);
}

static void test_multiply(unsigned pattern, unsigned count) {
    mldsa_ntt a[8], b[8];
    mldsa_poly out, expected;
    for (unsigned i = 0; i < count; i++) {
        int32_t most = (i + 1 == count ? MLDSA_NTT_BOUND : MLDSA_Q) - 1;
        fill_pattern(a[i].c, pattern, -most, most);
        fill_pattern(b[i].c, pattern < 10 ? 0 : pattern, 1 - MLDSA_NTT_BOUND, MLDSA_NTT_BOUND - 1);
    }
    pqrig_mldsa_multiply(&expected, a, b, count);
    vector->multiply(&out, a, b, count);
    check_congruent(out.c, expected.c);
}

/* Neighbouring terms of one sign reach beta, which for ML-DSA-65 overflows a byte. */
static void test_add_product(const mldsa_params *p, unsigned pattern) {
    mldsa_challenge c;
    mldsa_rotations rotations;
    mldsa_poly s, out;
    for (unsigned term = 0; term < p->tau; term++) {
        c.exponents[term] = (uint16_t)(pattern < 10 ? (int32_t)term : random_between(0, 511));
    }
    fill_pattern(s.c, pattern, -p->eta, p->eta);
    fill_pattern(out.c, pattern, -MLDSA_REDUCED_BOUND, MLDSA_REDUCED_BOUND);
    mldsa_poly expected = out;
    pqrig_mldsa_rotate_secret(&rotations, p, &s, 0);
    pqrig_mldsa_add_product(&expected, p, &c, &rotations);
    vector->add_product(&out, p, &c, &rotations);
    CHECK(SAME(out, expected));
}

/* The buffers are exact, so that AddressSanitizer sees any access beyond them. */
static void test_packing(unsigned pattern, unsigned bits) {
    int32_t top = 1 << (bits - 1);
    size_t bytes = MLDSA_PACKED_BYTES(bits);
    uint8_t *out = malloc(bytes), *expected = malloc(bytes);
    mldsa_poly in, back;
    fill_pattern(in.c, pattern, 1 - top, top);
    pqrig_mldsa_pack(expected, &in, bits, top);
    vector->pack(out, &in, bits, top);
    CHECK(memcmp(out, expected, bytes) == 0);
    vector->unpack(&back, out, bits, top);
    CHECK(SAME(back, in));
    free(out);
    free(expected);
}

static void check_round_key(const mldsa_poly *r) {
    const mldsa_poly zero = {{0}};
    mldsa_poly t[2] = {zero, *r};
    uint8_t t1[2][MLDSA_PACKED_BYTES(MLDSA_T1_BITS)], t0[2][MLDSA_PACKED_BYTES(MLDSA_T0_BITS)];
    pqrig_mldsa_round_key(t1[0], t0[0], &t[0], r);
    vector->round_key(t1[1], t0[1], &t[1], &zero);
    CHECK(SAME(t1[0], t1[1]) && SAME(t0[0], t0[1]));
}

static void check_high_bits_and_hint(const mldsa_params *p, const mldsa_poly *r) {
    uint8_t w1[2][MLDSA_PACKED_BYTES(MLDSA_MAX_W1_BITS)] = {{0}};
    pqrig_mldsa_pack_high_bits(w1[0], p, r);
    vector->pack_high_bits(w1[1], p, r);
    CHECK(SAME(w1[0], w1[1]));

    mldsa_poly shift;
    mldsa_hint hint[2];
    for (unsigned i = 0; i < MLDSA_N; i++) {
        shift.c[i] = (r->c[i] < 0 ? 1 : -1) * random_between(0, p->gamma2);
    }
    CHECK(pqrig_mldsa_make_hint(&hint[0], p, r, &shift) ==
          vector->make_hint(&hint[1], p, r, &shift));
    CHECK(SAME(hint[0], hint[1]));
}

static void test_rounding_of_every_value(void) {
    mldsa_poly r;
    for (int32_t first = 1 - MLDSA_Q; first < MLDSA_Q; first += MLDSA_N) {
        for (int32_t i = 0; i < MLDSA_N; i++) {
            r.c[i] = (first + i) % MLDSA_Q;
        }
        check_round_key(&r);
        check_high_bits_and_hint(&pqrig_mldsa_params[0], &r);
        check_high_bits_and_hint(&pqrig_mldsa_params[1], &r);
    }
}

/* One coefficient at a time, in changing places, around both bounds of every interval. */
static void test_bounds(const mldsa_params *p) {
    unsigned place = 0;
    for (int32_t edge = p->gamma2 + 1 - MLDSA_Q; edge < MLDSA_Q; edge += 2 * p->gamma2) {
        for (int32_t value = edge - p->beta - 2; value <= edge + p->beta + 2; value++) {
            mldsa_poly r = {{0}};
            r.c[place++ % MLDSA_N] = value;
            CHECK(vector->low_bits_exceed(p, &r) == pqrig_mldsa_low_bits_exceed(p, &r));
            CHECK(vector->exceeds(&r, abs(value)) == UINT32_MAX);
            CHECK(vector->exceeds(&r, abs(value) + 1) == 0);
        }
    }
}

int main(void) {
    const unsigned widths[] = {3, 4, 10, 13, 18, 20};
    vector = ON_VECTOR(pqrig_mldsa)[0].kernels;
    test_samplers(ON_VECTOR(pqrig_mldsa));
    test_rounding_of_every_value();
    for (unsigned pattern = 0; pattern < PATTERNS; pattern++) {
        test_transform(pattern);
        for (unsigned count = 1; count <= 8; count++) {
            test_multiply(pattern, count);
        }
        for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
            test_packing(pattern, widths[i]);
        }
        FOR_EACH_SET(p) {
            test_add_product(p, pattern);
        }
    }
    FOR_EACH_SET(p) {
        test_bounds(p);
    }
    return 0;
}
