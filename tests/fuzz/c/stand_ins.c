/* In place of the kernels, for firmware.c: schemes with short keys, which read all that they are
 * given and write all that they may, and stop if any of it lies where it should not. */
#include "stand_ins.h"

unsigned long operations_run;

static void take(const uint8_t *in, size_t bytes) {
    CHECK(in >= port.link && bytes <= (size_t)(port.link + request_bytes - in));
}

static int give(uint8_t *out, size_t bytes) {
    CHECK(out >= port.link + request_bytes && bytes <= (size_t)(port.link + port.link_bytes - out));
    memset(out, (int)operations_run, bytes);
    return PQRIG_OK;
}

static int work_in(void *work, size_t bytes) {
    memset(work, 1, bytes);
    operations_run++;
    return PQRIG_OK;
}

static void take_message(const pqrig_message *message) {
    take(message->prefix, message->prefix_bytes);
    take(message->body, message->body_bytes);
}

static int generate_kem_keys(const pqrig_oneshot_kem *kem, uint8_t *public_key,
                             uint8_t *private_key, const uint8_t *seed, void *work) {
    take(seed, kem->seed_bytes);
    return give(public_key, kem->public_key_bytes) | give(private_key, kem->private_key_bytes) |
           work_in(work, kem->work_bytes);
}

static int encapsulate(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                       uint8_t *ciphertext, const uint8_t *public_key,
                       const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *work) {
    take(public_key, kem->public_key_bytes);
    take(randomness, PQRIG_RANDOMNESS_BYTES);
    return give(secret, PQRIG_SECRET_BYTES) | give(ciphertext, kem->ciphertext_bytes) |
           work_in(work, kem->work_bytes);
}

static int decapsulate(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                       const uint8_t *private_key, const uint8_t *ciphertext, void *work) {
    take(private_key, kem->private_key_bytes);
    take(ciphertext, kem->ciphertext_bytes);
    return give(secret, PQRIG_SECRET_BYTES) | work_in(work, kem->work_bytes);
}

static int generate_signing_keys(const pqrig_oneshot_signer *signer, uint8_t *public_key,
                                 uint8_t *private_key, const uint8_t *seed, void *work) {
    take(seed, signer->seed_bytes);
    return give(public_key, signer->public_key_bytes) |
           give(private_key, signer->private_key_bytes) | work_in(work, signer->work_bytes);
}

static int sign(const pqrig_oneshot_signer *signer, uint8_t *signature, const uint8_t *private_key,
                const pqrig_message *message, const uint8_t randomness[PQRIG_RANDOMNESS_BYTES],
                void *work) {
    take(private_key, signer->private_key_bytes);
    take(randomness, PQRIG_RANDOMNESS_BYTES);
    take_message(message);
    return give(signature, signer->signature_bytes) | work_in(work, signer->work_bytes);
}

static int verify(const pqrig_oneshot_signer *signer, const uint8_t *public_key,
                  const uint8_t *signature, size_t signature_bytes, const pqrig_message *message,
                  void *work) {
    take(public_key, signer->public_key_bytes);
    take(signature, signature_bytes);
    take_message(message);
    return work_in(work, signer->work_bytes);
}

/* Name, no parameters, then the bytes of seed, public key, private key, output and work area. */
#define KEM(n)                                                                                     \
    {"k",         NULL,       8, 9 + (n), 14 + (n), 5 + (n), 64 + 4 * (n), generate_kem_keys,      \
     encapsulate, decapsulate}
#define SIGNER(n, ...)                                                                             \
    {"s", NULL, 6, 7 + (n), 12 + (n), 20 + (n), 64 + 4 * (n), __VA_ARGS__, verify}
#define FULL_SIGNER(n) SIGNER(n, generate_signing_keys, sign)
#define VERIFIER(n) SIGNER(n, NULL, NULL)

/* The last of each fills a COBS block, or needs more than the port's work area. */
const pqrig_oneshot_kem pqrig_mlkem_fast[3] = {KEM(0), KEM(1), KEM(245)};
const pqrig_oneshot_kem pqrig_mlkem_small[3] = {KEM(0), KEM(2), KEM(3)};
const pqrig_oneshot_kem pqrig_saber_fast[3] = {KEM(4), KEM(5), KEM(257)};
const pqrig_oneshot_kem pqrig_saber_small[3] = {KEM(6), KEM(7), KEM(8)};
const pqrig_oneshot_kem pqrig_x25519_portable[1] = {KEM(9)};
const pqrig_oneshot_signer pqrig_mldsa_fast[3] = {FULL_SIGNER(0), FULL_SIGNER(1), FULL_SIGNER(256)};
const pqrig_oneshot_signer pqrig_mldsa_small[3] = {FULL_SIGNER(2), FULL_SIGNER(3), FULL_SIGNER(4)};
const pqrig_oneshot_signer pqrig_ed25519_portable[1] = {FULL_SIGNER(5)};
const pqrig_oneshot_signer pqrig_falcon_verifiers[4] = {VERIFIER(0), VERIFIER(1), VERIFIER(2),
                                                        VERIFIER(3)};

void pqrig_keccak_permute(uint64_t lanes[PQRIG_KECCAK_LANES]) {
    lanes[0]++;
}
