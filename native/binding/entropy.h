/* The operating system's randomness. Both return a status.h code. */
#ifndef PQRIG_BINDING_ENTROPY_H
#define PQRIG_BINDING_ENTROPY_H

#include "common/host/batch.h"

#define PQRIG_POOL_BYTES 256 /* the most that getentropy gives at once */

PQRIG_MUST_CHECK int pqrig_draw(uint8_t *out, size_t bytes);

/* At most PQRIG_POOL_BYTES, from the calling thread's pool, since a system call takes as long as a
 * quarter of an encapsulation. What is taken is wiped from the pool, and a fork empties it. */
PQRIG_MUST_CHECK int pqrig_draw_pooled(uint8_t *out, size_t bytes);

#endif
