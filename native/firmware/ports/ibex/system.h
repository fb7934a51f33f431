/* The FPGA system's memory map and its DMA engine. A device takes whole words only. */
#ifndef PQRIG_FIRMWARE_PORTS_IBEX_SYSTEM_H
#define PQRIG_FIRMWARE_PORTS_IBEX_SYSTEM_H

#include "common/compiler.h"
#include "firmware/core/catalogue.h"
#include "firmware/ports/bare/chip.h"

#define PQRIG_SYSTEM_BASE 0x20000000
#define PQRIG_ECC_BASE 0x20010000
#define PQRIG_KECCAK_BASE 0x20020000
#define PQRIG_MLKEM_BASE 0x20030000
#define PQRIG_MLDSA_BASE 0x20040000

#define PQRIG_DMA_RAM PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x20)
#define PQRIG_DMA_DEVICE PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x24)
#define PQRIG_DMA_COMMAND PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x28)
#define PQRIG_ZERO_ADDRESS (PQRIG_SYSTEM_BASE + 0x2C)

enum {
    PQRIG_DMA_TO_RAM = 1,
    PQRIG_DMA_FIXED_DEVICE = 2,
    PQRIG_DMA_FIXED_RAM = 4, /* which must then be aligned; a stepping address need not be */
};

/* Moves 0 to 65,535 words. The core's next load or store waits for the end, so to the caller the
 * transfer is over at once. A device that never grants stops the core for good. */
PQRIG_INLINE void pqrig_dma(const void *ram, uint32_t device, size_t words, unsigned mode) {
    __asm__ volatile("" : : "r"(ram) : "memory");
    PQRIG_DMA_RAM = (uintptr_t)ram;
    PQRIG_DMA_DEVICE = device;
    PQRIG_DMA_COMMAND = words << 3 | mode;
    __asm__ volatile("" : : "r"(ram) : "memory");
}

/* To and from consecutive addresses of a device. */
PQRIG_INLINE void pqrig_dma_write(uint32_t device, const void *in, size_t words) {
    pqrig_dma(in, device, words, 0);
}

PQRIG_INLINE void pqrig_dma_read(void *out, uint32_t device, size_t words) {
    pqrig_dma(out, device, words, PQRIG_DMA_TO_RAM);
}

/* To and from one address of a device. */
PQRIG_INLINE void pqrig_dma_push(uint32_t device, const void *in, size_t words) {
    pqrig_dma(in, device, words, PQRIG_DMA_FIXED_DEVICE);
}

PQRIG_INLINE void pqrig_dma_pull(void *out, uint32_t device, size_t words) {
    pqrig_dma(out, device, words, PQRIG_DMA_TO_RAM | PQRIG_DMA_FIXED_DEVICE);
}

PQRIG_INLINE void pqrig_dma_wipe(void *out, size_t words) {
    pqrig_dma_pull(out, PQRIG_ZERO_ADDRESS, words);
}

#endif
