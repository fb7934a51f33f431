/* Coefficients from the bytes that a sponge gave (FIPS 204, section 7.3). */
#include "common/bytes.h"
#include "mldsa/x86/mldsa_avx2.h"

/* Appends the values whose bit is set in `kept` to `count` < 256 coefficients, as far as they fit.
 */
PQRIG_INLINE size_t append(int32_t c[MLDSA_N], size_t count, __m256i values, uint32_t kept) {
    __m256i digits = _mm256_set1_epi32((int32_t)pqrig_mldsa_positions_of_ones[kept]);
    __m256i order = _mm256_srlv_epi32(digits, _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    values = _mm256_permutevar8x32_epi32(values, order);
    if (count <= MLDSA_N - 8) {
        _mm256_storeu_si256((__m256i_u *)&c[count], values);
    } else {
        __m256i room = _mm256_set1_epi32((int32_t)(MLDSA_N - count));
        _mm256_maskstore_epi32(
            &c[count], _mm256_cmpgt_epi32(room, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)), values);
    }
    return count + (size_t)_mm_popcnt_u32(kept);
}

#define BLOCK_VECTORS (PQRIG_SHAKE128_RATE / 24)

PQRIG_INLINE __m256i candidates(const uint8_t *block, size_t vector) {
    const __m256i spread = _mm256_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1, 4,
                                            5, 6, -1, 7, 8, 9, -1, 10, 11, 12, -1, 13, 14, 15, -1);
    const uint8_t *first = block + 24 * vector;
    __m256i bytes = _mm256_loadu2_m128i((const __m128i_u *)(first + 8), (const __m128i_u *)first);
    return _mm256_and_si256(_mm256_shuffle_epi8(bytes, spread), _mm256_set1_epi32((1 << 23) - 1));
}

PQRIG_INLINE uint32_t below_q(__m256i values) {
    return mldsa_signs(_mm256_sub_epi32(values, _mm256_set1_epi32(MLDSA_Q)));
}

/* Stores the first candidates as they come, and says whether none had to be rejected. */
PQRIG_INLINE bool take_all(int32_t *c, const uint8_t *block, size_t vectors) {
    __m256i largest = _mm256_setzero_si256();
    PQRIG_UNROLL(7)
    for (size_t i = 0; i < vectors; i++) {
        __m256i values = candidates(block, i);
        _mm256_storeu_si256((__m256i_u *)&c[8 * i], values);
        largest = _mm256_max_epi32(largest, values);
    }
    return below_q(largest) == 0xFF;
}

/* Nineteen blocks in twenty have nothing to reject, and four polynomials in five. */
size_t pqrig_mldsa_take_uniform_avx2(int32_t c[MLDSA_N], size_t count, const uint8_t *block) {
    const size_t whole = 8 * BLOCK_VECTORS, rest = MLDSA_N % whole;
    if (count + whole <= MLDSA_N && take_all(c + count, block, BLOCK_VECTORS)) {
        return count + whole;
    }
    if (count + rest == MLDSA_N && take_all(c + count, block, rest / 8)) {
        return MLDSA_N;
    }
    for (size_t i = 0; i < BLOCK_VECTORS && count < MLDSA_N; i++) {
        __m256i values = candidates(block, i);
        count = append(c, count, values, below_q(values));
    }
    return count;
}

size_t pqrig_mldsa_take_bounded_avx2(int32_t c[MLDSA_N], size_t count, const uint8_t *block,
                                     int32_t eta) {
    /* A lookup within a register takes constant time. For eta = 4, what is kept is its own residue.
     */
    const __m256i residues = _mm256_broadcastsi128_si256(
        eta == 2 ? _mm_setr_epi8(0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0)
                 : _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0));
    const __m256i limit = _mm256_set1_epi32(eta == 2 ? 15 : 9);
    for (size_t offset = 0; offset < PQRIG_SHAKE256_RATE && count < MLDSA_N; offset += 4) {
        __m256i word = _mm256_set1_epi32((int32_t)pqrig_load32(block + offset));
        __m256i halves = _mm256_and_si256(
            _mm256_srlv_epi32(word, _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28)),
            _mm256_set1_epi32(15));
        uint32_t kept = mldsa_signs(_mm256_sub_epi32(halves, limit));
        /* Which half bytes are dropped says nothing of those that are kept. */
        PQRIG_DECLASSIFY(&kept, sizeof kept);
        count = append(
            c, count,
            _mm256_sub_epi32(_mm256_set1_epi32(eta), _mm256_shuffle_epi8(residues, halves)), kept);
    }
    return count;
}
