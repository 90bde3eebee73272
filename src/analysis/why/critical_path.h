// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Splits delays into causes, in one pass backwards through a history.
 *
 * Only a wake-up shows whom a task was sleeping for, so a forward pass would have to keep
 * everything. The history is in the order of its entries' ends. Read backwards, each entry comes
 * just when it begins to matter, so memory depends only on the numbers of tasks, CPUs and
 * overlapping delays. Each delay has a cursor, which holds a time and a chain of wakers.
 *
 * In this example, the task app has a delay from 0 to 10 ms. (# runs, - waits for a CPU, z sleeps)
 *
 *           0   1   2   3   4   5   6   7   8   9   10
 *   app     ####zzzzzzzzzzzzzzzzzzzzzzzzzzzz----####    CPU 0; server wakes it at 8
 *   server  zzzz------------################            CPU 1; app wakes it at 1
 *   hog     ################                            CPU 1
 *
 *   Time     Chain        What the last task of the chain does            Cause
 *   10 to 9  app          It runs.                                        running: app
 *    9 to 8  app          It waits, and CPU 0 is still idle.              idle
 *    8       app          It sleeps since 1, so its waker is pushed.
 *    8 to 4  app, server  It runs.                                        running: server
 *    4 to 1  app, server  It waits, and hog has CPU 1.                    task: hog
 *    1       app          The sleep of app began here: server is popped.
 *    1 to 0  app          It runs.                                        running: app
 *
 * A sleep that a timer or an interrupt ended has no task to push, and gets a cause of its own. The
 * walk only finds out what the last task does; the rules in causes.c name the cause.
 */
#pragma once

#include "analysis/why/cause_totals.h"
#include "analysis/why/history.h"
#include "analysis/why/lineage.h"

typedef struct {
	RsExplanation *explanation;
	RsCase delay;
	int64_t due_until; /* a timer's sleep that begins no later than this is past its due time */
	/* If set, the causes are added to these totals, and the explanation gets only counts. */
	RsCauseTotals *shared;
	const RsLineage *lineage; /* set if the delay is a command's; see command_chain.c */
	unsigned int activity; /* the victim's RsActivity throughout, if a tracer says so; or 0 */
} RsWalkOrder;

/* Gives the next delay, latest end first. Returns false after the last. */
typedef bool RsNextOrderFunc(void *data, RsWalkOrder *order);

bool rs_walk(const RsContext *context, RsHistory *history, RsNextOrderFunc *next, void *data,
	     GError **error);

/* The task that the walk starts from. */
static inline RsTaskId rs_case_victim(const RsCase *delay)
{
	return delay->finisher ? delay->finisher : delay->task;
}
