// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * To be drawn well, an export to Perfetto departs from what was recorded. These fields let the
 * importer undo that. Perfetto has no use for their numbers, and skips them.
 *
 * The importer sets RS_EVENT_PARTIAL on a switch, a call's exit or a marker's end that the export
 * made up, so that the interval which it ends is not taken for whole.
 */
#pragma once

enum {
	RS_BUNDLE_HIDDEN_EVENT = 60000, /* an FtraceEvent that is not to be drawn */
	RS_FTRACE_DELAY = 60000, /* the event is drawn this many nanoseconds late */
	RS_FTRACE_HINT = 60001,
};

typedef enum {
	RS_HINT_NONE,
	RS_HINT_NO_RECORD, /* only its time counts, towards the trace's start and end */
	RS_HINT_OPENS, /* a switch to a task that was running already */
	RS_HINT_CLOSES, /* a switch from a task that was not seen to leave */
	RS_HINT_MADE_UP, /* any other switch that never happened */
	RS_HINT_LAST_SEEN, /* what became of the task that leaves or is woken is not known */
} RsExportHint;
