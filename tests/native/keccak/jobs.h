/* Random lists of jobs on a Keccak of any width, against one portable sponge at a time. */
#ifndef PQRIG_TESTS_KECCAK_JOBS_H
#define PQRIG_TESTS_KECCAK_JOBS_H

#include "check.h"
#include "keccak/host/jobs.h"

enum { MOST_JOBS = 2 * PQRIG_MAX_WAYS + 3, MOST_BYTES = 400 };

/* Keeps a block's first byte if it is odd, so that nobody knows when the job will end. */
static size_t keep_odd(void *out, size_t count, const uint8_t *block) {
    ((uint8_t *)out)[count] = block[0];
    return count + block[0] % 2;
}

static void run_alone(const pqrig_job *job, uint8_t *out) {
    pqrig_sponge sponge;
    pqrig_sponge_init(&sponge, pqrig_keccak_permute, job->mode);
    for (size_t i = 0; i < COUNT(job->in); i++) {
        pqrig_sponge_absorb(&sponge, job->in[i].data, job->in[i].bytes);
    }
    pqrig_sponge_absorb(&sponge, (const uint8_t *)&job->nonce, job->nonce_bytes);
    pqrig_sponge_finish(&sponge);
    if (job->sample == NULL) {
        pqrig_sponge_squeeze(out, job->wanted, &sponge);
    }
    for (size_t count = 0; job->sample != NULL && count < job->wanted;) {
        count = job->sample(out, count, pqrig_sponge_block(&sponge));
    }
}

static void check_list(const pqrig_keccak *keccak, size_t count) {
    const pqrig_keccak_mode modes[] = {PQRIG_SHAKE128, PQRIG_SHAKE256, PQRIG_SHA3_256,
                                       PQRIG_SHA3_512};
    uint8_t input[MOST_BYTES], out[MOST_JOBS][MOST_BYTES] = {0};
    pqrig_job jobs[MOST_JOBS] = {0};
    random_fill(input, sizeof input);
    for (size_t i = 0; i < count; i++) {
        pqrig_keccak_mode mode = modes[random_word() % 4];
        if (random_word() % 4 == 0) {
            jobs[i] = pqrig_stream_job(out[i], 2, keep_odd, mode, input, 64, i, 1 + i % 2);
            continue;
        }
        jobs[i] = pqrig_hash_job(out[i], 1 + random_word() % MOST_BYTES, mode, NULL, 0, NULL, 0);
        jobs[i].is_chained = i > 0 && random_word() % 3 == 0;
        for (size_t j = 0; j < COUNT(jobs[i].in); j++) {
            size_t bytes = random_word() % 3 ? random_word() % MOST_BYTES : 0;
            const uint8_t *source = jobs[i].is_chained ? out[i - 1] : input;
            jobs[i].in[j] = (pqrig_span){source + MOST_BYTES - bytes, bytes};
        }
    }
    pqrig_run_jobs(keccak, jobs, count);
    for (size_t i = 0; i < count; i++) {
        uint8_t expected[MOST_BYTES] = {0};
        run_alone(&jobs[i], expected);
        CHECK_SAME(out[i], expected, MOST_BYTES);
    }
}

/* Keeps whole blocks, but counts only those whose first byte is odd. */
static size_t mix_blocks(void *out, size_t count, const uint8_t *block) {
    for (size_t i = 0; i < PQRIG_SHAKE128_RATE; i++) {
        ((uint8_t *)out)[i] ^= block[i];
    }
    return count + block[0] % 2;
}

static void check_sliced(const pqrig_keccak *keccak, size_t count) {
    uint8_t seed[32], out[PQRIG_SLICED_WAYS][PQRIG_SHAKE128_RATE] = {0};
    pqrig_job jobs[PQRIG_SLICED_WAYS] = {0};
    random_fill(seed, sizeof seed);
    for (size_t i = 0; i < count; i++) {
        jobs[i] = pqrig_stream_job(out[i], 2, mix_blocks, PQRIG_SHAKE128, seed, sizeof seed,
                                   random_word(), 2);
    }
    keccak->sample_sliced(jobs, count);
    for (size_t i = 0; i < count; i++) {
        uint8_t expected[PQRIG_SHAKE128_RATE] = {0};
        run_alone(&jobs[i], expected);
        CHECK_SAME(out[i], expected, sizeof expected);
    }
}

static void check_jobs(const pqrig_keccak *keccak) {
    for (size_t count = 1; keccak->sample_sliced != NULL && count <= PQRIG_SLICED_WAYS; count++) {
        check_sliced(keccak, count);
    }
    for (size_t trial = 0; trial < 300; trial++) {
        check_list(keccak, trial % (MOST_JOBS + 1));
    }
}

#endif
