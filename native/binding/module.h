/* binding.h with the includes that it may not have itself. cffi compiles the module with this. */
#ifndef PQRIG_BINDING_MODULE_H
#define PQRIG_BINDING_MODULE_H

#include "common/host/batch.h"

#include "binding/binding.h"

/* Each thread's work area. A scheme that needs more is not offered. */
#define PQRIG_HOST_WORK_BYTES (512 * 1024)
void *pqrig_work_area(void);

const pqrig_kem_batch *pqrig_batch_of_kem(const pqrig_kem *kem);
const pqrig_signer_batch *pqrig_batch_of_signer(const pqrig_signer *signer);

#endif
