/* The schemes in this image. A request names one by its position. */
#ifndef PQRIG_FIRMWARE_CORE_CATALOGUE_H
#define PQRIG_FIRMWARE_CORE_CATALOGUE_H

#include <stdbool.h>

#include "common/oneshot.h"

typedef struct {
    const char *name, *backend, *profile;
    unsigned operations; /* bit n stands for pqrig_operation n */
    size_t work_bytes;
    const pqrig_oneshot_kem *kem; /* one of these two is NULL */
    const pqrig_oneshot_signer *signer;
} pqrig_entry;

typedef struct {
    const char *backend, *profile;
    size_t count;
    const pqrig_oneshot_kem *kems; /* one of these two is NULL */
    const pqrig_oneshot_signer *signers;
} pqrig_family;

/* A driver offers an array of descriptors with one of these lines. The linker gathers them, and the
 * catalogue lists them if it is compiled with PQRIG_HAS_ACCELERATORS. */
#define PQRIG_ACCELERATED_KEMS(array) PQRIG_ACCELERATED(array, array, NULL)
#define PQRIG_ACCELERATED_SIGNERS(array) PQRIG_ACCELERATED(array, NULL, array)
#define PQRIG_ACCELERATED(array, kems, signers)                                                    \
    __attribute__((used, section(".accelerated"))) static const pqrig_family array##_family = {    \
        "accelerated", "fast", sizeof array / sizeof *array, kems, signers}

/* False past the last one. */
bool pqrig_catalogue_entry(pqrig_entry *entry, size_t index);

#endif
