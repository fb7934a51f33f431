/* The FPGA system of native/rtl. The same image runs in the simulator and on a Genesys 2. */
#include "firmware/ports/ibex/system.h"

#define UART PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x00)
#define UART_FLUSH PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x04)
#define CYCLES_LOW PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x08)
#define CYCLES_HIGH PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x0C)
#define TRIGGER PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x10)
#define CLOCK_HZ PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x14)
#define IS_SIMULATED PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x18)
#define DESIGN_HASH PQRIG_REGISTER(PQRIG_SYSTEM_BASE + 0x1C)

#define HEX_DIGITS 8

/* The UART stalls the bus until it can answer, so nothing here polls. */
uint8_t pqrig_chip_read(void) {
    return (uint8_t)UART;
}

void pqrig_hal_write(const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        UART = bytes[i];
    }
}

void pqrig_hal_flush(void) {
    (void)UART_FLUSH;
}

void pqrig_hal_trigger(bool is_high) {
    TRIGGER = is_high;
}

uint64_t pqrig_hal_counter(void) {
    uint32_t low = CYCLES_LOW; /* which also keeps the high word */
    return (uint64_t)CYCLES_HIGH << 32 | low;
}

static void spell(char out[HEX_DIGITS], uint32_t value) {
    for (unsigned i = 0; i < HEX_DIGITS; i++) {
        out[i] = "0123456789abcdef"[value >> (28 - 4 * i) & 15];
    }
}

/* start.s comes here on an exception, such as a bus error. */
_Noreturn void pqrig_ibex_crash(uint32_t cause, uint32_t address) {
    char line[] = "Panic: exception ........ at ........\n";
    spell(line + sizeof "Panic: exception", cause);
    spell(line + sizeof line - sizeof "\n" - HEX_DIGITS, address);
    pqrig_hal_trigger(false);
    pqrig_hal_write((const uint8_t *)line, sizeof line - 1);
    pqrig_bare_main();
}

void pqrig_chip_start(pqrig_port *port) {
    /* Cycles depend on the hardware as much as on the firmware, so rows name both. */
    static char chip[] = "Ibex (RV32IMC) with accelerators, design ........";
    spell(chip + sizeof chip - 1 - HEX_DIGITS, DESIGN_HASH);
    port->chip = chip;
    port->is_emulated = IS_SIMULATED;
    port->target = port->is_emulated ? "rtl" : "genesys2";
    port->clock_hz = CLOCK_HZ;
    port->counter_unit = PQRIG_COUNTS_CYCLES;
    port->counter_bits = 64;
}
