/* One attempt at a signature (FIPS 204, algorithm 7), less its hashes, for sign.c and for batches.
 */
#ifndef PQRIG_MLDSA_ATTEMPT_H
#define PQRIG_MLDSA_ATTEMPT_H

#include "mldsa/challenge.h"
#include "mldsa/hint.h"
#include "mldsa/mldsa.h"
#include "mldsa/rejection.h"

typedef struct {
    const mldsa_params *p;
    const mldsa_kernels *kernels;
    const mldsa_ntt *rows;
    const mldsa_rotations *s1, *minus_s2;
    mldsa_work *work;
    mldsa_poly *w;    /* becomes w - c s2 */
    mldsa_ntt *y_hat; /* its first place later holds NTT(c) */
    mldsa_poly *y;    /* becomes z */
    unsigned masks_made;
} signing;

/* w takes the first k polynomials of the work area. */
PQRIG_INLINE signing signing_with(const pqrig_signer *signer, const mldsa_private *key,
                                  mldsa_work *work, mldsa_ntt *y_hat, mldsa_poly *y) {
    const mldsa_params *p = signer->params;
    const mldsa_rotations *s1 = (const mldsa_rotations *)&key->rows[p->k * (p->l + 1)];
    return (signing){
        .p = p,
        .kernels = signer->kernels,
        .rows = key->rows,
        .s1 = s1,
        .minus_s2 = s1 + p->l,
        .work = work,
        .w = work->vectors,
        .y_hat = y_hat,
        .y = y,
    };
}

/* Lines 12 and 13: w = A y, and its high bits encoded. */
PQRIG_INLINE void multiply_masks(signing *s) {
    const mldsa_params *p = s->p;
    const mldsa_kernels *kernels = s->kernels;
    size_t row_bytes = MLDSA_PACKED_BYTES(p->w1_bits);
    for (unsigned j = 0; j < p->l; j++) {
        kernels->transform(&s->y_hat[j], &s->y[j]);
    }
    for (unsigned i = 0; i < p->k; i++) {
        kernels->multiply(&s->w[i], &s->rows[i * (p->l + 1)], s->y_hat, p->l);
        kernels->pack_high_bits(s->work->w1 + i * row_bytes, p, &s->w[i]);
    }
}

/* Lines 18 to 23, a polynomial at a time. r0 goes first, since it fails more often than z. */
static bool respond(signing *s) {
    const mldsa_params *p = s->p;
    const mldsa_kernels *kernels = s->kernels;
    for (unsigned i = 0; i < p->k; i++) {
        kernels->add_product(&s->w[i], p, &s->work->challenge, &s->minus_s2[i]);
        if (mldsa_is_rejected(kernels->low_bits_exceed(p, &s->w[i]))) {
            return false;
        }
    }
    for (unsigned j = 0; j < p->l; j++) {
        kernels->add_product(&s->y[j], p, &s->work->challenge, &s->s1[j]);
        if (mldsa_is_rejected(kernels->exceeds(&s->y[j], p->gamma1 - p->beta))) {
            return false;
        }
    }
    return true;
}

/* Lines 25 to 28. |c t0| <= 2^12 tau is below q / 4, so its reduced form is the centred one. */
static bool make_hints(signing *s) {
    const mldsa_params *p = s->p;
    const mldsa_kernels *kernels = s->kernels;
    mldsa_poly *scratch = &s->work->scratch;
    pqrig_mldsa_spread_challenge(scratch, p, &s->work->challenge, 1);
    kernels->transform(s->y_hat, scratch);
    uint32_t too_large = 0;
    unsigned ones = 0;
    for (unsigned i = 0; i < p->k; i++) {
        kernels->multiply(scratch, &s->rows[i * (p->l + 1) + p->l], s->y_hat, 1);
        too_large |= kernels->exceeds(scratch, p->gamma2);
        ones += kernels->make_hint(&s->work->hint[i], p, &s->w[i], scratch);
    }
    return !mldsa_is_rejected(too_large | pqrig_mask_negative((int32_t)(p->omega - ones)));
}

/* sigEncode (algorithm 26), after c~. */
static void encode(uint8_t *signature, const signing *s) {
    const mldsa_params *p = s->p;
    /* z and the hint of the accepted attempt are the signature. */
    PQRIG_DECLASSIFY(s->y, p->l * sizeof *s->y);
    PQRIG_DECLASSIFY(s->work->hint, p->k * sizeof *s->work->hint);
    for (unsigned j = 0; j < p->l; j++) {
        s->kernels->pack(signature + mldsa_z_at(p, j), &s->y[j], p->z_bits, p->gamma1);
    }
    pqrig_mldsa_encode_hint(signature + mldsa_hint_at(p), p, s->work->hint);
}

#endif
