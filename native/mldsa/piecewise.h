/* Verifies an ML-DSA signature whose pieces arrive in any order, on any table of kernels.
 *
 * The pieces are the message, c~ with the hint, and each polynomial of z. Each is hashed, checked
 * or transformed when it is given; the products with the key's rows and the last hash remain for
 * the end. A piece that was given before is ignored. Nothing here is secret.
 *
 * `work` is a work area of the signer's, which need not be kept from one call to the next. */
#ifndef PQRIG_MLDSA_PIECEWISE_H
#define PQRIG_MLDSA_PIECEWISE_H

#include "mldsa/mldsa.h"

typedef struct {
    const pqrig_signer *signer;
    const mldsa_public *key;
    unsigned missing; /* bit j for z[j], bit l for the challenge, bit l + 1 for the message */
    bool is_malformed, is_too_large;
    uint8_t mu[MLDSA_HASH_BYTES], c_tilde[MLDSA_HASH_BYTES];
    uint8_t hint[MLDSA_MAX_OMEGA + MLDSA_MAX_K];
    mldsa_ntt vector[MLDSA_MAX_L + 1]; /* (z, c 2^d) */
} mldsa_piecewise;

/* The loaded key must outlive the state. */
void pqrig_mldsa_piecewise_start(mldsa_piecewise *state, const pqrig_signer *signer,
                                 const void *loaded_public);

void pqrig_mldsa_piecewise_message(mldsa_piecewise *state, const pqrig_message *message);

/* c~ and the hint are as in the signature: c_tilde_bytes and omega + k bytes. */
void pqrig_mldsa_piecewise_challenge(mldsa_piecewise *state, const uint8_t *c_tilde,
                                     const uint8_t *hint, void *work);

/* `count` polynomials of z from index `first`, where first + count <= l. */
void pqrig_mldsa_piecewise_responses(mldsa_piecewise *state, unsigned first, unsigned count,
                                     const uint8_t *encoded, void *work);

/* The status that pqrig_mldsa_verify gives; while a piece is missing, that of a signature cut
 * short. It changes nothing, so more pieces may follow. */
PQRIG_MUST_CHECK int pqrig_mldsa_piecewise_finish(const mldsa_piecewise *state, void *work);

#endif
