/* The batch calls of a vector backend, and the challenge that both need. */
#include "mldsa/host/batch.h"

#include "common/bytes.h"
#include "mldsa/challenge.h"

/* No step branches on a byte of the block, since no predictor could learn it. */
void pqrig_mldsa_challenge_from(mldsa_challenge *c, const mldsa_params *p,
                                const uint8_t block[PQRIG_SHAKE256_RATE], const uint8_t *c_tilde) {
    const unsigned first = MLDSA_N - p->tau;
    uint64_t signs = pqrig_load64(block);
    uint8_t places[MLDSA_N]; /* the j of each i */
    unsigned i = first;
    for (size_t offset = sizeof signs; i < MLDSA_N; offset++) {
        if (offset == PQRIG_SHAKE256_RATE) { /* too rare ever to be met */
            pqrig_mldsa_sample_challenge(c, p, pqrig_keccak_permute, c_tilde);
            return;
        }
        places[i] = block[offset];
        i += block[offset] <= i;
    }
    uint8_t term_at[MLDSA_N] = {0};              /* one more than the term at each place, or 0 */
    uint16_t exponents[1 + MLDSA_MAX_TAU] = {0}; /* the first takes the moves of no term */
    for (i = first; i < MLDSA_N; i++, signs >>= 1) {
        unsigned j = places[i], moved = term_at[j], term = i - first + 1;
        exponents[moved] = (uint16_t)((exponents[moved] & MLDSA_N) | i);
        exponents[term] = (uint16_t)(j + MLDSA_N * (signs & 1));
        term_at[i] = (uint8_t)moved, term_at[j] = (uint8_t)term;
    }
    pqrig_copy(c->exponents, exponents + 1, sizeof c->exponents);
}

const pqrig_signer_batch pqrig_mldsa_batch = {pqrig_mldsa_sign_many, pqrig_mldsa_verify_many};
