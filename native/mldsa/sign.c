/* ML-DSA.Sign_internal (FIPS 204, algorithm 7) with a loaded key. */
#include "common/bytes.h"
#include "mldsa/attempt.h"
#include "mldsa/hashes.h"

/* Line 11. Nonces run on from one attempt to the next, so masks that filled a backend's spare
 * lanes last time are the first of these. */
static void draw_masks(signing *s, unsigned attempt) {
    unsigned l = s->p->l, kappa = attempt * l, ahead = s->masks_made - kappa;
    pqrig_copy(s->y, s->y + l, ahead * sizeof *s->y);
    while (s->masks_made < kappa + l) {
        s->masks_made += s->kernels->expand_masks(&s->y[s->masks_made - kappa], s->p, s->work->seed,
                                                  s->masks_made);
    }
}

/* Lines 12 to 16: the challenge that the high bits of w give. */
static void commit(signing *s, uint8_t *c_tilde) {
    const mldsa_params *p = s->p;
    const mldsa_kernels *kernels = s->kernels;
    size_t row_bytes = MLDSA_PACKED_BYTES(p->w1_bits);
    multiply_masks(s);
    pqrig_hash(c_tilde, p->c_tilde_bytes, kernels->permute, PQRIG_SHAKE256, s->work->mu,
               MLDSA_HASH_BYTES, s->work->w1, p->k * row_bytes);
    mldsa_publish_challenge(p, c_tilde);
    pqrig_mldsa_sample_challenge(&s->work->challenge, p, kernels->permute, c_tilde);
}

int pqrig_mldsa_sign(const pqrig_signer *signer, uint8_t *signature, size_t *signature_bytes,
                     const void *loaded_private, const pqrig_message *message,
                     const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *area) {
    const mldsa_params *p = signer->params;
    const mldsa_private *key = loaded_private;
    mldsa_work *work = area;
    signing s = signing_with(signer, key, work, (mldsa_ntt *)&work->vectors[p->k],
                             &work->vectors[p->k + p->l]);
    pqrig_mldsa_hash_message(work->mu, s.kernels->permute, key->tr, message);
    pqrig_mldsa_hash_mask_seed(work->seed, s.kernels->permute, key->key, randomness, work->mu);

    bool is_signed = false;
    for (unsigned attempt = 0; attempt < MLDSA_MAX_ATTEMPTS && !is_signed; attempt++) {
        draw_masks(&s, attempt);
        commit(&s, signature);
        is_signed = respond(&s) && make_hints(&s);
    }
    if (is_signed) {
        encode(signature, &s);
    }
    *signature_bytes = signer->signature_bytes;
    pqrig_wipe(work, MLDSA_SIGN_WORK_BYTES(p->k, p->l));
    return is_signed ? PQRIG_OK : PQRIG_INCONSISTENT_KEY;
}
