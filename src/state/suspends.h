// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds where the machine was suspended, among the many steps that suspend_resume reports. */
#pragma once

#include "model/capture.h"
#include "tracepoint/print/printk.h"

typedef struct {
	const RsCapture *capture;
	GPtrArray *strings; /* an RsPrintk for each source */
	int64_t count;
	bool has_steps; /* suspend_resume itself is recorded */
} RsSuspends;

void rs_suspends_init(RsPool *pool, RsSuspends *suspends, const RsCapture *capture);

/* Whether the machine goes down or comes back at this RS_EVENT_SUSPEND. */
bool rs_suspends_take(RsSuspends *suspends, const RsEvent *event);

void rs_suspends_add_health(const RsSuspends *suspends, RsHealth *health);

void rs_suspends_visit(RsSuspends *suspends, RsSnapshot *snapshot);
