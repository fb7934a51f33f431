/* The table that AVX2 rejection sampling compacts by. */
#include "check.h"
#include "mldsa/x86/mldsa_avx2.h"

int main(void) {
    for (unsigned mask = 0; mask < 256; mask++) {
        uint32_t digits = 0;
        for (unsigned bit = 8; bit-- > 0;) {
            digits = mask >> bit & 1 ? digits << 4 | bit : digits;
        }
        CHECK(pqrig_mldsa_positions_of_ones[mask] == digits);
    }
}
