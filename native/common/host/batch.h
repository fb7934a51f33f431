/* Many operations of one descriptor in one call, with the same outputs as one at a time.
 *
 * The rules of common/scheme.h apply, but that `work` has PQRIG_BATCH_WORK_BYTES. An array of keys,
 * seeds, ciphertexts, secrets or randomness holds `count` of them end to end. `count` may be 0. */
#ifndef PQRIG_COMMON_HOST_BATCH_H
#define PQRIG_COMMON_HOST_BATCH_H

#include "common/scheme.h"

#define PQRIG_BATCH_WORK_BYTES (512 * 1024)

typedef struct {
    void (*generate)(const pqrig_kem *kem, size_t count, uint8_t *public_keys,
                     uint8_t *private_keys, const uint8_t *seeds, void *work);
    void (*encapsulate)(const pqrig_kem *kem, size_t count, uint8_t *secrets, uint8_t *ciphertexts,
                        const void *loaded_public, const uint8_t *randomness, void *work);
    /* One for each encoded key. The outputs of a key that has a status are undefined. */
    void (*encapsulate_each)(const pqrig_kem *kem, size_t count, uint8_t *statuses,
                             uint8_t *secrets, uint8_t *ciphertexts, const uint8_t *public_keys,
                             const uint8_t *randomness, void *work);
    void (*decapsulate)(const pqrig_kem *kem, size_t count, uint8_t *secrets,
                        const void *loaded_private, const uint8_t *ciphertexts, void *work);
} pqrig_kem_batch;

/* A signature to verify. */
typedef struct {
    const void *loaded_public;
    const uint8_t *public_key; /* used if loaded_public is NULL */
    const uint8_t *signature;
    size_t signature_bytes;
    pqrig_message message;
} pqrig_claim;

typedef struct {
    /* Each signature has room for the longest. A failure is the key's, so it ends the batch. */
    int (*sign)(const pqrig_signer *signer, size_t count, uint8_t *signatures, size_t *lengths,
                const void *loaded_private, const pqrig_message *messages,
                const uint8_t *randomness, void *work);
    void (*verify)(const pqrig_signer *signer, size_t count, uint8_t *statuses,
                   const pqrig_claim *claims, void *work);
} pqrig_signer_batch;

/* For any descriptor, one item after another. */
extern const pqrig_kem_batch pqrig_kem_loop;
extern const pqrig_signer_batch pqrig_signer_loop;

/* For the descriptors that FAMILY/host/backend.h makes, with the lanes filled across items. */
extern const pqrig_kem_batch pqrig_mlkem_batch, pqrig_saber_batch;
extern const pqrig_signer_batch pqrig_mldsa_batch;

PQRIG_INLINE size_t pqrig_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* A batch outgrows the caches, so an item's bytes are asked for while arithmetic runs. */
PQRIG_INLINE void pqrig_prefetch(const uint8_t *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i += PQRIG_ALIGNMENT) {
        __builtin_prefetch(data + i);
    }
}

#endif
