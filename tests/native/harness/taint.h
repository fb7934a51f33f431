/* Secrets as Valgrind's undefined memory: it then reports any branch or index that depends on
 * one, and any that an operation leaves in its work area. */
#ifndef PQRIG_TESTS_TAINT_H
#define PQRIG_TESTS_TAINT_H

#include <valgrind/memcheck.h>

#include "common/host/batch.h"
#include "family.h"

#define SECRET(address, bytes) ((void)VALGRIND_MAKE_MEM_UNDEFINED(address, bytes))
#define PUBLIC(address, bytes) ((void)VALGRIND_MAKE_MEM_DEFINED(address, bytes))

/* The scheme's function succeeds, and leaves nothing secret in `work`. */
#define RUN(scheme, function, ...)                                                                 \
    do {                                                                                           \
        CHECK(!(scheme)->function(scheme, __VA_ARGS__, work));                                     \
        (void)VALGRIND_CHECK_MEM_IS_DEFINED(work, (scheme)->work_bytes);                           \
    } while (0)

/* One more than a backend's ways, so that a group is left part empty. */
enum { TAINTED_ITEMS = 5 };

/* The batch calls of a backend, by its place in BACKENDS. */
#ifdef FAMILY_falcon
#define BATCH_OF(index, loop) (&loop)
#else
#define BATCH_OF(index, loop) ((index) > 0 ? &SETS(batch) : &loop)
#endif

#define RUN_BATCH(call)                                                                            \
    do {                                                                                           \
        call;                                                                                      \
        (void)VALGRIND_CHECK_MEM_IS_DEFINED(work, PQRIG_BATCH_WORK_BYTES);                         \
    } while (0)

static inline uint8_t *secret_bytes(size_t bytes) {
    uint8_t *memory = unaligned(bytes);
    SECRET(memory, bytes);
    return memory;
}

/* The controls: misuse a secret that came out of a real kernel, in the way that `leak` names. */
static inline void leak_on_request(const char *leak, const uint8_t *secret) {
    static volatile uint8_t table[256];
    if (strcmp(leak, "branch") == 0 && secret[0] % 2) {
        table[0]++;
    } else if (strcmp(leak, "index") == 0) {
        table[secret[0]]++;
    } else if (strcmp(leak, "residue") == 0) {
        (void)VALGRIND_CHECK_MEM_IS_DEFINED(secret, 1);
    }
}

#endif
