/* The hint once it is public: its encoding, and its use by the verifier. Not constant-time.
 *
 * An encoded hint is omega positions, and then for each of the k rows where its positions end. */
#ifndef PQRIG_MLDSA_HINT_H
#define PQRIG_MLDSA_HINT_H

#include "mldsa/poly.h"

/* HintBitPack (FIPS 204, algorithm 20) of k rows with at most omega ones. */
void pqrig_mldsa_encode_hint(uint8_t *encoded, const mldsa_params *p, const mldsa_hint *rows);

/* Whether HintBitUnpack (algorithm 21) accepts the hint. */
bool pqrig_mldsa_hint_is_well_formed(const mldsa_params *p, const uint8_t *encoded);

/* Whether the length is right, and the hint is well formed. */
bool pqrig_mldsa_is_well_formed(const mldsa_params *p, const uint8_t *signature, size_t bytes);

/* Moves the hinted coefficients of |w| < q, so that HighBits then gives UseHint (algorithm 40).
 * The hint must be well formed. If another thread has changed it since, no read goes past it. */
void pqrig_mldsa_use_hint(mldsa_poly *w, const mldsa_params *p, const uint8_t *encoded,
                          unsigned row);

#endif
