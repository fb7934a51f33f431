/* What every C test needs: a check that stops the program, and seeded bytes. */
#ifndef PQRIG_TESTS_CHECK_H
#define PQRIG_TESTS_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

/* In vector_steps.c, which is built once for each backend: that backend's name_VECTOR. */
#define JOIN(name, suffix) name##_##suffix
#define JOIN_EXPANDED(name, suffix) JOIN(name, suffix)
#define ON_VECTOR(name) JOIN_EXPANDED(name, VECTOR)

#define CHECK_SAME(a, b, bytes) CHECK(memcmp(a, b, bytes) == 0)

/* SplitMix64, from a fixed seed. */
static uint64_t random_state;

static inline uint64_t random_word(void) {
    uint64_t z = random_state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

static inline void random_fill(void *out, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        ((uint8_t *)out)[i] = (uint8_t)random_word();
    }
}

#endif
