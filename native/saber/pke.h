/* The encryption scheme inside the KEM, less its hashes, for kem.c and for batches. */
#ifndef PQRIG_SABER_PKE_H
#define PQRIG_SABER_PKE_H

#include "saber/kem.h"

static unsigned rank_of(const pqrig_kem *kem) {
    return ((const saber_params *)kem->params)->rank;
}

/* Where b and s start among a key's elements. */
static size_t b_index(unsigned rank) {
    return rank * rank;
}

static size_t s_index(unsigned rank) {
    return rank * (rank + 1);
}

static saber_hash noise_from(const saber_params *params, const uint8_t *seed, saber_work *work) {
    size_t bytes = params->rank * SABER_POLY_BYTES(params->mu);
    return (saber_hash){PQRIG_SHAKE128, work->noise, bytes, seed, SABER_SEED_BYTES};
}

static void transform_all(const saber_kernels *kernels, saber_ntt *out, const uint8_t *packed,
                          size_t count, unsigned bits) {
    for (size_t i = 0; i < count; i++) {
        kernels->transform_packed(&out[i], packed + i * SABER_POLY_BYTES(bits), bits);
    }
}

static void expand_b(const pqrig_kem *kem, saber_key *key, const uint8_t *public_key) {
    unsigned rank = rank_of(kem);
    transform_all(kem->kernels, &key->elements[b_index(rank)], public_key, rank, SABER_P_BITS);
}

/* Packs the first `rank` products in the work area, rounded to modulus p. */
static void round_vector(const pqrig_kem *kem, uint8_t *out, saber_work *work) {
    const saber_kernels *kernels = kem->kernels;
    for (size_t i = 0; i < rank_of(kem); i++) {
        kernels->invert(&work->poly, &work->vector[i]);
        pqrig_saber_round(kernels, out + SABER_P_BYTES(i), &work->poly);
    }
}

/* Takes the message and the noise from the work area. `ciphertext` may overlap the noise. */
static void encrypt(const pqrig_kem *kem, uint8_t *ciphertext, const saber_key *key,
                    saber_work *work) {
    const saber_kernels *kernels = kem->kernels;
    const saber_params *params = kem->params;
    unsigned rank = params->rank;
    for (size_t j = 0; j < rank; j++) {
        const uint8_t *noise = work->noise + j * SABER_POLY_BYTES(params->mu);
        kernels->transform_noise(&work->vector[j], &work->poly, noise, params->mu);
    }
    saber_matrix a_and_b = {key->elements, rank + 1, rank, .row_step = rank, .column_step = 1};
    kernels->multiply(work->vector, &a_and_b, work->vector);
    round_vector(kem, ciphertext, work);
    kernels->invert(&work->poly, &work->vector[rank]);
    pqrig_saber_hide_message(kernels, params->t_bits, ciphertext + SABER_P_BYTES(rank), &work->poly,
                             work->transcript.input.message);
}

/* Leaves the message in the work area. */
static void decrypt(const pqrig_kem *kem, const saber_key *key, const uint8_t *ciphertext,
                    saber_work *work) {
    const saber_kernels *kernels = kem->kernels;
    const saber_params *params = kem->params;
    unsigned rank = params->rank;
    transform_all(kernels, work->vector, ciphertext, rank, SABER_P_BITS);
    saber_matrix b_prime = {work->vector, 1, rank, .row_step = rank, .column_step = 1};
    kernels->multiply(&work->vector[rank], &b_prime, &key->elements[s_index(rank)]);
    kernels->invert(&work->poly, &work->vector[rank]);
    pqrig_saber_recover_message(kernels, params->t_bits, work->transcript.input.message,
                                &work->poly, ciphertext + SABER_P_BYTES(rank));
}

/* Writes b and s, from the key's A and the noise in the work area. */
PQRIG_INLINE void derive_keys(const pqrig_kem *kem, uint8_t *public_key, uint8_t *private_key,
                              saber_key *scratch, saber_work *work) {
    const saber_kernels *kernels = kem->kernels;
    const saber_params *params = kem->params;
    unsigned rank = params->rank;
    saber_ntt *s = &scratch->elements[s_index(rank)];
    for (size_t j = 0; j < rank; j++) {
        kernels->transform_noise(&s[j], &work->poly, work->noise + j * SABER_POLY_BYTES(params->mu),
                                 params->mu);
        kernels->pack(private_key + SABER_Q_BYTES(j), &work->poly, SABER_Q_BITS, 0, 0);
    }
    saber_matrix transposed = {scratch->elements, rank, rank, .row_step = 1, .column_step = rank};
    kernels->multiply(work->vector, &transposed, s);
    round_vector(kem, public_key, work);
}

#endif
