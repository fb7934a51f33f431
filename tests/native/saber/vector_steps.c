/* Vector packing, sampling and hashing against the portable steps, and exact products. */
#include <string.h>

#include "check.h"
#include "common/scheme.h"
#include "products.h"

/* On the heap and of the exact size, so that the sanitizer sees any overrun. */
static uint8_t *random_bytes(size_t count) {
    uint8_t *bytes = malloc(count);
    CHECK(bytes != NULL);
    random_fill(bytes, count);
    return bytes;
}

static const saber_kernels *backends[2] = {&pqrig_saber_kernels_portable};

static void check_packing(unsigned bits) {
    size_t bytes = SABER_POLY_BYTES(bits);
    uint8_t *in = random_bytes(bytes), *out[2] = {random_bytes(bytes), random_bytes(bytes)};
    unsigned addend = random_word() % 256, shift = random_word() % (17 - bits);
    int factor = (int)(random_word() % 1024) - 512;
    saber_poly sums[2];
    for (int k = 0; k < SABER_N; k++) {
        sums[0].coefficients[k] = sums[1].coefficients[k] = (uint16_t)random_word();
    }
    for (int b = 0; b < 2; b++) {
        backends[b]->add_packed(&sums[b], in, bits, factor);
    }
    CHECK(memcmp(&sums[0], &sums[1], sizeof sums[0]) == 0);
    for (int b = 0; b < 2; b++) {
        backends[b]->pack(out[b], &sums[b], bits, addend, shift);
    }
    CHECK(memcmp(out[0], out[1], bytes) == 0);
    free(in), free(out[0]), free(out[1]);
}

static void check_sampling(unsigned mu) {
    uint8_t *noise = random_bytes(SABER_POLY_BYTES(mu));
    saber_poly secrets[2];
    saber_ntt transformed;
    for (int b = 0; b < 2; b++) {
        backends[b]->transform_noise(&transformed, &secrets[b], noise, mu);
    }
    CHECK(memcmp(&secrets[0], &secrets[1], sizeof secrets[0]) == 0);
    free(noise);
}

/* Lengths are random, so either side may end first, and on or off a block's boundary. */
static void check_hashing(size_t chain_length) {
    enum { MOST = 512 };
    static const pqrig_keccak_mode modes[3] = {PQRIG_SHAKE128, PQRIG_SHA3_256, PQRIG_SHA3_512};
    uint8_t *in = random_bytes(MOST), out[2][3][MOST] = {0};
    saber_hash hashes[2][3];
    for (int i = 0; i < 3; i++) {
        pqrig_keccak_mode mode = modes[random_word() % 3];
        size_t in_bytes = random_word() % (MOST / 8) * 8;
        size_t out_bytes = random_word() % (MOST / 8) * 8 + 8;
        for (int b = 0; b < 2; b++) {
            hashes[b][i] =
                (saber_hash){mode, out[b][i], out_bytes, i == 2 ? out[b][1] : in, in_bytes};
        }
    }
    for (int b = 0; b < 2; b++) {
        backends[b]->hash_beside(&hashes[b][0], &hashes[b][1], chain_length);
    }
    CHECK(memcmp(out[0], out[1], sizeof out[0]) == 0);
    free(in);
}

int main(void) {
    backends[1] = ON_VECTOR(pqrig_saber)[0].kernels;
    check_products(backends[1]);
    static const unsigned widths[] = {1, 3, 4, 6, 8, 10, 13};
    for (unsigned trial = 0; trial < 1000; trial++) {
        check_packing(widths[trial % 7]);
        check_sampling(pqrig_saber_params[trial % 3].mu);
        check_hashing(trial % 3);
    }
    return 0;
}
