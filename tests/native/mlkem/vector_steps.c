/* Each vector step against the portable one, at the limits of its bounds. Byte strings are
 * allocated at their exact length, so that the address sanitizer sees a load or store that passes
 * the end. */
#include "common/bytes.h"
#include "mlkem/host/backend.h"
#include "model.h"

mlkem_accept ON_VECTOR(pqrig_mlkem_accept);

static const pqrig_mlkem_kernels *vector;
static const pqrig_mlkem_kernels *const portable = &pqrig_mlkem_portable_kernels;

static void test_transforms(unsigned pattern) {
    pqrig_mlkem_poly input, ours, expected;
    fill(input.ring.c, MLKEM_Q, pattern);
    ours = expected = input;
    vector->forward(&ours), portable->forward(&expected);
    CHECK(are_congruent(ours.ntt.c, expected.ntt.c));
    ours = expected = input;
    vector->inverse(&ours), portable->inverse(&expected);
    CHECK(are_congruent(ours.ring.c, expected.ring.c));
}

static void test_products(unsigned pattern, size_t k, size_t stride) {
    pqrig_mlkem_ntt a[MLKEM_MAX_K * MLKEM_MAX_K], b, ours, expected;
    pqrig_mlkem_factor our_factors[MLKEM_MAX_K], expected_factors[MLKEM_MAX_K];
    for (size_t j = 0; j < k; j++) {
        fill(a[j * stride].c, MLKEM_Q, pattern);
        fill(b.c, INT16_MAX + 1, pattern);
        vector->prepare(&our_factors[j], &b), portable->prepare(&expected_factors[j], &b);
    }
    vector->dot(&ours, a, stride, our_factors, k);
    portable->dot(&expected, a, stride, expected_factors, k);
    CHECK(are_congruent(ours.c, expected.c) && mlkem_is_below(ours.c, MLKEM_Q));
}

static void test_encoding_of_every_value(void) {
    uint8_t *bytes = malloc(MLKEM_POLY_BYTES), expected_bytes[MLKEM_POLY_BYTES];
    pqrig_mlkem_ntt ours, expected;
    for (int32_t first = INT16_MIN; first < INT16_MAX; first += MLKEM_N) {
        for (int32_t i = 0; i < MLKEM_N; i++) {
            ours.c[i] = expected.c[i] = (int16_t)(first + i);
        }
        vector->encode(bytes, &ours), portable->encode(expected_bytes, &expected);
        CHECK(memcmp(bytes, expected_bytes, MLKEM_POLY_BYTES) == 0);
        CHECK(memcmp(&ours, &expected, sizeof ours) == 0);
        memset(&ours, 0xFF, sizeof ours);
        CHECK(vector->decode(&ours, bytes) == 0 && memcmp(&ours, &expected, sizeof ours) == 0);
    }
    free(bytes);
}

static void test_compression_of_every_value(unsigned d) {
    const int32_t largest = MLKEM_COMPRESS_BOUND - 1;
    size_t length = MLKEM_PACKED_BYTES(d);
    uint8_t *bytes = malloc(length), expected_bytes[MLKEM_POLY_BYTES];
    pqrig_mlkem_ring ours, expected;
    for (int32_t first = -largest; first <= largest; first += MLKEM_N) {
        for (int32_t i = 0; i < MLKEM_N; i++) {
            ours.c[i] = (int16_t)(first + i < largest ? first + i : largest);
        }
        vector->compress(bytes, &ours, d), portable->compress(expected_bytes, &ours, d);
        CHECK(memcmp(bytes, expected_bytes, length) == 0);
        for (int round = 0; round < 2; round++) { /* that encoding, then a random one */
            vector->decompress(&ours, bytes, d), portable->decompress(&expected, bytes, d);
            CHECK(memcmp(&ours, &expected, sizeof ours) == 0);
            random_fill(bytes, length);
        }
    }
    free(bytes);
}

/* Real streams never accept or reject a long run of candidates. */
static void test_every_pattern_of_rejections(void) {
    uint8_t *block = malloc(PQRIG_SHAKE128_RATE);
    int16_t *ours = malloc(MLKEM_BLOCK_CANDIDATES * sizeof *ours);
    for (unsigned mask = 0; mask < 256; mask++) {
        int16_t expected[MLKEM_BLOCK_CANDIDATES];
        size_t count = 0;
        pqrig_bit_writer writer = {block, 0, 0};
        for (unsigned i = 0; i < MLKEM_BLOCK_CANDIDATES; i++) {
            bool is_accepted = mask >> i % 8 & 1;
            unsigned candidate = is_accepted ? MLKEM_Q - 1 - i : MLKEM_Q + i;
            pqrig_write_bits(&writer, candidate, 12);
            if (is_accepted) {
                expected[count++] = (int16_t)candidate;
            }
        }
        CHECK(ON_VECTOR(pqrig_mlkem_accept)(ours, block) == count);
        CHECK(memcmp(ours, expected, count * sizeof *ours) == 0);
    }
    free(ours), free(block);
}

#define MAX_JOBS 25

/* A digest's tail takes every length over several blocks, so that padding falls in every lane. */
static pqrig_mlkem_job job_for(unsigned choice, pqrig_mlkem_poly *out, const uint8_t *input) {
    switch (choice % 4) {
    case 0:
        return mlkem_noise_job(&out->ring, input, choice / 8 % 9, 2 + choice / 4 % 2);
    case 1:
        return mlkem_rejection_job((uint8_t *)out, input, input + MLKEM_SEED_BYTES,
                                   choice / 4 % 48 * 8);
    default:
        return mlkem_matrix_job(&out->ntt, input, choice / 4 % 4, choice / 16 % 4);
    }
}

/* Over all calls, about 25 of the matrix entries need a fourth block. */
static void test_a_mixed_list_of_jobs(size_t count) {
    static pqrig_mlkem_poly ours[MAX_JOBS], expected[MAX_JOBS];
    pqrig_mlkem_job our_jobs[MAX_JOBS], expected_jobs[MAX_JOBS];
    uint8_t input[MLKEM_SEED_BYTES + 48 * 8];
    random_fill(input, sizeof input);
    for (size_t i = 0; i < count; i++) {
        unsigned choice = (unsigned)random_word();
        our_jobs[i] = job_for(choice, &ours[i], input);
        expected_jobs[i] = job_for(choice, &expected[i], input);
    }
    vector->run_jobs(our_jobs, count), portable->run_jobs(expected_jobs, count);
    CHECK(memcmp(ours, expected, sizeof ours) == 0);
}

int main(void) {
    vector = ON_VECTOR(pqrig_mlkem)[0].kernels;
    for (unsigned pattern = 0; pattern < PATTERNS; pattern++) {
        size_t k = 2 + pattern % 3;
        test_transforms(pattern);
        test_products(pattern, k, pattern / 2 % 2 ? k : 1);
    }
    test_encoding_of_every_value();
    const unsigned widths[] = {1, 4, 5, 10, 11};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        test_compression_of_every_value(widths[i]);
    }
    test_every_pattern_of_rejections();
    for (size_t i = 0; i < 500; i++) {
        test_a_mixed_list_of_jobs(i % (MAX_JOBS + 1));
    }
    return 0;
}
