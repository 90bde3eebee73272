// SPDX-License-Identifier: GPL-2.0-or-later
/* The process's surroundings: what the output can show, messages, progress and signals. */
#pragma once

#include "cli/job.h"
#include "fleet/batch/workers.h"

RsStyle terminal_style(int fd, ColourChoice colour);

/* "ringside: MESSAGE" on standard error, with the trace's text made harmless. */
void terminal_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

typedef struct {
	const RsWriter *writer; /* or NULL. Progress would garble what it prints to a terminal */
	gint64 next_update;
} Progress;

/* Makes the request show its progress, if standard error is a terminal. */
void terminal_show_progress(RsRequest *request, Progress *progress, const RsWriter *writer);

/* The same for many traces. */
void terminal_count_traces(RsWorkers *workers, Progress *progress);

/* From now on, a signal that ends the process first removes the progress line. */
void terminal_catch_signals(void);

/* Holds those signals back, and lets them through again, round the making of a file. */
void terminal_hold_signals(bool hold);

/* Whether one is being held back. */
bool terminal_has_held_signal(void);

/* Such a signal also removes this file. NULL for none. */
void terminal_remove_on_signal(const char *path);
