// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The engine turns a capture into tables. run.c finds the passes that yield the tables, and has
 * driver.c read the capture for them. In each read, decode_pool.c decodes the streams on several
 * threads, merge.c puts their events in time order, and the tracker adds the shared state.
 *
 * An analysis makes these reads, and leaves out those that it does not need:
 * 1. A survey finds what only the end of a trace shows, such as the last name of each task.
 * 2. The main read feeds every pass of every query.
 * 3. Second looks return to the windows of time that the passes have picked. They share one read,
 *    except that a look which needs another's results comes after it.
 */
#pragma once

#include "engine/request.h"

/*
 * Loss and damage are no error: they are added to `health`, even on failure. A table that flows
 * comes first, whatever the order asked for; nothing else reaches the sink before success is sure.
 * A sink that fails ends the work early with RS_ERROR_OUTPUT.
 */
bool rs_analyse(const RsCapture *capture, const RsRequest *request, RsSink *sink, RsHealth *health,
		GError **error);

/* The same, but several tables may flow. */
bool rs_analyse_each(const RsCapture *capture, const RsRequest *request, RsSink *sink,
		     RsHealth *health, GError **error);

typedef struct {
	RsRequest request;
	RsSink *sink;
	RsHealth *health;
	GError **lack; /* if not NULL, it takes an RS_ERROR_MISSING, and the other queries go on */
	/*
	 * A query with this function shares the main read, but finishes only after those without
	 * have emitted their tables, and so comes after them in the list. The function returns
	 * whether it is still needed, and may lower the number of delays to explain.
	 */
	bool (*follow_up)(void *data, RsQuestion *question);
	void *data;
} RsQuery;

/*
 * Answers several queries, in order, over shared reads. They may differ in their tables, the
 * passes' options, and the tasks, CPUs and times that they select; the first query decides the
 * rest. They share one resolver of symbols, whose notes go to the last query.
 */
bool rs_analyse_queries(const RsCapture *capture, const RsQuery *queries, size_t count,
			GError **error);
