/* The part of Unicorn 2's interface that the emulator uses. The library is optional and under the
 * GPL, so it is opened at run time, by this program alone. */
#ifndef PQRIG_FIRMWARE_EMULATOR_UNICORN_H
#define PQRIG_FIRMWARE_EMULATOR_UNICORN_H

#include <stddef.h>
#include <stdint.h>

enum { UC_ARCH_RISCV = 8, UC_MODE_RISCV32 = 4 };
enum { UC_PROT_READ = 1, UC_PROT_WRITE = 2, UC_PROT_EXEC = 4 };
enum { UC_HOOK_INTR = 1, UC_HOOK_CODE = 4, UC_HOOK_BLOCK = 8 };
enum { UC_RISCV_REG_X0 = 1, UC_RISCV_REG_PC = 190 };

typedef struct uc_engine uc_engine;
typedef uint64_t uc_mmio_read(uc_engine *, uint64_t offset, unsigned bytes, void *context);
typedef void uc_mmio_write(uc_engine *, uint64_t offset, unsigned bytes, uint64_t value,
                           void *context);

/* Each is the function of that name after "uc_", and returns 0 or an error's code. */
typedef struct {
    int (*open)(int arch, int mode, uc_engine **);
    int (*mem_map_ptr)(uc_engine *, uint64_t address, uint64_t bytes, uint32_t rights, void *);
    int (*mmio_map)(uc_engine *, uint64_t address, uint64_t bytes, uc_mmio_read *, void *,
                    uc_mmio_write *, void *);
    int (*hook_add)(uc_engine *, size_t *handle, int type, void *callback, void *context,
                    uint64_t first, uint64_t last, ...);
    int (*reg_read)(uc_engine *, int id, void *value);
    int (*reg_write)(uc_engine *, int id, const void *value);
    int (*emu_start)(uc_engine *, uint64_t begin, uint64_t until, uint64_t timeout, size_t count);
    const char *(*strerror)(int code);
} unicorn_library;

#endif
