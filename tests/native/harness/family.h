/* One family's descriptors, chosen by -DFAMILY=name and listed by -DBACKENDS, and buffers that
 * leave no room for error. */
#ifndef PQRIG_TESTS_FAMILY_H
#define PQRIG_TESTS_FAMILY_H

#include "check.h"
#include "common/oneshot.h"

#define PASTE(family, suffix) pqrig_##family##_##suffix
#define EXPAND(family, suffix) PASTE(family, suffix)
#define SETS(suffix) EXPAND(FAMILY, suffix)

#ifdef FAMILY_falcon
#define PROFILES {SETS(verifiers)}
#else
#define PROFILES {SETS(fast), SETS(small)}
#endif

static void *allocations[256];
static size_t allocation_count;

/* Full of junk, and ending exactly at `bytes`, so that the sanitizers see any overrun. */
static inline void *aligned(size_t bytes) {
    void *memory;
    CHECK(allocation_count < COUNT(allocations));
    CHECK(posix_memalign(&memory, PQRIG_ALIGNMENT, bytes) == 0);
    memset(memory, (int)(random_word() | 1), bytes);
    return allocations[allocation_count++] = memory;
}

/* Random bytes at an odd address. */
static inline uint8_t *unaligned(size_t bytes) {
    uint8_t *memory = (uint8_t *)aligned(bytes + 1) + 1;
    random_fill(memory, bytes);
    return memory;
}

static inline void free_after(size_t kept) {
    while (allocation_count > kept) {
        free(allocations[--allocation_count]);
    }
}

static inline void free_all(void) {
    free_after(0);
}

#endif
