#define _DEFAULT_SOURCE
#include "firmware/emulator/probe.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/bytes.h"
#include "firmware/emulator/peripherals.h"

enum { ZERO = 0, RETURN_ADDRESS = 1, FIRST_COMPACT = 8 }; /* registers */
enum { OPCODE_FENCE = 0x0F, OPCODE_STORE = 0x23, OPCODE_BRANCH = 0x63, OPCODE_SYSTEM = 0x73 };

static const unicorn_library *uc;
static const uint8_t *code;
static uint32_t code_address;
static FILE *file;
static uint32_t samples[4096];
static size_t buffered;

void probe_start(const unicorn_library *library, const char *path, const uint8_t *image,
                 uint32_t image_address) {
    uc = library, code = image, code_address = image_address;
    if (!(file = fopen(path, "wb"))) {
        err(EXIT_FAILURE, "%s", path);
    }
}

/* The register that a 16-bit instruction writes or stores: the RISC-V manual's RVC opcode map. */
static unsigned compact_register(uint32_t instruction) {
    unsigned function = instruction >> 13 & 7;
    unsigned rd = instruction >> 7 & 31, rs2 = instruction >> 2 & 31;
    switch (instruction & 3) {
    case 0: /* addi4spn, lw, sw */
        return FIRST_COMPACT + rs2 % 8;
    case 1: /* addi, jal, li, lui, arithmetic, and then j and the branches */
        if (function == 1) {
            return RETURN_ADDRESS;
        }
        return function < 4 ? rd : function == 4 ? FIRST_COMPACT + rd % 8 : ZERO;
    default: /* slli, lwsp; mv and add, or with no rs2, jr and jalr; swsp */
        if (function == 4 && rs2 == ZERO) {
            return instruction >> 12 & 1 ? RETURN_ADDRESS : ZERO;
        }
        return function == 6 ? rs2 : rd;
    }
}

/* Of an instruction that has just run. */
static uint32_t weight(uc_engine *engine, uint32_t instruction) {
    unsigned opcode = instruction & 0x7F, weighed = instruction >> 7 & 31;
    uint32_t mask = UINT32_MAX, value = 0;
    if ((instruction & 3) != 3) {
        weighed = compact_register(instruction);
    } else if (opcode == OPCODE_STORE) {
        weighed = instruction >> 20 & 31;
        mask >>= 32 - (8 << (instruction >> 12 & 3));
    } else if (opcode == OPCODE_BRANCH || opcode == OPCODE_FENCE || opcode == OPCODE_SYSTEM) {
        weighed = ZERO;
    }
    if (weighed != ZERO && uc->reg_read(engine, UC_RISCV_REG_X0 + (int)weighed, &value) != 0) {
        errx(EXIT_FAILURE, "cannot read register %u", weighed);
    }
    return (uint32_t)__builtin_popcount(value & mask);
}

static void write_samples(bool is_last) {
    if (fwrite(samples, sizeof *samples, buffered, file) != buffered ||
        (is_last && (fflush(file) != 0 || ftruncate(fileno(file), ftell(file)) != 0))) {
        err(EXIT_FAILURE, "cannot write the modelled trace");
    }
    buffered = 0;
    if (is_last) {
        rewind(file);
    }
}

void probe_step(uc_engine *engine, uint64_t address, uint32_t bytes, void *context) {
    (void)bytes, (void)context;
    static bool was_high;
    static uint32_t previous;
    bool is_high = is_trigger_high();
    if (was_high) {
        samples[buffered++] = previous << 8 | weight(engine, pqrig_load32(code + previous));
        if (!is_high || buffered == sizeof samples / sizeof *samples) {
            write_samples(!is_high);
        }
    }
    was_high = is_high;
    previous = (uint32_t)address - code_address;
}
