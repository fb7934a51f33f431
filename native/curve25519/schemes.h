/* X25519 as a KEM, and Ed25519, on any backend. A descriptor's `params` are its curve25519_kernels,
 * whose work area follows the scheme's own. A private key is its seed. */
#ifndef PQRIG_CURVE25519_SCHEMES_H
#define PQRIG_CURVE25519_SCHEMES_H

#include "common/oneshot.h"
#include "curve25519/kernels.h"
#include "curve25519/scalar.h"
#include "curve25519/sha512.h"

typedef struct {
    curve25519_number scalar, u;
} x25519_work;

typedef union {
    uint8_t bytes[SHA512_DIGEST_BYTES];
    uint32_t words[2 * CURVE25519_WORDS];
    curve25519_number halves[2];
} ed25519_digest;

typedef struct {
    curve25519_number s, r, k, public_key;
    edwards_affine point;
    ed25519_digest digest;
    union {
        pqrig_sha512 hash;
        scalar_work scalars;
    };
} ed25519_work;

int pqrig_x25519_generate(const pqrig_oneshot_kem *kem, uint8_t *public_key, uint8_t *private_key,
                          const uint8_t *seed, void *work);
int pqrig_x25519_encapsulate(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                             uint8_t *ciphertext, const uint8_t *public_key,
                             const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *work);
int pqrig_x25519_decapsulate(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                             const uint8_t *private_key, const uint8_t *ciphertext, void *work);

int pqrig_ed25519_generate(const pqrig_oneshot_signer *signer, uint8_t *public_key,
                           uint8_t *private_key, const uint8_t *seed, void *work);
/* Ignores the randomness. */
int pqrig_ed25519_sign(const pqrig_oneshot_signer *signer, uint8_t *signature,
                       const uint8_t *private_key, const pqrig_message *message,
                       const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *work);
int pqrig_ed25519_verify(const pqrig_oneshot_signer *signer, const uint8_t *public_key,
                         const uint8_t *signature, size_t signature_bytes,
                         const pqrig_message *message, void *work);

#define X25519_ON(kernels, kernel_work_bytes)                                                      \
    {                                                                                              \
        .name = "X25519",                                                                          \
        .params = (kernels),                                                                       \
        .seed_bytes = CURVE25519_BYTES,                                                            \
        .public_key_bytes = CURVE25519_BYTES,                                                      \
        .private_key_bytes = CURVE25519_BYTES,                                                     \
        .ciphertext_bytes = CURVE25519_BYTES,                                                      \
        .work_bytes = sizeof(x25519_work) + (kernel_work_bytes),                                   \
        .generate = pqrig_x25519_generate,                                                         \
        .encapsulate = pqrig_x25519_encapsulate,                                                   \
        .decapsulate = pqrig_x25519_decapsulate,                                                   \
    }

#define ED25519_ON(kernels, kernel_work_bytes)                                                     \
    {                                                                                              \
        .name = "Ed25519",                                                                         \
        .params = (kernels),                                                                       \
        .seed_bytes = CURVE25519_BYTES,                                                            \
        .public_key_bytes = CURVE25519_BYTES,                                                      \
        .private_key_bytes = CURVE25519_BYTES,                                                     \
        .signature_bytes = 2 * CURVE25519_BYTES,                                                   \
        .work_bytes = sizeof(ed25519_work) + (kernel_work_bytes),                                  \
        .generate = pqrig_ed25519_generate,                                                        \
        .sign = pqrig_ed25519_sign,                                                                \
        .verify = pqrig_ed25519_verify,                                                            \
    }

/* RFC 7748, section 5, and RFC 8032, section 5.1.5. */
PQRIG_INLINE void curve25519_clamp(curve25519_number *scalar) {
    scalar->bytes[0] &= 248;
    scalar->bytes[CURVE25519_BYTES - 1] &= 127;
    scalar->bytes[CURVE25519_BYTES - 1] |= 64;
}

#endif
