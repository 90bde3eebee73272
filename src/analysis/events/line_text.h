// SPDX-License-Identifier: GPL-2.0-or-later
/* Spells one line as `trace-cmd report` does. */
#pragma once

#include "analysis/events/draft.h"

typedef struct {
	const RsCapture *capture;
	int64_t origin; /* of the times */
	bool clock_is_time;
	size_t instance_width; /* 0 if there is only the top instance */
} RsLineStyle;

RsLineStyle rs_line_style(const RsContext *context);

/* `text` is the record's. Any thread may call it. */
void rs_line_append(const RsLineStyle *style, const RsDraft *draft, char *text, GString *out);
