/* The range check of other libraries' keys, against one that reads bit by bit. */
#include "binding/module.h"
#include "driver.h"

static size_t bit_at(size_t position, bool is_big_endian) {
    return is_big_endian ? 7 - position % 8 : position % 8;
}

static int packed_fields(void) {
    static const unsigned formats[][2] = {{3, 5}, {4, 9}, {12, 3329}, {14, 12289}};
    const unsigned *format = formats[below(COUNT(formats))], bits = format[0], modulus = format[1];
    bool is_big_endian = one_in(2), is_in_range = true;
    size_t count = 8 * below(5), bytes = count * bits / 8;
    uint8_t *packed = memset(unaligned(bytes), 0, bytes);
    for (size_t i = 0; i < count; i++) {
        unsigned values[] = {modulus - 1, below(modulus), modulus, below(1u << bits)};
        unsigned value = values[below(one_in(count) ? 4 : 2)];
        is_in_range &= value < modulus;
        for (size_t j = 0, at = i * bits; j < bits; j++, at++) {
            unsigned bit = value >> (is_big_endian ? bits - 1 - j : j) & 1;
            packed[at / 8] |= bit << bit_at(at, is_big_endian);
        }
    }
    CHECK(pqrig_fields_below(packed, bytes, bits, modulus, is_big_endian) == is_in_range);
    return is_in_range ? PQRIG_OK : PQRIG_BAD_COEFFICIENT;
}

int main(int argc, char **argv) {
    static const route routes[] = {{"packed fields", 1, packed_fields}};
    return fuzz(argc, argv, routes, COUNT(routes), STATUSES);
}
