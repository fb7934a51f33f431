/* Montgomery's reduction with R = 2^260. A wide limb collects at most 36 terms of 26 bits. */
#include "curve25519/scalar.h"

#include "common/bytes.h"
#include "common/secret.h"

#define LIMBS CURVE25519_LIMBS
#define BITS CURVE25519_LIMB_BITS
#define MASK CURVE25519_LIMB_MASK

/* L = 2^252 + 27742317777372353535851937790883648493 (RFC 8032, section 5.1). */
static const uint32_t order[LIMBS] = {0x0F5D3ED, 0x098C697, 0x1CD6581, 0x37A8BDE, 0x014DEF9,
                                      0,         0,         0,         0,         0x0040000};
/* R^2 modulo L, and -1 / L modulo 2^26. */
static const uint32_t r_squared[LIMBS] = {0x152D13B, 0x274997A, 0x1BEA69F, 0x358F1C5, 0x3687604,
                                          0x16F9972, 0x33D217F, 0x0F73BB1, 0x37C309A, 0x0025046};
#define NEGATED_INVERSE UINT32_C(0x2547E1B)

/* Adds a * limb to 11 wide limbs. */
PQRIG_INLINE void add_row(uint32_t *wide, const uint32_t a[LIMBS], uint32_t limb) {
    uint32_t carry = 0;
    PQRIG_UNROLL(10)
    for (unsigned i = 0; i < LIMBS; i++) {
        wide[i] += (a[i] * limb & MASK) + carry;
        carry = curve25519_high_product(a[i], limb);
    }
    wide[LIMBS] += carry;
}

static void add_product(uint32_t wide[2 * LIMBS], const uint32_t a[LIMBS],
                        const uint32_t b[LIMBS]) {
    for (unsigned i = 0; i < LIMBS; i++) {
        add_row(wide + i, a, b[i]);
    }
}

/* wide / R modulo L, which is below wide / R + L. */
static void divide_by_r(uint32_t out[LIMBS], uint32_t wide[2 * LIMBS]) {
    for (unsigned i = 0; i < LIMBS; i++) {
        add_row(wide + i, order, wide[i] * NEGATED_INVERSE & MASK);
        wide[i + 1] += wide[i] >> BITS;
    }
    uint32_t carry = 0;
    for (unsigned i = 0; i < LIMBS; i++) {
        carry += wide[LIMBS + i];
        out[i] = carry & MASK;
        carry >>= BITS;
    }
}

/* Returns 1 if a < L, and then out is of no use. */
static uint32_t subtract_order(uint32_t out[LIMBS], const uint32_t a[LIMBS]) {
    uint32_t borrow = 0;
    for (unsigned i = 0; i < LIMBS; i++) {
        uint32_t difference = a[i] - order[i] - borrow;
        out[i] = difference & MASK;
        borrow = difference >> 31;
    }
    return borrow;
}

/* work->wide < 2^513, so the first division leaves less than 2^254 and the second less than 2 L. */
static void reduce_wide(curve25519_number *out, scalar_work *work) {
    divide_by_r(work->a, work->wide);
    pqrig_zero(work->wide, sizeof work->wide);
    add_product(work->wide, work->a, r_squared);
    divide_by_r(work->a, work->wide);
    uint32_t is_reduced = pqrig_mask_bit(subtract_order(work->b, work->a));
    for (unsigned i = 0; i < LIMBS; i++) {
        work->a[i] = pqrig_select(is_reduced, work->a[i], work->b[i]);
    }
    curve25519_join(out, work->a);
}

static void split(uint32_t limbs[LIMBS], const curve25519_number *number) {
    curve25519_split(limbs, number->words, CURVE25519_WORDS);
}

void pqrig_scalar_reduce(curve25519_number *out, const uint32_t words[2 * CURVE25519_WORDS],
                         scalar_work *work) {
    curve25519_split(work->wide, words, 2 * CURVE25519_WORDS);
    reduce_wide(out, work);
}

void pqrig_scalar_multiply_add(curve25519_number *out, const curve25519_number *a,
                               const curve25519_number *b, const curve25519_number *c,
                               scalar_work *work) {
    pqrig_zero(work->wide, sizeof work->wide);
    split(work->wide, c);
    split(work->a, a);
    split(work->b, b);
    add_product(work->wide, work->a, work->b);
    reduce_wide(out, work);
}

bool pqrig_scalar_is_reduced(const curve25519_number *scalar, scalar_work *work) {
    split(work->a, scalar);
    return subtract_order(work->b, work->a);
}
