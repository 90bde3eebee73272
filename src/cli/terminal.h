// SPDX-License-Identifier: GPL-2.0-or-later
/* The terminal's abilities, messages on standard error, the progress bar and signals. */
#pragma once

#include "cli/job.h"
#include "fleet/batch/batch.h"

RsStyle terminal_style(int fd, ColourChoice colour);

/* "ringside: MESSAGE" on standard error, with control characters escaped. */
void terminal_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Shows progress on a terminal, until `writer` prints to one. That may be NULL. */
void terminal_show_progress(RsRequest *request, RsWriter *writer);

/* The same for many traces. */
void terminal_count_traces(RsBatchOrder *order);

/* From now on, a signal that ends the process first removes the progress line. */
void terminal_catch_signals(void);

/* Blocks or unblocks those signals, so that none arrives while a file is being created. */
void terminal_hold_signals(bool hold);

/* Whether one of them is pending. */
bool terminal_has_held_signal(void);

/* Such a signal also removes this file. NULL for none. */
void terminal_remove_on_signal(const char *path);
