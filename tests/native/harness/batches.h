/* A family's batch calls, on its backends and on a plain Keccak of any number of ways. */
#ifndef PQRIG_TESTS_BATCHES_H
#define PQRIG_TESTS_BATCHES_H

#include "common/host/batch.h"
#include "family.h"

#if defined(FAMILY_mlkem)
#include "mlkem/host/backend.h"
typedef pqrig_mlkem_backend vector_backend;
#elif defined(FAMILY_saber)
#include "saber/host/backend.h"
typedef saber_backend vector_backend;
#else
#include "mldsa/host/backend.h"
typedef mldsa_backend vector_backend;
#endif

static const size_t batch_sizes[] = {0, 1, 7, 8, 9, 257};
enum { MOST_ITEMS = 257, FEW_ITEMS = 9 };

static inline void permute_each(uint64_t *const states[], unsigned busy) {
    for (unsigned way = 0; way < busy; way++) {
        pqrig_keccak_permute(states[way]);
    }
}

/* A vector backend's kernels with another Keccak. They last until the next call. */
static inline const void *with_ways(const void *kernels, unsigned ways) {
    static pqrig_keccak keccak;
    static vector_backend backend;
    keccak = (pqrig_keccak){ways, pqrig_keccak_permute, permute_each, NULL};
    backend = *(const vector_backend *)kernels;
    backend.keccak = &keccak;
    return &backend;
}

#endif
