/* Each backend's batches give the bytes and verdicts of the portable backend's single calls. */
#include "batches.h"

typedef struct {
    uint8_t *seeds, *randomness, *public_keys, *private_keys;
    uint8_t *offered, statuses[MOST_ITEMS]; /* the public keys, some damaged */
    uint8_t *secrets[2], *ciphertexts[2];   /* to the first key, and to each offered one */
    uint8_t *received, *opened;             /* ciphertexts for the first key, some damaged */
} answers;

static answers record(const pqrig_kem *kem) {
    const size_t n = MOST_ITEMS, key_bytes = kem->public_key_bytes, bytes = kem->ciphertext_bytes;
    answers a = {
        .seeds = unaligned(n * kem->seed_bytes),
        .randomness = unaligned(n * PQRIG_RANDOMNESS_BYTES),
        .public_keys = unaligned(n * key_bytes),
        .private_keys = unaligned(n * kem->private_key_bytes),
        .offered = unaligned(n * key_bytes),
        .secrets = {unaligned(n * PQRIG_SECRET_BYTES), unaligned(n * PQRIG_SECRET_BYTES)},
        .ciphertexts = {unaligned(n * bytes), unaligned(n * bytes)},
        .received = unaligned(n * bytes),
        .opened = unaligned(n * PQRIG_SECRET_BYTES),
    };
    void *public[2] = {aligned(kem->loaded_public_bytes), aligned(kem->loaded_public_bytes)};
    void *private[2] = {aligned(kem->loaded_private_bytes), aligned(kem->loaded_private_bytes)};
    void *work = aligned(kem->work_bytes);
    for (size_t i = 0; i < n; i++) {
        uint8_t *key = a.public_keys + i * key_bytes, *offered = a.offered + i * key_bytes;
        CHECK(!kem->generate(kem, key, a.private_keys + i * kem->private_key_bytes, private[i > 0],
                             a.seeds + i * kem->seed_bytes, work));
        memcpy(offered, key, key_bytes);
        memset(offered, 0xFF, i % 5 == 2 ? 3 : 0);
        a.statuses[i] = (uint8_t)kem->load_public(kem, public[1], offered, work);
        CHECK(i > 0 || !kem->load_public(kem, public[0], key, work));
        for (size_t to = 0; to < (a.statuses[i] ? 1 : 2); to++) {
            CHECK(!kem->encapsulate(kem, a.secrets[to] + i * PQRIG_SECRET_BYTES,
                                    a.ciphertexts[to] + i * bytes, public[to],
                                    a.randomness + i * PQRIG_RANDOMNESS_BYTES, work));
        }
        uint8_t *received = memcpy(a.received + i * bytes, a.ciphertexts[0] + i * bytes, bytes);
        received[random_word() % bytes] ^= i % 3 == 1;
        CHECK(
            !kem->decapsulate(kem, a.opened + i * PQRIG_SECRET_BYTES, private[0], received, work));
    }
    return a;
}

static uint8_t *copy_of(const uint8_t *data, size_t bytes) {
    return memcpy((uint8_t *)aligned(bytes + 1) + 1, data, bytes);
}

static void replay(const pqrig_kem_batch *batch, const pqrig_kem *kem, size_t n, const answers *a) {
    const size_t kept = allocation_count, bytes = kem->ciphertext_bytes;
    uint8_t *public_keys = unaligned(n * kem->public_key_bytes), *statuses = unaligned(n);
    uint8_t *private_keys = unaligned(n * kem->private_key_bytes);
    uint8_t *secrets = unaligned(n * PQRIG_SECRET_BYTES), *ciphertexts = unaligned(n * bytes);
    uint8_t *randomness = copy_of(a->randomness, n * PQRIG_RANDOMNESS_BYTES);
    void *public = aligned(kem->loaded_public_bytes), *private = aligned(kem->loaded_private_bytes);
    void *work = aligned(PQRIG_BATCH_WORK_BYTES);
    CHECK(!kem->load_public(kem, public, a->public_keys, work));
    CHECK(
        !kem->load_private(kem, private, unaligned(kem->public_key_bytes), a->private_keys, work));

    batch->generate(kem, n, public_keys, private_keys, copy_of(a->seeds, n * kem->seed_bytes),
                    work);
    CHECK_SAME(public_keys, a->public_keys, n * kem->public_key_bytes);
    CHECK_SAME(private_keys, a->private_keys, n * kem->private_key_bytes);
    batch->encapsulate_each(kem, n, statuses, secrets, ciphertexts,
                            copy_of(a->offered, n * kem->public_key_bytes), randomness, work);
    CHECK_SAME(statuses, a->statuses, n);
    for (size_t i = 0, at = 0; i < n; i++, at += PQRIG_SECRET_BYTES) {
        if (statuses[i] == PQRIG_OK) {
            CHECK_SAME(secrets + at, a->secrets[1] + at, PQRIG_SECRET_BYTES);
            CHECK_SAME(ciphertexts + i * bytes, a->ciphertexts[1] + i * bytes, bytes);
        }
    }
    batch->encapsulate(kem, n, secrets, ciphertexts, public, randomness, work);
    CHECK_SAME(secrets, a->secrets[0], n * PQRIG_SECRET_BYTES);
    CHECK_SAME(ciphertexts, a->ciphertexts[0], n * bytes);
    batch->decapsulate(kem, n, secrets, private, copy_of(a->received, n * bytes), work);
    CHECK_SAME(secrets, a->opened, n * PQRIG_SECRET_BYTES);
    free_after(kept);
}

int main(void) {
    const pqrig_kem *backends[] = BACKENDS;
    for (size_t set = 0; set < COUNT(SETS(portable)); set++) {
        answers a = record(&backends[0][set]);
        replay(&pqrig_kem_loop, &backends[0][set], 0, &a);
        replay(&pqrig_kem_loop, &backends[0][set], FEW_ITEMS, &a);
        for (size_t i = 1; i < COUNT(backends); i++) {
            pqrig_kem kem = backends[i][set];
            for (size_t size = 0; size < COUNT(batch_sizes); size++) {
                replay(&SETS(batch), &kem, batch_sizes[size], &a);
            }
            for (unsigned ways = 1; i == 1 && ways <= PQRIG_MAX_WAYS; ways *= 2) {
                kem.kernels = with_ways(backends[i][set].kernels, ways);
                replay(&SETS(batch), &kem, FEW_ITEMS, &a);
            }
        }
        free_all();
    }
}
