// SPDX-License-Identifier: GPL-2.0-or-later
/* What a row of `events` needs of the state that changes during a read. Any thread can finish it.
 */
#pragma once

#include "analysis/events/format_event.h"

/* Of function_graph. */
typedef struct {
	uint64_t function, depth, duration;
	bool has_duration;
} RsCall;

/* What follows a line's heading. */
typedef enum {
	RS_LINE_TEXT,
	RS_LINE_ENTRY, /* from here on, the plan's `printed` is the function's name or NULL */
	RS_LINE_LEAF,
	RS_LINE_EXIT,
	RS_LINE_NAMED_EXIT,
} RsLineForm;

typedef struct {
	RsEvent event;
	const RsEventType *type;
	const GArray *fields;
	const char *comm; /* it lasts as long as the context */
	int32_t tid;
	/* These three and `call` are for lines. */
	uint8_t form; /* an RsLineForm */
	bool follows_loss;
	uint64_t lost; /* 0 if the number is unknown */
	RsCall call;
	RsTextPlan text;
} RsDraft;
