/* The numbers of docs/link.md. src/pqrig/boards/frames.py has the host's copy. */
#ifndef PQRIG_FIRMWARE_CORE_PROTOCOL_H
#define PQRIG_FIRMWARE_CORE_PROTOCOL_H

#define PQRIG_PROTOCOL_VERSION 1
#define PQRIG_MAX_TEXT_BYTES 1024
#define PQRIG_MAX_CALIBRATION 4096 /* permutations */
#define PQRIG_ENTROPY_BYTES 32
#define PQRIG_CONTROL_ENTRY 255

typedef enum {
    PQRIG_FRAME_HELLO = 0x01,
    PQRIG_FRAME_RUN = 0x02,
    PQRIG_FRAME_POLL = 0x03,
    PQRIG_FRAME_CALIBRATE = 0x04,
    PQRIG_FRAME_ENTROPY = 0x05,
    /* From here on, the board's. */
    PQRIG_FRAME_BOOTED = 0x80,
    PQRIG_FRAME_REPLY = 0x81,
    PQRIG_FRAME_STARTED = 0x82,
    PQRIG_FRAME_REFUSED = 0x83,
} pqrig_frame_kind;

typedef enum {
    PQRIG_ACCEPTED = 0,
    PQRIG_REFUSED_NO_SESSION = 1,
    PQRIG_REFUSED_NOT_RECEIVED = 2,
    PQRIG_REFUSED_REPLY_LOST = 3,
    PQRIG_REFUSED_MALFORMED = 4,
    PQRIG_REFUSED_UNSUPPORTED = 5,
    PQRIG_REFUSED_NO_ROOM = 6,
} pqrig_refusal;

typedef enum {
    PQRIG_KEYGEN,
    PQRIG_ENCAPS,
    PQRIG_DECAPS,
    PQRIG_SIGN,
    PQRIG_VERIFY,
    PQRIG_OPERATIONS,
} pqrig_operation;

enum {
    PQRIG_STACK_OVERFLOWED = 1 << 0,
    PQRIG_WORK_OVERFLOWED = 1 << 1,
};

#endif
