/* The firmware core, given a few frames after each boot. A second decoder says which of them are
 * intact: each of those must get one answer with its own numbers, and no other frame any. */
#include "driver.h"
#include "firmware/core/catalogue.h"
#include "firmware/core/frame.h"
#include "firmware/core/protocol.h"
#include "stand_ins.h"

enum { ROOM = 4 * LINK_BYTES, FRAMING = PQRIG_HEADER_BYTES + PQRIG_CRC_BYTES, SESSION = 7 };
/* Outcomes beside the refusals. */
enum { IGNORED = 7, ANSWERED = 8 };

typedef struct {
    size_t length;
    uint8_t bytes[ROOM];
} buffer;

pqrig_port port;
size_t request_bytes;
static buffer sent, last_reply;
static uint32_t crc_table[256], last_session, last_run;

static uint32_t crc32(const uint8_t *in, size_t bytes) {
    uint32_t crc = UINT32_MAX;
    while (bytes--) {
        crc = crc >> 8 ^ crc_table[(crc ^ *in++) & 0xFF];
    }
    return ~crc;
}

static uint32_t number_at(const uint8_t *in) {
    return (uint32_t)in[0] << 24 | in[1] << 16 | in[2] << 8 | in[3];
}

static void put(buffer *out, uint32_t value, unsigned bytes) {
    while (bytes--) {
        out->bytes[out->length++] = (uint8_t)(value >> 8 * bytes);
    }
}

static void encode(buffer *out, const buffer *frame) {
    size_t code_at = 0;
    out->length = 1;
    for (size_t i = 0; i < frame->length; i++) {
        if (frame->bytes[i] != 0) {
            out->bytes[out->length++] = frame->bytes[i];
        }
        if (frame->bytes[i] == 0 || out->length - code_at == 0xFF) {
            out->bytes[code_at] = (uint8_t)(out->length - code_at);
            code_at = out->length++;
        }
    }
    out->bytes[code_at] = (uint8_t)(out->length - code_at);
}

/* Whether these bytes, none of them zero, are an intact frame. */
static bool decode(buffer *frame, const uint8_t *in, size_t bytes) {
    frame->length = 0;
    for (size_t at = 0; at < bytes;) {
        size_t code = in[at];
        if (at + code > bytes) {
            return false;
        }
        memcpy(frame->bytes + frame->length, in + at + 1, code - 1);
        frame->length += code - 1;
        at += code;
        if (code != 0xFF && at < bytes) {
            frame->bytes[frame->length++] = 0;
        }
    }
    size_t checked = frame->length - PQRIG_CRC_BYTES;
    return frame->length >= FRAMING &&
           number_at(frame->bytes + checked) == crc32(frame->bytes, checked);
}

void pqrig_hal_write(const uint8_t *bytes, size_t count) {
    CHECK(count <= ROOM - sent.length);
    memcpy(sent.bytes + sent.length, bytes, count);
    sent.length += count;
}

void pqrig_hal_flush(void) {}

void pqrig_hal_isolate(bool is_isolated) {
    (void)is_isolated;
}

void pqrig_hal_trigger(bool is_high) {
    (void)is_high;
}

uint64_t pqrig_hal_counter(void) {
    return 0;
}

bool pqrig_hal_entropy(uint8_t *out, size_t count) {
    random_fill(out, count);
    return one_in(2);
}

/* Decodes the next frame that the board sent, and checks that it answers the request. */
static uint8_t next_answer(buffer *answer, size_t *at, const buffer *request) {
    CHECK(*at + 1 < sent.length && sent.bytes[*at] == 0);
    const uint8_t *start = sent.bytes + *at + 1, *end = memchr(start, 0, sent.length - *at - 1);
    CHECK(end && decode(answer, start, end - start));
    CHECK_SAME(answer->bytes + 1, request->bytes + 1, PQRIG_HEADER_BYTES - 1);
    *at = end + 1 - sent.bytes;
    return answer->bytes[0];
}

static int check_answer(const buffer *request, unsigned long runs) {
    static buffer answer;
    size_t at = 0;
    uint32_t session = number_at(request->bytes + 1), sequence = number_at(request->bytes + 5);
    uint8_t asked = request->bytes[0], kind = next_answer(&answer, &at, request);
    CHECK(runs == (kind == PQRIG_FRAME_STARTED));
    if (runs) {
        CHECK(asked == PQRIG_FRAME_RUN && session == last_session && sequence > last_run);
        last_run = sequence;
        kind = next_answer(&last_reply, &at, request);
    }
    CHECK(at == sent.length);
    if (kind == PQRIG_FRAME_REFUSED) {
        CHECK(!runs && answer.length == FRAMING + 1);
        return answer.bytes[PQRIG_HEADER_BYTES];
    }
    CHECK(kind == PQRIG_FRAME_REPLY);
    if (asked == PQRIG_FRAME_HELLO && session != last_session) {
        last_session = session, last_run = 0;
    } else if (!runs && (asked == PQRIG_FRAME_RUN || asked == PQRIG_FRAME_POLL)) {
        CHECK(answer.length == last_reply.length);
        CHECK_SAME(answer.bytes, last_reply.bytes, answer.length);
    }
    return runs ? PQRIG_ACCEPTED : ANSWERED;
}

static int deliver_packet(const uint8_t *packet, size_t bytes) {
    static const uint8_t zeros[ROOM];
    static buffer request;
    bool is_due = decode(&request, packet, bytes) && request.length <= LINK_BYTES &&
                  request.bytes[0] < PQRIG_FRAME_BOOTED;
    unsigned long runs_before = operations_run;
    request_bytes = request.length;
    sent.length = 0;
    for (size_t i = 0; i < bytes; i++) {
        pqrig_firmware_receive(packet[i]);
    }
    pqrig_firmware_receive(0);
    if (!is_due) {
        CHECK(sent.length == 0 && operations_run == runs_before);
        return IGNORED;
    }
    CHECK_SAME(port.link, zeros, request.length); /* it may have held a private key */
    return check_answer(&request, operations_run - runs_before);
}

static void put_field(buffer *out, size_t bytes) {
    bytes = one_in(32) ? below(bytes + 3) : bytes;
    put(out, bytes, 4);
    memset(out->bytes + out->length, (int)below(256), bytes);
    out->length += bytes;
}

/* Some messages end within a few bytes of the room for the reply, or of the buffer itself. */
static void put_message(buffer *out, size_t output_bytes) {
    put_field(out, below(4));
    size_t room = LINK_BYTES - PQRIG_CRC_BYTES - 4 - out->length;
    size_t lengths[] = {room + 3 - below(7), room - FRAMING - 26 - output_bytes + 3 - below(7)};
    put_field(out, one_in(12) ? lengths[below(2)] : below(12));
}

static void put_job(buffer *out) {
    pqrig_entry entry;
    size_t index, operation = below(3);
    do {
        index = below(32);
    } while (!pqrig_catalogue_entry(&entry, index));
    const pqrig_oneshot_kem *kem = entry.kem;
    const pqrig_oneshot_signer *signer = entry.signer;
    operation += signer && operation ? PQRIG_SIGN - PQRIG_ENCAPS : 0;
    put(out, index, 1);
    put(out, operation, 1);
    if (operation == PQRIG_KEYGEN) {
        put_field(out, kem ? kem->seed_bytes : signer->seed_bytes);
    } else if (kem) {
        bool encapsulates = operation == PQRIG_ENCAPS;
        put_field(out, encapsulates ? kem->public_key_bytes : kem->private_key_bytes);
        put_field(out, encapsulates ? PQRIG_RANDOMNESS_BYTES : kem->ciphertext_bytes);
    } else {
        bool signs = operation == PQRIG_SIGN;
        put_field(out, signs ? signer->private_key_bytes : signer->public_key_bytes);
        put_field(out, signs ? PQRIG_RANDOMNESS_BYTES : signer->signature_bytes);
        put_message(out, signs ? signer->signature_bytes : 0);
    }
}

/* A request that is changed under a true CRC, or on the line. The outcome is its last packet's. */
static int request(pqrig_frame_kind kind, bool is_changed) {
    static buffer frame, line;
    frame.length = 0;
    put(&frame, kind, 1);
    put(&frame, SESSION, 4);
    put(&frame, last_run + (kind == PQRIG_FRAME_POLL || one_in(8) ? 0 : 1), 4);
    if (kind == PQRIG_FRAME_RUN) {
        put_job(&frame);
    } else if (kind == PQRIG_FRAME_CALIBRATE) {
        put(&frame, one_in(64) ? PQRIG_MAX_CALIBRATION + below(2) : below(4), 2);
    }
    bool is_on_the_line = is_changed && one_in(4);
    if (is_changed && !is_on_the_line) {
        size_t start = one_in(4) ? 0 : PQRIG_HEADER_BYTES;
        frame.length = one_in(8) ? below(frame.length + 8) : frame.length;
        mutate(frame.bytes + start, frame.length > start ? frame.length - start : 0);
    }
    put(&frame, crc32(frame.bytes, frame.length), 4);
    encode(&line, &frame);
    if (is_on_the_line) {
        line.length = one_in(4) ? below(line.length + 1) : line.length;
        mutate(line.bytes, line.length);
    }
    int outcome = IGNORED;
    line.bytes[line.length] = 0;
    for (size_t at = 0, bytes; at <= line.length; at += bytes + 1) {
        bytes = strlen((const char *)line.bytes + at);
        outcome = deliver_packet(line.bytes + at, bytes);
    }
    return outcome;
}

/* One to three changed requests, most of them after a greeting and many after a true job. */
static int conversation(void) {
    static const pqrig_frame_kind kinds[] = {
        PQRIG_FRAME_RUN,  PQRIG_FRAME_RUN,  PQRIG_FRAME_RUN,       PQRIG_FRAME_RUN,
        PQRIG_FRAME_POLL, PQRIG_FRAME_POLL, PQRIG_FRAME_CALIBRATE, PQRIG_FRAME_ENTROPY};
    /* Painting the stack is no part of parsing, so little of it is offered. */
    port.stack_limit = (void *)((uintptr_t)__builtin_frame_address(0) - 2048);
    sent.length = last_session = last_run = 0;
    memset(port.link, 0, LINK_BYTES);
    pqrig_firmware_start(&port);
    request(PQRIG_FRAME_HELLO, one_in(16));
    if (one_in(2)) {
        request(PQRIG_FRAME_RUN, false);
    }
    int outcome = IGNORED;
    for (size_t count = 1 + below(3); count > 0; count--) {
        outcome = request(kinds[below(COUNT(kinds))], true);
    }
    return outcome;
}

int main(int argc, char **argv) {
    static const route routes[] = {{"last frame", 1, conversation}};
    static const char *const outcomes[OUTCOMES] = {
        [PQRIG_ACCEPTED] = "accepted",
        [PQRIG_REFUSED_NO_SESSION] = "no session",
        [PQRIG_REFUSED_NOT_RECEIVED] = "not received",
        [PQRIG_REFUSED_REPLY_LOST] = "reply lost",
        [PQRIG_REFUSED_MALFORMED] = "malformed",
        [PQRIG_REFUSED_UNSUPPORTED] = "unsupported",
        [PQRIG_REFUSED_NO_ROOM] = "no room",
        [IGNORED] = "ignored",
        [ANSWERED] = "answered without a job",
    };
    for (uint32_t byte = 0; byte < COUNT(crc_table); byte++) {
        crc_table[byte] = byte;
        for (int bit = 0; bit < 8; bit++) {
            crc_table[byte] = crc_table[byte] >> 1 ^ (crc_table[byte] & 1 ? 0xEDB88320 : 0);
        }
    }
    port = (pqrig_port){
        .target = "fuzz",
        .chip = "",
        .compiler = "",
        .flags = "",
        .source_hash = "",
        .firmware_hash = "",
        .work = aligned(WORK_BYTES),
        .work_bytes = WORK_BYTES,
        .link = unaligned(LINK_BYTES),
        .link_bytes = LINK_BYTES,
    };
    return fuzz(argc, argv, routes, COUNT(routes), outcomes);
}
