#include "mldsa/hint.h"

#include "common/bytes.h"

void pqrig_mldsa_encode_hint(uint8_t *encoded, const mldsa_params *p, const mldsa_hint *rows) {
    pqrig_zero(encoded, p->omega);
    unsigned count = 0;
    for (unsigned row = 0; row < p->k; row++) {
        for (unsigned byte = 0; byte < sizeof rows->bits; byte++) {
            for (unsigned bits = rows[row].bits[byte], i = 8 * byte; bits != 0; bits >>= 1, i++) {
                PQRIG_ASSERT(count < p->omega);
                encoded[count] = (uint8_t)i; /* stays only if the bit is set, as the last one is */
                count += bits & 1;
            }
        }
        encoded[p->omega + row] = (uint8_t)count;
    }
}

bool pqrig_mldsa_is_well_formed(const mldsa_params *p, const uint8_t *signature, size_t bytes) {
    return bytes == mldsa_signature_bytes(p) &&
           pqrig_mldsa_hint_is_well_formed(p, signature + mldsa_hint_at(p));
}

bool pqrig_mldsa_hint_is_well_formed(const mldsa_params *p, const uint8_t *encoded) {
    unsigned start = 0;
    for (unsigned row = 0; row < p->k; row++) {
        unsigned end = encoded[p->omega + row];
        if (end < start || end > p->omega) {
            return false;
        }
        for (unsigned i = start + 1; i < end; i++) {
            if (encoded[i - 1] >= encoded[i]) {
                return false;
            }
        }
        start = end;
    }
    for (unsigned i = start; i < p->omega; i++) {
        if (encoded[i] != 0) {
            return false;
        }
    }
    return true;
}

void pqrig_mldsa_use_hint(mldsa_poly *w, const mldsa_params *p, const uint8_t *encoded,
                          unsigned row) {
    const uint8_t *ends = encoded + p->omega;
    unsigned end = ends[row];
    end = end < p->omega ? end : p->omega;
    for (unsigned i = row == 0 ? 0 : ends[row - 1]; i < end; i++) {
        mldsa_parts parts = mldsa_decompose(p, w->c[encoded[i]]);
        /* Either end wraps by itself: HighBits of q - 1 is 0, and of -2 gamma2 the largest. */
        w->c[encoded[i]] = (parts.high + (parts.low > 0 ? 1 : -1)) * 2 * p->gamma2;
    }
}
