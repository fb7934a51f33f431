/* The interface of every family for microcontrollers: each operation starts from key bytes.
 *
 * The rules of common/scheme.h apply, and the outputs are the same, byte for byte. Keys get the
 * checks that their standard requires and a range check of secret coefficients; the costlier test
 * that a signing key's parts belong together is left to the host.
 *
 * An operation touches only the start of `work`, as much as it needs, so that a board can
 * measure its high-water mark. */
#ifndef PQRIG_COMMON_ONESHOT_H
#define PQRIG_COMMON_ONESHOT_H

#include "common/scheme.h"

typedef struct pqrig_oneshot_kem pqrig_oneshot_kem;
struct pqrig_oneshot_kem {
    const char *name;
    const void *params;
    size_t seed_bytes, public_key_bytes, private_key_bytes, ciphertext_bytes;
    size_t work_bytes; /* enough for each of the operations */

    int (*generate)(const pqrig_oneshot_kem *kem, uint8_t *public_key, uint8_t *private_key,
                    const uint8_t *seed, void *work);
    int (*encapsulate)(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                       uint8_t *ciphertext, const uint8_t *public_key,
                       const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *work);
    int (*decapsulate)(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                       const uint8_t *private_key, const uint8_t *ciphertext, void *work);
};

typedef struct pqrig_oneshot_signer pqrig_oneshot_signer;
struct pqrig_oneshot_signer {
    const char *name;
    const void *params;
    size_t seed_bytes, public_key_bytes, private_key_bytes, signature_bytes;
    size_t work_bytes;

    /* Both are NULL for Falcon, whose key generation and signing need floating point. */
    int (*generate)(const pqrig_oneshot_signer *signer, uint8_t *public_key, uint8_t *private_key,
                    const uint8_t *seed, void *work);
    int (*sign)(const pqrig_oneshot_signer *signer, uint8_t *signature, const uint8_t *private_key,
                const pqrig_message *message, const uint8_t randomness[PQRIG_RANDOMNESS_BYTES],
                void *work);
    int (*verify)(const pqrig_oneshot_signer *signer, const uint8_t *public_key,
                  const uint8_t *signature, size_t signature_bytes, const pqrig_message *message,
                  void *work);
};

/* `fast` takes the fewest instructions; `small` streams the matrix and reuses its buffers. */
extern const pqrig_oneshot_kem pqrig_mlkem_fast[3], pqrig_mlkem_small[3];
extern const pqrig_oneshot_kem pqrig_saber_fast[3], pqrig_saber_small[3];
extern const pqrig_oneshot_signer pqrig_mldsa_fast[3], pqrig_mldsa_small[3];
extern const pqrig_oneshot_signer pqrig_falcon_verifiers[4];
extern const pqrig_oneshot_kem pqrig_x25519_portable[1];
extern const pqrig_oneshot_signer pqrig_ed25519_portable[1];

#endif
