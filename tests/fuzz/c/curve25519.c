/* The points and signatures that a board's X25519 and Ed25519 take. A scalar multiplication reads
 * no input and takes most of the time, so the two busiest routes run without it. */
#include "curve25519/constants.h"
#include "curve25519/schemes.h"
#include "driver.h"

enum { BYTES = CURVE25519_BYTES };

static const pqrig_oneshot_kem *const x25519 = pqrig_x25519_portable;
static const pqrig_oneshot_signer *const ed25519 = pqrig_ed25519_portable;
static pqrig_oneshot_signer decoding, checking;
static uint8_t *seed, *public_key, *signature, *share;
static void *kem_work, *signer_work;
static pqrig_message message;
static curve25519_number true_power;

static void skip_combine(edwards_affine *point, const curve25519_number *s,
                         const curve25519_number *k, void *work) {
    (void)point, (void)s, (void)k, (void)work;
}

static void remember_power(curve25519_number *number, void *work) {
    ((const curve25519_kernels *)ed25519->params)->power(number, work);
    true_power = *number;
}

static void recall_power(curve25519_number *number, void *work) {
    (void)work;
    *number = true_power;
}

/* Near a true point, one of small order, or the modulus. */
static uint8_t *some_point(const uint8_t *true_point) {
    uint8_t modulus[BYTES];
    memset(modulus, 0xFF, BYTES);
    modulus[0] = 0xED;
    const uint8_t *small = pqrig_edwards_small_order[below(COUNT(pqrig_edwards_small_order))].bytes;
    const uint8_t *starts[] = {true_point, true_point, small, modulus};
    return mutated(starts[below(COUNT(starts))], BYTES);
}

static int verdict(const pqrig_oneshot_signer *signer, const uint8_t *key, const uint8_t *given,
                   size_t length) {
    return signer->verify(signer, key, given, length, &message, signer_work);
}

static int signature_alone(void) {
    size_t length = some_length(2 * BYTES);
    return verdict(&checking, public_key, resized(signature, 2 * BYTES, length), length);
}

static int public_key_alone(void) {
    return verdict(&decoding, some_point(public_key), signature, 2 * BYTES);
}

static int whole_verification(void) {
    bool changes_key = one_in(2);
    const uint8_t *key = changes_key ? some_point(public_key) : public_key;
    const uint8_t *given = changes_key ? signature : mutated(signature, 2 * BYTES);
    int status = verdict(ed25519, key, given, 2 * BYTES);
    CHECK(!status == (!memcmp(key, public_key, BYTES) && !memcmp(given, signature, 2 * BYTES)));
    return status;
}

static int key_share(void) {
    static const uint8_t zero[BYTES];
    uint8_t *secret = unaligned(PQRIG_SECRET_BYTES);
    int status = x25519->decapsulate(x25519, secret, mutated(seed, BYTES),
                                     some_point(one_in(2) ? share : zero), kem_work);
    CHECK(status || memcmp(secret, zero, BYTES));
    return status;
}

int main(int argc, char **argv) {
    static const route routes[] = {
        {"signature, without multiplying", 850, signature_alone},
        {"public key, without multiplying", 140, public_key_alone},
        {"whole verification", 5, whole_verification},
        {"key share", 5, key_share},
    };
    seed = unaligned(BYTES), share = unaligned(BYTES);
    public_key = unaligned(BYTES), signature = unaligned(2 * BYTES);
    kem_work = aligned(x25519->work_bytes), signer_work = aligned(ed25519->work_bytes);
    message = (pqrig_message){seed, 0, unaligned(20), 20};
    CHECK(!x25519->generate(x25519, share, unaligned(BYTES), seed, kem_work));
    CHECK(!ed25519->generate(ed25519, public_key, unaligned(BYTES), seed, signer_work));
    CHECK(!ed25519->sign(ed25519, signature, seed, &message, seed, signer_work));

    decoding = checking = *ed25519;
    decoding.params = &(curve25519_kernels){.combine = skip_combine, .power = remember_power};
    CHECK(verdict(&decoding, public_key, signature, 2 * BYTES) == PQRIG_WRONG_SIGNATURE);
    decoding.params = &(curve25519_kernels){
        .combine = skip_combine, .power = ((const curve25519_kernels *)ed25519->params)->power};
    checking.params = &(curve25519_kernels){.combine = skip_combine, .power = recall_power};
    return fuzz(argc, argv, routes, COUNT(routes), STATUSES);
}
