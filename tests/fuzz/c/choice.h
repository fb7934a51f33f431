/* Which parameter set and backend of a lattice family an input goes to. The sets share their code,
 * so the fast ones get most inputs. */
#ifndef PQRIG_TESTS_FUZZ_CHOICE_H
#define PQRIG_TESTS_FUZZ_CHOICE_H

#include "driver.h"

enum { SET_COUNT = COUNT(SETS(portable)) };

static inline size_t some_set(void) {
#ifdef FAMILY_falcon
    return 2 * below(2) + one_in(8);
#else
    return one_in(6) ? 1 + below(2) : 0;
#endif
}

/* Backend 0 is the portable one. */
static inline size_t some_backend(size_t count) {
    return count == 1 || one_in(10) ? 0 : 1 + below(count - 1);
}

/* Whether to repeat this input on the portable backend, and compare. */
static inline bool is_compared(size_t backend) {
    return one_in(32) && backend != 0;
}

#endif
