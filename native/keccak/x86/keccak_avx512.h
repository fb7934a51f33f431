/* Keccak for the AVX-512 backends: one, four or eight states, held in registers. */
#ifndef PQRIG_KECCAK_X86_KECCAK_AVX512_H
#define PQRIG_KECCAK_X86_KECCAK_AVX512_H

#include "keccak/host/jobs.h"

pqrig_permutation pqrig_keccak_permute_avx512;
void pqrig_keccak_permute_four_avx512(uint64_t *const states[4]);
extern const pqrig_keccak pqrig_keccak_avx512;

#endif
