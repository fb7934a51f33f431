/* ML-KEM (FIPS 203) on the Keccak and ML-KEM blocks. Polynomials never enter RAM but as encodings.
 *
 * A command runs while the core goes on, so hashing and copying are placed after a transform,
 * where they cost nothing. */
#include "common/bytes.h"
#include "common/oneshot.h"
#include "common/secret.h"
#include "firmware/ports/ibex/sponge.h"
#include "mlkem/params.h"

#define COMMAND PQRIG_REGISTER(PQRIG_MLKEM_BASE)
#define DATA_ADDRESS (PQRIG_MLKEM_BASE + 0x04)
#define STATUS PQRIG_REGISTER(PQRIG_MLKEM_BASE + 0x08)

/* The fields of a command, as in rtl/lattice/mlkem_pkg.sv. Its lowest is the action. */
enum { CLEAR, FORWARD, INVERSE, LOAD, ADD, SUBTRACT, MULTIPLY, MULTIPLY_ADD, EMIT, COMPARE };
#define SLOT(slot) ((slot) << 4)
#define FACTOR(slot) ((slot) << 7)
#define UNIFORM (1 << 10)
#define NOISE(eta) ((eta) << 10)
#define BITS(bits) ((bits) << 12)

enum { OUT_OF_RANGE = 1, DIFFERS = 2 };

/* Slot 0 holds the sum that is being formed, and the next k a vector. */
#define SUM SLOT(0)
#define VECTOR(i) (1 + (i))

#define SEED_WORDS (MLKEM_SEED_BYTES / 4)

typedef struct {
    /* The halves of G: rho and sigma in key generation, and otherwise K and r. */
    uint32_t key[SEED_WORDS], noise_seed[SEED_WORDS];
    uint32_t message[SEED_WORDS], hash[SEED_WORDS], rejection[SEED_WORDS];
} work_area;

/* Gives a command its encoded polynomial, and returns the end of it. */
PQRIG_INLINE const uint8_t *feed(uint32_t command, const void *in, unsigned bits) {
    COMMAND = command | BITS(bits);
    pqrig_dma_push(DATA_ADDRESS, in, MLKEM_PACKED_BYTES(bits) / 4);
    return (const uint8_t *)in + MLKEM_PACKED_BYTES(bits);
}

PQRIG_INLINE void emit(void *out, uint32_t slot_field, unsigned bits) {
    COMMAND = EMIT | slot_field | BITS(bits);
    pqrig_dma_pull(out, DATA_ADDRESS, MLKEM_PACKED_BYTES(bits) / 4);
}

static void sample_noise(uint32_t command, const work_area *work, unsigned nonce, unsigned eta) {
    sponge_start(SPONGE_SHAKE256);
    sponge_absorb(work->noise_seed, MLKEM_SEED_BYTES);
    sponge_absorb_number(nonce, 1);
    sponge_finish();
    COMMAND = command | NOISE(eta);
}

static void sample_entry(uint32_t command, const void *rho, unsigned row, unsigned column) {
    sponge_start(SPONGE_SHAKE128);
    sponge_absorb(rho, MLKEM_SEED_BYTES);
    sponge_absorb_number(row << 8 | column, 2);
    sponge_finish();
    COMMAND = command | UNIFORM;
}

/* The command for term j of a product with the vector. */
PQRIG_INLINE uint32_t product_term(unsigned j) {
    return (j == 0 ? MULTIPLY : MULTIPLY_ADD) | SUM | FACTOR(VECTOR(j));
}

static void hash_public_key(void *out, const uint8_t *public_key, unsigned k) {
    sponge_start(SPONGE_SHA3_256);
    sponge_absorb(public_key, MLKEM_PUBLIC_KEY_BYTES(k));
    sponge_finish();
    sponge_squeeze(out, MLKEM_SEED_BYTES);
}

/* Ends the input of G, and takes both halves. */
static void finish_g(work_area *work) {
    sponge_finish();
    sponge_squeeze(work->key, MLKEM_SEED_BYTES);
    sponge_squeeze(work->noise_seed, MLKEM_SEED_BYTES);
}

static void derive_key_and_noise_seed(work_area *work, const void *message) {
    sponge_start(SPONGE_SHA3_512);
    sponge_absorb(message, MLKEM_SEED_BYTES);
    sponge_absorb(work->hash, MLKEM_SEED_BYTES);
    finish_g(work);
}

static void wipe(work_area *work, unsigned k) {
    for (unsigned slot = 0; slot <= k; slot++) {
        COMMAND = CLEAR | SLOT(slot);
    }
    sponge_wipe();
    pqrig_dma_wipe(work, sizeof *work / 4);
    (void)STATUS; /* waits for the last slot */
}

/* Algorithms 16 and 13. */
static int generate(const pqrig_oneshot_kem *kem, uint8_t *public_key, uint8_t *private_key,
                    const uint8_t *seed, void *area) {
    const pqrig_mlkem_params *params = kem->params;
    unsigned k = params->k;
    work_area *work = area;
    uint8_t *copy = private_key + MLKEM_EK_OFFSET(k);

    sponge_start(SPONGE_SHA3_512);
    sponge_absorb(seed, MLKEM_SEED_BYTES);
    sponge_absorb_number(k, 1);
    finish_g(work);
    const uint32_t *rho = work->key;

    for (unsigned i = 0; i < k; i++) {
        sample_noise(LOAD | SLOT(VECTOR(i)), work, i, params->eta1);
        COMMAND = FORWARD | SLOT(VECTOR(i));
        if (i == 0) {
            pqrig_copy(public_key + MLKEM_VECTOR_BYTES(k), rho, MLKEM_SEED_BYTES);
            pqrig_copy(copy + MLKEM_VECTOR_BYTES(k), rho, MLKEM_SEED_BYTES);
            pqrig_copy(private_key + MLKEM_Z_OFFSET(k), seed + MLKEM_SEED_BYTES, MLKEM_SEED_BYTES);
        }
        emit(private_key + MLKEM_VECTOR_BYTES(i), SLOT(VECTOR(i)), 12);
    }
    for (unsigned i = 0; i < k; i++) {
        sample_noise(LOAD | SUM, work, k + i, params->eta1);
        COMMAND = FORWARD | SUM;
        for (unsigned j = 0; j < k; j++) {
            sample_entry(MULTIPLY_ADD | SUM | FACTOR(VECTOR(j)), rho, i, j);
        }
        emit(public_key + MLKEM_VECTOR_BYTES(i), SUM, 12);
        emit(copy + MLKEM_VECTOR_BYTES(i), SUM, 12);
    }
    hash_public_key(private_key + MLKEM_HASH_OFFSET(k), public_key, k);
    wipe(work, k);
    return PQRIG_OK;
}

/* Algorithm 14 begins with the vector y. */
static void start_encryption(const pqrig_mlkem_params *params, const work_area *work) {
    for (unsigned i = 0; i < params->k; i++) {
        sample_noise(LOAD | SLOT(VECTOR(i)), work, i, params->eta1);
        COMMAND = FORWARD | SLOT(VECTOR(i));
    }
}

/* Leaves u[i] in the sum, or v if i is k, and returns the bits that it is compressed to. */
static unsigned encrypt_part(const pqrig_mlkem_params *params, unsigned i,
                             const uint8_t *public_key, const void *message,
                             const work_area *work) {
    unsigned k = params->k;
    for (unsigned j = 0; j < k; j++) {
        if (i < k) {
            sample_entry(product_term(j), public_key + MLKEM_VECTOR_BYTES(k), j, i);
        } else {
            feed(product_term(j), public_key + MLKEM_VECTOR_BYTES(j), 12);
        }
    }
    COMMAND = INVERSE | SUM;
    sample_noise(ADD | SUM, work, k + i, MLKEM_ETA2);
    if (i < k) {
        return params->du;
    }
    feed(ADD | SUM, message, 1);
    return params->dv;
}

/* Algorithm 17. The block makes the modulus check of section 7.2 as it decodes. */
static int encapsulate(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                       uint8_t *ciphertext, const uint8_t *public_key,
                       const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *area) {
    const pqrig_mlkem_params *params = kem->params;
    work_area *work = area;

    hash_public_key(work->hash, public_key, params->k);
    derive_key_and_noise_seed(work, randomness);
    start_encryption(params, work);
    pqrig_copy(secret, work->key, PQRIG_SECRET_BYTES);
    for (unsigned i = 0; i <= params->k; i++) {
        unsigned bits = encrypt_part(params, i, public_key, randomness, work);
        emit(ciphertext, SUM, bits);
        ciphertext += MLKEM_PACKED_BYTES(bits);
    }
    int status = STATUS & OUT_OF_RANGE ? PQRIG_BAD_COEFFICIENT : PQRIG_OK;
    wipe(work, params->k);
    return status;
}

/* Algorithm 15, and meanwhile H(ek) and J(z || c). */
static void decrypt(const pqrig_oneshot_kem *kem, const uint8_t *private_key,
                    const uint8_t *ciphertext, work_area *work) {
    const pqrig_mlkem_params *params = kem->params;
    unsigned k = params->k;
    const uint8_t *next = ciphertext;

    for (unsigned j = 0; j < k; j++) {
        next = feed(LOAD | SLOT(VECTOR(j)), next, params->du);
        COMMAND = FORWARD | SLOT(VECTOR(j));
        if (j == 0) {
            hash_public_key(work->hash, private_key + MLKEM_EK_OFFSET(k), k);
        }
        feed(product_term(j), private_key + MLKEM_VECTOR_BYTES(j), 12);
    }
    COMMAND = INVERSE | SUM;
    sponge_start(SPONGE_SHAKE256);
    sponge_absorb(private_key + MLKEM_Z_OFFSET(k), MLKEM_SEED_BYTES);
    sponge_absorb(ciphertext, kem->ciphertext_bytes);
    sponge_finish();
    sponge_squeeze(work->rejection, PQRIG_SECRET_BYTES);
    feed(SUBTRACT | SUM, next, params->dv);
    emit(work->message, SUM, 1);
}

/* Algorithm 18, with the range of s and t, and the hash check of section 7.3. The second
 * ciphertext stays in the block, which tells only at the end whether any word differed. */
static int decapsulate(const pqrig_oneshot_kem *kem, uint8_t secret[PQRIG_SECRET_BYTES],
                       const uint8_t *private_key, const uint8_t *ciphertext, void *area) {
    const pqrig_mlkem_params *params = kem->params;
    unsigned k = params->k;
    work_area *work = area;

    decrypt(kem, private_key, ciphertext, work);
    derive_key_and_noise_seed(work, work->message);
    start_encryption(params, work);
    uint32_t is_inconsistent = pqrig_mask_differ(
        (const uint8_t *)work->hash, private_key + MLKEM_HASH_OFFSET(k), MLKEM_SEED_BYTES);
    for (unsigned i = 0; i <= k; i++) {
        unsigned bits =
            encrypt_part(params, i, private_key + MLKEM_EK_OFFSET(k), work->message, work);
        ciphertext = feed(COMPARE | SUM, ciphertext, bits);
    }
    uint32_t flags = STATUS;
    uint32_t rejected = pqrig_mask_nonzero(flags & DIFFERS);
    for (unsigned i = 0; i < SEED_WORDS; i++) {
        work->key[i] = pqrig_select(rejected, work->rejection[i], work->key[i]);
    }
    pqrig_copy(secret, work->key, PQRIG_SECRET_BYTES);
    wipe(work, k);
    if (flags & OUT_OF_RANGE) {
        return PQRIG_BAD_COEFFICIENT;
    }
    return is_inconsistent ? PQRIG_INCONSISTENT_KEY : PQRIG_OK;
}

#define ACCELERATED(name, k, eta1, du, dv)                                                         \
    {                                                                                              \
        MLKEM_DESCRIPTION(name, k, eta1, du, dv),                                                  \
        .work_bytes = sizeof(work_area),                                                           \
        .generate = generate,                                                                      \
        .encapsulate = encapsulate,                                                                \
        .decapsulate = decapsulate,                                                                \
    }
static const pqrig_oneshot_kem mlkem[] = {MLKEM_PARAMETER_SETS(ACCELERATED)};
PQRIG_ACCELERATED_KEMS(mlkem);
