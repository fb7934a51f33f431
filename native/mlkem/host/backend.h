/* Makes a vector backend from a Keccak and polynomial steps, with all its lanes kept full. */
#ifndef PQRIG_MLKEM_HOST_BACKEND_H
#define PQRIG_MLKEM_HOST_BACKEND_H

#include "common/bytes.h"
#include "common/secret.h"
#include "keccak/host/jobs.h"
#include "mlkem/kem.h"

/* Appends the candidates below q in one SHAKE128 block (algorithm 7), and returns how many. It
 * may write anywhere in the MLKEM_BLOCK_CANDIDATES coefficients at `out`. */
#define MLKEM_BLOCK_CANDIDATES (PQRIG_SHAKE128_RATE * 8 / 12)
typedef size_t mlkem_accept(int16_t *out, const uint8_t block[PQRIG_SHAKE128_RATE]);

/* Algorithm 8, on MLKEM_NOISE_BYTES(eta) bytes. */
typedef void mlkem_binomial(pqrig_mlkem_ring *out, const uint8_t *stream, unsigned eta);

typedef struct {
    pqrig_mlkem_kernels steps; /* first, so that a descriptor's `kernels` points to both */
    const pqrig_keccak *keccak;
    pqrig_sampler *sample_uniform;
    pqrig_sampler *sample_overrunning; /* faster, but spoils the start of the next polynomial */
    mlkem_binomial *binomial;
} pqrig_mlkem_backend;

#define MLKEM_MAX_JOBS (MLKEM_MAX_K * (MLKEM_MAX_K + 2) + 1)
void pqrig_mlkem_run_jobs(const pqrig_mlkem_backend *backend, const pqrig_mlkem_job *jobs,
                          size_t count);

PQRIG_INLINE size_t mlkem_sample_uniform(mlkem_accept *accept, int16_t *c, size_t count,
                                         const uint8_t *block) {
    if (count + MLKEM_BLOCK_CANDIDATES <= MLKEM_N) {
        return count + accept(c + count, block);
    }
    int16_t last[MLKEM_BLOCK_CANDIDATES];
    size_t more = accept(last, block), room = MLKEM_N - count;
    pqrig_copy(c + count, last, pqrig_barrier((uint32_t)(more < room ? more : room)) * sizeof *c);
    return count + more;
}

#define MLKEM_ON_BACKEND(...) MLKEM_DESCRIPTOR(backend, __VA_ARGS__)

/* Defines the descriptors. The last arguments are the fields of pqrig_mlkem_kernels, by name, but
 * for run_jobs. */
#define MLKEM_BACKEND(descriptors, keccak, accept, binomial, ...)                                  \
    static const pqrig_mlkem_backend backend;                                                      \
    static size_t sample_uniform(void *out, size_t count, const uint8_t *block) {                  \
        return mlkem_sample_uniform(accept, out, count, block);                                    \
    }                                                                                              \
    static size_t sample_overrunning(void *out, size_t count, const uint8_t *block) {              \
        return count + accept((int16_t *)out + count, block);                                      \
    }                                                                                              \
    static void run_jobs(const pqrig_mlkem_job *jobs, size_t count) {                              \
        pqrig_mlkem_run_jobs(&backend, jobs, count);                                               \
    }                                                                                              \
    static const pqrig_mlkem_backend backend = {{.run_jobs = run_jobs, __VA_ARGS__},               \
                                                &keccak,                                           \
                                                sample_uniform,                                    \
                                                sample_overrunning,                                \
                                                binomial};                                         \
    const pqrig_kem descriptors[3] = {MLKEM_PARAMETER_SETS(MLKEM_ON_BACKEND)}

#endif
