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
	RS_OWNER_LACKS_PID = 60000, /* in a thread or a process: its pid is only the thread's tid */

	/*
	 * Lists the bundles among the packets that follow it, which hold nothing else that the
	 * importer needs. An empty one comes after those packets.
	 */
	RS_PACKET_CONTENTS = 60000,
	RS_CONTENTS_SIZE = 1, /* of those packets */
	RS_CONTENTS_BUNDLES = 2, /* packed, RS_LISTED_NUMBERS for each */

	RS_PACKET_LOST = 60001, /* the events that one CPU, or none, has lost in all */
	RS_LOST_CPU = 1,
	RS_LOST_COUNT = 2,
	RS_LOST_MAY_BE_MORE = 3,
};

enum {
	RS_LISTED_CPU,
	RS_LISTED_OFFSET, /* from the first of the packets */
	RS_LISTED_SIZE,
	RS_LISTED_FIRST_DRAWN,
	RS_LISTED_FIRST_TIME,
	RS_LISTED_LAST_TIME,
	RS_LISTED_NUMBERS
};

typedef enum {
	RS_HINT_NONE,
	RS_HINT_NO_RECORD, /* only its time counts, towards the trace's start and end */
	RS_HINT_OPENS, /* a switch to a task that was running already */
	RS_HINT_CLOSES, /* a switch from a task that was not seen to leave */
	RS_HINT_MADE_UP, /* any other switch that never happened */
	RS_HINT_LAST_SEEN, /* what became of the task that leaves or is woken is not known */
} RsExportHint;
