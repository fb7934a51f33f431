/* Makes a vector backend from a Keccak and polynomial steps, with all its lanes kept full. */
#ifndef PQRIG_MLDSA_HOST_BACKEND_H
#define PQRIG_MLDSA_HOST_BACKEND_H

#include "keccak/host/jobs.h"
#include "mldsa/mldsa.h"

/* CoeffFromThreeBytes on a SHAKE128 block, and CoeffFromHalfByte on a SHAKE256 one (algorithms 14
 * and 15). They append to `count` < 256 coefficients as far as `c` has room, and return the new
 * count, which may pass 256. */
typedef size_t mldsa_take_uniform(int32_t c[MLDSA_N], size_t count, const uint8_t *block);
typedef size_t mldsa_take_bounded(int32_t c[MLDSA_N], size_t count, const uint8_t *block,
                                  int32_t eta);

typedef struct {
    mldsa_kernels steps; /* first, so that a descriptor's `kernels` points to both */
    const pqrig_keccak *keccak;
    pqrig_sampler *sample_uniform, *sample_eta2, *sample_eta4;
} mldsa_backend;

/* The rows of an mldsa_public, and beside them its `tr`, unless that is NULL. */
void pqrig_mldsa_expand_public(const mldsa_backend *backend, mldsa_ntt *rows, uint8_t *tr,
                               const mldsa_params *p, const uint8_t *public_key);
int pqrig_mldsa_load_public_in_lanes(const pqrig_signer *signer, void *loaded_public,
                                     const uint8_t *public_key, void *work);

/* The stream that unpacks to one polynomial of y. */
PQRIG_INLINE pqrig_job mldsa_mask_job(uint8_t *out, const mldsa_params *p, const uint8_t *seed,
                                      unsigned nonce) {
    return pqrig_stream_job(out, MLDSA_PACKED_BYTES(p->z_bits), NULL, PQRIG_SHAKE256, seed,
                            MLDSA_HASH_BYTES, nonce, 2);
}

/* The samplers of kernels.h. */
void pqrig_mldsa_matrix_on(const mldsa_backend *backend, mldsa_ntt *rows, const mldsa_params *p,
                           const uint8_t *rho);
void pqrig_mldsa_secrets_on(const mldsa_backend *backend, mldsa_poly *s, const mldsa_params *p,
                            const uint8_t *seed);
unsigned pqrig_mldsa_masks_on(const mldsa_backend *backend, mldsa_poly *y, const mldsa_params *p,
                              const uint8_t *seed, unsigned nonce);

#define MLDSA_ON_BACKEND(...) MLDSA_SIGNER(backend, pqrig_mldsa_load_public_in_lanes, __VA_ARGS__)

/* Defines the descriptors. The last arguments are the fields of mldsa_kernels, by name, but for
 * the three that expand. */
#define MLDSA_BACKEND(descriptors, keccak, take_uniform, take_bounded, ...)                        \
    static const mldsa_backend backend;                                                            \
    static size_t sample_uniform(void *out, size_t count, const uint8_t *block) {                  \
        return take_uniform(out, count, block);                                                    \
    }                                                                                              \
    static size_t sample_eta2(void *out, size_t count, const uint8_t *block) {                     \
        return take_bounded(out, count, block, 2);                                                 \
    }                                                                                              \
    static size_t sample_eta4(void *out, size_t count, const uint8_t *block) {                     \
        return take_bounded(out, count, block, 4);                                                 \
    }                                                                                              \
    static void expand_matrix(mldsa_ntt *rows, const mldsa_params *p,                              \
                              const uint8_t rho[MLDSA_SEED_BYTES]) {                               \
        pqrig_mldsa_matrix_on(&backend, rows, p, rho);                                             \
    }                                                                                              \
    static void expand_secrets(mldsa_poly *s, const mldsa_params *p,                               \
                               const uint8_t seed[MLDSA_HASH_BYTES]) {                             \
        pqrig_mldsa_secrets_on(&backend, s, p, seed);                                              \
    }                                                                                              \
    static unsigned expand_masks(mldsa_poly *y, const mldsa_params *p,                             \
                                 const uint8_t seed[MLDSA_HASH_BYTES], unsigned nonce) {           \
        return pqrig_mldsa_masks_on(&backend, y, p, seed, nonce);                                  \
    }                                                                                              \
    static const mldsa_backend backend = {{.expand_matrix = expand_matrix,                         \
                                           .expand_secrets = expand_secrets,                       \
                                           .expand_masks = expand_masks,                           \
                                           __VA_ARGS__},                                           \
                                          &keccak,                                                 \
                                          sample_uniform,                                          \
                                          sample_eta2,                                             \
                                          sample_eta4};                                            \
    const pqrig_signer descriptors[3] = {MLDSA_SETS(MLDSA_ON_BACKEND)}

#endif
