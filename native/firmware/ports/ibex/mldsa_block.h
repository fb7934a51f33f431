/* The ML-DSA block's registers and commands, as in rtl/lattice/mldsa_pkg.sv. For mldsa.c alone. */
#ifndef PQRIG_FIRMWARE_PORTS_IBEX_MLDSA_BLOCK_H
#define PQRIG_FIRMWARE_PORTS_IBEX_MLDSA_BLOCK_H

#include "firmware/ports/ibex/system.h"
#include "mldsa/params.h"

#define COMMAND PQRIG_REGISTER(PQRIG_MLDSA_BASE)
#define DATA_ADDRESS (PQRIG_MLDSA_BASE + 0x04)
#define STATUS PQRIG_REGISTER(PQRIG_MLDSA_BASE + 0x08)
#define LIMIT PQRIG_REGISTER(PQRIG_MLDSA_BASE + 0x0C)

/* The fields of a command. Its lowest is the action. */
enum {
    CLEAR,
    FORWARD,
    INVERSE,
    LOAD,
    ADD,
    SUBTRACT,
    MULTIPLY,
    MULTIPLY_ADD,
    EMIT,
    USE_HINT,
    MAKE_HINT,
};
/* Slots 0 to 15 are in one RAM and 16 to 31 in the other. A command takes one from each. */
#define SLOT(slot) ((slot) << 4)
#define SLOTS(slot, other) (SLOT(slot) | ((other) & 15) << 9)
enum { FROM_SPONGE = 1 << 13, FROM_OTHER = 2 << 13, FROM_OWN = 3 << 13 };
enum { WHOLE, ETA2, ETA4, T0, T1, Z18, Z20, HIGH44, HIGH16, BIT, TERNARY };
#define FORMAT(format) ((format) << 15)
#define CHECK (1 << 19)

#define WHOLE_BITS 24

/* Gives a command its encoded polynomial. */
PQRIG_INLINE void feed(uint32_t command, const void *in, unsigned bits) {
    COMMAND = command;
    pqrig_dma_push(DATA_ADDRESS, in, MLDSA_PACKED_BYTES(bits) / 4);
}

/* Takes a command's encoded polynomial. */
PQRIG_INLINE void drain(void *out, uint32_t command, unsigned bits) {
    COMMAND = command;
    pqrig_dma_pull(out, DATA_ADDRESS, MLDSA_PACKED_BYTES(bits) / 4);
}

PQRIG_INLINE uint32_t secret_format(const mldsa_params *p) {
    return FORMAT(p->eta == 2 ? ETA2 : ETA4);
}

PQRIG_INLINE uint32_t response_format(const mldsa_params *p) {
    return FORMAT(p->z_bits == 18 ? Z18 : Z20);
}

PQRIG_INLINE uint32_t high_format(const mldsa_params *p) {
    return FORMAT(p->w1_values == 44 ? HIGH44 : HIGH16);
}

#endif
