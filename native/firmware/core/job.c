#include "firmware/core/job.h"

#include "firmware/core/control.h"

static int generate_kem_keys(const pqrig_job *job, uint8_t *out, void *work) {
    const pqrig_oneshot_kem *kem = job->entry.kem;
    return kem->generate(kem, out, out + kem->public_key_bytes, job->randomness, work);
}

static int encapsulate(const pqrig_job *job, uint8_t *out, void *work) {
    const pqrig_oneshot_kem *kem = job->entry.kem;
    return kem->encapsulate(kem, out, out + PQRIG_SECRET_BYTES, job->key, job->randomness, work);
}

static int decapsulate(const pqrig_job *job, uint8_t *out, void *work) {
    const pqrig_oneshot_kem *kem = job->entry.kem;
    return kem->decapsulate(kem, out, job->key, job->ciphertext, work);
}

static int generate_signing_keys(const pqrig_job *job, uint8_t *out, void *work) {
    const pqrig_oneshot_signer *signer = job->entry.signer;
    return signer->generate(signer, out, out + signer->public_key_bytes, job->randomness, work);
}

static int sign(const pqrig_job *job, uint8_t *out, void *work) {
    const pqrig_oneshot_signer *signer = job->entry.signer;
    return signer->sign(signer, out, job->key, &job->message, job->randomness, work);
}

static int verify(const pqrig_job *job, uint8_t *out, void *work) {
    (void)out;
    const pqrig_oneshot_signer *signer = job->entry.signer;
    return signer->verify(signer, job->key, job->signature, job->signature_bytes, &job->message,
                          work);
}

static const uint8_t *any_field(pqrig_cursor *request, size_t *bytes) {
    *bytes = pqrig_get(request, 4);
    return pqrig_take(request, *bytes);
}

/* The kernels trust every length, so this is where each one is checked. */
static const uint8_t *exact_field(pqrig_cursor *request, size_t expected_bytes) {
    size_t bytes;
    const uint8_t *field = any_field(request, &bytes);
    request->has_failed |= bytes != expected_bytes;
    return field;
}

static void parse_message(pqrig_message *message, pqrig_cursor *request) {
    message->prefix = any_field(request, &message->prefix_bytes);
    message->body = any_field(request, &message->body_bytes);
}

static void parse_kem_job(pqrig_job *job, pqrig_operation operation, pqrig_cursor *request) {
    const pqrig_oneshot_kem *kem = job->entry.kem;
    if (operation == PQRIG_KEYGEN) {
        job->run = generate_kem_keys;
        job->randomness = exact_field(request, kem->seed_bytes);
        job->output_bytes = kem->public_key_bytes + kem->private_key_bytes;
    } else if (operation == PQRIG_ENCAPS) {
        job->run = encapsulate;
        job->key = exact_field(request, kem->public_key_bytes);
        job->randomness = exact_field(request, PQRIG_RANDOMNESS_BYTES);
        job->output_bytes = PQRIG_SECRET_BYTES + kem->ciphertext_bytes;
    } else {
        job->run = decapsulate;
        job->key = exact_field(request, kem->private_key_bytes);
        job->ciphertext = exact_field(request, kem->ciphertext_bytes);
        job->output_bytes = PQRIG_SECRET_BYTES;
    }
}

static void parse_signer_job(pqrig_job *job, pqrig_operation operation, pqrig_cursor *request) {
    const pqrig_oneshot_signer *signer = job->entry.signer;
    if (operation == PQRIG_KEYGEN) {
        job->run = generate_signing_keys;
        job->randomness = exact_field(request, signer->seed_bytes);
        job->output_bytes = signer->public_key_bytes + signer->private_key_bytes;
    } else if (operation == PQRIG_SIGN) {
        job->run = sign;
        job->key = exact_field(request, signer->private_key_bytes);
        job->randomness = exact_field(request, PQRIG_RANDOMNESS_BYTES);
        parse_message(&job->message, request);
        job->output_bytes = signer->signature_bytes;
    } else {
        job->run = verify;
        job->key = exact_field(request, signer->public_key_bytes);
        job->signature = any_field(request, &job->signature_bytes);
        parse_message(&job->message, request);
        job->output_bytes = 0;
    }
}

pqrig_refusal pqrig_job_parse(pqrig_job *job, pqrig_cursor *request) {
    uint32_t index = pqrig_get(request, 1);
    uint32_t operation = pqrig_get(request, 1);
    if (request->has_failed) {
        return PQRIG_REFUSED_MALFORMED;
    }
    if (index == PQRIG_CONTROL_ENTRY) {
        return pqrig_control_parse(job, operation, request);
    }
    if (!pqrig_catalogue_entry(&job->entry, index) || operation >= PQRIG_OPERATIONS ||
        !(job->entry.operations >> operation & 1)) {
        return PQRIG_REFUSED_UNSUPPORTED;
    }
    if (job->entry.kem) {
        parse_kem_job(job, (pqrig_operation)operation, request);
    } else {
        parse_signer_job(job, (pqrig_operation)operation, request);
    }
    return pqrig_is_consumed(request) ? PQRIG_ACCEPTED : PQRIG_REFUSED_MALFORMED;
}
