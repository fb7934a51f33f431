/* All that a backend of X25519 and Ed25519 replaces. B is the base point. */
#ifndef PQRIG_CURVE25519_KERNELS_H
#define PQRIG_CURVE25519_KERNELS_H

#include "curve25519/limbs.h"

/* On Edwards25519, with both coordinates below p. */
typedef struct {
    curve25519_number x, y;
} edwards_affine;

/* Scalars are below 2^255. Each of the first three takes the same time for every input, and wipes
 * what it used of `work`; the others serve verification, where everything is public. */
typedef struct {
    /* Replaces u by the u coordinate of scalar times that point (RFC 7748, section 5). */
    void (*ladder)(curve25519_number *u, const curve25519_number *scalar, void *work);
    /* The same for u = 9. */
    void (*base_u)(curve25519_number *u, const curve25519_number *scalar, void *work);
    void (*base_point)(edwards_affine *point, const curve25519_number *scalar, void *work);
    /* Replaces the point by s B + k point. */
    void (*combine)(edwards_affine *point, const curve25519_number *s, const curve25519_number *k,
                    void *work);
    /* Raises to the power (p - 5) / 8. */
    void (*power)(curve25519_number *number, void *work);
} curve25519_kernels;

#endif
