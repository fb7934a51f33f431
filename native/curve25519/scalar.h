/* Arithmetic modulo L, the order of Ed25519's base point, in constant time. */
#ifndef PQRIG_CURVE25519_SCALAR_H
#define PQRIG_CURVE25519_SCALAR_H

#include <stdbool.h>

#include "curve25519/limbs.h"

typedef struct {
    uint32_t wide[2 * CURVE25519_LIMBS], a[CURVE25519_LIMBS], b[CURVE25519_LIMBS];
} scalar_work;

/* A number of 512 bits, modulo L. */
void pqrig_scalar_reduce(curve25519_number *out, const uint32_t words[2 * CURVE25519_WORDS],
                         scalar_work *work);
/* a * b + c, modulo L. The output may be an input. */
void pqrig_scalar_multiply_add(curve25519_number *out, const curve25519_number *a,
                               const curve25519_number *b, const curve25519_number *c,
                               scalar_work *work);
bool pqrig_scalar_is_reduced(const curve25519_number *scalar, scalar_work *work);

#endif
