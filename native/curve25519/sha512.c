#include "curve25519/sha512.h"

#include "common/bytes.h"
#include "common/secret.h"

#define ROUNDS 80
#define LENGTH_BYTES 16

/* The first 64 bits of the fractional parts of the first primes' square roots (section 5.3.5), */
static const uint64_t initial_hash[8] = {
    0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1,
    0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179,
};

/* and of their cube roots (section 4.2.3). */
static const uint64_t round_constants[ROUNDS] = {
    0x428A2F98D728AE22, 0x7137449123EF65CD, 0xB5C0FBCFEC4D3B2F, 0xE9B5DBA58189DBBC,
    0x3956C25BF348B538, 0x59F111F1B605D019, 0x923F82A4AF194F9B, 0xAB1C5ED5DA6D8118,
    0xD807AA98A3030242, 0x12835B0145706FBE, 0x243185BE4EE4B28C, 0x550C7DC3D5FFB4E2,
    0x72BE5D74F27B896F, 0x80DEB1FE3B1696B1, 0x9BDC06A725C71235, 0xC19BF174CF692694,
    0xE49B69C19EF14AD2, 0xEFBE4786384F25E3, 0x0FC19DC68B8CD5B5, 0x240CA1CC77AC9C65,
    0x2DE92C6F592B0275, 0x4A7484AA6EA6E483, 0x5CB0A9DCBD41FBD4, 0x76F988DA831153B5,
    0x983E5152EE66DFAB, 0xA831C66D2DB43210, 0xB00327C898FB213F, 0xBF597FC7BEEF0EE4,
    0xC6E00BF33DA88FC2, 0xD5A79147930AA725, 0x06CA6351E003826F, 0x142929670A0E6E70,
    0x27B70A8546D22FFC, 0x2E1B21385C26C926, 0x4D2C6DFC5AC42AED, 0x53380D139D95B3DF,
    0x650A73548BAF63DE, 0x766A0ABB3C77B2A8, 0x81C2C92E47EDAEE6, 0x92722C851482353B,
    0xA2BFE8A14CF10364, 0xA81A664BBC423001, 0xC24B8B70D0F89791, 0xC76C51A30654BE30,
    0xD192E819D6EF5218, 0xD69906245565A910, 0xF40E35855771202A, 0x106AA07032BBD1B8,
    0x19A4C116B8D2D0C8, 0x1E376C085141AB53, 0x2748774CDF8EEB99, 0x34B0BCB5E19B48A8,
    0x391C0CB3C5C95A63, 0x4ED8AA4AE3418ACB, 0x5B9CCA4F7763E373, 0x682E6FF3D6B2B8A3,
    0x748F82EE5DEFB2FC, 0x78A5636F43172F60, 0x84C87814A1F0AB72, 0x8CC702081A6439EC,
    0x90BEFFFA23631E28, 0xA4506CEBDE82BDE9, 0xBEF9A3F7B2C67915, 0xC67178F2E372532B,
    0xCA273ECEEA26619C, 0xD186B8C721C0C207, 0xEADA7DD6CDE0EB1E, 0xF57D4F7FEE6ED178,
    0x06F067AA72176FBA, 0x0A637DC5A2C898A6, 0x113F9804BEF90DAE, 0x1B710B35131C471B,
    0x28DB77F523047D84, 0x32CAAB7B40C72493, 0x3C9EBE0A15C9BEBC, 0x431D67C49C100D4C,
    0x4CC5D4BECB3E42B6, 0x597F299CFC657E2A, 0x5FCB6FAB3AD6FAEC, 0x6C44198C4A475817,
};

PQRIG_INLINE uint64_t add(uint64_t a, uint64_t b) {
#ifdef __XTENSA__
    /* The ESP32 has neither a carry flag nor a comparison that sets a register, so compilers
     * carry with a branch. */
    uint32_t x = (uint32_t)a, y = (uint32_t)b, low = x + y;
    uint32_t carry = pqrig_barrier((x & y) | ((x | y) & ~low)) >> 31;
    return (uint64_t)((uint32_t)(a >> 32) + (uint32_t)(b >> 32) + carry) << 32 | low;
#else
    return a + b;
#endif
}

PQRIG_INLINE uint64_t rotate(uint64_t x, unsigned bits) {
    return x >> bits | x << (64 - bits);
}

PQRIG_INLINE uint64_t load_big_endian(const uint8_t in[8]) {
    uint64_t word = 0;
    PQRIG_UNROLL(8)
    for (unsigned i = 0; i < 8; i++) {
        word = word << 8 | in[i];
    }
    return word;
}

static void store_big_endian(uint8_t out[8], uint64_t word) {
    PQRIG_UNROLL(8)
    for (unsigned i = 0; i < 8; i++) {
        out[i] = (uint8_t)(word >> (56 - 8 * i));
    }
}

/* Section 6.4.2. The block turns into the last 16 words of the schedule. */
static void compress(pqrig_sha512 *state) {
    uint64_t *hash = state->hash, *w = state->block.schedule;
    for (unsigned t = 0; t < 16; t++) {
        w[t] = load_big_endian(state->block.bytes + 8 * t);
    }
    uint64_t a = hash[0], b = hash[1], c = hash[2], d = hash[3];
    uint64_t e = hash[4], f = hash[5], g = hash[6], h = hash[7];
    for (unsigned t = 0; t < ROUNDS; t++) {
        if (t >= 16) {
            uint64_t x = w[(t - 15) & 15], y = w[(t - 2) & 15];
            uint64_t sigmas =
                add(rotate(x, 1) ^ rotate(x, 8) ^ x >> 7, rotate(y, 19) ^ rotate(y, 61) ^ y >> 6);
            w[t & 15] = add(add(w[t & 15], w[(t - 7) & 15]), sigmas);
        }
        uint64_t t1 = add(add(h, w[t & 15]), round_constants[t]);
        t1 = add(add(t1, rotate(e, 14) ^ rotate(e, 18) ^ rotate(e, 41)), g ^ (e & (f ^ g)));
        uint64_t t2 = add(rotate(a, 28) ^ rotate(a, 34) ^ rotate(a, 39), b ^ ((a ^ b) & (b ^ c)));
        h = g, g = f, f = e, e = add(d, t1);
        d = c, c = b, b = a, a = add(t1, t2);
    }
    hash[0] = add(hash[0], a), hash[1] = add(hash[1], b);
    hash[2] = add(hash[2], c), hash[3] = add(hash[3], d);
    hash[4] = add(hash[4], e), hash[5] = add(hash[5], f);
    hash[6] = add(hash[6], g), hash[7] = add(hash[7], h);
}

void pqrig_sha512_start(pqrig_sha512 *state) {
    pqrig_copy(state->hash, initial_hash, sizeof initial_hash);
    state->total_bytes = 0;
}

static size_t filled_bytes(const pqrig_sha512 *state) {
    return (size_t)state->total_bytes & (SHA512_BLOCK_BYTES - 1);
}

void pqrig_sha512_absorb(pqrig_sha512 *state, const void *in, size_t bytes) {
    for (const uint8_t *next = in; bytes > 0;) {
        size_t filled = filled_bytes(state), room = SHA512_BLOCK_BYTES - filled;
        size_t taken = bytes < room ? bytes : room;
        pqrig_copy(state->block.bytes + filled, next, taken);
        state->total_bytes += taken;
        next += taken;
        bytes -= taken;
        if (taken == room) {
            compress(state);
        }
    }
}

/* Section 5.1.2. */
void pqrig_sha512_finish(uint8_t digest[SHA512_DIGEST_BYTES], pqrig_sha512 *state) {
    uint8_t *block = state->block.bytes;
    size_t filled = filled_bytes(state);
    block[filled++] = 0x80;
    pqrig_zero(block + filled, SHA512_BLOCK_BYTES - filled);
    if (filled > SHA512_BLOCK_BYTES - LENGTH_BYTES) {
        compress(state);
        pqrig_zero(block, SHA512_BLOCK_BYTES);
    }
    store_big_endian(block + SHA512_BLOCK_BYTES - 8, state->total_bytes << 3);
    compress(state);
    for (unsigned i = 0; i < 8; i++) {
        store_big_endian(digest + 8 * i, state->hash[i]);
    }
}
