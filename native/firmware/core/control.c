#include "firmware/core/control.h"

enum { COMPARE, COPY, ROUTINES };
enum { SECRET_BYTES = 32, INPUT_BYTES = 3 * SECRET_BYTES };

/* The secret, then a guess at it. The time tells how many bytes of the guess are right. */
static int control_compare(const pqrig_job *job, uint8_t *out, void *work) {
    (void)work;
    const volatile uint8_t *secret = job->key, *guess = job->key + SECRET_BYTES;
    uint8_t right = 0;
    while (right < SECRET_BYTES && secret[right] == guess[right]) {
        right++;
    }
    *out = right;
    return PQRIG_OK;
}

/* The mean power depends on the secret. */
static PQRIG_NOINLINE void control_unmasked(volatile uint8_t *out, const uint8_t *secret) {
    for (size_t i = 0; i < SECRET_BYTES; i++) {
        out[i] = secret[i];
    }
}

/* Each byte has both shares of four secret bits, so only the power's variance depends on them. */
static PQRIG_NOINLINE void control_masked(volatile uint8_t *out, const uint8_t *shares) {
    for (size_t i = 0; i < 2 * SECRET_BYTES; i++) {
        out[i] = shares[i];
    }
}

/* The secret, then its shares. */
static int control_copy(const pqrig_job *job, uint8_t *out, void *work) {
    (void)work;
    control_unmasked(out, job->key);
    control_masked(out + SECRET_BYTES, job->key + SECRET_BYTES);
    return PQRIG_OK;
}

pqrig_refusal pqrig_control_parse(pqrig_job *job, uint32_t routine, pqrig_cursor *request) {
    if (routine >= ROUTINES) {
        return PQRIG_REFUSED_UNSUPPORTED;
    }
    job->entry.work_bytes = 0;
    job->run = routine == COMPARE ? control_compare : control_copy;
    job->output_bytes = routine == COMPARE ? 1 : INPUT_BYTES;
    job->key = pqrig_take(request, routine == COMPARE ? 2 * SECRET_BYTES : INPUT_BYTES);
    return pqrig_is_consumed(request) ? PQRIG_ACCEPTED : PQRIG_REFUSED_MALFORMED;
}
