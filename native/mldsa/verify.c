/* ML-DSA.Verify_internal (FIPS 204, algorithm 8) with a loaded key. Nothing here is secret. */
#include "mldsa/verify.h"

#include "mldsa/challenge.h"
#include "mldsa/hashes.h"
#include "mldsa/hint.h"

bool pqrig_mldsa_take_response(const pqrig_signer *signer, mldsa_ntt *z_hat, const uint8_t *encoded,
                               mldsa_work *work) {
    const mldsa_params *p = signer->params;
    const mldsa_kernels *kernels = signer->kernels;
    kernels->unpack(&work->scratch, encoded, p->z_bits, p->gamma1);
    kernels->transform(z_hat, &work->scratch);
    return !kernels->exceeds(&work->scratch, p->gamma1 - p->beta);
}

void pqrig_mldsa_take_challenge(const pqrig_signer *signer, mldsa_ntt *c_hat,
                                const uint8_t *c_tilde, mldsa_work *work) {
    const mldsa_kernels *kernels = signer->kernels;
    pqrig_mldsa_sample_challenge(&work->challenge, signer->params, kernels->permute, c_tilde);
    pqrig_mldsa_spread_challenge(&work->scratch, signer->params, &work->challenge,
                                 1 << MLDSA_T0_BITS);
    kernels->transform(c_hat, &work->scratch);
}

bool pqrig_mldsa_matches(const pqrig_signer *signer, const mldsa_public *key,
                         const mldsa_ntt *vector, const uint8_t *c_tilde, const uint8_t *hint,
                         const uint8_t mu[MLDSA_HASH_BYTES], mldsa_work *work) {
    const mldsa_params *p = signer->params;
    const mldsa_kernels *kernels = signer->kernels;
    size_t row_bytes = MLDSA_PACKED_BYTES(p->w1_bits);
    for (unsigned i = 0; i < p->k; i++) {
        kernels->multiply(&work->scratch, &key->rows[i * (p->l + 1)], vector, p->l + 1);
        pqrig_mldsa_use_hint(&work->scratch, p, hint, i);
        kernels->pack_high_bits(work->w1 + i * row_bytes, p, &work->scratch);
    }
    uint8_t expected[MLDSA_HASH_BYTES];
    pqrig_hash(expected, p->c_tilde_bytes, kernels->permute, PQRIG_SHAKE256, mu, MLDSA_HASH_BYTES,
               work->w1, p->k * row_bytes);
    return !pqrig_mask_differ(expected, c_tilde, p->c_tilde_bytes);
}

int pqrig_mldsa_verify(const pqrig_signer *signer, const void *loaded_public,
                       const uint8_t *signature, size_t signature_bytes,
                       const pqrig_message *message, void *area) {
    const mldsa_params *p = signer->params;
    const mldsa_kernels *kernels = signer->kernels;
    const mldsa_public *key = loaded_public;
    mldsa_work *work = area;
    mldsa_ntt *vector = (mldsa_ntt *)work->vectors;

    if (!pqrig_mldsa_is_well_formed(p, signature, signature_bytes)) {
        return PQRIG_MALFORMED_SIGNATURE;
    }
    for (unsigned j = 0; j < p->l; j++) {
        if (!pqrig_mldsa_take_response(signer, &vector[j], signature + mldsa_z_at(p, j), work)) {
            return PQRIG_WRONG_SIGNATURE;
        }
    }
    pqrig_mldsa_take_challenge(signer, &vector[p->l], signature, work);
    pqrig_mldsa_hash_message(work->mu, kernels->permute, key->tr, message);
    bool is_right = pqrig_mldsa_matches(signer, key, vector, signature,
                                        signature + mldsa_hint_at(p), work->mu, work);
    return is_right ? PQRIG_OK : PQRIG_WRONG_SIGNATURE;
}
