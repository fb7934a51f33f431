/* Batches as loops of single calls. A key is loaded after the descriptor's own work area. */
#include <string.h>

#include "common/host/batch.h"
#include "common/secret.h"

static void *key_after(void *work, size_t work_bytes, size_t key_bytes) {
    size_t offset = work_bytes + -work_bytes % PQRIG_ALIGNMENT;
    PQRIG_ASSERT(offset + key_bytes <= PQRIG_BATCH_WORK_BYTES);
    return (uint8_t *)work + offset;
}

static void generate(const pqrig_kem *kem, size_t count, uint8_t *public_keys,
                     uint8_t *private_keys, const uint8_t *seeds, void *work) {
    void *key = key_after(work, kem->work_bytes, kem->loaded_private_bytes);
    for (size_t i = 0; i < count; i++) {
        kem->generate(kem, public_keys + i * kem->public_key_bytes,
                      private_keys + i * kem->private_key_bytes, key, seeds + i * kem->seed_bytes,
                      work);
    }
    pqrig_wipe(key, kem->loaded_private_bytes);
}

static void encapsulate(const pqrig_kem *kem, size_t count, uint8_t *secrets, uint8_t *ciphertexts,
                        const void *loaded_public, const uint8_t *randomness, void *work) {
    for (size_t i = 0; i < count; i++) {
        kem->encapsulate(kem, secrets + i * PQRIG_SECRET_BYTES,
                         ciphertexts + i * kem->ciphertext_bytes, loaded_public,
                         randomness + i * PQRIG_RANDOMNESS_BYTES, work);
    }
}

static void encapsulate_each(const pqrig_kem *kem, size_t count, uint8_t *statuses,
                             uint8_t *secrets, uint8_t *ciphertexts, const uint8_t *public_keys,
                             const uint8_t *randomness, void *work) {
    void *key = key_after(work, kem->work_bytes, kem->loaded_public_bytes);
    for (size_t i = 0; i < count; i++) {
        statuses[i] =
            (uint8_t)kem->load_public(kem, key, public_keys + i * kem->public_key_bytes, work);
        if (statuses[i] == PQRIG_OK) {
            kem->encapsulate(kem, secrets + i * PQRIG_SECRET_BYTES,
                             ciphertexts + i * kem->ciphertext_bytes, key,
                             randomness + i * PQRIG_RANDOMNESS_BYTES, work);
        }
    }
}

static void decapsulate(const pqrig_kem *kem, size_t count, uint8_t *secrets,
                        const void *loaded_private, const uint8_t *ciphertexts, void *work) {
    for (size_t i = 0; i < count; i++) {
        kem->decapsulate(kem, secrets + i * PQRIG_SECRET_BYTES, loaded_private,
                         ciphertexts + i * kem->ciphertext_bytes, work);
    }
}

const pqrig_kem_batch pqrig_kem_loop = {generate, encapsulate, encapsulate_each, decapsulate};

static int sign(const pqrig_signer *signer, size_t count, uint8_t *signatures, size_t *lengths,
                const void *loaded_private, const pqrig_message *messages,
                const uint8_t *randomness, void *work) {
    int status = PQRIG_OK;
    for (size_t i = 0; i < count && status == PQRIG_OK; i++) {
        status = signer->sign(signer, signatures + i * signer->signature_bytes, &lengths[i],
                              loaded_private, &messages[i], randomness + i * PQRIG_RANDOMNESS_BYTES,
                              work);
    }
    return status;
}

static void verify(const pqrig_signer *signer, size_t count, uint8_t *statuses,
                   const pqrig_claim *claims, void *work) {
    void *own_key = key_after(work, signer->work_bytes, signer->loaded_public_bytes);
    const uint8_t *held = NULL; /* the encoding of own_key, if that is loaded */
    for (size_t i = 0; i < count; i++) {
        const pqrig_claim *claim = &claims[i];
        const void *key = claim->loaded_public != NULL ? claim->loaded_public : own_key;
        int status = PQRIG_OK;
        if (key == own_key &&
            (held == NULL || memcmp(held, claim->public_key, signer->public_key_bytes) != 0)) {
            status = signer->load_public(signer, own_key, claim->public_key, work);
            held = status == PQRIG_OK ? claim->public_key : NULL;
        }
        if (status == PQRIG_OK) {
            status = signer->verify(signer, key, claim->signature, claim->signature_bytes,
                                    &claim->message, work);
        }
        statuses[i] = (uint8_t)status;
    }
}

const pqrig_signer_batch pqrig_signer_loop = {sign, verify};
