/* The constants of Edwards25519 (RFC 8032, section 5.1). */
#ifndef PQRIG_CURVE25519_CONSTANTS_H
#define PQRIG_CURVE25519_CONSTANTS_H

#include "curve25519/limbs.h"

#define EDWARDS_COMB_TEETH 4
#define EDWARDS_COMB_SPACING 64
#define EDWARDS_COMB_POINTS (1 << EDWARDS_COMB_TEETH)

/* d = -121665 / 121666, twice that, and a square root of -1. */
extern const curve25519_number pqrig_edwards_d, pqrig_edwards_two_d, pqrig_edwards_root;

/* The y coordinates of the eight points whose order divides 8. */
extern const curve25519_number pqrig_edwards_small_order[5];

/* y + x, y - x and 2 d x y of 16 points. Point n is the sum of 2^(64 i) B over the bits i of n. */
extern const curve25519_number pqrig_edwards_comb[3][EDWARDS_COMB_POINTS];

#endif
