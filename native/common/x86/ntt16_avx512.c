/* The twiddles, from their definition. */
#include "common/x86/ntt16_avx512.h"
#include "common/x86/repeat.h"

/* POWER_p_i is r^(2^i) modulo p. */
#define SQUARE(p, i, before) POWER_##p##_##i = POWER_##p##_##before * POWER_##p##_##before % p
#define POWERS(p, r)                                                                               \
    POWER_##p##_0 = r, SQUARE(p, 1, 0), SQUARE(p, 2, 1), SQUARE(p, 3, 2), SQUARE(p, 4, 3),         \
    SQUARE(p, 5, 4), SQUARE(p, 6, 5)
enum { POWERS(3329, 17), POWERS(7681, 198) };

#define TIMES(k, p, i) *((k) >> (6 - i) & 1 ? POWER_##p##_##i : 1) % p
#define RESIDUE(k, p)                                                                              \
    (65536 % p TIMES(k, p, 0) TIMES(k, p, 1) TIMES(k, p, 2) TIMES(k, p, 3) TIMES(k, p, 4)          \
                 TIMES(k, p, 5) TIMES(k, p, 6))
#define ROOT(k, p) ((RESIDUE(k, p) + p / 2) % p - p / 2)

#define WORDS(low, high) (int32_t)((uint16_t)(low) | (uint32_t)(high) << 16)
#define ROOTS(k, p, times) (int32_t)((uint16_t)(ROOT(k, p) * (times)) * 0x10001u)
#define GAMMAS(k, p, times)                                                                        \
    WORDS(((65536 + p / 2) % p - p / 2) * (times), ROOT(64 + k / 2, p) * (k % 2 ? -1 : 1) * (times))

#define FACTORS(F, p)                                                                              \
    {                                                                                              \
        {REPEAT128(F, 0, p, 1)}, {                                                                 \
            REPEAT128(F, 0, p, NTT16_INVERSE_OF(p))                                                \
        }                                                                                          \
    }
const pqrig_ntt16_tables pqrig_ntt16_3329 = {FACTORS(ROOTS, 3329), FACTORS(GAMMAS, 3329)};
const pqrig_ntt16_tables pqrig_ntt16_7681 = {FACTORS(ROOTS, 7681), FACTORS(GAMMAS, 7681)};
