/* The jobs of one operation, on a vector backend. The schedule depends on rho alone. */
#include "common/secret.h"
#include "mlkem/host/backend.h"

void pqrig_mlkem_run_jobs(const pqrig_mlkem_backend *backend, const pqrig_mlkem_job *jobs,
                          size_t count) {
    pqrig_job sponges[MLKEM_MAX_JOBS];
    PQRIG_ALIGNED uint8_t noise[MLKEM_MAX_JOBS * MLKEM_NOISE_BYTES(MLKEM_MAX_ETA)];
    uint8_t *stream = noise;
    PQRIG_ASSERT(count <= MLKEM_MAX_JOBS);
    if (count == 0) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const pqrig_mlkem_job *job = &jobs[i];
        if (job->kind == MLKEM_JOB_UNIFORM) {
            pqrig_put_job(&sponges[i],
                          pqrig_stream_job(job->uniform, MLKEM_N, backend->sample_uniform,
                                           job->mode, job->seed, MLKEM_SEED_BYTES, job->nonce, 2));
        } else if (job->kind == MLKEM_JOB_NOISE) {
            pqrig_put_job(&sponges[i],
                          pqrig_stream_job(stream, MLKEM_NOISE_BYTES(job->eta), NULL, job->mode,
                                           job->seed, MLKEM_SEED_BYTES, job->nonce, 1));
            stream += MLKEM_NOISE_BYTES(job->eta);
        } else {
            pqrig_put_job(&sponges[i],
                          pqrig_hash_job(job->digest, MLKEM_SEED_BYTES, job->mode, job->seed,
                                         MLKEM_SEED_BYTES, job->tail, job->tail_bytes));
        }
    }
    pqrig_run_jobs(backend->keccak, sponges, count);
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].kind == MLKEM_JOB_NOISE) {
            backend->binomial(jobs[i].noise, sponges[i].out, jobs[i].eta);
        }
    }
    pqrig_wipe(noise, (size_t)(stream - noise));
}
