/* Two layers to a pass, which halves the loads and stores and still fits Xtensa's registers. */
#include "saber/ntt.h"

#include <stdbool.h>

#include "common/secret.h"

#define PRIME_INVERSE UINT32_C(4278194177) /* modulo 2^32 */

/* 2^64 / 256 mod p: undoes the inverse NTT's doublings and two Montgomery reductions. */
#define INVERSE_SCALE (-393184)

const int32_t pqrig_saber_twiddles[SABER_N] = {
    524160,    -6759380,  13499153,  -11611772, 10764447,  -14056826, 9265027,   5611999,
    -2200199,  -9426196,  10149685,  3198144,   -649880,   1140056,   -9550133,  -6177812,
    -811870,   16657861,  -5411869,  501067,    16015129,  -11930096, 1529124,   -4679760,
    -15265118, 3050639,   -5644069,  -12450192, 5343767,   15280732,  12498775,  -16195630,
    9795452,   12096975,  -44602,    10865068,  16076627,  -9986178,  -2292012,  -14086122,
    -8969567,  6067746,   -15004011, 875322,    -10496054, 15379670,  -15608693, 2515533,
    -16367815, 9742026,   11427911,  16642093,  -9277376,  6983968,   -10667325, -15991461,
    10658623,  -3925647,  1466133,   -13533911, -15102680, 8460173,   -13756690, -9217272,
    10420445,  -1512189,  2264,      -285227,   -7592012,  11902971,  -7927855,  -5788647,
    -4757561,  -189149,   -8580918,  12394212,  -356339,   6229980,   8743221,   4457820,
    -5167339,  8431289,   1312494,   4681025,   -4158217,  295408,    2951574,   9444158,
    16620023,  -971182,   -2174608,  11964204,  -385782,   16089224,  -7971751,  -11520949,
    -14317088, 12984689,  -2737166,  15944111,  13539352,  -6406585,  7098522,   -2694593,
    15029351,  2274807,   -2305643,  -16592269, -10350944, -15794395, 6583826,   -2580934,
    1918505,   -11189900, -7503285,  3762725,   10986757,  5860566,   -5168890,  3454840,
    -1594993,  13111549,  10268342,  11767139,  6958801,   13085226,  6345790,   -274280,
    5592919,   -2474819,  -12246672, -10867588, 11872764,  2432073,   -14228138, 11292275,
    -9853701,  -890780,   -10204060, -1993842,  -11970518, 5882189,   6581391,   -1222011,
    10696307,  -16675504, -1831143,  6911566,   -4264447,  -9587262,  -2294007,  9623777,
    -2136874,  -1295800,  11613809,  -9297256,  -9193484,  -8860636,  -16494188, 15482269,
    10167038,  -10798836, -15015034, 3968231,   1394219,   -7170990,  -16739306, -5236813,
    -16583057, -9821018,  -2391744,  2331434,   549280,    -14784739, -5650247,  4955113,
    1126043,   7409310,   -6554255,  3493835,   5276286,   -8152825,  -3320266,  -6681561,
    1340079,   15120857,  -9445200,  12241024,  12565260,  -46120,    7283953,   -8436014,
    7865111,   -888583,   -10657979, 6749048,   9488390,   10088648,  -11396388, 5957087,
    6543554,   -15764394, 9563220,   4840264,   -11059881, 6137845,   -16231856, -15966818,
    -9331981,  -9595256,  -6811853,  -10673769, 3544406,   -5492562,  -15476051, -7467341,
    -996257,   -12408830, 15212341,  7347621,   -8448824,  16054630,  -15301221, 7050722,
    2250785,   7291436,   3750223,   -7192988,  10321733,  -15631834, 8792503,   -476468,
    -12276016, 10730693,  6218037,   -584182,   -10228345, -12553039, -8395453,  8989918,
    5527986,   7143126,   -2441259,  -5790148,  9686871,   5400208,   13544313,  4038243,
    9254376,   -7168707,  -14752366, 13377401,  350844,    -13910465, -12941874, -4936482,
};

__attribute__((unused)) static bool is_within(const saber_ntt *element, int32_t bound) {
    bool within = true;
    for (size_t k = 0; k < SABER_N; k++) {
        within &= -bound <= element->wide[k] && element->wide[k] <= bound;
    }
    return within;
}

PQRIG_INLINE int32_t multiply_high(int32_t a, int32_t b) {
    return (int32_t)((int64_t)a * b >> 32);
}

/* a b / 2^32 mod p, at most |a b| / 2^32 + p/2 in size. For a twiddle b, that is |a|/256 + p/2. */
PQRIG_INLINE int32_t montgomery(int32_t a, int32_t b) {
    int32_t quotient = (int32_t)((uint32_t)a * ((uint32_t)b * PRIME_INVERSE));
    return multiply_high(a, b) - multiply_high(quotient, SABER_PRIME);
}

/* Less than 1.01p in size, since p is so close to 2^25. */
PQRIG_INLINE int32_t reduce(int32_t a) {
    return a - (a >> 25) * SABER_PRIME;
}

PQRIG_INLINE void forward_butterfly(int32_t *low, int32_t *high, int32_t twiddle) {
    int32_t product = montgomery(*high, twiddle);
    *high = *low - product;
    *low += product;
}

PQRIG_INLINE void inverse_butterfly(int32_t *low, int32_t *high, int32_t twiddle) {
    int32_t difference = *high - *low;
    *low += *high;
    *high = montgomery(difference, twiddle);
}

/* Each layer adds less than 0.52p. */
void pqrig_saber_forward(saber_ntt *element) {
    PQRIG_ASSERT(is_within(element, 4096));
    const int32_t *twiddles = pqrig_saber_twiddles;
    PQRIG_UNROLL(4)
    for (unsigned pass = 0; pass < 4; pass++) {
        size_t blocks = (size_t)1 << 2 * pass, step = SABER_N / 4 >> 2 * pass;
        int32_t *f = element->wide;
        for (size_t k = blocks; k < 2 * blocks; k++, f += 3 * step) {
            int32_t outer = twiddles[k], left = twiddles[2 * k], right = twiddles[2 * k + 1];
            PQRIG_UNROLL(1)
            for (const int32_t *end = f + step; f != end; f++) {
                int32_t a = f[0], b = f[step], c = f[2 * step], d = f[3 * step];
                forward_butterfly(&a, &c, outer);
                forward_butterfly(&b, &d, outer);
                forward_butterfly(&a, &b, left);
                forward_butterfly(&c, &d, right);
                f[0] = a, f[step] = b, f[2 * step] = c, f[3 * step] = d;
            }
        }
    }
    PQRIG_ASSERT(is_within(element, 5 * SABER_PRIME));
}

/* Four products of values below 5p, over 2^32, come to 0.79p; the one reduction adds p/2. */
PQRIG_INLINE void multiply_columns(saber_ntt *out, saber_matrix matrix, const saber_ntt *secret,
                                   unsigned columns) {
    for (size_t k = 0; k < SABER_N; k++) {
        int32_t factors[SABER_MAX_RANK] = {0};
        PQRIG_UNROLL(4)
        for (size_t j = 0; j < columns; j++) {
            factors[j] = secret[j].wide[k];
        }
        for (size_t i = 0; i < matrix.rows; i++) {
            const saber_ntt *row = &matrix.entries[i * matrix.row_step];
            int64_t sum = 0;
            PQRIG_UNROLL(4)
            for (size_t j = 0; j < columns; j++) {
                sum = pqrig_add64(sum, (int64_t)row[j * matrix.column_step].wide[k] * factors[j]);
            }
            int32_t quotient = (int32_t)((uint32_t)sum * PRIME_INVERSE);
            out[i].wide[k] = (int32_t)(sum >> 32) - multiply_high(quotient, SABER_PRIME);
        }
    }
}

void pqrig_saber_multiply(saber_ntt *out, const saber_matrix *matrix, const saber_ntt *secret) {
    PQRIG_UNROLL(4)
    for (unsigned columns = 1; columns <= SABER_MAX_RANK; columns++) {
        if (columns == matrix->columns) { /* a constant count keeps the factors in registers */
            multiply_columns(out, *matrix, secret, columns);
        }
    }
}

/* Only the sum of all four inputs grows; reducing it keeps every value below 2p. */
static void inverse_layers(saber_ntt *element) {
    const int32_t *twiddles = pqrig_saber_twiddles;
    PQRIG_UNROLL(4)
    for (unsigned pass = 0; pass < 4; pass++) {
        size_t blocks = SABER_N / 4 >> 2 * pass, step = (size_t)1 << 2 * pass;
        int32_t *f = element->wide;
        /* Read backwards, a layer's twiddles are the negated inverses of themselves. */
        for (size_t k = 2 * blocks - 1; k >= blocks; k--, f += 3 * step) {
            int32_t outer = twiddles[k], left = twiddles[2 * k + 1], right = twiddles[2 * k];
            PQRIG_UNROLL(1)
            for (const int32_t *end = f + step; f != end; f++) {
                int32_t a = f[0], b = f[step], c = f[2 * step], d = f[3 * step];
                inverse_butterfly(&a, &b, left);
                inverse_butterfly(&c, &d, right);
                inverse_butterfly(&a, &c, outer);
                inverse_butterfly(&b, &d, outer);
                f[0] = reduce(a), f[step] = b, f[2 * step] = c, f[3 * step] = d;
            }
        }
    }
}

void pqrig_saber_invert(saber_poly *out, saber_ntt *product) {
    PQRIG_ASSERT(is_within(product, 2 * SABER_PRIME));
    inverse_layers(product);
    PQRIG_ASSERT(is_within(product, 2 * SABER_PRIME));
    for (size_t k = 0; k < SABER_N; k++) {
        /* Below 0.51p, where the true coefficient is the only one of its residue class. */
        int32_t exact = montgomery(product->wide[k], INVERSE_SCALE);
        PQRIG_ASSERT(-SABER_MAX_PRODUCT <= exact && exact <= SABER_MAX_PRODUCT);
        out->coefficients[k] = (uint16_t)exact;
    }
}
