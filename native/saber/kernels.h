/* Saber's polynomials, and all that a backend replaces.
 *
 * Saber's moduli are powers of two, which have no NTT. But its secrets are small, so a product is
 * computed exactly over the integers, by an NTT whose modulus exceeds 2 SABER_MAX_PRODUCT, and
 * reduced afterwards (Chung et al. 2021). */
#ifndef PQRIG_SABER_KERNELS_H
#define PQRIG_SABER_KERNELS_H

#include "common/compiler.h"
#include "keccak/keccak.h"
#include "saber/params.h"

/* An element of Z[x]/(x^256 + 1) modulo 2^16, which both of Saber's moduli divide. */
typedef struct {
    PQRIG_ALIGNED uint16_t coefficients[SABER_N];
} saber_poly;

/* A transformed polynomial. Its moduli, order and bounds belong to the backend that made it. */
typedef struct {
    union {
        PQRIG_ALIGNED int32_t wide[SABER_N]; /* modulo one prime */
        int16_t narrow[2][SABER_N];          /* modulo each of two */
    };
} saber_ntt;

/* Entry (i, j) is entries[i * row_step + j * column_step], so a transpose moves nothing. */
typedef struct {
    const saber_ntt *entries;
    unsigned rows, columns, row_step, column_step;
} saber_matrix;

/* One whole hash. Both lengths are multiples of 8. */
typedef struct {
    pqrig_keccak_mode mode;
    uint8_t *out;
    size_t out_bytes;
    const uint8_t *in;
    size_t in_bytes;
} saber_hash;

/* Packed polynomials have 1, 3, 4, 6, 8, 10 or 13 bits to a coefficient, and are read as signed. */
typedef struct {
    /* Computes `lone`, and independently of it the hashes of `chain` in order, so that each of
     * those may read the output of the one before. */
    void (*hash_beside)(const saber_hash *lone, const saber_hash *chain, size_t chain_length);

    /* For SABER_Q_BITS, SABER_P_BITS or SABER_SECRET_BITS. */
    void (*transform_packed)(saber_ntt *out, const uint8_t *packed, unsigned bits);

    /* Samples a secret polynomial from 32 mu bytes, and gives it in both forms. */
    void (*transform_noise)(saber_ntt *out, saber_poly *secret, const uint8_t *noise, unsigned mu);

    /* out = matrix secret, for up to SABER_MAX_RANK columns. `out` may be `secret`. */
    void (*multiply)(saber_ntt *out, const saber_matrix *matrix, const saber_ntt *secret);

    /* Exact if no coefficient exceeds SABER_MAX_PRODUCT. Destroys `product`. */
    void (*invert)(saber_poly *out, saber_ntt *product);

    /* sum += factor packed. */
    void (*add_packed)(saber_poly *sum, const uint8_t *packed, unsigned bits, int factor);

    /* Packs the low bits of (poly + addend) >> shift, for bits + shift <= 16. Destroys `poly`. */
    void (*pack)(uint8_t *out, saber_poly *poly, unsigned bits, unsigned addend, unsigned shift);
} saber_kernels;

extern const saber_kernels pqrig_saber_kernels_portable;

#endif
