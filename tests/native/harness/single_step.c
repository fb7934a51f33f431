/* Runs each AVX-512 step one instruction at a time, which Valgrind cannot, on different secrets.
 *
 * If the general registers and flags are the same after every instruction, whatever the secret, no
 * branch or address came from it. A step that returns a secret verdict does hold one in a general
 * register, so only its instruction addresses are compared. */
#define _GNU_SOURCE
#include <signal.h>
#include <ucontext.h>

#include "check.h"

static uint64_t digest, steps;
static int first_register, last_register;

static void on_trap(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    for (int i = first_register; i <= last_register; i++) {
        digest = (digest ^ digest >> 29 ^ (uint64_t)registers[i]) * 0x9E3779B97F4A7C15;
    }
    steps++;
}

/* Calls the step with the trap flag set, and the other general registers cleared. */
void trapping(void (*step)(void));
__asm__(".pushsection .text\n"
        "trapping:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15, rdi\n push %\\r\n .endr\n"
        ".irp r, rax, rbx, rcx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "sub %\\r, %\\r\n .endr\n"
        "pushf; orq $0x100, (%rsp); popf\n"
        "call *%rdi\n"
        "pushf; andq $~0x100, (%rsp); popf\n"
        ".irp r, rdi, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n .endr\n"
        "ret\n"
        ".popsection");

/* All that the steps read and write. Builds without assertions take any values. */
static _Alignas(64) uint8_t secrets[4][16384];
#define A ((void *)secrets[0])
#define B ((void *)secrets[1])
#define C ((void *)secrets[2])
#define D ((void *)secrets[3])

#if defined FAMILY_keccak
#include "keccak/x86/keccak_avx512.h"
static uint64_t *const states[8] = {A, B, C, D, A + 256, B + 256, C + 256, D + 256};
#define STEPS(X)                                                                                   \
    X(one, pqrig_keccak_avx512.permute(A))                                                         \
    X(four, pqrig_keccak_avx512.permute_ways(states, 4))                                           \
    X(eight, pqrig_keccak_avx512.permute_ways(states, 8))
#define VERDICTS(X)

#elif defined FAMILY_mlkem
#include "mlkem/host/backend.h"
#define BACKEND ((const pqrig_mlkem_backend *)pqrig_mlkem_avx512[0].kernels)
#define STEPS(X)                                                                                   \
    X(forward, BACKEND->steps.forward(A))                                                          \
    X(inverse, BACKEND->steps.inverse(A))                                                          \
    X(prepare, BACKEND->steps.prepare(A, B))                                                       \
    X(dot, for (size_t k = 2; k <= 4; k++) BACKEND->steps.dot(A, B, 1, C, k))                      \
    X(encode, BACKEND->steps.encode(A, B))                                                         \
    X(compress, BACKEND->steps.compress(A, B, 1); BACKEND->steps.compress(A, B, 11))               \
    X(decompress, BACKEND->steps.decompress(A, B, 1); BACKEND->steps.decompress(A, B, 11))         \
    X(binomial, BACKEND->binomial(A, B, 2); BACKEND->binomial(A, B, 3))
#define VERDICTS(X) X(decode, BACKEND->steps.decode(A, B))

#elif defined FAMILY_saber
#include "saber/host/backend.h"
#define KERNELS ((const saber_kernels *)pqrig_saber_avx512[0].kernels)
#define STEPS(X)                                                                                   \
    X(transform_packed, KERNELS->transform_packed(A, B, 13))                                       \
    X(transform_noise, KERNELS->transform_noise(A, B, C, 10))                                      \
    X(multiply,                                                                                    \
      for (unsigned n = 1; n <= 4; n++) KERNELS->multiply(A, &(saber_matrix){B, 2, n, n, 1}, C))   \
    X(invert, KERNELS->invert(A, B))                                                               \
    X(add_packed, KERNELS->add_packed(A, B, 1, 512))                                               \
    X(pack, KERNELS->pack(A, B, 10, 4, 3))
#define VERDICTS(X)

#elif defined FAMILY_mldsa
#include "mldsa/host/backend.h"
#define KERNELS ((const mldsa_kernels *)pqrig_mldsa_avx512[0].kernels)
#define SET (&pqrig_mldsa_params[1])
static const mldsa_challenge challenge = {{3, 300, 511}};
#define STEPS(X)                                                                                   \
    X(transform, KERNELS->transform(A, B))                                                         \
    X(multiply, KERNELS->multiply(A, B, C, 5))                                                     \
    X(add_product, KERNELS->add_product(A, SET, &challenge, B))                                    \
    X(pack, KERNELS->pack(A, B, 13, 4096))                                                         \
    X(unpack, KERNELS->unpack(A, B, 20, 1 << 19))                                                  \
    X(round_key, KERNELS->round_key(A, B, C, D))                                                   \
    X(pack_high_bits, KERNELS->pack_high_bits(A, SET, B))
#define VERDICTS(X)                                                                                \
    X(exceeds, KERNELS->exceeds(A, 1000))                                                          \
    X(low_bits_exceed, KERNELS->low_bits_exceed(SET, A))                                           \
    X(make_hint, KERNELS->make_hint(A, SET, B, C))
#endif

static volatile uint8_t table[256];
#define LEAKS(X)                                                                                   \
    X(index, table[secrets[0][0]] = 1)                                                             \
    X(branch, if (secrets[0][0] & 1) table[0] = 1)

#define DEFINE(name, ...)                                                                          \
    static void step_##name(void) {                                                                \
        __VA_ARGS__;                                                                               \
    }
STEPS(DEFINE)
VERDICTS(DEFINE)
LEAKS(DEFINE)

/* Zeros, ones, then random secrets. */
static bool varies(void (*step)(void), bool with_registers) {
    first_register = with_registers ? REG_R8 : REG_RIP;
    last_register = with_registers ? REG_EFL : REG_RIP;
    step(); /* so that the dynamic linker has done its work */
    uint64_t digests[4];
    for (size_t trial = 0; trial < COUNT(digests); trial++) {
        memset(secrets, trial ? 0xFF : 0, sizeof secrets);
        if (trial > 1) {
            random_fill(secrets, sizeof secrets);
        }
        digest = steps = 0;
        trapping(step);
        __asm__ volatile("" : : : "memory");
        CHECK(steps > 5);
        digests[trial] = digest;
    }
    return memcmp(digests, digests + 1, sizeof digests - sizeof *digests) != 0;
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGTRAP, &action, NULL) == 0);
#define CHECK_REGISTERS(name, ...) CHECK(!varies(step_##name, true));
#define CHECK_PATH(name, ...) CHECK(!varies(step_##name, false));
    STEPS(CHECK_REGISTERS)
    VERDICTS(CHECK_PATH)
    CHECK(varies(step_index, true) && varies(step_branch, false));
    return 0;
}
