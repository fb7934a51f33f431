/* Algorithms 16 to 18 on a group of items at a time, as many as Keccak has ways. Each round of
 * hashing is one list of jobs for the whole group; the arithmetic goes item by item. */
#include "common/host/batch.h"
#include "mlkem/algebra.h"
#include "mlkem/host/backend.h"

typedef struct {
    pqrig_mlkem_seeds seeds;
    uint8_t message[MLKEM_SEED_BYTES], key_hash[MLKEM_SEED_BYTES];
    uint8_t noise[(2 * MLKEM_MAX_K + 1) * MLKEM_NOISE_BYTES(MLKEM_ETA2)]; /* the longest */
} item;

typedef struct {
    struct {
        item items[PQRIG_MAX_WAYS];
        uint8_t ciphertext[MLKEM_CIPHERTEXT_BYTES(MLKEM_MAX_K, MLKEM_MAX_DU, MLKEM_MAX_DV)];
        pqrig_mlkem_poly polys[MLKEM_PKE_WORK_BYTES(MLKEM_MAX_K) / sizeof(pqrig_mlkem_poly)];
    } secret;
    const pqrig_mlkem_backend *backend;
    const pqrig_mlkem_params *params;
    pqrig_job *end, jobs[PQRIG_MAX_WAYS * MLKEM_MAX_JOBS];
    pqrig_mlkem_ntt rows[PQRIG_MAX_WAYS * (MLKEM_MAX_K + 1) * MLKEM_MAX_K];
} group;
_Static_assert(sizeof(group) <= PQRIG_BATCH_WORK_BYTES, "it is the work area");

static group *begin(const pqrig_kem *kem, void *work) {
    group *g = work;
    g->backend = kem->kernels, g->params = kem->params, g->end = g->jobs;
    return g;
}

static void run_jobs(group *g) {
    pqrig_run_jobs(g->backend->keccak, g->jobs, (size_t)(g->end - g->jobs));
    g->end = g->jobs;
}

static pqrig_mlkem_ntt *rows_of(group *g, size_t i) {
    return g->rows + i * (g->params->k + 1) * g->params->k;
}

/* In a full group each way makes one matrix, entry after entry, so the next entry or t may be
 * overrun. A smaller group spreads its entries over all ways. */
static void list_matrix(group *g, size_t i, size_t size, const uint8_t *rho) {
    const bool is_chain = size == g->backend->keccak->ways;
    pqrig_sampler *sample = is_chain ? g->backend->sample_overrunning : g->backend->sample_uniform;
    pqrig_mlkem_ntt *entry = rows_of(g, i);
    for (size_t column = 0; column < g->params->k; column++) {
        for (size_t row = 0; row < g->params->k; row++) {
            pqrig_job job = pqrig_stream_job(entry++, MLKEM_N, sample, PQRIG_SHAKE128, rho,
                                             MLKEM_SEED_BYTES, column | row << 8, 2);
            job.is_chained = is_chain && column + row > 0;
            pqrig_put_job(g->end++, job);
        }
    }
}

/* An item has `count` polynomials of noise, of which the first `wide` take eta1. */
static void list_noise(group *g, size_t i, size_t wide, size_t count) {
    item *item = &g->secret.items[i];
    uint8_t *stream = item->noise;
    for (size_t n = 0; n < count; n++) {
        size_t bytes = MLKEM_NOISE_BYTES(n < wide ? g->params->eta1 : MLKEM_ETA2);
        pqrig_put_job(g->end++, pqrig_stream_job(stream, bytes, NULL, PQRIG_SHAKE256, item->seeds.r,
                                                 MLKEM_SEED_BYTES, n, 1));
        stream += bytes;
    }
}

static void take_noise(group *g, size_t i, size_t wide, size_t count) {
    const uint8_t *stream = g->secret.items[i].noise;
    for (size_t n = 0; n < count; n++) {
        unsigned eta = n < wide ? g->params->eta1 : MLKEM_ETA2;
        g->backend->binomial(&g->secret.polys[n].ring, stream, eta);
        stream += MLKEM_NOISE_BYTES(eta);
    }
}

static pqrig_job g_job(group *g, size_t i, const uint8_t *seed, const uint8_t *tail,
                       size_t tail_bytes) {
    pqrig_mlkem_seeds *seeds = &g->secret.items[i].seeds;
    return pqrig_hash_job(seeds, sizeof *seeds, PQRIG_SHA3_512, seed, MLKEM_SEED_BYTES, tail,
                          tail_bytes);
}

static pqrig_job h_job(uint8_t *out, const uint8_t *public_key, size_t k) {
    return pqrig_hash_job(out, MLKEM_SEED_BYTES, PQRIG_SHA3_256, public_key,
                          MLKEM_PUBLIC_KEY_BYTES(k), NULL, 0);
}

/* Runs what is listed, and after it the noise of `size` encryptions. */
static void run_encryption_noise(group *g, size_t size) {
    for (size_t i = 0; i < size; i++) {
        list_noise(g, i, g->params->k, 2 * g->params->k + 1u);
    }
    run_jobs(g);
}

static void encrypt(group *g, size_t i, uint8_t *ciphertext, const pqrig_mlkem_ntt *rows,
                    const uint8_t *message) {
    size_t k = g->params->k;
    pqrig_prefetch(ciphertext, MLKEM_CIPHERTEXT_BYTES(k, g->params->du, g->params->dv));
    take_noise(g, i, k, 2 * k + 1);
    mlkem_encrypt_noise(&g->backend->steps, g->params, k, ciphertext, rows, message,
                        g->secret.polys);
}

static void generate_group(group *g, size_t size, uint8_t *public_keys, uint8_t *private_keys,
                           const uint8_t *seeds) {
    const size_t k = g->params->k, seed_bytes = 2 * MLKEM_SEED_BYTES;
    item *items = g->secret.items;
    for (size_t i = 0; i < size; i++) {
        pqrig_put_job(g->end++, g_job(g, i, seeds + i * seed_bytes, &g->params->k, 1));
    }
    run_jobs(g);
    for (size_t i = 0; i < size; i++) {
        PQRIG_DECLASSIFY(items[i].seeds.rho, MLKEM_SEED_BYTES); /* it ends the public key */
        list_matrix(g, i, size, items[i].seeds.rho);
    }
    for (size_t i = 0; i < size; i++) {
        list_noise(g, i, 2 * k, 2 * k);
    }
    run_jobs(g);
    for (size_t i = 0; i < size; i++) {
        uint8_t *public_key = public_keys + i * MLKEM_PUBLIC_KEY_BYTES(k);
        uint8_t *private_key = private_keys + i * MLKEM_PRIVATE_KEY_BYTES(k);
        pqrig_prefetch(private_key, MLKEM_PRIVATE_KEY_BYTES(k));
        take_noise(g, i, 2 * k, 2 * k);
        pqrig_prefetch(public_key, MLKEM_PUBLIC_KEY_BYTES(k));
        mlkem_derive_keys(&g->backend->steps, k, public_key, private_key, rows_of(g, i),
                          items[i].seeds.rho, g->secret.polys);
        /* t is part of the public key. */
        PQRIG_DECLASSIFY(rows_of(g, i) + k * k, k * sizeof *g->rows);
        pqrig_copy(private_key + MLKEM_EK_OFFSET(k), public_key, MLKEM_PUBLIC_KEY_BYTES(k));
        pqrig_copy(private_key + MLKEM_Z_OFFSET(k), seeds + i * seed_bytes + MLKEM_SEED_BYTES,
                   MLKEM_SEED_BYTES);
        pqrig_put_job(g->end++, h_job(private_key + MLKEM_HASH_OFFSET(k), public_key, k));
    }
    run_jobs(g);
}

static void generate(const pqrig_kem *kem, size_t count, uint8_t *public_keys,
                     uint8_t *private_keys, const uint8_t *seeds, void *work) {
    group *g = begin(kem, work);
    for (size_t first = 0, ways = g->backend->keccak->ways; first < count; first += ways) {
        generate_group(
            g, pqrig_smaller(ways, count - first), public_keys + first * kem->public_key_bytes,
            private_keys + first * kem->private_key_bytes, seeds + first * kem->seed_bytes);
    }
    pqrig_wipe(&g->secret, sizeof g->secret);
}

static void encapsulate(const pqrig_kem *kem, size_t count, uint8_t *secrets, uint8_t *ciphertexts,
                        const void *loaded_public, const uint8_t *randomness, void *work) {
    group *g = begin(kem, work);
    const pqrig_mlkem_public *key = loaded_public;
    for (size_t first = 0, ways = g->backend->keccak->ways; first < count; first += ways) {
        size_t size = pqrig_smaller(ways, count - first);
        const uint8_t *messages = randomness + first * MLKEM_SEED_BYTES;
        for (size_t i = 0; i < size; i++) {
            pqrig_put_job(g->end++, g_job(g, i, messages + i * MLKEM_SEED_BYTES, key->hash,
                                          MLKEM_SEED_BYTES));
        }
        run_jobs(g);
        run_encryption_noise(g, size);
        for (size_t i = 0; i < size; i++) {
            encrypt(g, i, ciphertexts + (first + i) * kem->ciphertext_bytes, key->rows,
                    messages + i * MLKEM_SEED_BYTES);
            pqrig_copy(secrets + (first + i) * PQRIG_SECRET_BYTES, g->secret.items[i].seeds.secret,
                       PQRIG_SECRET_BYTES);
        }
    }
    pqrig_wipe(&g->secret, sizeof g->secret);
}

/* The modulus check of section 7.2. */
static int take_t(group *g, size_t i, const uint8_t *public_key) {
    size_t k = g->params->k;
    pqrig_mlkem_ntt *t = rows_of(g, i) + k * k;
    for (size_t j = 0; j < k; j++) {
        if (g->backend->steps.decode(&t[j], public_key + j * MLKEM_POLY_BYTES)) {
            return PQRIG_BAD_COEFFICIENT;
        }
    }
    return PQRIG_OK;
}

static void encapsulate_each(const pqrig_kem *kem, size_t count, uint8_t *statuses,
                             uint8_t *secrets, uint8_t *ciphertexts, const uint8_t *public_keys,
                             const uint8_t *randomness, void *work) {
    group *g = begin(kem, work);
    const size_t k = g->params->k;
    for (size_t first = 0, ways = g->backend->keccak->ways; first < count; first += ways) {
        size_t size = pqrig_smaller(ways, count - first);
        const uint8_t *messages = randomness + first * MLKEM_SEED_BYTES;
        const uint8_t *keys = public_keys + first * kem->public_key_bytes;
        for (size_t i = 0; i < size; i++) {
            uint8_t *hash = g->secret.items[i].key_hash;
            pqrig_put_job(g->end++, h_job(hash, keys + i * kem->public_key_bytes, k));
            pqrig_put_job(g->end++, pqrig_chained(g_job(g, i, messages + i * MLKEM_SEED_BYTES, hash,
                                                        MLKEM_SEED_BYTES)));
        }
        run_jobs(g);
        for (size_t i = 0; i < size; i++) {
            list_matrix(g, i, size, keys + i * kem->public_key_bytes + MLKEM_VECTOR_BYTES(k));
        }
        run_encryption_noise(g, size);
        for (size_t i = 0; i < size; i++) {
            if (first + ways + i < count) {
                pqrig_prefetch(keys + (ways + i) * kem->public_key_bytes, kem->public_key_bytes);
            }
            statuses[first + i] = (uint8_t)take_t(g, i, keys + i * kem->public_key_bytes);
            if (statuses[first + i] == PQRIG_OK) {
                encrypt(g, i, ciphertexts + (first + i) * kem->ciphertext_bytes, rows_of(g, i),
                        messages + i * MLKEM_SEED_BYTES);
                pqrig_copy(secrets + (first + i) * PQRIG_SECRET_BYTES,
                           g->secret.items[i].seeds.secret, PQRIG_SECRET_BYTES);
            }
        }
    }
    pqrig_wipe(&g->secret, sizeof g->secret);
}

static void decapsulate(const pqrig_kem *kem, size_t count, uint8_t *secrets,
                        const void *loaded_private, const uint8_t *ciphertexts, void *work) {
    group *g = begin(kem, work);
    const pqrig_mlkem_private *private = loaded_private;
    const pqrig_mlkem_public *public = (const pqrig_mlkem_public *)(private->s + g->params->k);
    const size_t bytes = kem->ciphertext_bytes;
    item *items = g->secret.items;
    for (size_t first = 0, ways = g->backend->keccak->ways; first < count; first += ways) {
        size_t size = pqrig_smaller(ways, count - first);
        const uint8_t *received = ciphertexts + first * bytes;
        uint8_t *out = secrets + first * PQRIG_SECRET_BYTES;
        for (size_t i = 0; i < size; i++) {
            if (first + ways + i < count) {
                pqrig_prefetch(received + (ways + i) * bytes, bytes);
            }
            pqrig_mlkem_pke_decrypt(kem, items[i].message, private->s, received + i * bytes,
                                    g->secret.polys);
            pqrig_put_job(g->end++, g_job(g, i, items[i].message, public->hash, MLKEM_SEED_BYTES));
        }
        run_jobs(g);
        for (size_t i = 0; i < size; i++) { /* J(z || c) */
            pqrig_put_job(g->end++, pqrig_hash_job(out + i * PQRIG_SECRET_BYTES, PQRIG_SECRET_BYTES,
                                                   PQRIG_SHAKE256, private->z, MLKEM_SEED_BYTES,
                                                   received + i * bytes, bytes));
        }
        run_encryption_noise(g, size);
        for (size_t i = 0; i < size; i++) {
            encrypt(g, i, g->secret.ciphertext, public->rows, items[i].message);
            uint32_t rejected =
                pqrig_mask_differ(received + i * bytes, g->secret.ciphertext, bytes);
            pqrig_copy_if(out + i * PQRIG_SECRET_BYTES, items[i].seeds.secret, PQRIG_SECRET_BYTES,
                          ~rejected);
        }
    }
    pqrig_wipe(&g->secret, sizeof g->secret);
}

const pqrig_kem_batch pqrig_mlkem_batch = {generate, encapsulate, encapsulate_each, decapsulate};
