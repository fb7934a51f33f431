/* ML-DSA on the Keccak and ML-DSA blocks. Line numbers are those of FIPS 204, algorithms 6 to 8.
 *
 * A command runs while the core goes on, so the core's own work is placed after a transform, where
 * it costs nothing. A is never stored: each entry goes from the sponge into its product. */
#include "common/bytes.h"
#include "common/oneshot.h"
#include "common/secret.h"
#include "firmware/ports/ibex/mldsa_block.h"
#include "firmware/ports/ibex/sponge.h"
#include "mldsa/hint.h"
#include "mldsa/rejection.h"

/* One RAM holds the vector that multiplies A, and a passing term. The other holds the rows of the
 * product, NTT(c), and room for the first RAM's transforms. */
#define VECTOR(j) (j)
#define TERM MLDSA_MAX_L
#define ROW(i) (16 + (i))
#define CHALLENGE ROW(MLDSA_MAX_K)
#define SPARE (CHALLENGE + 1)

typedef struct {
    _Alignas(uint32_t) uint8_t mu[MLDSA_HASH_BYTES];
    uint8_t seed[MLDSA_HASH_BYTES];
    uint8_t challenge[MLDSA_N];                      /* in the format TERNARY */
    uint8_t w1[MLDSA_PACKED_BYTES(MLDSA_MAX_K * 4)]; /* 8 rows of 4 bits, or 4 rows of 6 */
    mldsa_hint hint[MLDSA_MAX_K];
    uint8_t secrets[][MLDSA_PACKED_BYTES(WHOLE_BITS)]; /* NTT(s1) and NTT(s2), when signing */
} work_area;

#define WORK_BYTES(secrets) (sizeof(work_area) + (secrets) * MLDSA_PACKED_BYTES(WHOLE_BITS))

static void start_hash(const void *in, size_t bytes) {
    sponge_start(SPONGE_SHAKE256);
    sponge_absorb(in, bytes);
}

static void finish_hash(void *out, size_t bytes) {
    sponge_finish();
    sponge_squeeze(out, bytes);
}

static void hash_public_key(uint8_t *tr, const mldsa_params *p, const uint8_t *public_key) {
    start_hash(public_key, MLDSA_PUBLIC_KEY_BYTES(p->k));
    finish_hash(tr, MLDSA_HASH_BYTES);
}

static void hash_message(work_area *work, const uint8_t *tr, const pqrig_message *message) {
    start_hash(tr, MLDSA_HASH_BYTES);
    sponge_absorb(message->prefix, message->prefix_bytes);
    sponge_absorb(message->body, message->body_bytes);
    finish_hash(work->mu, sizeof work->mu);
}

static void hash_commitment(uint8_t *c_tilde, const work_area *work, const mldsa_params *p) {
    start_hash(work->mu, sizeof work->mu);
    sponge_absorb(work->w1, MLDSA_PACKED_BYTES(p->k * p->w1_bits));
    finish_hash(c_tilde, p->c_tilde_bytes);
}

/* One polynomial of ExpandS or ExpandMask (algorithms 33 and 34), as the command's format says. */
static void sample(uint32_t command, const work_area *work, unsigned nonce) {
    start_hash(work->seed, sizeof work->seed);
    sponge_absorb_number(nonce, 2);
    sponge_finish();
    COMMAND = command | FROM_SPONGE;
}

/* Row i of A (algorithm 32) times the vector. */
static void multiply_row(const mldsa_params *p, const uint8_t *rho, unsigned i) {
    for (unsigned j = 0; j < p->l; j++) {
        sponge_start(SPONGE_SHAKE128);
        sponge_absorb(rho, MLDSA_SEED_BYTES);
        sponge_absorb_number(i << 8 | j, 2);
        sponge_finish();
        COMMAND = (j == 0 ? MULTIPLY : MULTIPLY_ADD) | SLOTS(ROW(i), VECTOR(j)) | FROM_SPONGE;
    }
}

/* SampleInBall (algorithm 29), and the transform. c~ is public by now. */
static void load_challenge(work_area *work, const mldsa_params *p, const uint8_t *c_tilde) {
    uint64_t signs;
    start_hash(c_tilde, p->c_tilde_bytes);
    finish_hash(&signs, sizeof signs);
    __builtin_memset(work->challenge, 1, sizeof work->challenge);
    for (unsigned i = MLDSA_N - p->tau; i < MLDSA_N;) {
        uint32_t word = PQRIG_REGISTER(SPONGE_DATA_ADDRESS);
        PQRIG_UNROLL(4)
        for (unsigned byte = 0; byte < 4; byte++, word >>= 8) {
            unsigned j = word & 0xFF;
            if (j <= i && i < MLDSA_N) {
                work->challenge[i++] = work->challenge[j];
                work->challenge[j] = (uint8_t)(2 * (signs & 1));
                signs >>= 1;
            }
        }
    }
    feed(LOAD | SLOT(CHALLENGE) | FORMAT(TERNARY), work->challenge, 8);
    COMMAND = FORWARD | SLOTS(CHALLENGE, TERM);
}

/* Leaves NTT(c t) in the term, for one polynomial of t0 or t1. */
static void multiply_by_challenge(const uint8_t *t, unsigned format, unsigned bits) {
    feed(LOAD | SLOT(TERM) | FORMAT(format), t, bits);
    COMMAND = FORWARD | SLOTS(TERM, SPARE);
    COMMAND = MULTIPLY | SLOTS(TERM, CHALLENGE) | FROM_OWN;
}

static void wipe(work_area *work, const mldsa_params *p, size_t bytes) {
    for (unsigned i = 0; i < p->k; i++) { /* k is at least l */
        COMMAND = CLEAR | SLOTS(ROW(i), VECTOR(i));
    }
    COMMAND = CLEAR | SLOTS(SPARE, TERM);
    sponge_wipe();
    pqrig_dma_wipe(work, bytes / 4);
    (void)STATUS; /* waits for the last slots */
}

/* Samples one polynomial of s1 or s2 into a slot and the private key. */
static void draw_secret(uint8_t *private_key, unsigned slot, const work_area *work,
                        const mldsa_params *p, unsigned index) {
    sample(LOAD | SLOT(slot) | secret_format(p), work, index);
    drain(private_key + mldsa_s_at(p, index), EMIT | SLOT(slot) | secret_format(p), p->s_bits);
}

static int generate(const pqrig_oneshot_signer *signer, uint8_t *public_key, uint8_t *private_key,
                    const uint8_t *seed, void *area) {
    const mldsa_params *p = signer->params;
    work_area *work = area;

    start_hash(seed, MLDSA_SEED_BYTES);
    sponge_absorb_number(p->l << 8 | p->k, 2);
    finish_hash(public_key, MLDSA_SEED_BYTES);
    sponge_squeeze(work->seed, sizeof work->seed);
    sponge_squeeze(private_key + MLDSA_KEY_AT, MLDSA_SEED_BYTES);
    for (unsigned j = 0; j < p->l; j++) {
        draw_secret(private_key, VECTOR(j), work, p, j);
        COMMAND = FORWARD | SLOTS(VECTOR(j), SPARE);
    }
    pqrig_copy(private_key, public_key, MLDSA_SEED_BYTES);
    for (unsigned i = 0; i < p->k; i++) {
        multiply_row(p, public_key, i);
        COMMAND = INVERSE | SLOTS(ROW(i), TERM);
        draw_secret(private_key, TERM, work, p, p->l + i);
        COMMAND = ADD | SLOTS(ROW(i), TERM) | FROM_OTHER;
        drain(public_key + MLDSA_T1_AT(i), EMIT | SLOT(ROW(i)) | FORMAT(T1), MLDSA_T1_BITS);
        drain(private_key + mldsa_t0_at(p, i), EMIT | SLOT(ROW(i)) | FORMAT(T0), MLDSA_T0_BITS);
    }
    hash_public_key(private_key + MLDSA_TR_AT, p, public_key);
    wipe(work, p, sizeof *work);
    return PQRIG_OK;
}

/* Lines 2 and 3. False if a coefficient is out of range. */
static bool transform_secrets(work_area *work, const mldsa_params *p, const uint8_t *private_key) {
    LIMIT = p->eta + 1;
    for (unsigned i = 0; i < p->l + p->k; i++) {
        feed(LOAD | SLOT(TERM) | secret_format(p) | CHECK, private_key + mldsa_s_at(p, i),
             p->s_bits);
        COMMAND = FORWARD | SLOTS(TERM, SPARE);
        drain(work->secrets[i], EMIT | SLOT(TERM), WHOLE_BITS);
    }
    return !mldsa_is_refused(STATUS);
}

/* Lines 11 to 15, which leave w in the rows. */
static void commit(uint8_t *c_tilde, work_area *work, const mldsa_params *p, const uint8_t *rho,
                   unsigned kappa) {
    for (unsigned j = 0; j < p->l; j++) {
        sample(LOAD | SLOT(VECTOR(j)) | response_format(p), work, kappa + j);
        COMMAND = FORWARD | SLOTS(VECTOR(j), SPARE);
    }
    for (unsigned i = 0; i < p->k; i++) {
        multiply_row(p, rho, i);
        COMMAND = INVERSE | SLOTS(ROW(i), TERM);
        drain(work->w1 + MLDSA_PACKED_BYTES(i * p->w1_bits), EMIT | SLOT(ROW(i)) | high_format(p),
              p->w1_bits);
    }
    hash_commitment(c_tilde, work, p);
    mldsa_publish_challenge(p, c_tilde);
}

/* Lines 18 to 23, which leave w - c s2 in the rows and z in the vector. */
static bool respond(const work_area *work, const mldsa_params *p, unsigned kappa) {
    LIMIT = p->gamma2 - p->beta;
    for (unsigned i = 0; i < p->k; i++) {
        feed(MULTIPLY | SLOTS(TERM, CHALLENGE), work->secrets[p->l + i], WHOLE_BITS);
        COMMAND = INVERSE | SLOTS(TERM, SPARE);
        COMMAND = SUBTRACT | SLOTS(ROW(i), TERM) | FROM_OTHER | high_format(p) | CHECK;
        if (mldsa_is_rejected(STATUS)) {
            return false;
        }
    }
    LIMIT = p->gamma1 - p->beta;
    for (unsigned j = 0; j < p->l; j++) {
        feed(MULTIPLY | SLOTS(VECTOR(j), CHALLENGE), work->secrets[j], WHOLE_BITS);
        COMMAND = INVERSE | SLOTS(VECTOR(j), SPARE);
        sample(ADD | SLOT(VECTOR(j)) | response_format(p) | CHECK, work, kappa + j);
        if (mldsa_is_rejected(STATUS)) {
            return false;
        }
    }
    return true;
}

/* Without a table or a branch. */
static unsigned count_ones(const mldsa_hint *hint) {
    unsigned ones = 0;
    for (size_t i = 0; i < sizeof hint->bits; i += 4) {
        uint32_t word = pqrig_load32(hint->bits + i);
        word -= word >> 1 & 0x55555555;
        word = (word & 0x33333333) + (word >> 2 & 0x33333333);
        ones += ((word + (word >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
    }
    return ones;
}

/* Lines 25 to 28. */
static bool make_hint(work_area *work, const mldsa_params *p, const uint8_t *private_key) {
    unsigned ones = 0;
    LIMIT = p->gamma2;
    for (unsigned i = 0; i < p->k; i++) {
        multiply_by_challenge(private_key + mldsa_t0_at(p, i), T0, MLDSA_T0_BITS);
        COMMAND = INVERSE | SLOTS(TERM, SPARE);
        drain(&work->hint[i], MAKE_HINT | SLOTS(ROW(i), TERM) | high_format(p), 1);
        COMMAND = LOAD | SLOT(TERM) | FROM_OWN | CHECK;
        ones += count_ones(&work->hint[i]);
    }
    return !mldsa_is_rejected(STATUS | pqrig_mask_negative((int32_t)(p->omega - ones)));
}

static int make_attempts(uint8_t *signature, work_area *work, const mldsa_params *p,
                         const uint8_t *private_key) {
    for (unsigned kappa = 0; kappa < MLDSA_MAX_ATTEMPTS * p->l; kappa += p->l) {
        commit(signature, work, p, private_key, kappa);
        load_challenge(work, p, signature);
        if (respond(work, p, kappa) && make_hint(work, p, private_key)) {
            for (unsigned j = 0; j < p->l; j++) {
                drain(signature + mldsa_z_at(p, j), EMIT | SLOT(VECTOR(j)) | response_format(p),
                      p->z_bits);
            }
            pqrig_mldsa_encode_hint(signature + mldsa_hint_at(p), p, work->hint);
            return PQRIG_OK;
        }
    }
    return PQRIG_INCONSISTENT_KEY;
}

static int sign(const pqrig_oneshot_signer *signer, uint8_t *signature, const uint8_t *private_key,
                const pqrig_message *message, const uint8_t randomness[PQRIG_RANDOMNESS_BYTES],
                void *area) {
    const mldsa_params *p = signer->params;
    work_area *work = area;
    int status = PQRIG_BAD_COEFFICIENT;
    if (transform_secrets(work, p, private_key)) {
        hash_message(work, private_key + MLDSA_TR_AT, message);
        start_hash(private_key + MLDSA_KEY_AT, MLDSA_SEED_BYTES); /* line 7 */
        sponge_absorb(randomness, PQRIG_RANDOMNESS_BYTES);
        sponge_absorb(work->mu, sizeof work->mu);
        finish_hash(work->seed, sizeof work->seed);
        status = make_attempts(signature, work, p, private_key);
    }
    wipe(work, p, signer->work_bytes);
    return status;
}

/* One row of a well-formed hint, as a bit for each coefficient. */
static void decode_hint(mldsa_hint *hint, const mldsa_params *p, const uint8_t *encoded,
                        unsigned row) {
    const uint8_t *ends = encoded + p->omega;
    pqrig_zero(hint, sizeof *hint);
    for (unsigned i = row == 0 ? 0 : ends[row - 1]; i < ends[row]; i++) {
        hint->bits[encoded[i] / 8] |= (uint8_t)(1 << encoded[i] % 8);
    }
}

static int verify(const pqrig_oneshot_signer *signer, const uint8_t *public_key,
                  const uint8_t *signature, size_t signature_bytes, const pqrig_message *message,
                  void *area) {
    const mldsa_params *p = signer->params;
    work_area *work = area;
    uint8_t *digest = work->seed; /* tr, and then the c~ that the signature should have */
    if (!pqrig_mldsa_is_well_formed(p, signature, signature_bytes)) {
        return PQRIG_MALFORMED_SIGNATURE;
    }
    LIMIT = p->gamma1 - p->beta;
    for (unsigned j = 0; j < p->l; j++) {
        feed(LOAD | SLOT(VECTOR(j)) | response_format(p) | CHECK, signature + mldsa_z_at(p, j),
             p->z_bits);
        COMMAND = FORWARD | SLOTS(VECTOR(j), SPARE);
        if (j == 0) {
            hash_public_key(digest, p, public_key);
            hash_message(work, digest, message);
        }
    }
    load_challenge(work, p, signature);
    if (STATUS) {
        return PQRIG_WRONG_SIGNATURE;
    }
    for (unsigned i = 0; i < p->k; i++) {
        multiply_by_challenge(public_key + MLDSA_T1_AT(i), T1, MLDSA_T1_BITS);
        multiply_row(p, public_key, i);
        COMMAND = SUBTRACT | SLOTS(ROW(i), TERM) | FROM_OTHER;
        COMMAND = INVERSE | SLOTS(ROW(i), TERM);
        decode_hint(work->hint, p, signature + mldsa_hint_at(p), i);
        feed(LOAD | SLOT(TERM) | FORMAT(BIT), work->hint, 1);
        drain(work->w1 + MLDSA_PACKED_BYTES(i * p->w1_bits),
              USE_HINT | SLOTS(ROW(i), TERM) | high_format(p), p->w1_bits);
    }
    hash_commitment(digest, work, p);
    return pqrig_mask_differ(digest, signature, p->c_tilde_bytes) ? PQRIG_WRONG_SIGNATURE
                                                                  : PQRIG_OK;
}

#define ACCELERATED(index, title, k, l, ...)                                                       \
    [index] = {                                                                                    \
        MLDSA_NAME_AND_SIZES(title, k, l, __VA_ARGS__),                                            \
        .params = &pqrig_mldsa_params[index],                                                      \
        .work_bytes = WORK_BYTES(k + l),                                                           \
        .generate = generate,                                                                      \
        .sign = sign,                                                                              \
        .verify = verify,                                                                          \
    },
static const pqrig_oneshot_signer mldsa[] = {MLDSA_SETS(ACCELERATED)};
PQRIG_ACCELERATED_SIGNERS(mldsa);
