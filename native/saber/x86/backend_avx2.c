/* The AVX2 backend: packing and sampling around the NTT of ntt_avx2.c.
 *
 * Eight fields of w bits are w bytes, so each 128-bit half of a register handles one such group,
 * by shuffles that are computed from w. */
#include <immintrin.h>

#include "keccak/x86/keccak_avx2.h"
#include "saber/host/backend.h"
#include "saber/x86/saber_avx2.h"

/* A field's last two bytes, the byte before those, and the power of two that lifts the field to
 * the top of a word. A negative index gives zero. */
typedef struct {
    __m256i upper, lower, lift;
} unpacking;

/* For groups that start `lead` bytes into their 16. */
PQRIG_INLINE unpacking unpacking_of(unsigned bits, unsigned lead) {
    const __m256i ordinals = _mm256_setr_epi16(1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8);
    const __m256i lifts = _mm256_set1_epi64x(0x0102040810204080);
    __m256i end = _mm256_mullo_epi16(ordinals, _mm256_set1_epi16((int16_t)bits));
    __m256i last_bit = _mm256_add_epi16(end, _mm256_set1_epi16((int16_t)(8 * lead - 1)));
    __m256i last_byte = _mm256_srli_epi16(last_bit, 3);
    __m256i twice = _mm256_or_si256(last_byte, _mm256_slli_epi16(last_byte, 8));
    __m256i lift_index = _mm256_or_si256(_mm256_and_si256(last_bit, _mm256_set1_epi16(7)),
                                         _mm256_set1_epi16(INT16_MIN));
    return (unpacking){_mm256_sub_epi8(twice, _mm256_set1_epi16(0x0001)),
                       _mm256_sub_epi8(twice, _mm256_set1_epi16(0x0240)),
                       _mm256_shuffle_epi8(lifts, lift_index)};
}

/* Sixteen signed fields. The second half of a polynomial is loaded by the 16 bytes that end with
 * each group, so that no load passes either end. */
PQRIG_INLINE __m256i unpack_vector(const uint8_t *packed, unsigned bits, size_t half, size_t i) {
    unsigned lead = half == 0 ? 0 : 16 - bits;
    unpacking how = unpacking_of(bits, lead);
    const uint8_t *in = packed + (2 * bits * (half * SABER_VECTORS / 2 + i) - lead);
    __m256i bytes = _mm256_loadu2_m128i((const __m128i_u *)(in + bits), (const __m128i_u *)in);
    __m256i top = _mm256_mullo_epi16(_mm256_shuffle_epi8(bytes, how.upper), how.lift);
    if (bits > 10) { /* narrower fields never span three bytes */
        __m256i rest = _mm256_mulhi_epu16(_mm256_shuffle_epi8(bytes, how.lower), how.lift);
        top = _mm256_or_si256(top, rest);
    }
    return _mm256_sra_epi16(top, _mm_cvtsi32_si128((int)(16 - bits)));
}

static void transform_packed(saber_ntt *out, const uint8_t *packed, unsigned bits) {
    __m256i *vector = (__m256i *)out->narrow[1];
    for (size_t half = 0; half < 2; half++) {
        for (size_t i = 0; i < SABER_VECTORS / 2; i++) {
            *vector++ = unpack_vector(packed, bits, half, i);
        }
    }
    pqrig_saber_forward_avx2(out, out->narrow[1]);
}

/* The ones in each word's low 12 bits. VPSHUFB's table is a register, so no address depends on
 * the secret. */
PQRIG_INLINE __m256i count_ones(__m256i fields) {
    const __m256i ones =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    __m256i outer = _mm256_and_si256(fields, _mm256_set1_epi16(0x0F0F));
    __m256i middle = _mm256_and_si256(_mm256_srli_epi16(fields, 4), _mm256_set1_epi16(0x000F));
    __m256i counts =
        _mm256_add_epi8(_mm256_shuffle_epi8(ones, outer), _mm256_shuffle_epi8(ones, middle));
    return _mm256_maddubs_epi16(counts, _mm256_set1_epi8(1));
}

/* As pqrig_saber_sample: flip the high half, count, subtract mu/2. */
static void transform_noise(saber_ntt *out, saber_poly *secret, const uint8_t *noise, unsigned mu) {
    __m256i field = _mm256_set1_epi16((int16_t)((1 << mu) - 1));
    __m256i high_half = _mm256_set1_epi16((int16_t)((1 << mu) - (1 << mu / 2)));
    __m256i limit = _mm256_set1_epi16((int16_t)(mu / 2));
    __m256i *vector = (__m256i *)secret->coefficients;
    for (size_t half = 0; half < 2; half++) {
        for (size_t i = 0; i < SABER_VECTORS / 2; i++) {
            __m256i coins = _mm256_and_si256(unpack_vector(noise, mu, half, i), field);
            *vector++ = _mm256_sub_epi16(count_ones(_mm256_xor_si256(coins, high_half)), limit);
        }
    }
    pqrig_saber_forward_avx2(out, (const int16_t *)secret->coefficients);
}

static void add_packed(saber_poly *sum, const uint8_t *packed, unsigned bits, int factor) {
    __m256i factors = _mm256_set1_epi16((int16_t)factor);
    __m256i *vector = (__m256i *)sum->coefficients;
    for (size_t half = 0; half < 2; half++) {
        for (size_t i = 0; i < SABER_VECTORS / 2; i++, vector++) {
            __m256i term = _mm256_mullo_epi16(unpack_vector(packed, bits, half, i), factors);
            *vector = _mm256_add_epi16(*vector, term);
        }
    }
}

/* Joins each group of eight fields into the first `bits` bytes of its half. */
PQRIG_INLINE __m256i join_fields(__m256i fields, unsigned bits) {
    __m256i twos = _mm256_madd_epi16(fields, _mm256_set1_epi32(1 | 1 << (16 + bits)));
    __m256i gap = _mm256_set1_epi64x(32 - 2 * bits);
    __m256i fours = _mm256_srlv_epi64(_mm256_sllv_epi32(twos, gap), gap);
    long long width = 4 * bits;
    __m256i second = _mm256_shuffle_epi32(fours, 0xEE);
    __m256i low = _mm256_sllv_epi64(second, _mm256_setr_epi64x(width, 64, width, 64));
    __m256i rest = _mm256_srlv_epi64(fours, _mm256_setr_epi64x(0, 64 - width, 0, 64 - width));
    return _mm256_or_si256(low, rest);
}

/* Stores of 16 bytes overrun their group, so the bytes gather in `poly`, behind the reads. */
static void pack(uint8_t *out, saber_poly *poly, unsigned bits, unsigned addend, unsigned shift) {
    __m256i *vectors = (__m256i *)poly->coefficients;
    __m256i addends = _mm256_set1_epi16((int16_t)addend);
    __m256i mask = _mm256_set1_epi16((int16_t)((1 << bits) - 1));
    uint8_t *next = (uint8_t *)vectors;
    for (size_t i = 0; i < SABER_VECTORS; i++, next += 2 * bits) {
        __m256i sum = _mm256_add_epi16(vectors[i], addends);
        __m256i shifted = _mm256_srl_epi16(sum, _mm_cvtsi32_si128((int)shift));
        __m256i groups = join_fields(_mm256_and_si256(shifted, mask), bits);
        _mm_storeu_si128((__m128i_u *)next, _mm256_castsi256_si128(groups));
        _mm_storeu_si128((__m128i_u *)(next + bits), _mm256_extracti128_si256(groups, 1));
    }
    for (size_t i = 0; i < bits; i++) {
        _mm256_storeu_si256((__m256i_u *)out + i, vectors[i]);
    }
}

SABER_BACKEND(pqrig_saber_avx2, pqrig_keccak_avx2, .transform_packed = transform_packed,
              .transform_noise = transform_noise, .multiply = pqrig_saber_multiply_avx2,
              .invert = pqrig_saber_invert_avx2, .add_packed = add_packed, .pack = pack);
