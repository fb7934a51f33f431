/* The rotation of each lane (FIPS 202, table 2), modulo 64, by x + 5y. */
#ifndef PQRIG_KECCAK_RHO_H
#define PQRIG_KECCAK_RHO_H

#include "keccak/keccak.h"

static const uint8_t rho_offsets[PQRIG_KECCAK_LANES] = {
    0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14,
};

#endif
