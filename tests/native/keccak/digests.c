/* Prints "mode length hex" for the first `length` bytes of 0, 1, 2, ..., by every routine. */
#include "check.h"
#include "keccak/keccak.h"

enum { LONGEST = 2 * PQRIG_SHAKE128_RATE + 9, BLOCKS = 3 };

static uint8_t input[LONGEST + 3];

static void hash_in_pieces(uint8_t *out, size_t out_bytes, pqrig_keccak_mode mode, size_t length) {
    pqrig_sponge sponge;
    pqrig_sponge_init(&sponge, pqrig_keccak_permute, mode);
    for (size_t done = 0, step; done < length; done += step) {
        step = random_word() % (length - done + 1);
        pqrig_sponge_absorb(&sponge, input + done, step);
    }
    pqrig_sponge_finish(&sponge);
    size_t rate = PQRIG_KECCAK_RATE(mode);
    memcpy(out, pqrig_sponge_block(&sponge), rate);
    for (size_t done = rate, step; done < out_bytes; done += step) {
        step = random_word() % (out_bytes - done + 1);
        pqrig_sponge_squeeze(out + done, step, &sponge);
    }
}

int main(void) {
    const pqrig_keccak_mode modes[] = {PQRIG_SHAKE128, PQRIG_SHAKE256, PQRIG_SHA3_256,
                                       PQRIG_SHA3_512};
    const char *names[] = {"shake_128", "shake_256", "sha3_256", "sha3_512"};
    for (size_t i = 0; i < sizeof input; i++) {
        input[i] = (uint8_t)i;
    }
    for (size_t m = 0; m < COUNT(modes); m++) {
        for (size_t length = 0; length <= LONGEST; length++) {
            uint8_t whole[400], pieces[400];
            pqrig_hash(whole, sizeof whole, pqrig_keccak_permute, modes[m], input, length / 3,
                       input + length / 3, length - length / 3);
            hash_in_pieces(pieces, sizeof pieces, modes[m], length);
            CHECK_SAME(whole, pieces, sizeof whole);
            printf("%s %zu ", names[m], length);
            for (size_t i = 0; i < sizeof whole; i++) {
                printf("%02x", whole[i]);
            }
            puts("");
        }
    }
}
