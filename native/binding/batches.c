/* Cuts a batch into chunks, which the calling thread and any helpers take in turn. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "binding/entropy.h"
#include "binding/module.h"
#include "common/secret.h"

#define CHUNK 256
#define MAX_THREADS 256
#define MAX_SEED_BYTES 96
#define WIDEST_GROUP 8
_Static_assert(PQRIG_BATCH_WORK_BYTES <= PQRIG_HOST_WORK_BYTES, "the caller uses its own area");

typedef struct task task;
struct task {
    int (*run)(const task *t, size_t first, size_t count, const uint8_t *randomness, void *work);
    const pqrig_kem *kem;
    const pqrig_signer *signer;
    const void *key;
    const void *const *keys;
    pqrig_rows public_keys, inputs, messages;
    const uint8_t *prefix;
    size_t prefix_bytes;
    uint8_t *first_out, *second_out, *statuses;
    size_t *lengths;
    const uint8_t *randomness; /* NULL to draw it */
    size_t randomness_bytes;   /* for each item */
    size_t count, chunk;
    atomic_size_t next;
    atomic_int status;
};

static void take_chunks(task *t, void *work) {
    uint8_t drawn[CHUNK * MAX_SEED_BYTES];
    size_t first;
    while (t->status == PQRIG_OK && (first = atomic_fetch_add(&t->next, t->chunk)) < t->count) {
        size_t count = pqrig_smaller(t->chunk, t->count - first);
        int status;
        if (t->randomness != NULL) {
            status = t->run(t, first, count, t->randomness + first * t->randomness_bytes, work);
        } else {
            status = pqrig_draw(drawn, count * t->randomness_bytes);
            status = status == PQRIG_OK ? t->run(t, first, count, drawn, work) : status;
            pqrig_wipe(drawn, count * t->randomness_bytes);
        }
        if (status != PQRIG_OK) {
            t->status = status;
        }
    }
}

/* A helper that gets no memory, like one that cannot start, leaves its share to the others. */
static void *help(void *t) {
    void *work = aligned_alloc(PQRIG_ALIGNMENT, PQRIG_BATCH_WORK_BYTES);
    if (work != NULL) {
        take_chunks(t, work);
        free(work);
    }
    return NULL;
}

static int perform(task *t, size_t count, unsigned threads) {
    size_t share = count / threads + 1;
    t->count = count, t->chunk = pqrig_smaller(CHUNK, share + -share % WIDEST_GROUP);
    pthread_t helpers[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < pqrig_smaller(threads, MAX_THREADS) && (started + 1) * t->chunk < count &&
           pthread_create(&helpers[started], NULL, help, t) == 0) {
        started++;
    }
    take_chunks(t, pqrig_work_area());
    while (started > 0) {
        pthread_join(helpers[--started], NULL);
    }
    return t->status;
}

static const uint8_t *row(pqrig_rows rows, size_t i, size_t *bytes) {
    *bytes = rows.offsets != NULL ? rows.offsets[i + 1] - rows.offsets[i] : rows.width;
    return rows.data + (rows.offsets != NULL ? rows.offsets[i] : i * rows.width);
}

static pqrig_message message_at(const task *t, size_t i) {
    pqrig_message message = {.prefix = t->prefix, .prefix_bytes = t->prefix_bytes};
    message.body = row(t->messages, i, &message.body_bytes);
    return message;
}

static int generate(const task *t, size_t first, size_t count, const uint8_t *seeds, void *work) {
    const pqrig_kem *kem = t->kem;
    pqrig_batch_of_kem(kem)->generate(kem, count, t->first_out + first * kem->public_key_bytes,
                                      t->second_out + first * kem->private_key_bytes, seeds, work);
    return PQRIG_OK;
}

int pqrig_kem_generate_many(const pqrig_kem *kem, size_t count, unsigned threads,
                            uint8_t *public_keys, uint8_t *private_keys, const uint8_t *seeds) {
    task t = {.run = generate,
              .kem = kem,
              .first_out = public_keys,
              .second_out = private_keys,
              .randomness = seeds,
              .randomness_bytes = kem->seed_bytes};
    PQRIG_ASSERT(kem->seed_bytes <= MAX_SEED_BYTES);
    return perform(&t, count, threads);
}

static int encapsulate(const task *t, size_t first, size_t count, const uint8_t *randomness,
                       void *work) {
    const pqrig_kem *kem = t->kem;
    const pqrig_kem_batch *batch = pqrig_batch_of_kem(kem);
    uint8_t *secrets = t->first_out + first * PQRIG_SECRET_BYTES;
    uint8_t *ciphertexts = t->second_out + first * kem->ciphertext_bytes;
    if (t->key != NULL) {
        batch->encapsulate(kem, count, secrets, ciphertexts, t->key, randomness, work);
    } else {
        batch->encapsulate_each(kem, count, t->statuses + first, secrets, ciphertexts,
                                t->public_keys.data + first * kem->public_key_bytes, randomness,
                                work);
    }
    return PQRIG_OK;
}

int pqrig_kem_encapsulate_many(const pqrig_kem *kem, size_t count, unsigned threads,
                               uint8_t *statuses, uint8_t *secrets, uint8_t *ciphertexts,
                               const void *loaded_public, const uint8_t *public_keys,
                               const uint8_t *randomness) {
    task t = {.run = encapsulate,
              .kem = kem,
              .key = pqrig_key_in(loaded_public),
              .public_keys = {.data = public_keys},
              .first_out = secrets,
              .second_out = ciphertexts,
              .statuses = statuses,
              .randomness = randomness,
              .randomness_bytes = PQRIG_RANDOMNESS_BYTES};
    return perform(&t, count, threads);
}

static int decapsulate(const task *t, size_t first, size_t count, const uint8_t *none, void *work) {
    (void)none;
    const pqrig_kem *kem = t->kem;
    pqrig_batch_of_kem(kem)->decapsulate(kem, count, t->first_out + first * PQRIG_SECRET_BYTES,
                                         t->key, t->inputs.data + first * kem->ciphertext_bytes,
                                         work);
    return PQRIG_OK;
}

int pqrig_kem_decapsulate_many(const pqrig_kem *kem, size_t count, unsigned threads,
                               uint8_t *secrets, const void *loaded_private,
                               const uint8_t *ciphertexts) {
    task t = {.run = decapsulate,
              .kem = kem,
              .key = pqrig_key_in(loaded_private),
              .inputs = {.data = ciphertexts},
              .first_out = secrets};
    return perform(&t, count, threads);
}

static int sign(const task *t, size_t first, size_t count, const uint8_t *randomness, void *work) {
    const pqrig_signer *signer = t->signer;
    pqrig_message messages[CHUNK];
    for (size_t i = 0; i < count; i++) {
        messages[i] = message_at(t, first + i);
    }
    return pqrig_batch_of_signer(signer)->sign(
        signer, count, t->first_out + first * signer->signature_bytes, t->lengths + first, t->key,
        messages, randomness, work);
}

int pqrig_signer_sign_many(const pqrig_signer *signer, size_t count, unsigned threads,
                           uint8_t *signatures, size_t *lengths, const void *loaded_private,
                           const uint8_t *prefix, size_t prefix_bytes, pqrig_rows messages,
                           const uint8_t *randomness) {
    task t = {.run = sign,
              .signer = signer,
              .key = pqrig_key_in(loaded_private),
              .messages = messages,
              .prefix = prefix,
              .prefix_bytes = prefix_bytes,
              .first_out = signatures,
              .lengths = lengths,
              .randomness = randomness,
              .randomness_bytes = PQRIG_RANDOMNESS_BYTES};
    return perform(&t, count, threads);
}

/* A key of the wrong length never reaches the kernels. */
static int verify(const task *t, size_t first, size_t count, const uint8_t *none, void *work) {
    (void)none;
    const pqrig_signer *signer = t->signer;
    pqrig_claim claims[CHUNK];
    uint8_t statuses[CHUNK], *places[CHUNK];
    size_t kept = 0;
    for (size_t i = first; i < first + count; i++) {
        pqrig_claim *claim = &claims[kept];
        size_t key_bytes = signer->public_key_bytes;
        claim->loaded_public = t->keys != NULL ? pqrig_key_in(t->keys[i]) : t->key;
        claim->public_key = claim->loaded_public ? NULL : row(t->public_keys, i, &key_bytes);
        claim->signature = row(t->inputs, i, &claim->signature_bytes);
        claim->message = message_at(t, i);
        t->statuses[i] = PQRIG_WRONG_SIGNATURE;
        places[kept] = &t->statuses[i];
        kept += key_bytes == signer->public_key_bytes;
    }
    if (kept > 0) {
        pqrig_batch_of_signer(signer)->verify(signer, kept, statuses, claims, work);
    }
    for (size_t i = 0; i < kept; i++) {
        *places[i] = statuses[i];
    }
    return PQRIG_OK;
}

void pqrig_signer_verify_many(const pqrig_signer *signer, size_t count, unsigned threads,
                              uint8_t *statuses, const void *loaded_public,
                              const void *const *loaded_publics, pqrig_rows public_keys,
                              pqrig_rows signatures, const uint8_t *prefix, size_t prefix_bytes,
                              pqrig_rows messages) {
    task t = {.run = verify,
              .signer = signer,
              .key = pqrig_key_in(loaded_public),
              .keys = loaded_publics,
              .public_keys = public_keys,
              .inputs = signatures,
              .messages = messages,
              .prefix = prefix,
              .prefix_bytes = prefix_bytes,
              .statuses = statuses};
    perform(&t, count, threads);
}
