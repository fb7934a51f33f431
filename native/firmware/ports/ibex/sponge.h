/* The Keccak block. Use: start, absorb any number of times, finish, and then squeeze, or give a
 * sampler its command. Every call waits until the last sampler is done with the sponge. */
#ifndef PQRIG_FIRMWARE_PORTS_IBEX_SPONGE_H
#define PQRIG_FIRMWARE_PORTS_IBEX_SPONGE_H

#include "firmware/ports/ibex/system.h"

#define SPONGE_START PQRIG_REGISTER(PQRIG_KECCAK_BASE)
#define SPONGE_ABSORB(bytes) PQRIG_REGISTER(PQRIG_KECCAK_BASE + 4 * (bytes))
#define SPONGE_DATA_ADDRESS (PQRIG_KECCAK_BASE + 0x10)
#define SPONGE_FINISH PQRIG_REGISTER(PQRIG_KECCAK_BASE + 0x14)

typedef enum { SPONGE_SHAKE128, SPONGE_SHAKE256, SPONGE_SHA3_256, SPONGE_SHA3_512 } sponge_mode;

PQRIG_INLINE void sponge_start(sponge_mode mode) {
    SPONGE_START = mode;
}

/* The low 1 to 4 bytes of `value`, lowest first. */
PQRIG_INLINE void sponge_absorb_number(uint32_t value, unsigned bytes) {
    SPONGE_ABSORB(bytes) = value;
}

/* At any alignment, and less than 256 KiB, which is all of RAM. */
PQRIG_INLINE void sponge_absorb(const void *in, size_t bytes) {
    pqrig_dma_push(SPONGE_DATA_ADDRESS, in, bytes / 4);
    for (size_t i = bytes - bytes % 4; i < bytes; i++) {
        sponge_absorb_number(((const uint8_t *)in)[i], 1);
    }
}

PQRIG_INLINE void sponge_finish(void) {
    SPONGE_FINISH = 0;
}

/* At any alignment; `bytes` is a multiple of 4. */
PQRIG_INLINE void sponge_squeeze(void *out, size_t bytes) {
    pqrig_dma_pull(out, SPONGE_DATA_ADDRESS, bytes / 4);
}

/* The sponge holds its last input until this, or the next start. */
PQRIG_INLINE void sponge_wipe(void) {
    sponge_start(SPONGE_SHAKE128);
}

#endif
