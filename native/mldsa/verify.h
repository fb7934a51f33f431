/* The steps of ML-DSA.Verify_internal (FIPS 204, algorithm 8), for verify.c and piecewise.c. */
#ifndef PQRIG_MLDSA_VERIFY_H
#define PQRIG_MLDSA_VERIFY_H

#include "mldsa/mldsa.h"

/* One polynomial of z, transformed; false if it fails the bound of line 13. */
bool pqrig_mldsa_take_response(const pqrig_signer *signer, mldsa_ntt *z_hat, const uint8_t *encoded,
                               mldsa_work *work);

/* Line 8, giving NTT(c 2^d). */
void pqrig_mldsa_take_challenge(const pqrig_signer *signer, mldsa_ntt *c_hat,
                                const uint8_t *c_tilde, mldsa_work *work);

/* Lines 9 to 13: whether the commitment that (z, c 2^d) and a well-formed hint give hashes, after
 * mu, to c~. */
bool pqrig_mldsa_matches(const pqrig_signer *signer, const mldsa_public *key,
                         const mldsa_ntt *vector, const uint8_t *c_tilde, const uint8_t *hint,
                         const uint8_t mu[MLDSA_HASH_BYTES], mldsa_work *work);

#endif
