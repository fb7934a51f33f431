/* The interface of every family, for callers that keep keys in their expanded form.
 *
 * A descriptor is one parameter set on one backend. Its functions:
 * - are deterministic, use no heap and no mutable static data, and return a status.h code;
 * - trust that each buffer has the length that the descriptor gives, and that none overlap;
 * - take encoded keys, ciphertexts, signatures and messages at any alignment;
 * - take loaded keys and `work` at PQRIG_ALIGNMENT, with any previous contents;
 * - only read a loaded key once it is filled, so threads may share it;
 * - wipe the secrets that they left in `work`, and after a failure leave outputs undefined.
 *
 * A loaded key is specific to its descriptor and is never stored. common/oneshot.h is the
 * interface for devices that cannot afford one. */
#ifndef PQRIG_COMMON_SCHEME_H
#define PQRIG_COMMON_SCHEME_H

#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"
#include "common/status.h"

#define PQRIG_SECRET_BYTES 32     /* a KEM's shared secret */
#define PQRIG_RANDOMNESS_BYTES 32 /* what one encapsulation or signature consumes */

typedef struct pqrig_kem pqrig_kem;
struct pqrig_kem {
    const char *name;
    const void *params;  /* the family's parameter set */
    const void *kernels; /* the family's table of backend routines */
    size_t seed_bytes, public_key_bytes, private_key_bytes, ciphertext_bytes;
    size_t loaded_public_bytes, loaded_private_bytes, work_bytes;

    /* Fills the loaded private key too: it is a by-product, and KEM keys are often used once. */
    int (*generate)(const pqrig_kem *kem, uint8_t *public_key, uint8_t *private_key,
                    void *loaded_private, const uint8_t *seed, void *work);
    int (*load_public)(const pqrig_kem *kem, void *loaded_public, const uint8_t *public_key,
                       void *work);
    /* Validates the private key, and gives the public key that belongs to it. */
    int (*load_private)(const pqrig_kem *kem, void *loaded_private, uint8_t *public_key,
                        const uint8_t *private_key, void *work);
    int (*encapsulate)(const pqrig_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                       uint8_t *ciphertext, const void *loaded_public,
                       const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *work);
    int (*decapsulate)(const pqrig_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                       const void *loaded_private, const uint8_t *ciphertext, void *work);
};

/* What is signed is prefix || body. For ML-DSA the prefix is 0 || length || context
 * (FIPS 204, algorithm 2), and an empty one gives the standard's internal interface. */
typedef struct {
    const uint8_t *prefix;
    size_t prefix_bytes;
    const uint8_t *body;
    size_t body_bytes;
} pqrig_message;

typedef struct pqrig_signer pqrig_signer;
struct pqrig_signer {
    const char *name;
    const void *params;
    const void *kernels;
    size_t seed_bytes, public_key_bytes, private_key_bytes;
    size_t signature_bytes; /* the longest, where the length varies */
    size_t loaded_public_bytes, loaded_private_bytes, work_bytes;

    int (*generate)(const pqrig_signer *signer, uint8_t *public_key, uint8_t *private_key,
                    const uint8_t *seed, void *work);
    int (*load_public)(const pqrig_signer *signer, void *loaded_public, const uint8_t *public_key,
                       void *work);
    /* Validates the private key, and gives the public key that belongs to it. */
    int (*load_private)(const pqrig_signer *signer, void *loaded_private, uint8_t *public_key,
                        const uint8_t *private_key, void *work);
    int (*sign)(const pqrig_signer *signer, uint8_t *signature, size_t *signature_bytes,
                const void *loaded_private, const pqrig_message *message,
                const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *work);
    /* Takes a signature of any length. */
    int (*verify)(const pqrig_signer *signer, const void *loaded_public, const uint8_t *signature,
                  size_t signature_bytes, const pqrig_message *message, void *work);
};

/* One descriptor per parameter set, weakest first. The AVX ones exist on x86-64 only. */
extern const pqrig_kem pqrig_mlkem_portable[3], pqrig_mlkem_avx2[3], pqrig_mlkem_avx512[3];
extern const pqrig_kem pqrig_saber_portable[3], pqrig_saber_avx2[3], pqrig_saber_avx512[3];
extern const pqrig_signer pqrig_mldsa_portable[3], pqrig_mldsa_avx2[3], pqrig_mldsa_avx512[3];
/* Falcon-512, Falcon-1024, Falcon-padded-512, Falcon-padded-1024. */
extern const pqrig_signer pqrig_falcon_portable[4], pqrig_falcon_avx2[4];
/* On AArch64 only. */
extern const pqrig_kem pqrig_mlkem_neon[3];
extern const pqrig_signer pqrig_mldsa_neon[3];

#endif
