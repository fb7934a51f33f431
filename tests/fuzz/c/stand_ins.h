/* What firmware.c and its stand-ins for the kernels share. */
#ifndef PQRIG_TESTS_FUZZ_STAND_INS_H
#define PQRIG_TESTS_FUZZ_STAND_INS_H

#include "check.h"
#include "common/oneshot.h"
#include "firmware/core/port.h"
#include "keccak/keccak.h"

enum { WORK_BYTES = 64 + 4 * 256, LINK_BYTES = 1000 };

extern pqrig_port port;
extern size_t request_bytes; /* of the frame that is being served, decoded */
extern unsigned long operations_run;

#endif
