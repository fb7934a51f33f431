/* X25519 and Ed25519 on the ECC block, which docs/fpga-ecc.md describes. Hashing and the arithmetic
 * modulo L stay in software.
 *
 * Every access waits for the running command, so nothing here polls. */
#include "curve25519/constants.h"
#include "curve25519/schemes.h"
#include "firmware/ports/ibex/system.h"

/* As in rtl/ecc/ecc_program.sv. */
enum { U, V, TWO_D, X, Y, TABLE = 32 };
enum { LADDER = 1, COMB, ADD_MULTIPLE, TO_AFFINE, TO_MONTGOMERY, POWER = 9, WIPE };

#define ELEMENT(index) (PQRIG_ECC_BASE + CURVE25519_BYTES * (index))
#define SCALAR_ADDRESS (PQRIG_ECC_BASE + 0x1000)
#define COMMAND PQRIG_REGISTER(PQRIG_ECC_BASE + 0x1020)

#define WORDS(object) (sizeof(object) / 4)

static void multiply(uint32_t command, const curve25519_number *scalar) {
    pqrig_dma_write(SCALAR_ADDRESS, scalar, WORDS(*scalar));
    COMMAND = command;
}

/* The table is sent each time, so that an operation's cycles do not depend on the one before. */
static void comb(const curve25519_number *scalar) {
    pqrig_dma_write(ELEMENT(TABLE), pqrig_edwards_comb, WORDS(pqrig_edwards_comb));
    multiply(COMB, scalar);
}

static void read_and_wipe(void *out, size_t words) {
    pqrig_dma_read(out, ELEMENT(X), words);
    COMMAND = WIPE;
    (void)COMMAND; /* waits for the end */
}

static void ladder(curve25519_number *u, const curve25519_number *scalar, void *work) {
    (void)work;
    pqrig_dma_write(ELEMENT(U), u, WORDS(*u));
    multiply(LADDER, scalar);
    read_and_wipe(u, WORDS(*u));
}

static void base_u(curve25519_number *u, const curve25519_number *scalar, void *work) {
    (void)work;
    comb(scalar);
    COMMAND = TO_MONTGOMERY;
    read_and_wipe(u, WORDS(*u));
}

static void base_point(edwards_affine *point, const curve25519_number *scalar, void *work) {
    (void)work;
    comb(scalar);
    COMMAND = TO_AFFINE;
    read_and_wipe(point, WORDS(*point));
}

static void combine(edwards_affine *point, const curve25519_number *s, const curve25519_number *k,
                    void *work) {
    (void)work;
    pqrig_dma_write(ELEMENT(U), point, WORDS(*point));
    pqrig_dma_write(ELEMENT(TWO_D), &pqrig_edwards_two_d, WORDS(pqrig_edwards_two_d));
    comb(s);
    multiply(ADD_MULTIPLE, k);
    COMMAND = TO_AFFINE;
    pqrig_dma_read(point, ELEMENT(X), WORDS(*point));
}

static void power(curve25519_number *number, void *work) {
    (void)work;
    pqrig_dma_write(ELEMENT(U), number, WORDS(*number));
    COMMAND = POWER;
    pqrig_dma_read(number, ELEMENT(X), WORDS(*number));
}

static const curve25519_kernels kernels = {
    .ladder = ladder,
    .base_u = base_u,
    .base_point = base_point,
    .combine = combine,
    .power = power,
};

static const pqrig_oneshot_kem x25519[] = {X25519_ON(&kernels, 0)};
static const pqrig_oneshot_signer ed25519[] = {ED25519_ON(&kernels, 0)};
PQRIG_ACCELERATED_KEMS(x25519);
PQRIG_ACCELERATED_SIGNERS(ed25519);
