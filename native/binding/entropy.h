/* The operating system's randomness. Nothing is kept from one call to the next, so a fork or a
 * copy of a virtual machine cannot repeat any. */
#ifndef PQRIG_BINDING_ENTROPY_H
#define PQRIG_BINDING_ENTROPY_H

#include <sys/random.h>

#include "common/host/batch.h"

PQRIG_MUST_CHECK PQRIG_INLINE int pqrig_draw(uint8_t *out, size_t bytes) {
    const size_t most = 256; /* that getentropy gives at once */
    for (size_t done = 0; done < bytes; done += most) {
        if (getentropy(out + done, pqrig_smaller(most, bytes - done)) != 0) {
            return PQRIG_NO_RANDOMNESS;
        }
    }
    return PQRIG_OK;
}

#endif
