/* SHA-512 (FIPS 180-4), which Ed25519 hashes with. */
#ifndef PQRIG_CURVE25519_SHA512_H
#define PQRIG_CURVE25519_SHA512_H

#include <stddef.h>
#include <stdint.h>

#define SHA512_BLOCK_BYTES 128
#define SHA512_DIGEST_BYTES 64

/* Holds its input's last block, so wipe it after hashing a secret. */
typedef struct {
    uint64_t hash[8];
    union {
        uint8_t bytes[SHA512_BLOCK_BYTES];
        uint64_t schedule[16];
    } block;
    uint64_t total_bytes;
} pqrig_sha512;

void pqrig_sha512_start(pqrig_sha512 *state);
void pqrig_sha512_absorb(pqrig_sha512 *state, const void *in, size_t bytes);
void pqrig_sha512_finish(uint8_t digest[SHA512_DIGEST_BYTES], pqrig_sha512 *state);

#endif
