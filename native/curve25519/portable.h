/* The kernels in software, and the work areas that they need. */
#ifndef PQRIG_CURVE25519_PORTABLE_H
#define PQRIG_CURVE25519_PORTABLE_H

#include "curve25519/field.h"
#include "curve25519/kernels.h"

/* Extended coordinates: x = X / Z, y = Y / Z and x y = T / Z. */
typedef struct {
    field_element x, y, z, t;
} edwards_point;

/* A point that is ready to be added: Y + X, Y - X and 2 d T. */
typedef struct {
    field_element sum, difference, product;
} edwards_addend;

typedef struct {
    field_element x1, x2, z2, x3, z3;
    field_power_work spare;
} ladder_work;

typedef struct {
    edwards_point point;
    edwards_addend addend;
    curve25519_number chosen;
    union {
        struct {
            field_element e, f, g, h;
        };
        field_power_work spare;
    };
} edwards_work;

#define EDWARDS_WINDOW_BITS 3
#define EDWARDS_ODD_MULTIPLES (1 << (EDWARDS_WINDOW_BITS - 1))

typedef struct {
    edwards_work edwards;
    struct {
        edwards_addend addend;
        field_element z;
    } multiples[EDWARDS_ODD_MULTIPLES];
} combine_work;

void pqrig_curve25519_ladder(curve25519_number *u, const curve25519_number *scalar, void *work);
void pqrig_curve25519_base_u(curve25519_number *u, const curve25519_number *scalar, void *work);
void pqrig_curve25519_base_point(edwards_affine *point, const curve25519_number *scalar,
                                 void *work);
void pqrig_curve25519_combine(edwards_affine *point, const curve25519_number *s,
                              const curve25519_number *k, void *work);

#endif
