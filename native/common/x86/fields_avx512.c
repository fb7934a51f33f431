/* The plans, for elements of `size` bytes, fields of `bits` bits, and so groups of `span` bits. */
#include "common/x86/fields_avx512.h"
#include "common/x86/repeat.h"

#define LEAD(group, span) ((group) * (span) % 8)
#define SOURCE(byte, span) (byte / 8 * (span) / 8 + byte % 8)
#define WINDOW(byte, span, size, bits)                                                             \
    (LEAD(byte / 8, span) + byte % 8 / size * bits + byte % size * 8)
/* No stream byte has bits of more than two groups. */
#define PART(byte, span, bit) PART_OF_GROUP(byte, span, (8 * byte + bit) / (span))
#define PART_OF_GROUP(byte, span, group) ((8 * (group) + byte - (group) * (span) / 8) % 64)

#define PLAN(size, bits, span, ones)                                                               \
    [bits] = &(const pqrig_field_plan) {                                                           \
        .sources = {REPEAT64(SOURCE, 0, span)},                                                    \
        .windows = {REPEAT64(WINDOW, 0, span, size, bits)}, .first = {REPEAT64(PART, 0, span, 0)}, \
        .last = {REPEAT64(PART, 0, span, 7)}, .leads = {REPEAT8(LEAD, 0, span)},                   \
        .field_masks = ((1 << bits) - 1) * UINT64_C(ones),                                         \
        .byte_mask = (UINT64_C(1) << (span)) - 1, .bytes = span, .half_group_bits = (span) / 2,    \
    }
#define NARROW(bits) PLAN(2, bits, 4 * bits, 0x0001000100010001)
#define WIDE(bits) PLAN(4, bits, 2 * bits, 0x0000000100000001)

const pqrig_field_plan *const pqrig_narrow_plans[] = {
    NARROW(1), NARROW(3),  NARROW(4),  NARROW(5),  NARROW(6),
    NARROW(8), NARROW(10), NARROW(11), NARROW(12), NARROW(13),
};

const pqrig_field_plan *const pqrig_wide_plans[] = {
    WIDE(3), WIDE(4), WIDE(6), WIDE(10), WIDE(13), WIDE(18), WIDE(20), WIDE(24),
};
