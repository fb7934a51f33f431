/* Routines that leak on purpose, to show that a leakage test of this board can fail. */
#ifndef PQRIG_FIRMWARE_CORE_CONTROL_H
#define PQRIG_FIRMWARE_CORE_CONTROL_H

#include "firmware/core/job.h"

/* The rest of a RUN request whose entry is PQRIG_CONTROL_ENTRY. */
pqrig_refusal pqrig_control_parse(pqrig_job *job, uint32_t routine, pqrig_cursor *request);

#endif
