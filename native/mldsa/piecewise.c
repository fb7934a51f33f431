#include "mldsa/piecewise.h"

#include "common/bytes.h"
#include "mldsa/hashes.h"
#include "mldsa/hint.h"
#include "mldsa/verify.h"

/* Marks a piece as given, and says whether this is the first time. */
static bool is_new(mldsa_piecewise *state, unsigned piece) {
    bool was_missing = state->missing >> piece & 1;
    state->missing &= ~(1u << piece);
    return was_missing;
}

void pqrig_mldsa_piecewise_start(mldsa_piecewise *state, const pqrig_signer *signer,
                                 const void *loaded_public) {
    const mldsa_params *p = signer->params;
    state->signer = signer;
    state->key = loaded_public;
    state->missing = (1u << (p->l + 2)) - 1;
    state->is_malformed = state->is_too_large = false;
}

void pqrig_mldsa_piecewise_message(mldsa_piecewise *state, const pqrig_message *message) {
    const mldsa_params *p = state->signer->params;
    const mldsa_kernels *kernels = state->signer->kernels;
    if (is_new(state, p->l + 1)) {
        pqrig_mldsa_hash_message(state->mu, kernels->permute, state->key->tr, message);
    }
}

void pqrig_mldsa_piecewise_challenge(mldsa_piecewise *state, const uint8_t *c_tilde,
                                     const uint8_t *hint, void *work) {
    const mldsa_params *p = state->signer->params;
    if (is_new(state, p->l)) {
        pqrig_copy(state->c_tilde, c_tilde, p->c_tilde_bytes);
        pqrig_copy(state->hint, hint, p->omega + p->k);
        state->is_malformed = !pqrig_mldsa_hint_is_well_formed(p, state->hint);
        pqrig_mldsa_take_challenge(state->signer, &state->vector[p->l], state->c_tilde, work);
    }
}

void pqrig_mldsa_piecewise_responses(mldsa_piecewise *state, unsigned first, unsigned count,
                                     const uint8_t *encoded, void *work) {
    const mldsa_params *p = state->signer->params;
    PQRIG_ASSERT(first + count <= p->l);
    for (unsigned j = first; j < first + count; j++, encoded += MLDSA_PACKED_BYTES(p->z_bits)) {
        if (is_new(state, j)) {
            state->is_too_large |=
                !pqrig_mldsa_take_response(state->signer, &state->vector[j], encoded, work);
        }
    }
}

int pqrig_mldsa_piecewise_finish(const mldsa_piecewise *state, void *work) {
    if (state->missing || state->is_malformed) {
        return PQRIG_MALFORMED_SIGNATURE;
    }
    bool is_right =
        !state->is_too_large && pqrig_mldsa_matches(state->signer, state->key, state->vector,
                                                    state->c_tilde, state->hint, state->mu, work);
    return is_right ? PQRIG_OK : PQRIG_WRONG_SIGNATURE;
}
