// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs the entries and exits of interrupts as `latency` does, so that an export can keep them. */
#pragma once

#include "analysis/timeline/rows.h"
#include "tracepoint/match.h"

typedef struct {
	RsActivityRows *rows;
	RsProbes probes;
	GArray **open; /* for each CPU, oldest first; NULL until it has had an entry */
	int64_t *whole_since; /* for each stream */
	GString *name;
	bool has_exits[2]; /* of hard interrupts, and of soft ones */
	bool has_missed_exit;
} RsHandlers;

void rs_handlers_init(RsHandlers *handlers, RsActivityRows *rows);

/* Takes picked records, and breaks. */
void rs_handlers_take(RsHandlers *handlers, const RsEvent *event);
void rs_handlers_finish(RsHandlers *handlers);
