/* The NTT, and products in its domain. */
#include "mlkem/x86/kernels_avx512.h"
#include "mlkem/zetas.h"

void pqrig_mlkem_forward_avx512(pqrig_mlkem_poly *f) {
    PQRIG_ASSERT(mlkem_is_below(f->ring.c, MLKEM_Q));
    __m512i v[NTT16_VECTORS];
    ntt16_copy(v, AS_VECTORS(f->ring.c));
    ntt16_forward(v, false, ntt16_field_of(MLKEM_Q));
    ntt16_copy(AS_VECTORS(f->ntt.c), v);
    PQRIG_ASSERT(mlkem_is_below(f->ntt.c, MLKEM_NTT_BOUND));
}

void pqrig_mlkem_inverse_avx512(pqrig_mlkem_poly *f) {
    PQRIG_ASSERT(mlkem_is_below(f->ntt.c, MLKEM_Q));
    __m512i v[NTT16_VECTORS];
    ntt16_copy(v, AS_VECTORS(f->ntt.c));
    ntt16_inverse(v, MLKEM_LAST_SCALE, MLKEM_LAST_ZETA, ntt16_field_of(MLKEM_Q));
    ntt16_copy(AS_VECTORS(f->ring.c), v);
    PQRIG_ASSERT(mlkem_is_below(f->ring.c, MLKEM_Q));
}

void pqrig_mlkem_prepare_avx512(pqrig_mlkem_factor *out, const pqrig_mlkem_ntt *b) {
    ntt16_field field = ntt16_field_of(MLKEM_Q);
    ntt16_factor r_squared = ntt16_constant(MLKEM_R_SQUARED, field);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        __m512i scaled = ntt16_scale(AS_CONST_VECTORS(b->c)[i], r_squared, field);
        AS_VECTORS(out->even)[i] = ntt16_twisted(scaled, i, field);
        AS_VECTORS(out->odd)[i] = ntt16_swapped(scaled);
    }
}

/* The sums stay below 2 k q^2 < q R / 2, so one reduction at the end is enough. */
PQRIG_INLINE void dot(pqrig_mlkem_ntt *out, const pqrig_mlkem_ntt *a, size_t stride,
                      const pqrig_mlkem_factor *b, size_t k) {
    ntt16_field field = ntt16_field_of(MLKEM_Q);
    PQRIG_UNROLL(8)
    for (size_t i = 0; i < NTT16_VECTORS; i++) {
        ntt16_sums sums = {0};
        PQRIG_UNROLL(4)
        for (size_t j = 0; j < k; j++) {
            ntt16_add_product(&sums, AS_CONST_VECTORS(a[j * stride].c)[i],
                              AS_CONST_VECTORS(b[j].even)[i], AS_CONST_VECTORS(b[j].odd)[i]);
        }
        AS_VECTORS(out->c)[i] = ntt16_reduce_sums(sums, field);
    }
}

void pqrig_mlkem_dot_avx512(pqrig_mlkem_ntt *out, const pqrig_mlkem_ntt *a, size_t stride,
                            const pqrig_mlkem_factor *b, size_t k) {
    for (size_t j = 0; j < k; j++) {
        PQRIG_ASSERT(mlkem_is_below(a[j * stride].c, MLKEM_Q));
    }
    MLKEM_WITH_CONSTANT_RANK(dot, out, a, stride, b, k);
}
