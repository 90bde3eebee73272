// SPDX-License-Identifier: GPL-2.0-or-later
/* The terminal's abilities, messages on standard error, the progress bar and signals. */
#pragma once

#include "cli/job.h"
#include "fleet/batch/workers.h"

RsStyle terminal_style(int fd, ColourChoice colour);

/* "ringside: MESSAGE" on standard error, with control characters escaped. */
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

/* Blocks or unblocks those signals, so that none arrives while a file is being created. */
void terminal_hold_signals(bool hold);

/* Whether one of them is pending. */
bool terminal_has_held_signal(void);

/* Such a signal also removes this file. NULL for none. */
void terminal_remove_on_signal(const char *path);
