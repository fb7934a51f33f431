/* Runs an ESP32-C3 RAM image under Unicorn, with its serial port on standard input and output.
 *
 *     pqrig-esp32c3 LIBUNICORN IMAGE.bin [usb | probe FILE]
 *
 * The chip's cycle counter counts instructions here. Nothing models time. */
#define _DEFAULT_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/bytes.h"
#include "firmware/emulator/peripherals.h"
#include "firmware/emulator/probe.h"

/* One RAM, seen at one address by instruction fetches and at another by loads and stores. */
#define RAM_BYTES 0x60000
#define CODE_START 0x40380000
#define DATA_START 0x3FC80000
#define PAGE_BYTES 4096

#define IMAGE_MAGIC 0xE9
#define IMAGE_HEADER_BYTES 24

#define ILLEGAL_INSTRUCTION 2
#define OPCODE_SYSTEM 0x73
enum { CSR_EVENTS = 0x7E0, CSR_MODE = 0x7E1, CSR_COUNT = 0x7E2 };

static unicorn_library uc;
static uint8_t *ram;
static uint32_t code_bytes;
static uint64_t instructions;

static void open_unicorn(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
#define FIND(name) (library && (*(void **)&uc.name = dlsym(library, "uc_" #name)))
    if (!(FIND(open) && FIND(mem_map_ptr) && FIND(mmio_map) && FIND(hook_add) && FIND(reg_read) &&
          FIND(reg_write) && FIND(emu_start) && FIND(strerror))) {
        errx(EXIT_FAILURE, "%s", dlerror());
    }
}

static void check(int code) {
    if (code != 0) {
        errx(EXIT_FAILURE, "%s", uc.strerror(code));
    }
}

static void read_exactly(void *out, size_t bytes, FILE *image) {
    if (fread(out, 1, bytes, image) != bytes) {
        errx(EXIT_FAILURE, "the image is cut short");
    }
}

static void load_segment(FILE *image) {
    uint8_t header[8];
    read_exactly(header, sizeof header, image);
    uint32_t address = pqrig_load32(header), bytes = pqrig_load32(header + 4);
    bool is_code = address >= CODE_START;
    uint32_t offset = address - (is_code ? CODE_START : DATA_START);
    if (offset > RAM_BYTES || bytes > RAM_BYTES - offset) {
        errx(EXIT_FAILURE, "the image's segment at 0x%08x is not in RAM", address);
    }
    read_exactly(ram + offset, bytes, image);
    if (is_code && offset + bytes > code_bytes) {
        code_bytes = (offset + bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    }
}

/* Returns the entry point. */
static uint32_t load_image(const char *path) {
    FILE *image = fopen(path, "rb");
    ram = aligned_alloc(16 * PAGE_BYTES, RAM_BYTES);
    if (!image || !ram) {
        err(EXIT_FAILURE, "%s", path);
    }
    memset(ram, 0xA5, RAM_BYTES); /* a chip's RAM does not start at zero either */
    uint8_t header[IMAGE_HEADER_BYTES];
    read_exactly(header, sizeof header, image);
    if (header[0] != IMAGE_MAGIC) {
        errx(EXIT_FAILURE, "%s is not an Espressif image", path);
    }
    for (unsigned segments = header[1]; segments > 0; segments--) {
        load_segment(image);
    }
    fclose(image);
    return pqrig_load32(header + 4);
}

/* A block is straight-line code that ends, at the latest, with a CSR instruction. So adding its
 * length on entry is exact wherever the firmware can read the count. Code is never written. */
static void count_block(uc_engine *engine, uint64_t address, uint32_t bytes, void *context) {
    (void)engine, (void)context;
    static struct {
        uint16_t bytes, instructions;
    } blocks[RAM_BYTES / 2];
    uint32_t start = (uint32_t)address - CODE_START;
    if (blocks[start / 2].bytes != bytes) {
        blocks[start / 2].bytes = (uint16_t)bytes;
        blocks[start / 2].instructions = 0;
        for (uint32_t at = start; at < start + bytes; at += (ram[at] & 3) == 3 ? 4 : 2) {
            blocks[start / 2].instructions++;
        }
    }
    instructions += blocks[start / 2].instructions;
}

/* The host cannot rule out a whole turn of 32 bits by its clock, so it relies on this. */
static uint32_t read_counter(void) {
    static uint64_t last_reading;
    static bool is_timing;
    if (is_timing && instructions - last_reading > UINT32_MAX) {
        errx(EXIT_FAILURE, "the operation took more instructions than the counter holds");
    }
    is_timing = !is_timing && is_trigger_high();
    last_reading = instructions;
    return (uint32_t)instructions;
}

/* Espressif's CSRs are illegal instructions to Unicorn, which has already stepped over them. */
static void handle_exception(uc_engine *engine, uint32_t cause, void *context) {
    (void)context;
    uint32_t pc;
    check(uc.reg_read(engine, UC_RISCV_REG_PC, &pc));
    pc -= 4;
    bool is_illegal = cause == ILLEGAL_INSTRUCTION && pc - CODE_START <= code_bytes - 4;
    uint32_t instruction = is_illegal ? pqrig_load32(ram + (pc - CODE_START)) : 0;
    uint32_t csr = instruction >> 20, destination = instruction >> 7 & 31;
    if ((instruction & 0x7F) != OPCODE_SYSTEM || csr < CSR_EVENTS || csr > CSR_COUNT) {
        errx(EXIT_FAILURE, "the firmware crashed with exception %u near 0x%08x", cause, pc);
    }
    if (csr == CSR_COUNT && destination != 0) {
        uint32_t count = read_counter();
        check(uc.reg_write(engine, UC_RISCV_REG_X0 + (int)destination, &count));
    }
}

int main(int argc, char **argv) {
    if (argc < 3) {
        errx(EXIT_FAILURE, "expected LIBUNICORN IMAGE.bin [usb | probe FILE]");
    }
    open_unicorn(argv[1]);
    uint32_t entry = load_image(argv[2]);
    peripherals_start(argc > 3 && strcmp(argv[3], "usb") == 0);

    uc_engine *engine;
    size_t hook;
    check(uc.open(UC_ARCH_RISCV, UC_MODE_RISCV32, &engine));
    check(uc.mem_map_ptr(engine, CODE_START, code_bytes, UC_PROT_READ | UC_PROT_EXEC, ram));
    check(uc.mem_map_ptr(engine, DATA_START + code_bytes, RAM_BYTES - code_bytes,
                         UC_PROT_READ | UC_PROT_WRITE, ram + code_bytes));
    check(uc.mmio_map(engine, PERIPHERALS_START, PERIPHERALS_BYTES, peripherals_read, NULL,
                      peripherals_write, NULL));
    /* A first address above the last means every address. */
    check(uc.hook_add(engine, &hook, UC_HOOK_BLOCK, (void *)count_block, NULL, 1, 0));
    check(uc.hook_add(engine, &hook, UC_HOOK_INTR, (void *)handle_exception, NULL, 1, 0));
    if (argc > 4 && strcmp(argv[3], "probe") == 0) {
        probe_start(&uc, argv[4], ram, CODE_START);
        check(uc.hook_add(engine, &hook, UC_HOOK_CODE, (void *)probe_step, NULL, 1, 0));
    }

    int code = uc.emu_start(engine, entry, 0, 0, 0);
    uint32_t pc;
    check(uc.reg_read(engine, UC_RISCV_REG_PC, &pc));
    errx(EXIT_FAILURE, "the firmware crashed near 0x%08x: %s", pc,
         code ? uc.strerror(code) : "it stopped");
}
