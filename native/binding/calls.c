/* Gives the freestanding kernels what a host has: memory for keys, and a work area per thread. */
#include <stdlib.h>
#include <string.h>

#include "binding/entropy.h"
#include "binding/module.h"
#include "common/bytes.h"
#include "common/secret.h"
#include "mldsa/piecewise.h"
#include "mlkem/host/backend.h"

static _Thread_local PQRIG_ALIGNED uint8_t work[PQRIG_HOST_WORK_BYTES];

void *pqrig_work_area(void) {
    return work;
}

/* Its size sits just below it. */
void *pqrig_key_new(size_t bytes) {
    size_t *memory = malloc(sizeof bytes + bytes);
    if (memory == NULL) {
        return NULL;
    }
    *memory = bytes;
    return memory + 1;
}

void pqrig_key_free(void *key) {
    size_t *memory = (size_t *)key - 1;
    pqrig_wipe(key, *memory);
    free(memory);
}

static int given_or_drawn(uint8_t *out, const uint8_t *given, size_t bytes) {
    if (given == NULL) {
        return pqrig_draw_pooled(out, bytes);
    }
    memcpy(out, given, bytes);
    return PQRIG_OK;
}

/* Adding 2^bits - modulus to a field carries out of it just when it is too large. One addition
 * does that to a word of whole fields, and the lowest bad field gets no carry from below. */
int pqrig_fields_below(const uint8_t *packed, size_t bytes, unsigned bits, unsigned modulus,
                       int is_big_endian) {
    const size_t step = 56 % bits == 0 ? 7 : 6;
    uint64_t ones = 0, carries = 0;
    for (unsigned position = 0; position < 8 * step; position += bits) {
        ones |= UINT64_C(1) << position;
    }
    const uint64_t addend = ones * ((1u << bits) - modulus);
    for (size_t i = 0; i < bytes; i += step) {
        uint64_t word;
        if (bytes - i >= 8) {
            word = pqrig_load64(packed + i);
        } else {
            uint8_t tail[8] = {0};
            memcpy(tail, packed + i, bytes - i);
            word = pqrig_load64(tail);
        }
        word = is_big_endian ? __builtin_bswap64(word) >> (64 - 8 * step) : word;
        carries |= (word + addend) ^ word ^ addend;
    }
    return (carries & ones << bits) == 0;
}

unsigned pqrig_keccak_ways(const pqrig_kem *mlkem) {
    const pqrig_mlkem_backend *backend = mlkem->kernels;
    return mlkem->kernels == &pqrig_mlkem_portable_kernels ? 1 : backend->keccak->ways;
}

void pqrig_keccak_repeat(const pqrig_kem *mlkem, unsigned busy, size_t times) {
    _Alignas(64) uint64_t storage[PQRIG_MAX_WAYS][PQRIG_STATE_WORDS] = {{0}};
    uint64_t *states[PQRIG_MAX_WAYS];
    for (size_t way = 0; way < PQRIG_MAX_WAYS; way++) {
        states[way] = storage[way];
    }
    while (times-- > 0) {
        if (busy == 1) {
            ((const pqrig_mlkem_kernels *)mlkem->kernels)->permute(states[0]);
        } else {
            ((const pqrig_mlkem_backend *)mlkem->kernels)->keccak->permute_ways(states, busy);
        }
    }
}

unsigned pqrig_keccak_sliced_ways(const pqrig_kem *mlkem) {
    const pqrig_mlkem_backend *backend = mlkem->kernels;
    return pqrig_keccak_ways(mlkem) > 1 && backend->keccak->sample_sliced ? PQRIG_SLICED_WAYS : 0;
}

static size_t count_block(void *out, size_t count, const uint8_t *block) {
    (void)out, (void)block;
    return count + 1;
}

void pqrig_keccak_repeat_sliced(const pqrig_kem *mlkem, uint16_t times) {
    static const uint8_t seed[32];
    pqrig_job jobs[PQRIG_SLICED_WAYS];
    for (size_t i = 0; i < PQRIG_SLICED_WAYS; i++) {
        jobs[i] =
            pqrig_stream_job(NULL, times, count_block, PQRIG_SHAKE128, seed, sizeof seed, i, 2);
    }
    ((const pqrig_mlkem_backend *)mlkem->kernels)->keccak->sample_sliced(jobs, PQRIG_SLICED_WAYS);
}

pqrig_sizes pqrig_kem_sizes(const pqrig_kem *kem) {
    return (pqrig_sizes){kem->seed_bytes,
                         kem->public_key_bytes,
                         kem->private_key_bytes,
                         kem->ciphertext_bytes,
                         kem->loaded_public_bytes + PQRIG_ALIGNMENT,
                         kem->loaded_private_bytes + PQRIG_ALIGNMENT};
}

int pqrig_kem_generate(const pqrig_kem *kem, uint8_t *keys, void *loaded_private,
                       const uint8_t *seed) {
    uint8_t *public_key = keys + kem->seed_bytes, *private_key = public_key + kem->public_key_bytes;
    int status = given_or_drawn(keys, seed, kem->seed_bytes);
    return status ? status
                  : kem->generate(kem, public_key, private_key, pqrig_key_in(loaded_private), keys,
                                  work);
}

int pqrig_kem_load_public(const pqrig_kem *kem, void *loaded_public, const uint8_t *public_key) {
    return kem->load_public(kem, pqrig_key_in(loaded_public), public_key, work);
}

int pqrig_kem_load_private(const pqrig_kem *kem, void *loaded_private, const uint8_t *private_key) {
    uint8_t *public_key = work + sizeof work - kem->public_key_bytes; /* the caller has it */
    return kem->load_private(kem, pqrig_key_in(loaded_private), public_key, private_key, work);
}

int pqrig_kem_encapsulate(const pqrig_kem *kem, uint8_t *out, const void *loaded_public,
                          const uint8_t *randomness) {
    uint8_t drawn[PQRIG_RANDOMNESS_BYTES];
    int status = given_or_drawn(drawn, randomness, sizeof drawn);
    if (status == PQRIG_OK) {
        status = kem->encapsulate(kem, out, out + PQRIG_SECRET_BYTES, pqrig_key_in(loaded_public),
                                  drawn, work);
    }
    pqrig_wipe(drawn, sizeof drawn);
    return status;
}

int pqrig_kem_decapsulate(const pqrig_kem *kem, uint8_t *secret, const void *loaded_private,
                          const uint8_t *ciphertext) {
    return kem->decapsulate(kem, secret, pqrig_key_in(loaded_private), ciphertext, work);
}

pqrig_sizes pqrig_signer_sizes(const pqrig_signer *signer) {
    return (pqrig_sizes){signer->seed_bytes,
                         signer->public_key_bytes,
                         signer->private_key_bytes,
                         signer->signature_bytes,
                         signer->loaded_public_bytes + PQRIG_ALIGNMENT,
                         signer->loaded_private_bytes + PQRIG_ALIGNMENT};
}

int pqrig_signer_generate(const pqrig_signer *signer, uint8_t *keys, const uint8_t *seed) {
    uint8_t *public_key = keys + signer->seed_bytes;
    uint8_t *private_key = public_key + signer->public_key_bytes;
    int status = given_or_drawn(keys, seed, signer->seed_bytes);
    return status ? status : signer->generate(signer, public_key, private_key, keys, work);
}

int pqrig_signer_load_public(const pqrig_signer *signer, void *loaded_public,
                             const uint8_t *public_key) {
    return signer->load_public(signer, pqrig_key_in(loaded_public), public_key, work);
}

int pqrig_signer_load_private(const pqrig_signer *signer, void *loaded_private, uint8_t *public_key,
                              const uint8_t *private_key) {
    return signer->load_private(signer, pqrig_key_in(loaded_private), public_key, private_key,
                                work);
}

int pqrig_signer_sign(const pqrig_signer *signer, uint8_t *signature, const void *loaded_private,
                      const uint8_t *prefix, size_t prefix_bytes, const uint8_t *body,
                      size_t body_bytes, const uint8_t *randomness) {
    pqrig_message message = {prefix, prefix_bytes, body, body_bytes};
    size_t length = 0;
    uint8_t drawn[PQRIG_RANDOMNESS_BYTES];
    int status = given_or_drawn(drawn, randomness, sizeof drawn);
    if (status == PQRIG_OK) {
        status = signer->sign(signer, signature, &length, pqrig_key_in(loaded_private), &message,
                              drawn, work);
    }
    pqrig_wipe(drawn, sizeof drawn);
    return status == PQRIG_OK ? (int)length : -status;
}

int pqrig_signer_verify(const pqrig_signer *signer, const void *loaded_public,
                        const uint8_t *signature, size_t signature_bytes, const uint8_t *prefix,
                        size_t prefix_bytes, const uint8_t *body, size_t body_bytes) {
    pqrig_message message = {prefix, prefix_bytes, body, body_bytes};
    return signer->verify(signer, pqrig_key_in(loaded_public), signature, signature_bytes, &message,
                          work);
}

pqrig_piece_sizes pqrig_pieces_sizes(const pqrig_signer *signer) {
    if (signer->verify != pqrig_mldsa_verify) {
        return (pqrig_piece_sizes){0};
    }
    const mldsa_params *p = signer->params;
    return (pqrig_piece_sizes){p->c_tilde_bytes, MLDSA_PACKED_BYTES(p->z_bits), p->l,
                               p->omega + p->k};
}

void *pqrig_pieces_start(const pqrig_signer *signer, const void *loaded_public) {
    void *state = pqrig_key_new(sizeof(mldsa_piecewise) + PQRIG_ALIGNMENT);
    if (state != NULL) {
        pqrig_mldsa_piecewise_start(pqrig_key_in(state), signer, pqrig_key_in(loaded_public));
    }
    return state;
}

void pqrig_pieces_message(void *state, const uint8_t *body, size_t body_bytes) {
    static const uint8_t prefix[2] = {0}; /* FIPS 204, algorithm 3 */
    pqrig_mldsa_piecewise_message(pqrig_key_in(state),
                                  &(pqrig_message){prefix, sizeof prefix, body, body_bytes});
}

void pqrig_pieces_challenge(void *state, const uint8_t *c_tilde, const uint8_t *hint) {
    pqrig_mldsa_piecewise_challenge(pqrig_key_in(state), c_tilde, hint, work);
}

void pqrig_pieces_responses(void *state, unsigned first, unsigned count, const uint8_t *encoded) {
    pqrig_mldsa_piecewise_responses(pqrig_key_in(state), first, count, encoded, work);
}

int pqrig_pieces_finish(const void *state) {
    return pqrig_mldsa_piecewise_finish(pqrig_key_in(state), work);
}
