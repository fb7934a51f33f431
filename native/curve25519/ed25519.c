/* Ed25519, with the names and section numbers of RFC 8032.
 *
 * The RFC lets verifiers differ. This one gives libsodium's verdicts: the equation has no cofactor,
 * and A and R must be in their one canonical encoding and not of small order. */
#include "common/bytes.h"
#include "common/secret.h"
#include "curve25519/constants.h"
#include "curve25519/field.h"
#include "curve25519/schemes.h"

#define BYTES CURVE25519_BYTES
#define SIGN_BIT 0x80

/* Section 5.1.2. */
static void encode(uint8_t out[BYTES], const edwards_affine *point) {
    pqrig_copy(out, &point->y, BYTES);
    out[BYTES - 1] |= (uint8_t)(point->x.bytes[0] << 7);
}

/* SHA-512 of the first bytes, the second unless they are NULL, and the message, modulo L. */
static void hash_to_scalar(curve25519_number *out, const uint8_t first[BYTES],
                           const uint8_t *second, const pqrig_message *message,
                           ed25519_work *work) {
    pqrig_sha512_start(&work->hash);
    pqrig_sha512_absorb(&work->hash, first, BYTES);
    pqrig_sha512_absorb(&work->hash, second, second ? BYTES : 0);
    pqrig_sha512_absorb(&work->hash, message->prefix, message->prefix_bytes);
    pqrig_sha512_absorb(&work->hash, message->body, message->body_bytes);
    pqrig_sha512_finish(work->digest.bytes, &work->hash);
    pqrig_scalar_reduce(out, work->digest.words, &work->scalars);
}

/* Section 5.1.5. Leaves s, and the prefix in the digest's second half. */
static void expand(uint8_t public_key[BYTES], const uint8_t seed[BYTES],
                   const curve25519_kernels *kernels, ed25519_work *work) {
    pqrig_sha512_start(&work->hash);
    pqrig_sha512_absorb(&work->hash, seed, BYTES);
    pqrig_sha512_finish(work->digest.bytes, &work->hash);
    work->s = work->digest.halves[0];
    curve25519_clamp(&work->s);
    kernels->base_point(&work->point, &work->s, work + 1);
    encode(public_key, &work->point);
}

int pqrig_ed25519_generate(const pqrig_oneshot_signer *signer, uint8_t *public_key,
                           uint8_t *private_key, const uint8_t *seed, void *work) {
    pqrig_copy(private_key, seed, BYTES);
    expand(public_key, seed, signer->params, work);
    pqrig_wipe(work, sizeof(ed25519_work));
    return PQRIG_OK;
}

/* Section 5.1.6. */
int pqrig_ed25519_sign(const pqrig_oneshot_signer *signer, uint8_t *signature,
                       const uint8_t *private_key, const pqrig_message *message,
                       const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *area) {
    (void)randomness;
    const curve25519_kernels *kernels = signer->params;
    ed25519_work *work = area;
    expand(work->public_key.bytes, private_key, kernels, work);
    hash_to_scalar(&work->r, work->digest.halves[1].bytes, NULL, message, work);
    kernels->base_point(&work->point, &work->r, work + 1);
    encode(signature, &work->point);
    hash_to_scalar(&work->k, signature, work->public_key.bytes, message, work);
    pqrig_scalar_multiply_add(&work->s, &work->k, &work->s, &work->r, &work->scalars);
    pqrig_copy(signature + BYTES, &work->s, BYTES);
    pqrig_wipe(work, sizeof *work);
    return PQRIG_OK;
}

/* Only public numbers are compared. */
static bool is_same(const curve25519_number *a, const curve25519_number *b) {
    for (unsigned i = 0; i < CURVE25519_WORDS; i++) {
        if (a->words[i] != b->words[i]) {
            return false;
        }
    }
    return true;
}

static bool is_equal(const field_element *a, const field_element *b) {
    curve25519_number first, second;
    pqrig_field_store(&first, a);
    pqrig_field_store(&second, b);
    return is_same(&first, &second);
}

static bool has_small_order(const edwards_affine *point) {
    for (size_t i = 0; i < sizeof pqrig_edwards_small_order / BYTES; i++) {
        if (is_same(&point->y, &pqrig_edwards_small_order[i])) {
            return true;
        }
    }
    return false;
}

/* Section 5.1.3, but with the other sign. x is 0 only in points of small order. */
static bool decode_negated(edwards_affine *point, const uint8_t encoded[BYTES],
                           const curve25519_kernels *kernels, void *kernel_work) {
    field_element x, u, v, t;
    pqrig_copy(&point->x, encoded, BYTES);
    point->x.bytes[BYTES - 1] &= ~SIGN_BIT;
    pqrig_field_load(&u, &point->x);
    pqrig_field_store(&point->y, &u);
    if (!is_same(&point->y, &point->x) || has_small_order(point)) {
        return false;
    }
    pqrig_field_square(&u, &u);
    pqrig_field_load(&v, &pqrig_edwards_d);
    pqrig_field_multiply(&v, &v, &u);
    pqrig_field_set(&t, 1);
    pqrig_field_subtract(&u, &u, &t); /* y^2 - 1 */
    pqrig_field_add(&v, &v, &t);      /* d y^2 + 1 */

    /* x = u (u v)^((p - 5) / 8) serves as well as the RFC's candidate, with fewer products. */
    pqrig_field_multiply(&x, &u, &v);
    pqrig_field_store(&point->x, &x);
    kernels->power(&point->x, kernel_work);
    pqrig_field_load(&x, &point->x);
    pqrig_field_multiply(&x, &x, &u);
    pqrig_field_square(&t, &x);
    pqrig_field_multiply(&t, &t, &v);
    if (!is_equal(&t, &u)) {
        pqrig_field_negate(&t, &t);
        if (!is_equal(&t, &u)) {
            return false;
        }
        pqrig_field_load(&t, &pqrig_edwards_root);
        pqrig_field_multiply(&x, &x, &t);
    }
    pqrig_field_store(&point->x, &x);
    if (curve25519_bit(&point->x, 0) == encoded[BYTES - 1] >> 7) {
        pqrig_field_negate(&x, &x);
        pqrig_field_store(&point->x, &x);
    }
    return true;
}

/* Section 5.1.7. R is never decoded: it must be the encoding of S B - k A. */
int pqrig_ed25519_verify(const pqrig_oneshot_signer *signer, const uint8_t *public_key,
                         const uint8_t *signature, size_t signature_bytes,
                         const pqrig_message *message, void *area) {
    const curve25519_kernels *kernels = signer->params;
    ed25519_work *work = area;
    if (signature_bytes != 2 * BYTES) {
        return PQRIG_MALFORMED_SIGNATURE;
    }
    pqrig_copy(&work->s, signature + BYTES, BYTES);
    if (!pqrig_scalar_is_reduced(&work->s, &work->scalars)) {
        return PQRIG_MALFORMED_SIGNATURE;
    }
    if (!decode_negated(&work->point, public_key, kernels, work + 1)) {
        return PQRIG_BAD_POINT;
    }
    hash_to_scalar(&work->k, signature, public_key, message, work);
    kernels->combine(&work->point, &work->s, &work->k, work + 1);
    encode(work->r.bytes, &work->point);
    if (pqrig_mask_differ(work->r.bytes, signature, BYTES)) {
        return PQRIG_WRONG_SIGNATURE;
    }
    return has_small_order(&work->point) ? PQRIG_MALFORMED_SIGNATURE : PQRIG_OK;
}
