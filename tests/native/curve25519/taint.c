/* Runs X25519 and Ed25519 on tainted secrets. Usage: taint LEAK|none */
#include "taint.h"

static void run_kem(const pqrig_oneshot_kem *kem, const char *leak) {
    uint8_t *public_key = unaligned(kem->public_key_bytes);
    uint8_t *private_key = unaligned(kem->private_key_bytes);
    uint8_t *ciphertext = unaligned(kem->ciphertext_bytes), secret[PQRIG_SECRET_BYTES];
    void *work = aligned(kem->work_bytes);

    RUN(kem, generate, public_key, private_key, secret_bytes(kem->seed_bytes));
    PUBLIC(public_key, kem->public_key_bytes);
    RUN(kem, encapsulate, secret, ciphertext, public_key, secret_bytes(PQRIG_RANDOMNESS_BYTES));
    PUBLIC(ciphertext, kem->ciphertext_bytes);
    RUN(kem, decapsulate, secret, private_key, ciphertext);
    leak_on_request(leak, secret);
}

static void run_signer(const pqrig_oneshot_signer *signer) {
    uint8_t *public_key = unaligned(signer->public_key_bytes);
    uint8_t *private_key = unaligned(signer->private_key_bytes);
    uint8_t *signature = unaligned(signer->signature_bytes);
    pqrig_message message = {NULL, 0, secret_bytes(200), 200};
    void *work = aligned(signer->work_bytes);

    RUN(signer, generate, public_key, private_key, secret_bytes(signer->seed_bytes));
    RUN(signer, sign, signature, private_key, &message, secret_bytes(PQRIG_RANDOMNESS_BYTES));
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && RUNNING_ON_VALGRIND);
    run_kem(pqrig_x25519_portable, argv[1]);
    run_signer(pqrig_ed25519_portable);
    free_all();
}
