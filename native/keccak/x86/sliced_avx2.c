/* Sixteen streams of one public seed, sliced so that a rotation is one instruction, not three.
 *
 * A byte holds the same bit of eight states, and each half of a register has eight states of its
 * own. A lane is four registers, its pieces: byte u of piece j is bit 4u + j. So a rotation renames
 * the pieces and turns their bytes. The states stay in this form, and only their output leaves it.
 */
#include <immintrin.h>

#include "common/bytes.h"
#include "keccak/rho.h"
#include "keccak/x86/keccak_avx2.h"

#define PIECES 4
#define RATE_LANES (PQRIG_SHAKE128_RATE / 8)

typedef __m256i lane[PIECES];

/* Piece j of a lane that is the same in all states. */
PQRIG_INLINE __m256i spread(uint64_t word, unsigned j) {
    const __m128i twice = _mm_setr_epi8(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7);
    __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi64x((long long)word),
                                        _mm256_broadcastsi128_si256(twice));
    __m256i bits = _mm256_set1_epi16((short)(0x1001 << j));
    return _mm256_cmpeq_epi8(bytes & bits, bits);
}

/* Piece j of a rotated lane comes from this piece, through `turned`. */
PQRIG_INLINE unsigned source_piece(unsigned j, unsigned bits) {
    return (j - bits) % PIECES;
}

/* The instruction needs a literal. Once the rounds are unrolled, one case is left. */
PQRIG_INLINE __m256i turned(__m256i piece, unsigned j, unsigned bits) {
#define TURN(n)                                                                                    \
    case n:                                                                                        \
        return _mm256_alignr_epi8(piece, piece, n)
#define TURN_THREE(n)                                                                              \
    TURN(n);                                                                                       \
    TURN(n + 1);                                                                                   \
    TURN(n + 2)
    switch ((j - bits) % 64 / PIECES) {
        TURN_THREE(1);
        TURN_THREE(4);
        TURN_THREE(7);
        TURN_THREE(10);
        TURN_THREE(13);
    }
    return piece;
}

/* `parity` holds the column parities of `in` on entry, and those of `out` on return. */
static PQRIG_NOINLINE void sliced_round(lane *restrict out, lane *restrict in,
                                        lane *restrict parity, uint64_t constant) {
    lane theta[5];
    PQRIG_UNROLL(20)
    for (unsigned i = 0; i < 5 * PIECES; i++) {
        unsigned x = i % 5, j = i / 5;
        theta[x][j] =
            parity[(x + 4) % 5][j] ^ turned(parity[(x + 1) % 5][source_piece(j, 1)], j, 1);
    }
    PQRIG_UNROLL(4)
    for (unsigned j = 0; j < PIECES; j++) {
        __m256i sums[5] = {0};
        PQRIG_UNROLL(5)
        for (unsigned y = 0; y < 5; y++) {
            __m256i moved[5];
            __asm__ volatile("" : : "r"(theta), "r"(out) : "memory"); /* or the compiler spills */
            PQRIG_UNROLL(5)
            for (unsigned x = 0; x < 5; x++) {
                unsigned column = (x + 3 * y) % 5, source = column + 5 * x; /* pi */
                unsigned bits = rho_offsets[source], from = source_piece(j, bits);
                moved[x] = turned(in[source][from] ^ theta[column][from], j, bits);
            }
            PQRIG_UNROLL(5)
            for (unsigned x = 0; x < 5; x++) {
                __m256i result = moved[x] ^ (~moved[(x + 1) % 5] & moved[(x + 2) % 5]);
                if (x == 0 && y == 0) {
                    result ^= spread(constant, j);
                }
                out[x + 5 * y][j] = result;
                sums[x] ^= result;
                __asm__("" : "+x"(sums[x])); /* summed now, while `result` is in a register */
            }
        }
        PQRIG_UNROLL(5)
        for (unsigned x = 0; x < 5; x++) {
            parity[x][j] = sums[x];
        }
    }
}

/* In each byte, exchanges the bits of `low` that have `gap` in their index with those of `high`
 * that do not. */
PQRIG_INLINE void exchange_bits(__m256i *low, __m256i *high, int gap) {
    const __m256i mask = _mm256_set1_epi8(gap == 1 ? 0x55 : gap == 2 ? 0x33 : 0x0F);
    __m256i change = (_mm256_srli_epi64(*low, gap) ^ *high) & mask;
    *high ^= change;
    *low ^= _mm256_slli_epi64(change, gap);
}

/* Each state's first lanes in the standard's order, two at a time. */
static void unslice(uint64_t blocks[PQRIG_SLICED_WAYS][PQRIG_STATE_WORDS], lane *state) {
    const __m256i evens_first = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15));
    for (size_t i = 0; i < RATE_LANES; i += 2) {
        __m256i
            v[8]; /* v[k] has bit k of each byte of both lanes; in the end, states k and k + 8 */
        PQRIG_UNROLL(4)
        for (unsigned j = 0; j < PIECES; j++) {
            __m256i first = _mm256_shuffle_epi8(state[i][j], evens_first);
            __m256i second = _mm256_shuffle_epi8(state[i + 1][j], evens_first);
            v[j] = _mm256_unpacklo_epi64(first, second);
            v[j + PIECES] = _mm256_unpackhi_epi64(first, second);
        }
        PQRIG_UNROLL(24)
        for (int step = 0; step < 3 * 8; step++) {
            int gap = 1 << step / 8, k = step % 8;
            if ((k & gap) == 0) {
                exchange_bits(&v[k], &v[k + gap], gap);
            }
        }
        PQRIG_UNROLL(8)
        for (unsigned k = 0; k < 8; k++) {
            _mm256_storeu2_m128i((__m128i *)&blocks[k + 8][i], (__m128i *)&blocks[k][i], v[k]);
        }
    }
}

/* The padded block of seed || nonce. */
static void start(lane *state, lane *parity, const pqrig_job *jobs, size_t count) {
    uint64_t words[PQRIG_KECCAK_LANES] = {0};
    pqrig_copy(words, jobs->in[0].data, 32);
    words[4] = (uint64_t)PQRIG_KECCAK_SUFFIX(PQRIG_SHAKE128) << 16;
    words[RATE_LANES - 1] = UINT64_C(1) << 63;
    for (unsigned j = 0; j < PIECES; j++) {
        for (size_t i = 0; i < PQRIG_KECCAK_LANES; i++) {
            state[i][j] = spread(words[i], j);
        }
        for (size_t w = 0; w < count; w++) { /* a nonce reaches only a piece's first bytes */
            uint64_t place = UINT64_C(0x0101010101010101) << w % 8;
            __m256i own = w < 8 ? _mm256_setr_epi64x((long long)place, 0, 0, 0)
                                : _mm256_setr_epi64x(0, 0, (long long)place, 0);
            state[4][j] |= spread(jobs[w].nonce, j) & own;
        }
        for (size_t x = 0; x < 5; x++) {
            parity[x][j] = state[x][j] ^ state[x + 5][j] ^ state[x + 10][j] ^ state[x + 15][j] ^
                           state[x + 20][j];
        }
    }
}

void pqrig_keccak_sample_sliced_avx2(const pqrig_job *jobs, size_t count) {
    _Alignas(64) uint64_t blocks[PQRIG_SLICED_WAYS][PQRIG_STATE_WORDS];
    lane state[PQRIG_KECCAK_LANES], other[PQRIG_KECCAK_LANES], parity[5];
    size_t made[PQRIG_SLICED_WAYS] = {0};
    PQRIG_ASSERT(count > 0 && count <= PQRIG_SLICED_WAYS);
    PQRIG_ASSERT(jobs->wanted > 0 && jobs->in[0].bytes == 32 && jobs->nonce_bytes == 2);
    start(state, parity, jobs, count);
    for (size_t busy = count; busy > 0;) {
        for (unsigned round = 0; round < PQRIG_KECCAK_ROUNDS; round += 2) {
            sliced_round(other, state, parity, pqrig_keccak_round_constants[round]);
            sliced_round(state, other, parity, pqrig_keccak_round_constants[round + 1]);
        }
        unslice(blocks, state);
        for (size_t w = 0; w < count; w++) {
            if (made[w] < jobs[w].wanted) {
                made[w] = jobs[w].sample(jobs[w].out, made[w], (const uint8_t *)blocks[w]);
                busy -= made[w] >= jobs[w].wanted;
            }
        }
    }
}
