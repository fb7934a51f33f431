/* The schedule at widths that this CPU may not have. */
#include "jobs.h"

static unsigned ways;

static void permute_in_turn(uint64_t *const states[], unsigned busy) {
    CHECK(busy >= 2 && busy <= ways);
    for (unsigned w = 0; w < ways; w++) {
        if (w < busy) {
            pqrig_keccak_permute(states[w]);
        } else {
            memset(states[w], 0xA5, 8 * PQRIG_STATE_WORDS);
        }
    }
}

int main(void) {
    for (ways = 2; ways <= PQRIG_MAX_WAYS; ways *= 2) {
        check_jobs(&(pqrig_keccak){ways, pqrig_keccak_permute, permute_in_turn, NULL});
    }
}
