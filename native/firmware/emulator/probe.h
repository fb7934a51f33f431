/* A model of the chip's power: the Hamming weight of what each instruction computes or stores. */
#ifndef PQRIG_FIRMWARE_EMULATOR_PROBE_H
#define PQRIG_FIRMWARE_EMULATOR_PROBE_H

#include "firmware/emulator/unicorn.h"

/* Each pulse of the trigger replaces the file's contents by a 32-bit word for each instruction: its
 * offset in `code`, times 256, plus its weight. The file is whole before the firmware replies. */
void probe_start(const unicorn_library *library, const char *path, const uint8_t *code,
                 uint32_t code_address);
/* To be called before each instruction. */
void probe_step(uc_engine *engine, uint64_t address, uint32_t bytes, void *context);

#endif
