#include "curve25519/field.h"

#include "common/secret.h"

#define LIMBS CURVE25519_LIMBS
#define BITS CURVE25519_LIMB_BITS
#define MASK CURVE25519_LIMB_MASK
#define TOP_BITS (255 - (LIMBS - 1) * BITS)
#define TOP_MASK ((UINT32_C(1) << TOP_BITS) - 1)
#define WRAP (19 << (BITS - TOP_BITS)) /* 2^260 modulo p */

/* Adds `carry` and brings limbs below 2^31 into range, all but the last. */
PQRIG_INLINE void propagate(uint32_t out[LIMBS], const uint32_t in[LIMBS], uint32_t carry) {
    PQRIG_UNROLL(9)
    for (unsigned i = 0; i < LIMBS - 1; i++) {
        PQRIG_ASSERT(in[i] >> 31 == 0);
        carry += in[i];
        out[i] = carry & MASK;
        carry >>= BITS;
    }
    out[LIMBS - 1] = in[LIMBS - 1] + carry;
}

/* Folding the top first leaves one pass of carries. */
PQRIG_INLINE void tighten(field_element *out, uint32_t loose[LIMBS]) {
    uint32_t excess = loose[LIMBS - 1] >> TOP_BITS;
    loose[LIMBS - 1] &= TOP_MASK;
    propagate(out->limbs, loose, 19 * excess);
    PQRIG_ASSERT(out->limbs[LIMBS - 1] <= TOP_MASK + 64);
}

void pqrig_field_load(field_element *out, const curve25519_number *in) {
    curve25519_split(out->limbs, in->words, CURVE25519_WORDS);
    out->limbs[LIMBS - 1] &= TOP_MASK;
}

/* The value reaches p if adding 19 carries into bit 255. Adding 19 and dropping that bit then
 * takes p away. */
void pqrig_field_store(curve25519_number *out, const field_element *in) {
    uint32_t limbs[LIMBS];
    propagate(limbs, in->limbs, 19);
    propagate(limbs, in->limbs, 19 & pqrig_mask_bit(limbs[LIMBS - 1] >> TOP_BITS));
    limbs[LIMBS - 1] &= TOP_MASK;
    curve25519_join(out, limbs);
    pqrig_wipe(limbs, sizeof limbs);
}

void pqrig_field_set(field_element *out, uint32_t value) {
    *out = (field_element){{value}};
}

void pqrig_field_swap_if(field_element *a, field_element *b, uint32_t mask) {
    PQRIG_UNROLL(10)
    for (unsigned i = 0; i < LIMBS; i++) {
        uint32_t x = a->limbs[i], y = b->limbs[i];
        a->limbs[i] = pqrig_select(mask, y, x);
        b->limbs[i] = pqrig_select(mask, x, y);
    }
}

void pqrig_field_add(field_element *out, const field_element *a, const field_element *b) {
    uint32_t sum[LIMBS];
    PQRIG_UNROLL(10)
    for (unsigned i = 0; i < LIMBS; i++) {
        sum[i] = a->limbs[i] + b->limbs[i];
    }
    tighten(out, sum);
}

/* Adding 2 p, limb by limb, keeps every limb positive. */
void pqrig_field_subtract(field_element *out, const field_element *a, const field_element *b) {
    uint32_t difference[LIMBS];
    PQRIG_UNROLL(10)
    for (unsigned i = 0; i < LIMBS; i++) {
        uint32_t of_p = i == 0 ? MASK - 18 : i == LIMBS - 1 ? TOP_MASK : MASK;
        difference[i] = a->limbs[i] + 2 * of_p - b->limbs[i];
    }
    tighten(out, difference);
}

void pqrig_field_negate(field_element *out, const field_element *a) {
    static const field_element zero;
    pqrig_field_subtract(out, &zero, a);
}

/* A column of products is summed twice, with no carry between the sums: modulo 2^32 in `low`, and
 * without each product's low 26 bits in `high`. What `high` leaves out is below 2^32, so `low`
 * gives it exactly. That is four instructions for a product, where 64-bit sums take six. */
typedef struct {
    uint32_t low, high;
} column;

PQRIG_INLINE void accumulate(column *sum, uint32_t a, uint32_t limb) {
    /* The barriers keep GCC from making all the products first, and spilling them. */
    sum->low = pqrig_barrier(sum->low + a * limb);
    sum->high = pqrig_barrier(sum->high + curve25519_high_product(a, limb));
}

PQRIG_INLINE column product_column(const uint32_t *a, const uint32_t *b, unsigned k,
                                   int is_square) {
    column sum = {0, 0};
    PQRIG_UNROLL(10)
    for (unsigned i = 0; i < LIMBS; i++) {
        if (i <= k && k - i < LIMBS && (!is_square || i <= k - i)) {
            accumulate(&sum, is_square && i < k - i ? 2 * a[i] : a[i], b[k - i]);
        }
    }
    return sum;
}

/* Limb k of the product, below 20 * 2^26. `carry` passes from each column to the next. */
PQRIG_INLINE uint32_t loose_limb(column sum, uint32_t *carry) {
    uint32_t limb = sum.low - (sum.high << BITS) + *carry;
    *carry = sum.high;
    return limb;
}

PQRIG_INLINE void multiply(field_element *out, const uint32_t *a, const uint32_t *b,
                           int is_square) {
    uint32_t limbs[LIMBS], carry = 0, upper_carry = 0;
    PQRIG_UNROLL(10)
    for (unsigned k = 0; k < LIMBS; k++) {
        column sum = product_column(a, b, k, is_square);
        if (k < LIMBS - 1) {
            column upper = product_column(a, b, k + LIMBS, is_square);
            accumulate(&sum, loose_limb(upper, &upper_carry), WRAP);
        } else {
            sum.low += WRAP * upper_carry; /* below 2^26, as both last limbs are small */
        }
        limbs[k] = loose_limb(sum, &carry);
    }
    limbs[0] += WRAP * carry & MASK;
    limbs[1] += curve25519_high_product(carry, WRAP);
    tighten(out, limbs);
}

void pqrig_field_multiply(field_element *out, const field_element *a, const field_element *b) {
    multiply(out, a->limbs, b->limbs, 0);
}

void pqrig_field_square(field_element *out, const field_element *a) {
    multiply(out, a->limbs, a->limbs, 1);
}

void pqrig_field_scale(field_element *out, const field_element *a, uint32_t factor) {
    uint32_t limbs[LIMBS], carry = WRAP * curve25519_high_product(a->limbs[LIMBS - 1], factor);
    PQRIG_UNROLL(10)
    for (unsigned i = 0; i < LIMBS; i++) {
        limbs[i] = (a->limbs[i] * factor & MASK) + carry;
        carry = curve25519_high_product(a->limbs[i], factor);
    }
    tighten(out, limbs);
}

/* out = a^(2^squarings) * b, where only a may be the same as out. */
static void raise(field_element *out, const field_element *a, unsigned squarings,
                  const field_element *b) {
    for (; squarings > 0; squarings--, a = out) {
        pqrig_field_square(out, a);
    }
    pqrig_field_multiply(out, out, b);
}

/* Leaves a^(2^252 - 3) in work->a, and a^3 in work->cube. */
static void power(field_power_work *work, const field_element *a) {
    raise(&work->cube, a, 1, a);
    raise(&work->a, &work->cube, 2, &work->cube);
    raise(&work->a, &work->a, 1, a);          /* a^(2^n - 1) for n = 5, */
    raise(&work->c, &work->a, 5, &work->a);   /* 10, */
    raise(&work->a, &work->c, 10, &work->c);  /* 20, */
    raise(&work->b, &work->a, 20, &work->a);  /* 40, */
    raise(&work->b, &work->b, 10, &work->c);  /* 50, */
    raise(&work->c, &work->b, 50, &work->b);  /* 100, */
    raise(&work->a, &work->c, 100, &work->c); /* 200 */
    raise(&work->a, &work->a, 50, &work->b);  /* and 250 */
    raise(&work->a, &work->a, 2, a);
}

void pqrig_field_power(field_element *out, const field_element *a, field_power_work *work) {
    power(work, a);
    *out = work->a;
}

void pqrig_field_invert(field_element *out, const field_element *a, field_power_work *work) {
    power(work, a);
    raise(out, &work->a, 3, &work->cube);
}
