/* binding.h with the includes that it may not have itself. cffi compiles the module with this. */
#ifndef PQRIG_BINDING_MODULE_H
#define PQRIG_BINDING_MODULE_H

#include "common/host/batch.h"

#include "binding/binding.h"

/* Each thread's work area. A scheme that needs more is not offered. */
#define PQRIG_HOST_WORK_BYTES (512 * 1024)
void *pqrig_work_area(void);

/* Where a loaded key starts in its memory. NULL stays NULL. */
PQRIG_INLINE void *pqrig_key_in(const void *memory) {
    return (void *)((uintptr_t)memory + -(uintptr_t)memory % PQRIG_ALIGNMENT);
}

const pqrig_kem_batch *pqrig_batch_of_kem(const pqrig_kem *kem);
const pqrig_signer_batch *pqrig_batch_of_signer(const pqrig_signer *signer);

#endif
