/* What signing and verifying in batches share. */
#ifndef PQRIG_MLDSA_HOST_BATCH_H
#define PQRIG_MLDSA_HOST_BATCH_H

#include "common/host/batch.h"
#include "mldsa/host/backend.h"

/* mu (algorithm 7, line 6). */
PQRIG_INLINE pqrig_job mldsa_message_job(uint8_t *mu, const uint8_t *tr,
                                         const pqrig_message *message) {
    pqrig_job job = pqrig_hash_job(mu, MLDSA_HASH_BYTES, PQRIG_SHAKE256, tr, MLDSA_HASH_BYTES,
                                   message->prefix, message->prefix_bytes);
    job.in[2] = (pqrig_span){message->body, message->body_bytes};
    return job;
}

/* c~ (algorithm 7, line 15). */
PQRIG_INLINE pqrig_job mldsa_commitment_job(uint8_t *c_tilde, const mldsa_params *p,
                                            const uint8_t *mu, const uint8_t *w1) {
    return pqrig_hash_job(c_tilde, p->c_tilde_bytes, PQRIG_SHAKE256, mu, MLDSA_HASH_BYTES, w1,
                          p->k * MLDSA_PACKED_BYTES(p->w1_bits));
}

/* SampleInBall (algorithm 29) in two steps: the first block of its stream, then the challenge. */
PQRIG_INLINE pqrig_job mldsa_challenge_job(uint8_t block[PQRIG_SHAKE256_RATE],
                                           const mldsa_params *p, const uint8_t *c_tilde) {
    return pqrig_hash_job(block, PQRIG_SHAKE256_RATE, PQRIG_SHAKE256, c_tilde, p->c_tilde_bytes,
                          NULL, 0);
}

void pqrig_mldsa_challenge_from(mldsa_challenge *c, const mldsa_params *p,
                                const uint8_t block[PQRIG_SHAKE256_RATE], const uint8_t *c_tilde);

int pqrig_mldsa_sign_many(const pqrig_signer *signer, size_t count, uint8_t *signatures,
                          size_t *lengths, const void *loaded_private,
                          const pqrig_message *messages, const uint8_t *randomness, void *work);
void pqrig_mldsa_verify_many(const pqrig_signer *signer, size_t count, uint8_t *statuses,
                             const pqrig_claim *claims, void *work);

#endif
