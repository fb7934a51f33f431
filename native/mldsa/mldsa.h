/* ML-DSA (FIPS 204) on loaded keys, for any table of kernels: the functions of common/scheme.h.
 *
 * Keys and work areas are a fixed head and then vectors, as long as the parameter set needs. */
#ifndef PQRIG_MLDSA_MLDSA_H
#define PQRIG_MLDSA_MLDSA_H

#include "common/scheme.h"
#include "mldsa/kernels.h"

/* Each of the k rows is l entries of A and then NTT(-t1). So w' = A z - c t1 2^d is one product of
 * each row with (z, c 2^d), whose parts can be transformed in any order. */
typedef struct {
    uint8_t tr[MLDSA_HASH_BYTES];
    mldsa_ntt rows[];
} mldsa_public;

/* Here each row ends with NTT(t0). The rotations of s1 and -s2 follow the rows. */
typedef struct {
    uint8_t tr[MLDSA_HASH_BYTES], key[MLDSA_SEED_BYTES];
    mldsa_ntt rows[];
} mldsa_private;

/* The head of every work area. */
typedef struct {
    uint8_t mu[MLDSA_HASH_BYTES], seed[MLDSA_HASH_BYTES];
    uint8_t w1[MLDSA_PACKED_BYTES(MLDSA_MAX_K * 4)]; /* 8 rows of 4 bits, or 4 rows of 6 */
    mldsa_challenge challenge;
    mldsa_hint hint[MLDSA_MAX_K];
    mldsa_poly scratch;
    mldsa_poly vectors[];
} mldsa_work;

#define MLDSA_ROWS_BYTES(k, l) ((k) * ((l) + 1) * sizeof(mldsa_ntt))
#define MLDSA_LOADED_PUBLIC_BYTES(k, l) (sizeof(mldsa_public) + MLDSA_ROWS_BYTES(k, l))
#define MLDSA_LOADED_PRIVATE_BYTES(k, l)                                                           \
    (sizeof(mldsa_private) + MLDSA_ROWS_BYTES(k, l) + ((l) + (k)) * sizeof(mldsa_rotations))

#define MLDSA_WORK_BYTES(polys) (sizeof(mldsa_work) + (polys) * sizeof(mldsa_poly))
/* s1, s2 and NTT(s1). Generating a key also needs the rows, after these. */
#define MLDSA_KEY_WORK_BYTES(k, l) MLDSA_WORK_BYTES(2 * (l) + (k))
/* w, NTT(y), and y with the masks that a backend made ahead. */
#define MLDSA_SIGN_WORK_BYTES(k, l) MLDSA_WORK_BYTES((k) + 2 * (l) + MLDSA_MAX_LANES - 1)

int pqrig_mldsa_generate(const pqrig_signer *signer, uint8_t *public_key, uint8_t *private_key,
                         const uint8_t *seed, void *work);
int pqrig_mldsa_load_public(const pqrig_signer *signer, void *loaded_public,
                            const uint8_t *public_key, void *work);
int pqrig_mldsa_load_private(const pqrig_signer *signer, void *loaded_private, uint8_t *public_key,
                             const uint8_t *private_key, void *work);
int pqrig_mldsa_sign(const pqrig_signer *signer, uint8_t *signature, size_t *signature_bytes,
                     const void *loaded_private, const pqrig_message *message,
                     const uint8_t randomness[PQRIG_RANDOMNESS_BYTES], void *work);
int pqrig_mldsa_verify(const pqrig_signer *signer, const void *loaded_public,
                       const uint8_t *signature, size_t signature_bytes,
                       const pqrig_message *message, void *work);

/* The first half of pqrig_mldsa_load_private: it checks ranges, but not that the parts belong
 * together. It leaves s1 and s2 in the first MLDSA_KEY_WORK_BYTES of work, for the caller to wipe.
 */
PQRIG_MUST_CHECK int pqrig_mldsa_expand_private(const pqrig_signer *signer, mldsa_private *loaded,
                                                const uint8_t *private_key, mldsa_work *work);

/* A descriptor, from a table of kernels, a load_public and a line of MLDSA_SETS. Generation needs
 * the most work. */
#define MLDSA_SIGNER(table, public_loader, index, title, k, l, ...)                                \
    [index] = {                                                                                    \
        MLDSA_NAME_AND_SIZES(title, k, l, __VA_ARGS__),                                            \
        .params = &pqrig_mldsa_params[index],                                                      \
        .kernels = &table,                                                                         \
        .loaded_public_bytes = MLDSA_LOADED_PUBLIC_BYTES(k, l),                                    \
        .loaded_private_bytes = MLDSA_LOADED_PRIVATE_BYTES(k, l),                                  \
        .work_bytes = MLDSA_KEY_WORK_BYTES(k, l) + MLDSA_ROWS_BYTES(k, l),                         \
        .generate = pqrig_mldsa_generate,                                                          \
        .load_public = public_loader,                                                              \
        .load_private = pqrig_mldsa_load_private,                                                  \
        .sign = pqrig_mldsa_sign,                                                                  \
        .verify = pqrig_mldsa_verify,                                                              \
    },

#endif
