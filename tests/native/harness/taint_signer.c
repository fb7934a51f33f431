/* Runs every backend and profile of a signature family on tainted secrets.
 * Usage: taint_signer LEAK|none */
#include "taint.h"

static const pqrig_message message = {(const uint8_t *)"\0\0", 2, (const uint8_t *)"text", 4};

#ifdef FAMILY_falcon
/* Falcon claims nothing for key generation: see docs/falcon.md. */
static uint8_t *make_seed(size_t bytes) {
    return unaligned(bytes);
}

static void taint_private_key(uint8_t *key, size_t bytes) {
    SECRET(key, bytes);
}

static void taint_loaded_key(void *key, size_t bytes) {
    SECRET(key, bytes);
}
#else
static uint8_t *make_seed(size_t bytes) {
    return secret_bytes(bytes);
}

/* rho || K || tr || s1 || s2 || t0, of which rho and tr are public. */
static void taint_private_key(uint8_t *key, size_t bytes) {
    SECRET(key, bytes);
    PUBLIC(key, 32);
    PUBLIC(key + 64, 64);
}

static void taint_loaded_key(void *key, size_t bytes) {
    (void)key, (void)bytes;
}
#endif

static void run_batch(const pqrig_signer_batch *batch, const pqrig_signer *signer, void *private) {
    const size_t n = batch == &pqrig_signer_loop ? 1 : TAINTED_ITEMS;
    const pqrig_message messages[TAINTED_ITEMS] = {message, message, message, message, message};
    size_t lengths[TAINTED_ITEMS];
    void *work = aligned(PQRIG_BATCH_WORK_BYTES);
    RUN_BATCH(
        CHECK(!batch->sign(signer, n, unaligned(n * signer->signature_bytes), lengths, private,
                           messages, secret_bytes(n * PQRIG_RANDOMNESS_BYTES), work)));
}

static void run(const pqrig_signer *signer, const pqrig_signer_batch *batch, const char *leak) {
    uint8_t *public_key = unaligned(signer->public_key_bytes);
    uint8_t *private_key = unaligned(signer->private_key_bytes);
    uint8_t *signature = unaligned(signer->signature_bytes);
    void *private = aligned(signer->loaded_private_bytes), *work = aligned(signer->work_bytes);
    size_t length;

    RUN(signer, generate, public_key, private_key, make_seed(signer->seed_bytes));
    leak_on_request(leak, private_key + 32);
    taint_private_key(private_key, signer->private_key_bytes);
    RUN(signer, load_private, private, public_key, private_key);
#ifdef FAMILY_falcon
    leak_on_request(leak, private);
#endif
    taint_loaded_key(private, signer->loaded_private_bytes);
    for (int i = 0; i < 4; i++) {
        RUN(signer, sign, signature, &length, private, &message,
            secret_bytes(PQRIG_RANDOMNESS_BYTES));
    }
    run_batch(batch, signer, private);
}

static void run_oneshot(const pqrig_oneshot_signer *signer) {
    uint8_t *public_key = unaligned(signer->public_key_bytes);
    uint8_t *private_key = unaligned(signer->private_key_bytes);
    uint8_t *signature = unaligned(signer->signature_bytes);
    void *work = aligned(signer->work_bytes);

    RUN(signer, generate, public_key, private_key, make_seed(signer->seed_bytes));
    taint_private_key(private_key, signer->private_key_bytes);
    for (int i = 0; i < 2; i++) {
        RUN(signer, sign, signature, private_key, &message, secret_bytes(PQRIG_RANDOMNESS_BYTES));
    }
}

int main(int argc, char **argv) {
    const pqrig_signer *backends[] = BACKENDS;
    const pqrig_oneshot_signer *profiles[] = PROFILES;
    CHECK(argc == 2 && RUNNING_ON_VALGRIND);
    for (size_t set = 0; set < COUNT(SETS(portable)); set++) {
        for (size_t i = 0; i < COUNT(backends); i++) {
            run(&backends[i][set], BATCH_OF(i, pqrig_signer_loop), argv[1]);
        }
        for (size_t i = 0; i < COUNT(profiles) && profiles[i][set].sign; i++) {
            run_oneshot(&profiles[i][set]);
        }
        free_all();
    }
}
