// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `next`: the commands that are worth running after a report. */
#pragma once

#include "analysis/options.h"
#include "model/scan.h"

/* What the passes have found that deserves a closer look. Start it zeroed. */
typedef struct {
	bool has_delay;
	const char *delay_kind; /* static text */
	int32_t delay_tid;
	int64_t delay_start;
	int32_t urgent_tid; /* or 0 */
	bool lacks_interrupts; /* which the delays' causes would need */
	const struct RsWhy *why; /* once it has explained its delays; else NULL */
} RsAdvice;

extern const RsTable rs_advice_table;

void rs_advice_emit(const RsAdvice *advice, const RsQuestion *question, const RsReading *reading,
		    RsSink *sink);
