/* Arithmetic modulo q, with 32-bit products only and no division. R is 2^16. */
#ifndef PQRIG_MLKEM_FIELD_H
#define PQRIG_MLKEM_FIELD_H

#include "common/compiler.h"
#include "common/secret.h"
#include "mlkem/params.h"

#define MLKEM_Q_INVERSE 62209 /* 1 / q modulo R */
#define MLKEM_R (-1044)       /* R modulo q */
#define MLKEM_R_SQUARED 1353  /* R^2 modulo q */
#define MLKEM_BARRETT 20159   /* 2^26 / q, rounded up */

/* 2^32 / q, and the next 16 bits of it. */
#define MLKEM_RECIPROCAL 1290167u
#define MLKEM_RECIPROCAL_LOW 26636

/* a / R modulo q. For |a| < q R / 2, the result is within |a| / R + q / 2 < q of zero. */
PQRIG_INLINE int32_t mlkem_montgomery(int32_t a) {
    PQRIG_ASSERT(a > -MLKEM_Q * 32768 && a < MLKEM_Q * 32768);
    int32_t multiple = (int32_t)((uint32_t)a * ((uint32_t)MLKEM_Q_INVERSE << 16)) >> 16;
    return (a - multiple * MLKEM_Q) >> 16;
}

/* Added before a reduction, so that it works on a positive number. */
#define MLKEM_OFFSET (10 * MLKEM_Q)

#ifndef PQRIG_STUDY_DIVISION

/* Barrett reduction of |a| <= 10 q, and so of any int16_t, to [0, q). The quotient is exact. */
PQRIG_INLINE int32_t mlkem_reduce(int32_t a) {
    PQRIG_ASSERT(a >= -MLKEM_OFFSET && a <= MLKEM_OFFSET);
    int32_t positive = a + MLKEM_OFFSET;
    return positive - (positive * MLKEM_BARRETT >> 26) * MLKEM_Q;
}

/* Compress_d (4.7) of any representative, for d <= 11. The whole part of a / q overflows out of
 * 32 bits, which leaves the fraction whose top d bits are wanted. Its error is below 2 units, and
 * no fraction is within 2^20 / q units of a tie. */
PQRIG_INLINE uint32_t mlkem_compress(int16_t a, unsigned d) {
    uint32_t fraction = (uint32_t)a * MLKEM_RECIPROCAL + (uint32_t)(a * MLKEM_RECIPROCAL_LOW >> 16);
    return (fraction + (UINT32_C(1) << (31 - d))) >> (32 - d);
}

#else /* Not constant-time. The barriers stop the compiler from substituting a multiplication. */

PQRIG_INLINE int32_t mlkem_reduce(int32_t a) {
    return (int32_t)((uint32_t)(a + MLKEM_OFFSET) % pqrig_barrier(MLKEM_Q));
}

PQRIG_INLINE uint32_t mlkem_compress(int16_t a, unsigned d) {
    uint32_t scaled = ((uint32_t)(a + MLKEM_OFFSET) << d) + MLKEM_Q / 2;
    return scaled / pqrig_barrier(MLKEM_Q) & ((UINT32_C(1) << d) - 1);
}

#endif

/* Decompress_d (4.8) of y < 2^d, in [0, q). Without the barrier, Clang sees that for d = 1 this
 * chooses between two constants, and may branch on a bit of the message. */
PQRIG_INLINE int16_t mlkem_decompress(uint32_t y, unsigned d) {
    return (int16_t)((pqrig_barrier(y) * MLKEM_Q + (UINT32_C(1) << (d - 1))) >> d);
}

#endif
