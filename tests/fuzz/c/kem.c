/* The keys and ciphertexts of a KEM family, on every backend, profile and batch. */
#include "choice.h"
#include "common/host/batch.h"
#include "keccak/keccak.h"

enum { HASH_BYTES = 32, MOST_ITEMS = 9 };

static const pqrig_kem *const backends[] = BACKENDS;
static const pqrig_oneshot_kem *const profiles[] = PROFILES;

typedef struct {
    const pqrig_kem *kem;
    void *work, *true_private, *public, *private;
    uint8_t *secret, *ciphertext, *public_key; /* outputs */
} instance;

static struct {
    uint8_t *public_key, *private_key, *ciphertext, *secret; /* all true */
    instance on[COUNT(backends)];
    void *profile_work[COUNT(profiles)];
} sets[SET_COUNT];

static uint8_t *randomness;
static void *batch_work;

static void prepare(size_t set) {
    const pqrig_kem *kem = &backends[0][set];
    uint8_t *seed = unaligned(kem->seed_bytes);
    sets[set].public_key = unaligned(kem->public_key_bytes);
    sets[set].private_key = unaligned(kem->private_key_bytes);
    sets[set].ciphertext = unaligned(kem->ciphertext_bytes);
    sets[set].secret = unaligned(PQRIG_SECRET_BYTES);
    for (size_t i = 0; i < COUNT(backends); i++) {
        kem = &backends[i][set];
        instance *in = &sets[set].on[i];
        *in = (instance){
            .kem = kem,
            .work = aligned(kem->work_bytes),
            .true_private = aligned(kem->loaded_private_bytes),
            .public = aligned(kem->loaded_public_bytes),
            .private = aligned(kem->loaded_private_bytes),
            .secret = unaligned(PQRIG_SECRET_BYTES),
            .ciphertext = unaligned(kem->ciphertext_bytes),
            .public_key = unaligned(kem->public_key_bytes),
        };
        CHECK(!kem->generate(kem, sets[set].public_key, sets[set].private_key, in->true_private,
                             seed, in->work));
        CHECK(!kem->load_public(kem, in->public, sets[set].public_key, in->work));
        CHECK(!kem->encapsulate(kem, sets[set].secret, sets[set].ciphertext, in->public, randomness,
                                in->work));
    }
    for (size_t i = 0; i < COUNT(profiles); i++) {
        sets[set].profile_work[i] = aligned(profiles[i][set].work_bytes);
    }
}

static int use_public(const instance *in, const uint8_t *key, bool encapsulates) {
    int status = in->kem->load_public(in->kem, in->public, key, in->work);
    if (status == PQRIG_OK && encapsulates) {
        CHECK(!in->kem->encapsulate(in->kem, in->secret, in->ciphertext, in->public, randomness,
                                    in->work));
    }
    return status;
}

static int use_private(const instance *in, const uint8_t *key, const uint8_t *ciphertext) {
    int status = in->kem->load_private(in->kem, in->private, in->public_key, key, in->work);
    if (status == PQRIG_OK && ciphertext) {
        CHECK(!in->kem->decapsulate(in->kem, in->secret, in->private, ciphertext, in->work));
    }
    return status;
}

static void check_encapsulation(const instance *portable, const uint8_t *key, int status,
                                const uint8_t *secret, const uint8_t *ciphertext) {
    CHECK(use_public(portable, key, true) == status);
    if (status == PQRIG_OK) {
        CHECK_SAME(secret, portable->secret, PQRIG_SECRET_BYTES);
        CHECK_SAME(ciphertext, portable->ciphertext, portable->kem->ciphertext_bytes);
    }
}

/* Both families end a private key with the public key, its hash and 32 more bytes. Mending the hash
 * lets a changed public key through. */
static uint8_t *some_private_key(size_t set) {
    const pqrig_kem *kem = &backends[0][set];
    uint8_t *key = mutated(sets[set].private_key, kem->private_key_bytes);
    uint8_t *hash = key + kem->private_key_bytes - 2 * HASH_BYTES;
    if (one_in(4)) {
        pqrig_hash(hash, HASH_BYTES, pqrig_keccak_permute, PQRIG_SHA3_256,
                   hash - kem->public_key_bytes, kem->public_key_bytes, NULL, 0);
    }
    return key;
}

static int public_key(void) {
    size_t set = some_set(), backend = some_backend(COUNT(backends));
    const instance *in = &sets[set].on[backend];
    const uint8_t *key = mutated(sets[set].public_key, in->kem->public_key_bytes);
    bool compares = is_compared(backend);
    int status = use_public(in, key, compares || one_in(8));
    if (compares) {
        check_encapsulation(sets[set].on, key, status, in->secret, in->ciphertext);
    }
    return status;
}

static int private_key(void) {
    size_t set = some_set(), backend = some_backend(COUNT(backends));
    const instance *in = &sets[set].on[backend], *portable = sets[set].on;
    const uint8_t *key = some_private_key(set);
    bool compares = is_compared(backend);
    int status = use_private(in, key, compares || one_in(8) ? sets[set].ciphertext : NULL);
    if (compares) {
        CHECK(use_private(portable, key, sets[set].ciphertext) == status);
        CHECK(status || !memcmp(in->secret, portable->secret, PQRIG_SECRET_BYTES));
        CHECK(status || !memcmp(in->public_key, portable->public_key, in->kem->public_key_bytes));
    }
    return status;
}

/* Only the true ciphertext gives the true secret. */
static int ciphertext(void) {
    size_t set = some_set(), backend = some_backend(COUNT(backends));
    const instance *in = &sets[set].on[backend], *portable = sets[set].on;
    const uint8_t *given = mutated(sets[set].ciphertext, in->kem->ciphertext_bytes);
    CHECK(!in->kem->decapsulate(in->kem, in->secret, in->true_private, given, in->work));
    CHECK(!memcmp(given, sets[set].ciphertext, in->kem->ciphertext_bytes) ==
          !memcmp(in->secret, sets[set].secret, PQRIG_SECRET_BYTES));
    if (is_compared(backend)) {
        CHECK(!portable->kem->decapsulate(portable->kem, portable->secret, portable->true_private,
                                          given, portable->work));
        CHECK_SAME(in->secret, portable->secret, PQRIG_SECRET_BYTES);
    }
    return PQRIG_OK;
}

static int public_key_on_a_board(void) {
    size_t set = some_set(), profile = below(COUNT(profiles));
    const pqrig_oneshot_kem *kem = &profiles[profile][set];
    const uint8_t *key = mutated(sets[set].public_key, kem->public_key_bytes);
    uint8_t *secret = unaligned(PQRIG_SECRET_BYTES), *out = unaligned(kem->ciphertext_bytes);
    int status =
        kem->encapsulate(kem, secret, out, key, randomness, sets[set].profile_work[profile]);
    check_encapsulation(&sets[set].on[COUNT(backends) - 1], key, status, secret, out);
    return status;
}

static int private_key_on_a_board(void) {
    size_t set = some_set(), profile = below(COUNT(profiles));
    const pqrig_oneshot_kem *kem = &profiles[profile][set];
    const instance *host = &sets[set].on[COUNT(backends) - 1];
    const uint8_t *key = one_in(4) ? sets[set].private_key : some_private_key(set);
    const uint8_t *given = mutated(sets[set].ciphertext, kem->ciphertext_bytes);
    uint8_t *secret = unaligned(PQRIG_SECRET_BYTES);
    int status = kem->decapsulate(kem, secret, key, given, sets[set].profile_work[profile]);
    int expected = use_private(host, key, given);
    CHECK(expected || (!status && !memcmp(secret, host->secret, PQRIG_SECRET_BYTES)));
#ifndef FAMILY_saber /* whose specification does not check the stored hash */
    CHECK(!status == !expected);
#endif
    return status;
}

/* A bad key must not spoil its neighbours. */
static int batch_of_public_keys(void) {
    size_t set = some_set(), backend = some_backend(COUNT(backends));
    size_t count = 1 + below(MOST_ITEMS), item = below(count);
    const pqrig_kem *kem = &backends[backend][set];
    size_t key_bytes = kem->public_key_bytes;
    uint8_t *keys = aligned(count * key_bytes), *statuses = unaligned(count);
    uint8_t *secrets = aligned(count * PQRIG_SECRET_BYTES);
    uint8_t *ciphertexts = aligned(count * kem->ciphertext_bytes);
    uint8_t *coins = aligned(count * PQRIG_RANDOMNESS_BYTES);
    for (size_t i = 0; i < count; i++) {
        mutate(memcpy(keys + i * key_bytes, sets[set].public_key, key_bytes), key_bytes);
        memcpy(coins + i * PQRIG_RANDOMNESS_BYTES, randomness, PQRIG_RANDOMNESS_BYTES);
    }
    const pqrig_kem_batch *batch = backend ? &SETS(batch) : &pqrig_kem_loop;
    batch->encapsulate_each(kem, count, statuses, secrets, ciphertexts, keys, coins, batch_work);
    check_encapsulation(&sets[set].on[backend], keys + item * key_bytes, statuses[item],
                        secrets + item * PQRIG_SECRET_BYTES,
                        ciphertexts + item * kem->ciphertext_bytes);
    return statuses[item];
}

int main(int argc, char **argv) {
    static const route routes[] = {
        {"public key", 400, public_key},
        {"private key", 400, private_key},
        {"ciphertext", 175, ciphertext},
        {"public key on a board", 10, public_key_on_a_board},
        {"private key on a board", 10, private_key_on_a_board},
        {"batch of public keys", 5, batch_of_public_keys},
    };
    randomness = unaligned(PQRIG_RANDOMNESS_BYTES);
    batch_work = aligned(PQRIG_BATCH_WORK_BYTES);
    for (size_t set = 0; set < SET_COUNT; set++) {
        prepare(set);
    }
    return fuzz(argc, argv, routes, COUNT(routes), STATUSES);
}
