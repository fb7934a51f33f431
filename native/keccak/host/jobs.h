/* Many independent sponges at once, on a permutation of any number of ways. */
#ifndef PQRIG_KECCAK_HOST_JOBS_H
#define PQRIG_KECCAK_HOST_JOBS_H

#include <stdbool.h>

#include "common/compiler.h"
#include "keccak/keccak.h"

#define PQRIG_MAX_WAYS 8
#define PQRIG_SLICED_WAYS 16

/* A state starts at a multiple of 64 bytes. Its words after the 25th are spare: a permutation or
 * a sampler may read them, and a permutation may write them. */
#define PQRIG_STATE_WORDS 32

typedef struct pqrig_job pqrig_job;

/* All that a vector backend supplies of Keccak. */
typedef struct {
    unsigned ways; /* 1 to PQRIG_MAX_WAYS */
    pqrig_permutation *permute;
    /* Permutes the first `busy` states, 2 <= busy <= ways. The other pointers, up to `ways`, are
     * to states that it may overwrite. */
    void (*permute_ways)(uint64_t *const states[], unsigned busy);
    /* NULL, or a faster way to do 1 to PQRIG_SLICED_WAYS jobs that all sample SHAKE128 of the same
     * public 32 bytes and a two-byte nonce. It takes as long for few as for many. */
    void (*sample_sliced)(const pqrig_job *jobs, size_t count);
} pqrig_keccak;

/* Adds what one block gives to the `count` values at `out`, and returns the new count, which may
 * pass what the job wants. */
typedef size_t pqrig_sampler(void *out, size_t count, const uint8_t *block);

typedef struct {
    const uint8_t *data;
    size_t bytes;
} pqrig_span;

/* One sponge's work. Its input is the spans, any of which may be empty, then the nonce. */
struct pqrig_job {
    pqrig_span in[3];
    void *out;
    pqrig_sampler *sample; /* NULL to copy the stream itself */
    uint16_t wanted;       /* bytes of the stream, or the sampler's values */
    uint16_t mode;
    uint16_t nonce; /* low byte first. With the padding, it must fit the spans' last block */
    uint8_t nonce_bytes;
    bool is_chained; /* starts only when the job before it has ended, so may read its output */
};

/* A way takes the next job as soon as it is free, so a long hash runs beside many short streams:
 * list the longest first. The schedule depends on lengths and on samplers' counts alone. */
void pqrig_run_jobs(const pqrig_keccak *keccak, const pqrig_job *jobs, size_t count);

/* The hash of first || second. */
PQRIG_INLINE pqrig_job pqrig_hash_job(void *out, size_t out_bytes, pqrig_keccak_mode mode,
                                      const void *first, size_t first_bytes, const void *second,
                                      size_t second_bytes) {
    return (pqrig_job){.in = {{first, first_bytes}, {second, second_bytes}},
                       .out = out,
                       .wanted = (uint16_t)out_bytes,
                       .mode = (uint16_t)mode};
}

/* The stream of seed || nonce, through `sample` unless that is NULL. */
PQRIG_INLINE pqrig_job pqrig_stream_job(void *out, size_t wanted, pqrig_sampler *sample,
                                        pqrig_keccak_mode mode, const uint8_t *seed,
                                        size_t seed_bytes, size_t nonce, unsigned nonce_bytes) {
    return (pqrig_job){.in = {{seed, seed_bytes}},
                       .out = out,
                       .sample = sample,
                       .wanted = (uint16_t)wanted,
                       .mode = (uint16_t)mode,
                       .nonce = (uint16_t)nonce,
                       .nonce_bytes = (uint8_t)nonce_bytes};
}

PQRIG_INLINE pqrig_job pqrig_chained(pqrig_job job) {
    job.is_chained = true;
    return job;
}

/* *place = job, a field at a time. GCC builds a whole one on the stack in narrow stores, and its
 * wide loads of them then stall for as long as a tenth of the job takes. */
PQRIG_INLINE void pqrig_put_job(pqrig_job *place, pqrig_job job) {
    PQRIG_UNROLL(3)
    for (size_t i = 0; i < 3; i++) {
        place->in[i].data = job.in[i].data, place->in[i].bytes = job.in[i].bytes;
    }
    place->out = job.out, place->sample = job.sample, place->wanted = job.wanted;
    place->mode = job.mode, place->nonce = job.nonce, place->nonce_bytes = job.nonce_bytes;
    place->is_chained = job.is_chained;
}

#endif
