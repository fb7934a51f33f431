/* Keccak for the NEON backends: the portable permutation for one state, and two at once. */
#ifndef PQRIG_KECCAK_ARM_KECCAK_NEON_H
#define PQRIG_KECCAK_ARM_KECCAK_NEON_H

#include "keccak/host/jobs.h"

extern const pqrig_keccak pqrig_keccak_neon;

#endif
