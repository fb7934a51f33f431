/* c s in bytes: a whole polynomial fits in four registers. */
#include "mldsa/x86/mldsa_avx512.h"

/* At most 127 / eta terms, so that no byte overflows. */
PQRIG_INLINE void sum_terms(__m512i bytes[4], const uint16_t *exponents, unsigned count,
                            const mldsa_rotations *s) {
    bytes[0] = bytes[1] = bytes[2] = bytes[3] = _mm512_setzero_si512();
    for (unsigned term = 0; term < count; term++) {
        const int8_t *window = mldsa_rotated(s, exponents[term]);
        PQRIG_UNROLL(4)
        for (size_t i = 0; i < 4; i++) {
            bytes[i] = _mm512_add_epi8(bytes[i], _mm512_loadu_si512(window + 64 * i));
        }
    }
}

/* Bytes 16 quarter to 16 quarter + 15, widened. */
PQRIG_INLINE __m512i widened(__m512i bytes, size_t quarter) {
    places order = (IN_ORDER + 16 * (int32_t)quarter) << 24;
    return _mm512_srai_epi32(_mm512_permutexvar_epi8((__m512i)order, bytes), 24);
}

static void add_terms(mldsa_poly *sum, const uint16_t *exponents, unsigned count,
                      const mldsa_rotations *s) {
    __m512i bytes[4];
    sum_terms(bytes, exponents, count, s);
    PQRIG_UNROLL(16)
    for (size_t i = 0; i < MLDSA_VECTORS; i++) {
        mldsa_store(sum->c, i,
                    _mm512_add_epi32(mldsa_load(sum->c, i), widened(bytes[i / 4], i % 4)));
    }
}

void pqrig_mldsa_add_product_avx512(mldsa_poly *sum, const mldsa_params *p,
                                    const mldsa_challenge *c, const mldsa_rotations *s) {
    unsigned first = p->beta <= INT8_MAX ? p->tau : p->tau / 2;
    add_terms(sum, c->exponents, first, s);
    if (first < p->tau) {
        add_terms(sum, c->exponents + first, p->tau - first, s);
    }
}
