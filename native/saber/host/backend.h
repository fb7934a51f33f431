/* Makes a vector backend from a Keccak and polynomial steps, with all its lanes kept full. */
#ifndef PQRIG_SABER_HOST_BACKEND_H
#define PQRIG_SABER_HOST_BACKEND_H

#include "keccak/host/jobs.h"
#include "saber/kem.h"

typedef struct {
    saber_kernels steps; /* first, so that a descriptor's `kernels` points to both */
    const pqrig_keccak *keccak;
} saber_backend;

PQRIG_INLINE pqrig_job saber_job(saber_hash hash) {
    return pqrig_hash_job(hash.out, hash.out_bytes, hash.mode, hash.in, hash.in_bytes, NULL, 0);
}

#define SABER_LONGEST_CHAIN 2

PQRIG_INLINE void saber_hash_beside_on(const pqrig_keccak *keccak, const saber_hash *lone,
                                       const saber_hash *chain, size_t chain_length) {
    pqrig_job jobs[1 + SABER_LONGEST_CHAIN];
    PQRIG_ASSERT(chain_length <= SABER_LONGEST_CHAIN);
    jobs[0] = saber_job(*lone);
    for (size_t i = 0; i < chain_length; i++) {
        jobs[1 + i] = saber_job(chain[i]);
        jobs[1 + i].is_chained = i > 0;
    }
    pqrig_run_jobs(keccak, jobs, 1 + chain_length);
}

#define SABER_ON_BACKEND(...) SABER_DESCRIPTOR(&backend, __VA_ARGS__),

/* Defines the descriptors. The last arguments are the fields of saber_kernels, by name, but for
 * hash_beside. */
#define SABER_BACKEND(descriptors, keccak, ...)                                                    \
    static void hash_beside(const saber_hash *lone, const saber_hash *chain,                       \
                            size_t chain_length) {                                                 \
        saber_hash_beside_on(&keccak, lone, chain, chain_length);                                  \
    }                                                                                              \
    static const saber_backend backend = {{.hash_beside = hash_beside, __VA_ARGS__}, &keccak};     \
    const pqrig_kem descriptors[3] = {SABER_SETS(SABER_ON_BACKEND)}

#endif
