// SPDX-License-Identifier: GPL-2.0-or-later
/* The start of a line that Android's atrace writes to trace_marker: "PHASE|PID|". */
#pragma once

#include "state/task_identity.h"

typedef struct {
	char phase; /* 0 if the text has another form */
	int32_t pid; /* RS_NO_PID if it is not a valid pid */
	size_t length;
} RsAtraceHead;

RsAtraceHead rs_atrace_head(const char *text, size_t size);

/* Sets `text` to what a marker's record holds, or to what atrace would write for a driver's. */
void rs_atrace_read(GString *text, const RsEventType *type, const RsEvent *marker);

/* Notes the process that a marker's PID names. Returns that process's leader, or 0. */
RsTaskId rs_atrace_identify(RsIdentity *identity, const RsEvent *marker);
