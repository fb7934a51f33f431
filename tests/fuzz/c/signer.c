/* The keys and signatures of a signature family, on every backend, profile and batch, and for
 * ML-DSA in pieces. Only the true signature may verify. */
#include "choice.h"
#include "common/host/batch.h"

enum { MOST_ITEMS = 9 };

static const pqrig_signer *const backends[] = BACKENDS;
static const pqrig_oneshot_signer *const profiles[] = PROFILES;

typedef struct {
    const pqrig_signer *signer;
    void *work, *true_public, *public, *private;
    uint8_t *public_key, *signature; /* outputs */
} instance;

static struct {
    uint8_t *public_key, *private_key, *signature; /* all true */
    size_t signature_bytes;
    instance on[COUNT(backends)];
    void *profile_work[COUNT(profiles)];
} sets[SET_COUNT];

static uint8_t *randomness;
static pqrig_message message;
static void *batch_work;

static void prepare(size_t set) {
    const pqrig_signer *signer = NULL;
    instance *in = NULL;
    for (size_t i = 0; i < COUNT(backends); i++) {
        signer = &backends[i][set];
        in = &sets[set].on[i];
        *in = (instance){
            .signer = signer,
            .work = aligned(signer->work_bytes),
            .true_public = aligned(signer->loaded_public_bytes),
            .public = aligned(signer->loaded_public_bytes),
            .private = aligned(signer->loaded_private_bytes),
            .public_key = unaligned(signer->public_key_bytes),
            .signature = unaligned(signer->signature_bytes),
        };
    }
    uint8_t *public_key = sets[set].public_key = unaligned(signer->public_key_bytes);
    uint8_t *private_key = sets[set].private_key = unaligned(signer->private_key_bytes);
    sets[set].signature = unaligned(signer->signature_bytes);
    CHECK(!signer->generate(signer, public_key, private_key, randomness, in->work));
    CHECK(!signer->load_private(signer, in->private, in->public_key, private_key, in->work));
    CHECK(!signer->sign(signer, sets[set].signature, &sets[set].signature_bytes, in->private,
                        &message, randomness, in->work));
    for (in = sets[set].on; in < sets[set].on + COUNT(backends); in++) {
        CHECK(!in->signer->load_public(in->signer, in->true_public, public_key, in->work));
    }
    for (size_t i = 0; i < COUNT(profiles); i++) {
        sets[set].profile_work[i] = aligned(profiles[i][set].work_bytes);
    }
}

static pqrig_claim true_claim(size_t set) {
    return (pqrig_claim){NULL, sets[set].public_key, sets[set].signature, sets[set].signature_bytes,
                         message};
}

static pqrig_claim with_some_signature(size_t set, size_t length) {
    pqrig_claim claim = true_claim(set);
    claim.signature = resized(claim.signature, claim.signature_bytes, length);
    claim.signature_bytes = length;
    return claim;
}

static pqrig_claim with_some_key(size_t set) {
    pqrig_claim claim = true_claim(set);
    claim.public_key = mutated(claim.public_key, backends[0][set].public_key_bytes);
    return claim;
}

static pqrig_claim some_claim(size_t set) {
    return one_in(3) ? with_some_key(set)
                     : with_some_signature(set, some_length(sets[set].signature_bytes));
}

static int verdict(size_t set, size_t backend, const pqrig_claim *claim) {
    const instance *in = &sets[set].on[backend];
    const pqrig_signer *signer = in->signer;
    const void *key = in->true_public;
    if (claim->public_key != sets[set].public_key) {
        int status = signer->load_public(signer, in->public, claim->public_key, in->work);
        if (status != PQRIG_OK) {
            return status;
        }
        key = in->public;
    }
    return signer->verify(signer, key, claim->signature, claim->signature_bytes, &message,
                          in->work);
}

static int signature(void) {
    size_t set = some_set(), backend = some_backend(COUNT(backends));
    size_t true_bytes = sets[set].signature_bytes;
    pqrig_claim claim = with_some_signature(set, some_length(true_bytes));
    int status = verdict(set, backend, &claim);
    CHECK(!status == (claim.signature_bytes == true_bytes &&
                      !memcmp(claim.signature, sets[set].signature, true_bytes)));
    CHECK(!is_compared(backend) || verdict(set, 0, &claim) == status);
    return status;
}

static int public_key(void) {
    size_t set = some_set(), backend = some_backend(COUNT(backends));
    pqrig_claim claim = with_some_key(set);
    int status = verdict(set, backend, &claim);
    CHECK(!is_compared(backend) || verdict(set, 0, &claim) == status);
    return status;
}

static int load_private(const instance *in, const uint8_t *key) {
    return in->signer->load_private(in->signer, in->private, in->public_key, key, in->work);
}

/* A key that loads makes signatures that its public key accepts. */
static int private_key(void) {
    size_t set = some_set(), backend = some_backend(COUNT(backends));
    const instance *in = &sets[set].on[backend];
    const uint8_t *key = mutated(sets[set].private_key, in->signer->private_key_bytes);
    int status = load_private(in, key);
    CHECK(!is_compared(backend) || load_private(sets[set].on, key) == status);
    if (status == PQRIG_OK && one_in(8)) {
        pqrig_claim claim = {.public_key = in->public_key, .signature = in->signature};
        CHECK(!in->signer->sign(in->signer, in->signature, &claim.signature_bytes, in->private,
                                &message, randomness, in->work));
        CHECK(!verdict(set, backend, &claim));
    }
    return status;
}

static int verification_on_a_board(void) {
    size_t set = some_set(), profile = below(COUNT(profiles));
    const pqrig_oneshot_signer *signer = &profiles[profile][set];
    pqrig_claim claim = some_claim(set);
    int status = signer->verify(signer, claim.public_key, claim.signature, claim.signature_bytes,
                                &message, sets[set].profile_work[profile]);
    CHECK(status == verdict(set, COUNT(backends) - 1, &claim));
    return status;
}

/* A bad item must not spoil its neighbours. */
static int batch_of_signatures(void) {
    size_t set = some_set(), backend = some_backend(COUNT(backends));
    size_t count = 1 + below(MOST_ITEMS), item = below(count);
    const instance *in = &sets[set].on[backend];
    pqrig_claim *claims = aligned(count * sizeof *claims);
    uint8_t *statuses = unaligned(count);
    for (size_t i = 0; i < count; i++) {
        claims[i] = one_in(4) ? true_claim(set) : some_claim(set);
        if (claims[i].public_key == sets[set].public_key && !one_in(4)) {
            claims[i].loaded_public = in->true_public;
        }
    }
    const pqrig_signer_batch *batch = &pqrig_signer_loop;
#ifdef FAMILY_mldsa
    batch = backend ? &pqrig_mldsa_batch : batch;
#endif
    batch->verify(in->signer, count, statuses, claims, batch_work);
    CHECK(statuses[item] == verdict(set, backend, &claims[item]));
    return statuses[item];
}

#ifdef FAMILY_mldsa
#include "mldsa/piecewise.h"

/* A board does not test that the parts of a key belong together, and the host does. */
static int private_key_on_a_board(void) {
    size_t set = some_set(), profile = below(COUNT(profiles));
    const pqrig_oneshot_signer *signer = &profiles[profile][set];
    const instance *host = &sets[set].on[COUNT(backends) - 1];
    const uint8_t *key = mutated(sets[set].private_key, signer->private_key_bytes);
    pqrig_claim claim = true_claim(set);
    int status = signer->sign(signer, host->signature, key, &message, randomness,
                              sets[set].profile_work[profile]);
    int expected = load_private(host, key);
    CHECK((status == PQRIG_BAD_COEFFICIENT) == (expected == PQRIG_BAD_COEFFICIENT));
    claim.signature = host->signature;
    CHECK(expected || (!status && !verdict(set, COUNT(backends) - 1, &claim)));
    return status;
}

static const uint8_t *exactly(const uint8_t *data, size_t bytes) {
    return memcpy((uint8_t *)aligned(bytes + 1) + 1, data, bytes);
}

/* Pieces come in any order, twice, or never. */
static int signature_in_pieces(void) {
    static mldsa_piecewise state;
    size_t set = some_set(), backend = some_backend(COUNT(backends));
    const instance *in = &sets[set].on[backend];
    const mldsa_params *p = in->signer->params;
    pqrig_claim claim = with_some_signature(set, sets[set].signature_bytes);
    unsigned missing = (1u << (p->l + 2)) - 1;
    pqrig_mldsa_piecewise_start(&state, in->signer, in->true_public);
    for (size_t steps = one_in(4) ? below(8) : 64; missing && steps > 0; steps--) {
        unsigned piece = below(p->l + 2), count = piece < p->l ? 1 + below(p->l - piece) : 1;
        if (piece < p->l) {
            const uint8_t *z = exactly(claim.signature + mldsa_z_at(p, piece),
                                       count * MLDSA_PACKED_BYTES(p->z_bits));
            pqrig_mldsa_piecewise_responses(&state, piece, count, z, in->work);
        } else if (piece == p->l) {
            pqrig_mldsa_piecewise_challenge(&state, exactly(claim.signature, p->c_tilde_bytes),
                                            claim.signature + mldsa_hint_at(p), in->work);
        } else {
            pqrig_mldsa_piecewise_message(&state, &message);
        }
        missing &= ~(((1u << count) - 1) << piece);
    }
    int status = pqrig_mldsa_piecewise_finish(&state, in->work);
    CHECK(!status ==
          (!missing && !memcmp(claim.signature, sets[set].signature, claim.signature_bytes)));
    CHECK(!one_in(8) ||
          status == (missing ? PQRIG_MALFORMED_SIGNATURE : verdict(set, backend, &claim)));
    return status;
}
#endif

int main(int argc, char **argv) {
    static const route routes[] = {
#ifdef FAMILY_mldsa
        {"signature", 670, signature},
        {"signature in pieces", 220, signature_in_pieces},
        {"public key", 40, public_key},
        {"private key", 55, private_key},
        {"verification on a board", 10, verification_on_a_board},
        {"private key on a board", 2, private_key_on_a_board},
        {"batch of signatures", 3, batch_of_signatures},
#else
        {"signature", 700, signature},
        {"public key", 150, public_key},
        {"private key", 90, private_key},
        {"verification on a board", 55, verification_on_a_board},
        {"batch of signatures", 5, batch_of_signatures},
#endif
    };
    randomness = unaligned(PQRIG_RANDOMNESS_BYTES);
    message = (pqrig_message){unaligned(2), 2, unaligned(20), 20};
    batch_work = aligned(PQRIG_BATCH_WORK_BYTES);
    for (size_t set = 0; set < SET_COUNT; set++) {
        prepare(set);
    }
    return fuzz(argc, argv, routes, COUNT(routes), STATUSES);
}
