/* The AVX2 NTT's tables. */
#include "products.h"
#include "saber/x86/saber_avx2.h"

static void check_twiddles(const saber_twiddles *table, int prime) {
    int64_t root = least_root(7, prime);
    for (unsigned k = 0; k < 128; k++) {
        CHECK(table->roots[k] == twiddle(root, k, 7, 16, prime));
        CHECK((int16_t)(table->quotients[k] * prime) == table->roots[k]);
    }
}

int main(void) {
    check_twiddles(&pqrig_saber_twiddles_avx2[0], SABER_PRIME_0);
    check_twiddles(&pqrig_saber_twiddles_avx2[1], SABER_PRIME_1);
    return 0;
}
