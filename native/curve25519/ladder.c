/* Montgomery's ladder, with the names of RFC 7748, section 5. */
#include "common/secret.h"
#include "curve25519/portable.h"

#define A24 121665

static void step(ladder_work *work) {
    field_element *x2 = &work->x2, *z2 = &work->z2, *x3 = &work->x3, *z3 = &work->z3;
    field_element *a = &work->spare.a, *b = &work->spare.b;
    pqrig_field_add(a, x2, z2);
    pqrig_field_subtract(b, x2, z2);
    pqrig_field_add(x2, x3, z3);      /* C */
    pqrig_field_subtract(z2, x3, z3); /* D */
    pqrig_field_multiply(z2, z2, a);  /* DA */
    pqrig_field_multiply(x2, x2, b);  /* CB */
    pqrig_field_add(x3, z2, x2);
    pqrig_field_square(x3, x3);
    pqrig_field_subtract(z3, z2, x2);
    pqrig_field_square(z3, z3);
    pqrig_field_multiply(z3, z3, &work->x1);
    pqrig_field_square(a, a);
    pqrig_field_square(b, b);
    pqrig_field_multiply(x2, a, b);
    pqrig_field_subtract(b, a, b); /* E */
    pqrig_field_scale(z2, b, A24);
    pqrig_field_add(z2, z2, a);
    pqrig_field_multiply(z2, z2, b);
}

static void swap_if(ladder_work *work, uint32_t bit) {
    uint32_t mask = pqrig_mask_bit(bit);
    pqrig_field_swap_if(&work->x2, &work->x3, mask);
    pqrig_field_swap_if(&work->z2, &work->z3, mask);
}

void pqrig_curve25519_ladder(curve25519_number *u, const curve25519_number *scalar, void *area) {
    ladder_work *work = area;
    pqrig_field_load(&work->x1, u);
    pqrig_field_set(&work->x2, 1);
    pqrig_field_set(&work->z2, 0);
    work->x3 = work->x1;
    pqrig_field_set(&work->z3, 1);
    for (unsigned t = 255; t-- > 0;) {
        swap_if(work, curve25519_bit(scalar, t + 1) ^ curve25519_bit(scalar, t));
        step(work);
    }
    swap_if(work, curve25519_bit(scalar, 0));
    pqrig_field_invert(&work->z2, &work->z2, &work->spare);
    pqrig_field_multiply(&work->x2, &work->x2, &work->z2);
    pqrig_field_store(u, &work->x2);
    pqrig_wipe(work, sizeof *work);
}
