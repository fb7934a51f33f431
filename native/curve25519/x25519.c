/* X25519 (RFC 7748) as a KEM: the ciphertext is an ephemeral public key, and the secret is the
 * shared u coordinate. */
#include "common/bytes.h"
#include "common/secret.h"
#include "curve25519/schemes.h"

/* `point` is NULL for the base point. */
static void multiply(uint8_t out[CURVE25519_BYTES], const uint8_t scalar[CURVE25519_BYTES],
                     const uint8_t *point, const curve25519_kernels *kernels, x25519_work *work) {
    pqrig_copy(&work->scalar, scalar, CURVE25519_BYTES);
    curve25519_clamp(&work->scalar);
    if (point) {
        pqrig_copy(&work->u, point, CURVE25519_BYTES);
        kernels->ladder(&work->u, &work->scalar, work + 1);
    } else {
        kernels->base_u(&work->u, &work->scalar, work + 1);
    }
    pqrig_copy(out, &work->u, CURVE25519_BYTES);
    pqrig_wipe(work, sizeof *work);
}

int pqrig_x25519_generate(const pqrig_oneshot_kem *kem, uint8_t *public_key, uint8_t *private_key,
                          const uint8_t *seed, void *work) {
    pqrig_copy(private_key, seed, CURVE25519_BYTES);
    multiply(public_key, seed, NULL, kem->params, work);
    return PQRIG_OK;
}

int pqrig_x25519_encapsulate(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                             uint8_t *ciphertext, const uint8_t *public_key,
                             const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *work) {
    multiply(ciphertext, randomness, NULL, kem->params, work);
    return pqrig_x25519_decapsulate(kem, secret, randomness, public_key, work);
}

/* Section 6.1. */
int pqrig_x25519_decapsulate(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                             const uint8_t *private_key, const uint8_t *ciphertext, void *work) {
    static const uint8_t zero[CURVE25519_BYTES];
    multiply(secret, private_key, ciphertext, kem->params, work);
    uint32_t is_usable = pqrig_mask_differ(secret, zero, sizeof zero);
    /* The secret is zero just when the public point has a small order. */
    PQRIG_DECLASSIFY(&is_usable, sizeof is_usable);
    return is_usable ? PQRIG_OK : PQRIG_BAD_POINT;
}
