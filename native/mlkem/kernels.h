/* All that a backend replaces. Each step has the contract of its portable namesake in poly.h. */
#ifndef PQRIG_MLKEM_KERNELS_H
#define PQRIG_MLKEM_KERNELS_H

#include "mlkem/poly.h"
#include "mlkem/sample.h"

typedef struct {
    pqrig_permutation *permute; /* for the hashes that have nothing to run beside */
    /* In any order or all at once; callers list the longest first. */
    void (*run_jobs)(const pqrig_mlkem_job *jobs, size_t count);

    void (*forward)(pqrig_mlkem_poly *f);
    void (*inverse)(pqrig_mlkem_poly *f);
    void (*prepare)(pqrig_mlkem_factor *out, const pqrig_mlkem_ntt *b);
    void (*dot)(pqrig_mlkem_ntt *out, const pqrig_mlkem_ntt *a, size_t stride,
                const pqrig_mlkem_factor *b, size_t k);

    void (*encode)(uint8_t out[MLKEM_POLY_BYTES], pqrig_mlkem_ntt *f);
    uint32_t (*decode)(pqrig_mlkem_ntt *f, const uint8_t in[MLKEM_POLY_BYTES]);
    void (*compress)(uint8_t *out, const pqrig_mlkem_ring *f, unsigned d);
    void (*decompress)(pqrig_mlkem_ring *f, const uint8_t *in, unsigned d);
} pqrig_mlkem_kernels;

extern const pqrig_mlkem_kernels pqrig_mlkem_portable_kernels;

#endif
