/* Each backend's batches give the bytes and verdicts of the portable backend's single calls. */
#include "batches.h"

enum { LONGEST_MESSAGE = 300 };

typedef struct {
    uint8_t *public_keys[2], *private_key; /* the first public key is the signer's */
    uint8_t *randomness, *signatures;
    pqrig_message messages[MOST_ITEMS];
    pqrig_claim claims[MOST_ITEMS]; /* some are forged, or name the other key */
    uint8_t statuses[MOST_ITEMS];
} answers;

static void record(answers *a, const pqrig_signer *signer, size_t n) {
    const size_t bytes = signer->signature_bytes;
    void *public[2], *private = aligned(signer->loaded_private_bytes);
    void *work = aligned(signer->work_bytes);
    a->private_key = unaligned(signer->private_key_bytes);
    for (size_t i = 2; i-- > 0;) {
        a->public_keys[i] = unaligned(signer->public_key_bytes);
        public[i] = aligned(signer->loaded_public_bytes);
        CHECK(!signer->generate(signer, a->public_keys[i], a->private_key,
                                unaligned(signer->seed_bytes), work));
        CHECK(!signer->load_public(signer, public[i], a->public_keys[i], work));
    }
    CHECK(!signer->load_private(signer, private, unaligned(signer->public_key_bytes),
                                a->private_key, work));
    a->randomness = unaligned(n * PQRIG_RANDOMNESS_BYTES), a->signatures = unaligned(n * bytes);
    uint8_t *text = unaligned(LONGEST_MESSAGE), *offered = unaligned(n * bytes);
    for (size_t i = 0, length; i < n; i++, offered += bytes) {
        size_t start = random_word() % (LONGEST_MESSAGE + 1), key = i % 7 == 4 || i % 7 == 5;
        a->messages[i] = (pqrig_message){text, 2, text + start, LONGEST_MESSAGE - start};
        CHECK(!signer->sign(signer, a->signatures + i * bytes, &length, private, &a->messages[i],
                            a->randomness + i * PQRIG_RANDOMNESS_BYTES, work));
        memcpy(offered, a->signatures + i * bytes, bytes);
        offered[bytes - 1 - random_word() % (i % 2 ? 80 : bytes)] ^= i % 5 == 1;
        length -= i % 11 == 2;
        a->claims[i] = (pqrig_claim){NULL, a->public_keys[key], offered, length, a->messages[i]};
        a->statuses[i] =
            (uint8_t)signer->verify(signer, public[key], offered, length, &a->messages[i], work);
        CHECK(!a->statuses[i] == !(key || i % 5 == 1 || i % 11 == 2));
    }
}

static void replay(const pqrig_signer_batch *batch, const pqrig_signer *signer, size_t n,
                   const answers *a) {
    const size_t kept = allocation_count;
    uint8_t *signatures = unaligned(n * signer->signature_bytes), *statuses = unaligned(n);
    size_t *lengths = aligned(n * sizeof *lengths);
    pqrig_claim *claims = aligned(n * sizeof *claims);
    void *public = aligned(signer->loaded_public_bytes), *work = aligned(PQRIG_BATCH_WORK_BYTES);
    void *private = aligned(signer->loaded_private_bytes);
    CHECK(!signer->load_public(signer, public, a->public_keys[0], work));
    CHECK(!signer->load_private(signer, private, unaligned(signer->public_key_bytes),
                                a->private_key, work));

    CHECK(!batch->sign(signer, n, signatures, lengths, private, a->messages, a->randomness, work));
    CHECK_SAME(signatures, a->signatures, n * signer->signature_bytes);
    for (size_t i = 0; i < n; i++) {
        CHECK(lengths[i] == signer->signature_bytes);
        claims[i] = a->claims[i];
        if (claims[i].public_key == a->public_keys[0] && random_word() % 2) {
            claims[i].loaded_public = public, claims[i].public_key = NULL;
        }
    }
    batch->verify(signer, n, statuses, claims, work);
    CHECK_SAME(statuses, a->statuses, n);
    free_after(kept);
}

int main(void) {
    const pqrig_signer *backends[] = BACKENDS;
    static answers a;
    for (size_t set = 0; set < COUNT(SETS(portable)); set++) {
        const size_t most = set == 0 ? MOST_ITEMS : FEW_ITEMS; /* signing is slow here */
        record(&a, &backends[0][set], most);
        replay(&pqrig_signer_loop, &backends[0][set], 0, &a);
        replay(&pqrig_signer_loop, &backends[0][set], FEW_ITEMS, &a);
        for (size_t i = 1; i < COUNT(backends); i++) {
            pqrig_signer signer = backends[i][set];
            for (size_t size = 0; size < COUNT(batch_sizes) && batch_sizes[size] <= most; size++) {
                replay(&SETS(batch), &signer, batch_sizes[size], &a);
            }
            for (unsigned ways = 1; i == 1 && ways <= PQRIG_MAX_WAYS; ways *= 2) {
                signer.kernels = with_ways(backends[i][set].kernels, ways);
                replay(&SETS(batch), &signer, FEW_ITEMS, &a);
            }
        }
        free_all();
    }
}
