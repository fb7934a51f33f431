/* Piecewise verification gives the status of one-shot verification, on every backend. */
#include "family.h"
#include "mldsa/piecewise.h"

enum { MAX_PIECES = MLDSA_MAX_L + 2, MESSAGE_BYTES = 200, FORGERIES = 300 };

typedef struct {
    const pqrig_signer *signer;
    const mldsa_params *p;
    void *key, *work;
    mldsa_piecewise *state;
    uint8_t *signature, *junk;
    pqrig_message message;
} bench;

/* Pieces are numbered as in mldsa_piecewise.missing. */
static void give(const bench *b, mldsa_piecewise *state, unsigned piece, const uint8_t *signature,
                 const pqrig_message *message) {
    if (piece < b->p->l) {
        pqrig_mldsa_piecewise_responses(state, piece, 1, signature + mldsa_z_at(b->p, piece),
                                        b->work);
    } else if (piece == b->p->l) {
        pqrig_mldsa_piecewise_challenge(state, signature, signature + mldsa_hint_at(b->p), b->work);
    } else {
        pqrig_mldsa_piecewise_message(state, message);
    }
}

static int one_shot(const bench *b) {
    return b->signer->verify(b->signer, b->key, b->signature, b->signer->signature_bytes,
                             &b->message, b->work);
}

/* Every order, by induction: whichever piece came last, a set of pieces leaves the same state.
 * That takes (l + 2) 2^(l + 1) steps, where the orders of ML-DSA-87 number 362,880. */
static void check_every_order(const bench *b, int expected) {
    static mldsa_piecewise after[1 << MAX_PIECES];
    const pqrig_message other = {b->junk, 2, b->junk, MESSAGE_BYTES};
    unsigned pieces = b->p->l + 2, all = (1u << pieces) - 1;
    CHECK(one_shot(b) == expected);
    random_fill(&after[0], sizeof *after);
    pqrig_mldsa_piecewise_start(&after[0], b->signer, b->key);
    for (unsigned set = 1; set <= all; set++) {
        bool is_first = true;
        for (unsigned last = 0; last < pieces; last++) {
            if (set >> last & 1) {
                memcpy(b->state, &after[set ^ 1u << last], sizeof *after);
                give(b, b->state, last, b->signature, &b->message);
                if (is_first) {
                    memcpy(&after[set], b->state, sizeof *after);
                }
                is_first = false;
                give(b, b->state, last, b->junk, &other); /* a conflicting repeat */
                CHECK_SAME(b->state, &after[set], sizeof *after);
            }
        }
        int status = pqrig_mldsa_piecewise_finish(&after[set], b->work);
        CHECK(status == (set == all ? expected : PQRIG_MALFORMED_SIGNATURE));
    }
}

/* Pieces drawn at random, with repeats, until none is missing. */
static int in_random_order(const bench *b) {
    pqrig_mldsa_piecewise_start(b->state, b->signer, b->key);
    while (b->state->missing) {
        give(b, b->state, random_word() % (b->p->l + 2), b->signature, &b->message);
        memset(b->work, (int)random_word(), sizeof(mldsa_work));
    }
    return pqrig_mldsa_piecewise_finish(b->state, b->work);
}

/* Signs with a wider bound on z, until only that bound is wrong with the signature. */
static void sign_past_the_bound(const bench *b, const void *private) {
    mldsa_params lax = *b->p;
    lax.beta = b->p->beta / 2;
    pqrig_signer signer = *b->signer;
    signer.params = &lax;
    uint8_t randomness[PQRIG_RANDOMNESS_BYTES];
    size_t length;
    do {
        random_fill(randomness, sizeof randomness);
        CHECK(!signer.sign(&signer, b->signature, &length, private, &b->message, randomness,
                           b->work));
    } while (signer.verify(&signer, b->key, b->signature, length, &b->message, b->work) ||
             one_shot(b) == PQRIG_OK);
}

static void check(const pqrig_signer *signer) {
    size_t length = signer->signature_bytes;
    uint8_t *body = unaligned(MESSAGE_BYTES);
    bench b = {
        .signer = signer,
        .p = signer->params,
        .key = aligned(signer->loaded_public_bytes),
        .work = aligned(signer->work_bytes),
        .state = aligned(sizeof *b.state),
        .signature = unaligned(length),
        .junk = unaligned(length),
        .message = {unaligned(2), 2, body, MESSAGE_BYTES},
    };
    uint8_t *public_key = unaligned(signer->public_key_bytes);
    uint8_t *private_key = unaligned(signer->private_key_bytes);
    void *private = aligned(signer->loaded_private_bytes);
    CHECK(!signer->generate(signer, public_key, private_key, b.junk, b.work));
    CHECK(!signer->load_private(signer, private, public_key, private_key, b.work));
    CHECK(!signer->load_public(signer, b.key, public_key, b.work));
    CHECK(!signer->sign(signer, b.signature, &length, private, &b.message, b.junk, b.work));

    check_every_order(&b, PQRIG_OK);
    body[0] ^= 1;
    check_every_order(&b, PQRIG_WRONG_SIGNATURE);
    body[0] ^= 1;
    b.signature[length - 1] ^= 0x80;
    check_every_order(&b, PQRIG_MALFORMED_SIGNATURE);
    b.signature[length - 1] ^= 0x80;

    /* A third each in c~, in the hint, and anywhere. */
    for (unsigned i = 0; i < FORGERIES; i++) {
        size_t hint_bytes = b.p->omega + b.p->k, draw = random_word() >> 8;
        size_t places[] = {draw % b.p->c_tilde_bytes, length - 1 - draw % hint_bytes,
                           draw % length};
        uint8_t bit = 1 << random_word() % 8;
        b.signature[places[i % 3]] ^= bit;
        int status = one_shot(&b);
        CHECK(status != PQRIG_OK && in_random_order(&b) == status);
        b.signature[places[i % 3]] ^= bit;
    }
    CHECK(in_random_order(&b) == PQRIG_OK);

    sign_past_the_bound(&b, private);
    check_every_order(&b, PQRIG_WRONG_SIGNATURE);
    free_all();
}

int main(void) {
    const pqrig_signer *backends[] = BACKENDS;
    for (size_t backend = 0; backend < COUNT(backends); backend++) {
        for (size_t set = 0; set < COUNT(pqrig_mldsa_portable); set++) {
            check(&backends[backend][set]);
        }
    }
    return 0;
}
