/* The parameter sets of ML-DSA (FIPS 204, table 1), and the layout of keys and signatures. */
#ifndef PQRIG_MLDSA_PARAMS_H
#define PQRIG_MLDSA_PARAMS_H

#include <stddef.h>
#include <stdint.h>

#define MLDSA_N 256
#define MLDSA_Q 8380417
#define MLDSA_T0_BITS 13 /* d */
#define MLDSA_T1_BITS 10
#define MLDSA_T0_OFFSET (1 << (MLDSA_T0_BITS - 1))

#define MLDSA_SEED_BYTES 32 /* xi, rho and K */
#define MLDSA_HASH_BYTES 64 /* tr, mu, rho' and rho'' */

#define MLDSA_MAX_K 8
#define MLDSA_MAX_L 7
#define MLDSA_MAX_TAU 60
#define MLDSA_MAX_OMEGA 80
#define MLDSA_MAX_W1_BITS 6
#define MLDSA_MAX_Z_BITS 20

/* X(index, name, k, l, eta, tau, lambda, z_bits, w1_values, omega), where gamma1 is
 * 2^(z_bits - 1) and gamma2 is (q - 1) / (2 w1_values). */
#define MLDSA_SETS(X)                                                                              \
    X(0, "ML-DSA-44", 4, 4, 2, 39, 128, 18, 44, 80)                                                \
    X(1, "ML-DSA-65", 6, 5, 4, 49, 192, 20, 16, 55)                                                \
    X(2, "ML-DSA-87", 8, 7, 2, 60, 256, 20, 16, 75)

typedef struct {
    unsigned k, l, tau, omega;
    unsigned s_bits, z_bits, w1_bits; /* widths of the encoded coefficients */
    unsigned c_tilde_bytes;
    int32_t eta, beta, gamma1, gamma2;
    int32_t w1_values;
    uint32_t w1_reciprocal; /* see mldsa_decompose */
} mldsa_params;

extern const mldsa_params pqrig_mldsa_params[3];

#define MLDSA_S_BITS(eta) ((eta) == 2 ? 3 : 4)
#define MLDSA_PACKED_BYTES(bits) ((size_t)(MLDSA_N / 8) * (bits))

/* Public key (algorithm 22): rho, then t1. */
#define MLDSA_T1_AT(row) (MLDSA_SEED_BYTES + (row) * MLDSA_PACKED_BYTES(MLDSA_T1_BITS))
#define MLDSA_PUBLIC_KEY_BYTES(k) MLDSA_T1_AT(k)

/* Private key (algorithm 24): rho, K, tr, then s1 and s2 (together called s here), then t0. */
#define MLDSA_KEY_AT MLDSA_SEED_BYTES
#define MLDSA_TR_AT (MLDSA_KEY_AT + MLDSA_SEED_BYTES)
#define MLDSA_SECRETS_AT (MLDSA_TR_AT + MLDSA_HASH_BYTES)

static inline size_t mldsa_s_at(const mldsa_params *p, unsigned index) {
    return MLDSA_SECRETS_AT + index * MLDSA_PACKED_BYTES(p->s_bits);
}

static inline size_t mldsa_t0_at(const mldsa_params *p, unsigned row) {
    return mldsa_s_at(p, p->l + p->k) + row * MLDSA_PACKED_BYTES(MLDSA_T0_BITS);
}

/* Signature (algorithm 26): c~, z, then the hint. */
static inline size_t mldsa_z_at(const mldsa_params *p, unsigned column) {
    return p->c_tilde_bytes + column * MLDSA_PACKED_BYTES(p->z_bits);
}

static inline size_t mldsa_hint_at(const mldsa_params *p) {
    return mldsa_z_at(p, p->l);
}

static inline size_t mldsa_signature_bytes(const mldsa_params *p) {
    return mldsa_hint_at(p) + p->omega + p->k;
}

/* The fields that both kinds of descriptor have, from one line of MLDSA_SETS. */
#define MLDSA_NAME_AND_SIZES(title, k, l, eta, tau, lambda, z_bits, w1_values, omega)              \
    .name = title, .seed_bytes = MLDSA_SEED_BYTES, .public_key_bytes = MLDSA_PUBLIC_KEY_BYTES(k),  \
    .private_key_bytes =                                                                           \
        MLDSA_SECRETS_AT + MLDSA_PACKED_BYTES((l + k) * MLDSA_S_BITS(eta) + k * MLDSA_T0_BITS),    \
    .signature_bytes = lambda / 4 + MLDSA_PACKED_BYTES(l * z_bits) + omega + k

#endif
