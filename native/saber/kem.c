/* The KEM of the round-3 specification.
 *
 * Hashing takes most of the time, and each sponge is serial, so independent ones are handed to
 * the backend together. */
#include "saber/kem.h"

#include "common/bytes.h"
#include "common/secret.h"
#include "saber/pke.h"

/* Fills in A, and meanwhile computes the hash `beside`, unless that is NULL. */
static void expand_matrix(const pqrig_kem *kem, saber_key *key, const uint8_t *public_key,
                          const saber_hash *beside, saber_work *work) {
    const saber_kernels *kernels = kem->kernels;
    unsigned rank = rank_of(kem);
    uint8_t *packed = (uint8_t *)work->vector;
    saber_hash matrix = {PQRIG_SHAKE128, packed, SABER_MATRIX_BYTES(rank),
                         public_key + SABER_P_BYTES(rank), SABER_SEED_BYTES};
    kernels->hash_beside(&matrix, beside, beside != NULL);
    transform_all(kernels, key->elements, packed, rank * rank, SABER_Q_BITS);
}

void pqrig_saber_make_keys(const pqrig_kem *kem, uint8_t *public_key, uint8_t *private_key,
                           saber_key *scratch, const uint8_t *seed, saber_work *work) {
    const saber_kernels *kernels = kem->kernels;
    const saber_params *params = kem->params;
    unsigned rank = params->rank;
    pqrig_saber_matrix_seed(kernels, rank, public_key, seed);
    saber_hash noise = noise_from(params, seed + SABER_SEED_BYTES, work);
    expand_matrix(kem, scratch, public_key, &noise, work);
    derive_keys(kem, public_key, private_key, scratch, work);
    pqrig_saber_finish_private_key(kernels, rank, private_key, public_key, seed);
    pqrig_wipe(work, kem->work_bytes);
}

static void copy_hash_and_rejection(saber_key *key, unsigned rank, const uint8_t *private_key) {
    pqrig_copy(key->key_hash, private_key + SABER_KEY_HASH_OFFSET(rank), SABER_SEED_BYTES);
    pqrig_copy(key->rejection, private_key + SABER_REJECTION_OFFSET(rank), SABER_SEED_BYTES);
}

int pqrig_saber_generate(const pqrig_kem *kem, uint8_t *public_key, uint8_t *private_key,
                         void *loaded_private, const uint8_t *seed, void *work) {
    pqrig_saber_make_keys(kem, public_key, private_key, loaded_private, seed, work);
    expand_b(kem, loaded_private, public_key);
    copy_hash_and_rejection(loaded_private, rank_of(kem), private_key);
    return PQRIG_OK;
}

int pqrig_saber_load_public(const pqrig_kem *kem, void *loaded_public, const uint8_t *public_key,
                            void *work) {
    saber_key *key = loaded_public;
    saber_hash key_hash = saber_h_of(key->key_hash, public_key, kem->public_key_bytes);
    expand_matrix(kem, key, public_key, &key_hash, work);
    expand_b(kem, key, public_key);
    return PQRIG_OK;
}

static int expand_private(const pqrig_kem *kem, saber_key *key, const uint8_t *private_key,
                          const saber_hash *beside, saber_work *work) {
    unsigned rank = rank_of(kem);
    int status = pqrig_saber_check_secret(kem->kernels, kem->params, private_key, &work->poly);
    if (status == PQRIG_OK) {
        const uint8_t *public_key = private_key + SABER_Q_BYTES(rank);
        expand_matrix(kem, key, public_key, beside, work);
        expand_b(kem, key, public_key);
        transform_all(kem->kernels, &key->elements[s_index(rank)], private_key, rank, SABER_Q_BITS);
        copy_hash_and_rejection(key, rank, private_key);
    }
    pqrig_wipe(work, kem->work_bytes);
    return status;
}

int pqrig_saber_load_trusted(const pqrig_kem *kem, saber_key *key, const uint8_t *private_key,
                             saber_work *work) {
    return expand_private(kem, key, private_key, NULL, work);
}

int pqrig_saber_load_private(const pqrig_kem *kem, void *loaded_private, uint8_t *public_key,
                             const uint8_t *private_key, void *work) {
    saber_key *key = loaded_private;
    pqrig_copy(public_key, private_key + SABER_Q_BYTES(rank_of(kem)), kem->public_key_bytes);
    uint8_t computed[SABER_SEED_BYTES];
    saber_hash key_hash = saber_h_of(computed, public_key, kem->public_key_bytes);
    int status = expand_private(kem, key, private_key, &key_hash, work);
    if (status != PQRIG_OK) {
        return status;
    }
    uint32_t differ = pqrig_mask_differ(computed, key->key_hash, SABER_SEED_BYTES);
    PQRIG_DECLASSIFY(&differ, sizeof differ); /* both are hashes of a public key */
    return differ ? PQRIG_INCONSISTENT_KEY : PQRIG_OK;
}

int pqrig_saber_encapsulate(const pqrig_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                            uint8_t *ciphertext, const void *loaded_public,
                            const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *work) {
    const saber_kernels *kernels = kem->kernels;
    const saber_key *key = loaded_public;
    saber_transcript *transcript = &((saber_work *)work)->transcript;

    /* Each of these hashes needs the one before it, so none can run beside another. */
    pqrig_saber_h(kernels, transcript->input.message, randomness, PQRIG_RANDOMNESS_BYTES);
    pqrig_copy(transcript->input.key_hash, key->key_hash, SABER_SEED_BYTES);
    pqrig_saber_g(kernels, transcript);
    saber_hash noise = noise_from(kem->params, transcript->output.noise_seed, work);
    kernels->hash_beside(&noise, NULL, 0);
    encrypt(kem, ciphertext, key, work);
    pqrig_saber_h(kernels, transcript->ciphertext_hash, ciphertext, kem->ciphertext_bytes);
    pqrig_saber_shared_secret(kernels, secret, transcript);

    pqrig_wipe(work, sizeof(saber_work) + SABER_VECTOR_BYTES(rank_of(kem)));
    return PQRIG_OK;
}

int pqrig_saber_decapsulate(const pqrig_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                            const void *loaded_private, const uint8_t *ciphertext, void *work) {
    const saber_kernels *kernels = kem->kernels;
    const saber_key *key = loaded_private;
    saber_transcript *transcript = &((saber_work *)work)->transcript;
    uint8_t *expected = ((saber_work *)work)->ciphertext;

    decrypt(kem, key, ciphertext, work);
    pqrig_copy(transcript->input.key_hash, key->key_hash, SABER_SEED_BYTES);
    saber_hash received =
        saber_h_of(transcript->ciphertext_hash, ciphertext, kem->ciphertext_bytes);
    saber_hash g_then_noise[2] = {
        saber_g_of(transcript),
        noise_from(kem->params, transcript->output.noise_seed, work),
    };
    kernels->hash_beside(&received, g_then_noise, 2);
    encrypt(kem, expected, key, work);
    uint32_t rejected = pqrig_mask_differ(expected, ciphertext, kem->ciphertext_bytes);
    pqrig_copy_if(transcript->output.prekey, key->rejection, SABER_SEED_BYTES, rejected);
    pqrig_saber_shared_secret(kernels, secret, transcript);

    pqrig_wipe(work, sizeof(saber_work) + SABER_VECTOR_BYTES(rank_of(kem)));
    return PQRIG_OK;
}
