// SPDX-License-Identifier: GPL-2.0-or-later
/* Buffered output to a file descriptor. The first error sticks, and later output is dropped. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	int fd;
	GString *text; /* append here, then call rs_out_drain() */
	int error; /* an errno, or 0 */
} RsOut;

/* Writes the text if there is enough of it. Both return false after an error. */
bool rs_out_drain(RsOut *out);
bool rs_out_flush(RsOut *out);
