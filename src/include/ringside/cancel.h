// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <glib.h>
#include <stdbool.h>

G_BEGIN_DECLS

/* Stops a running analysis. Zero it, hand it to the analysis, and trigger it from anywhere. */
typedef struct {
	int triggered;
} RsCancel;

/* Safe in any thread and in a signal handler. */
void rs_cancel_trigger(RsCancel *cancel);

/* False for NULL. */
bool rs_cancel_triggered(const RsCancel *cancel);

G_END_DECLS
