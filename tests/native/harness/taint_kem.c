/* Runs every backend and profile of a KEM family on tainted secrets. Usage: taint_kem LEAK|none */
#include "taint.h"

/* Both families store secret vector || public key || its hash || rejection secret. */
static void taint_keys(uint8_t *public_key, size_t public_bytes, uint8_t *private_key,
                       size_t private_bytes) {
    PUBLIC(public_key, public_bytes);
    SECRET(private_key, private_bytes);
    PUBLIC(private_key + private_bytes - 64 - public_bytes, public_bytes + 32);
}

static void run(const pqrig_kem *kem, const char *leak) {
    uint8_t *public_key = unaligned(kem->public_key_bytes);
    uint8_t *private_key = unaligned(kem->private_key_bytes);
    uint8_t *ciphertext = unaligned(kem->ciphertext_bytes), secret[PQRIG_SECRET_BYTES];
    void *public = aligned(kem->loaded_public_bytes), *private = aligned(kem->loaded_private_bytes);
    void *work = aligned(kem->work_bytes);

    RUN(kem, generate, public_key, private_key, private, secret_bytes(kem->seed_bytes));
    taint_keys(public_key, kem->public_key_bytes, private_key, kem->private_key_bytes);
    RUN(kem, load_public, public, public_key);
    RUN(kem, load_private, private, public_key, private_key);
    RUN(kem, encapsulate, secret, ciphertext, public, secret_bytes(PQRIG_RANDOMNESS_BYTES));
    PUBLIC(ciphertext, kem->ciphertext_bytes);
    RUN(kem, decapsulate, secret, private, ciphertext);
    ciphertext[0] ^= 1;
    RUN(kem, decapsulate, secret, private, ciphertext);
    leak_on_request(leak, secret);
}

static void run_batch(const pqrig_kem_batch *batch, const pqrig_kem *kem) {
    const size_t n = TAINTED_ITEMS;
    uint8_t *public_keys = unaligned(n * kem->public_key_bytes), *statuses = unaligned(n);
    uint8_t *private_keys = unaligned(n * kem->private_key_bytes);
    uint8_t *ciphertexts = unaligned(n * kem->ciphertext_bytes);
    uint8_t *secrets = unaligned(n * PQRIG_SECRET_BYTES);
    const uint8_t *randomness = secret_bytes(n * PQRIG_RANDOMNESS_BYTES);
    void *public = aligned(kem->loaded_public_bytes), *private = aligned(kem->loaded_private_bytes);
    void *work = aligned(PQRIG_BATCH_WORK_BYTES);

    RUN_BATCH(batch->generate(kem, n, public_keys, private_keys, secret_bytes(n * kem->seed_bytes),
                              work));
    PUBLIC(public_keys, n * kem->public_key_bytes);
    taint_keys(public_keys, kem->public_key_bytes, private_keys, kem->private_key_bytes);
    RUN(kem, load_public, public, public_keys);
    RUN(kem, load_private, private, public_keys, private_keys);
    RUN_BATCH(batch->encapsulate_each(kem, n, statuses, secrets, ciphertexts, public_keys,
                                      randomness, work));
    RUN_BATCH(batch->encapsulate(kem, n, secrets, ciphertexts, public, randomness, work));
    PUBLIC(ciphertexts, n * kem->ciphertext_bytes);
    ciphertexts[0] ^= 1;
    RUN_BATCH(batch->decapsulate(kem, n, secrets, private, ciphertexts, work));
}

static void run_oneshot(const pqrig_oneshot_kem *kem) {
    uint8_t *public_key = unaligned(kem->public_key_bytes);
    uint8_t *private_key = unaligned(kem->private_key_bytes);
    uint8_t *ciphertext = unaligned(kem->ciphertext_bytes), secret[PQRIG_SECRET_BYTES];
    void *work = aligned(kem->work_bytes);

    RUN(kem, generate, public_key, private_key, secret_bytes(kem->seed_bytes));
    taint_keys(public_key, kem->public_key_bytes, private_key, kem->private_key_bytes);
    RUN(kem, encapsulate, secret, ciphertext, public_key, secret_bytes(PQRIG_RANDOMNESS_BYTES));
    PUBLIC(ciphertext, kem->ciphertext_bytes);
    RUN(kem, decapsulate, secret, private_key, ciphertext);
    ciphertext[0] ^= 1;
    RUN(kem, decapsulate, secret, private_key, ciphertext);
}

int main(int argc, char **argv) {
    const pqrig_kem *backends[] = BACKENDS;
    const pqrig_oneshot_kem *profiles[] = PROFILES;
    CHECK(argc == 2 && RUNNING_ON_VALGRIND);
    for (size_t set = 0; set < COUNT(SETS(portable)); set++) {
        for (size_t i = 0; i < COUNT(backends); i++) {
            run(&backends[i][set], argv[1]);
            run_batch(BATCH_OF(i, pqrig_kem_loop), &backends[i][set]);
        }
        for (size_t i = 0; i < COUNT(profiles); i++) {
            run_oneshot(&profiles[i][set]);
        }
        free_all();
    }
}
