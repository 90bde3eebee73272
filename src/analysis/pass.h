// SPDX-License-Identifier: GPL-2.0-or-later
/* A pass consumes events and yields tables. It never prints, and never knows a file's format. */
#pragma once

#include <ringside/cancel.h>

#include "analysis/advice.h"
#include "analysis/needs.h"
#include "analysis/question.h"
#include "analysis/subscription.h"
#include "model/filter.h"
#include "symbols/symbols.h"

typedef struct {
	const RsQuestion *question;
	const RsCapture *capture;
	const RsReading *reading;
	const RsTasks *tasks;
	const RsTasks *last_tasks; /* as an earlier read left them, if the subscription asked */
	const RsSelection *selection;
	RsSymbols *symbols;
	RsHealth *health;
	RsAdvice *advice;
	const RsCancel *cancel;
	RsSink *flow; /* takes the table that flows, if that was asked for */
} RsContext;

/* Another read from the start, in which the context stays that of the first. */
typedef struct {
	/* After `finish`. False if there is nothing to look at. */
	bool (*begin)(void *state);
	/* The pass calls rs_symbols_take() itself, on maps and on the stacks that it needs. */
	void (*consume)(void *state, const RsBatch *batch);
	bool (*has_seen_enough)(const void *state);
	bool (*finish)(void *state, GError **error);
} RsSecondLook;

typedef struct {
	const RsTable *const *tables; /* ends with NULL */
	/* Adds what it wants to consume. Fails on a question that makes no sense. */
	bool (*subscribe)(const RsQuestion *question, RsSubscription *subscription, GError **error);
	/* Whether the trace holds what the tables need to mean anything. NULL if they need nothing.
	 */
	bool (*can_answer)(const RsQuestion *question, const RsReading *reading, GError **error);
	/* The context outlasts the pass. The trace's start is known, its end is not. */
	void *(*begin)(const RsContext *context);
	/* The batch also holds what other passes subscribed to. */
	void (*consume)(void *state, const RsBatch *batch);
	/* After the last batch: the last chance to add to the health. May be NULL. */
	void (*finish)(void *state);
	const RsSecondLook *second_look; /* or NULL */
	/* Begins, fills and ends one table; or ends one that flowed. */
	void (*emit)(void *state, const RsTable *table, RsSink *sink);
	void (*destroy)(void *state);
} RsPassClass;

extern const RsPassClass rs_inventory_pass, rs_sched_pass, rs_latency_pass, rs_callgraph_pass;
extern const RsPassClass rs_events_pass, rs_why_pass;

/* The cells tid, pid and comm. */
#define RS_TASK_CELLS(tasks, id) \
	rs_number((tasks)->items[id].tid), \
		rs_number_if((tasks)->items[id].pid != RS_NO_PID, (tasks)->items[id].pid), \
		rs_text(rs_task_name(tasks, id))
