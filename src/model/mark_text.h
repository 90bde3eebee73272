// SPDX-License-Identifier: GPL-2.0-or-later
/* The payload of a mark, a counter's value or a log message: three texts, each with its NUL. */
#pragma once

#include "model/event.h"

typedef struct {
	const char *group; /* a counter's category, or a log's domain */
	const char *name; /* empty for a log */
	const char *text; /* the message, or a counter's description */
} RsLabels;

static inline RsLabels rs_event_labels(const RsEvent *event)
{
	const char *group = (const char *)event->payload, *name = strchr(group, '\0') + 1;

	return (RsLabels){ group, name, strchr(name, '\0') + 1 };
}
