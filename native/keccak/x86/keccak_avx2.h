/* Keccak for the AVX2 backends: one state with BMI's ANDN and RORX, and four at once. */
#ifndef PQRIG_KECCAK_X86_KECCAK_AVX2_H
#define PQRIG_KECCAK_X86_KECCAK_AVX2_H

#include "keccak/host/jobs.h"

pqrig_permutation pqrig_keccak_permute_bmi;
extern const pqrig_keccak pqrig_keccak_avx2;
void pqrig_keccak_sample_sliced_avx2(const pqrig_job *jobs, size_t count);

#endif
