/* The only home of masks, conditional copies, optimiser barriers, wiping and declassification. */
#ifndef PQRIG_COMMON_SECRET_H
#define PQRIG_COMMON_SECRET_H

#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"

/* Says that these bytes, though computed from secrets, are public from here on. The Valgrind
 * check trusts every use, so each one gives its reason. */
#ifdef PQRIG_VALGRIND
#include <valgrind/memcheck.h>
#define PQRIG_DECLASSIFY(address, bytes) ((void)VALGRIND_MAKE_MEM_DEFINED(address, bytes))
#else
#define PQRIG_DECLASSIFY(address, bytes) ((void)(address), (void)(bytes))
#endif

/* Hides a value's range from the optimiser, which could otherwise turn a mask into a branch. */
PQRIG_INLINE uint32_t pqrig_barrier(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

/* Masks are all ones when the condition holds and zero otherwise. */
PQRIG_INLINE uint32_t pqrig_mask_negative(int32_t value) {
    return pqrig_barrier((uint32_t)(value >> 31));
}

PQRIG_INLINE uint32_t pqrig_mask_nonzero(uint32_t value) {
    return pqrig_mask_negative((int32_t)(pqrig_barrier(0 - value) | value));
}

/* bit is 0 or 1. */
PQRIG_INLINE uint32_t pqrig_mask_bit(uint32_t bit) {
    return 0 - pqrig_barrier(bit);
}

PQRIG_INLINE uint32_t pqrig_select(uint32_t mask, uint32_t if_set, uint32_t if_clear) {
    return if_clear ^ (mask & (if_set ^ if_clear));
}

/* a + b. Xtensa has no carry flag, and its compilers would find the carry with a branch. */
PQRIG_INLINE int64_t pqrig_add64(int64_t a, int64_t b) {
#ifdef __XTENSA__
    uint32_t x = (uint32_t)a, y = (uint32_t)b, low = pqrig_barrier(x + y);
    uint32_t carry = ((x & y) | ((x | y) & ~low)) >> 31;
    uint32_t high = (uint32_t)(a >> 32) + (uint32_t)(b >> 32) + carry;
    return (int64_t)((uint64_t)high << 32 | low);
#else
    return a + b;
#endif
}

PQRIG_INLINE uint32_t pqrig_mask_differ(const uint8_t *a, const uint8_t *b, size_t bytes) {
    uint8_t difference = 0;
    for (size_t i = 0; i < bytes; i++) {
        difference |= a[i] ^ b[i];
    }
    return pqrig_mask_nonzero(pqrig_barrier(difference));
}

PQRIG_INLINE void pqrig_copy_if(uint8_t *out, const uint8_t *in, size_t bytes, uint32_t mask) {
    for (size_t i = 0; i < bytes; i++) {
        out[i] = (uint8_t)pqrig_select(mask, in[i], out[i]);
    }
}

/* Zeroes memory even when nothing reads it again. */
PQRIG_INLINE void pqrig_wipe(void *secret, size_t bytes) {
    __builtin_memset(secret, 0, bytes);
    __asm__ volatile("" : : "r"(secret) : "memory");
}

#endif
