/* A backend's products against the schoolbook's, and its twiddles against their definition. */
#ifndef PQRIG_TESTS_SABER_PRODUCTS_H
#define PQRIG_TESTS_SABER_PRODUCTS_H

#include "check.h"
#include "saber/kernels.h"

enum { LOWEST, HIGHEST, EITHER_END, ANYWHERE, PATTERNS };

static int draw(int pattern, int low, int high) {
    if (pattern == ANYWHERE) {
        return low + (int)(random_word() % (unsigned)(high - low + 1));
    }
    return pattern == HIGHEST || (pattern == EITHER_END && random_word() % 2) ? high : low;
}

static void transform(const saber_kernels *kernels, saber_ntt *out, const int values[SABER_N]) {
    saber_poly poly;
    uint8_t packed[SABER_Q_BYTES(1)];
    for (int k = 0; k < SABER_N; k++) {
        poly.coefficients[k] = (uint16_t)values[k];
    }
    kernels->pack(packed, &poly, SABER_Q_BITS, 0, 0);
    kernels->transform_packed(out, packed, SABER_Q_BITS);
}

/* Returns the size of the largest coefficient. */
static int check_row(const saber_kernels *kernels, const saber_params *params, int row_pattern,
                     int secret_pattern) {
    saber_ntt row[SABER_MAX_RANK], secret[SABER_MAX_RANK];
    int expected[SABER_N] = {0}, limit = (int)params->mu / 2, largest = 0;
    for (unsigned j = 0; j < params->rank; j++) {
        int a[SABER_N], s[SABER_N];
        for (int k = 0; k < SABER_N; k++) {
            a[k] = draw(row_pattern, -4096, 4095);
            s[k] = draw(secret_pattern, -limit, limit);
        }
        for (int m = 0; m < SABER_N; m++) {
            for (int n = 0; n < SABER_N; n++) {
                expected[(m + n) % SABER_N] += m + n < SABER_N ? a[m] * s[n] : -a[m] * s[n];
            }
        }
        transform(kernels, &row[j], a);
        transform(kernels, &secret[j], s);
    }
    saber_poly product;
    kernels->multiply(secret, &(saber_matrix){row, 1, params->rank, 0, 1}, secret);
    kernels->invert(&product, secret);
    for (int k = 0; k < SABER_N; k++) {
        CHECK(product.coefficients[k] == (uint16_t)expected[k]);
        largest = abs(expected[k]) > largest ? abs(expected[k]) : largest;
    }
    return largest;
}

static inline void check_products(const saber_kernels *kernels) {
    int largest = 0;
    for (int set = 0; set < 3; set++) {
        for (int trial = 0; trial < 4 * PATTERNS * PATTERNS; trial++) {
            int size = check_row(kernels, &pqrig_saber_params[set], trial % PATTERNS,
                                 trial / PATTERNS % PATTERNS);
            largest = size > largest ? size : largest;
        }
    }
    CHECK(largest == SABER_MAX_PRODUCT); /* the worst case was among them */
}

static inline int64_t power(int64_t base, unsigned exponent, int64_t prime) {
    int64_t result = 1;
    for (; exponent > 0; exponent /= 2, base = base * base % prime) {
        result = exponent % 2 ? result * base % prime : result;
    }
    return result;
}

/* The least root of x^(2^layers) + 1. */
static inline int64_t least_root(unsigned layers, int64_t prime) {
    int64_t root = 2;
    while (power(root, 1u << layers, prime) != prime - 1) {
        root++;
    }
    return root;
}

static inline int64_t twiddle(int64_t root, unsigned k, unsigned layers, unsigned word_bits,
                              int64_t prime) {
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < layers; bit++) {
        reversed = reversed << 1 | (k >> bit & 1);
    }
    int64_t value = (power(root, reversed, prime) << word_bits) % prime;
    return value > prime / 2 ? value - prime : value;
}

#endif
