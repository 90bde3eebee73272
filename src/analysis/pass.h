// SPDX-License-Identifier: GPL-2.0-or-later
/* A pass consumes events and yields tables. It never prints, and never knows a file's format. */
#pragma once

#include "analysis/needs.h"
#include "model/filter.h"
#include "symbols/symbols.h"

typedef enum {
	RS_STACKS_FIRST_PRESENT,
	RS_STACKS_FROM_CALLS, /* function_graph, or else the plain function tracer */
	RS_STACKS_FROM_SAMPLES,
	RS_STACKS_FROM_RECORDS, /* kernel_stack and user_stack */
	RS_STACKS_FROM_ALLOCATIONS,
	RS_STACKS_OF_TIME, /* calls or samples, but not the stacks that hang on other events */
} RsStackSource;

/* What the user asks of the passes. Zero is the default throughout. */
typedef struct {
	bool for_people; /* the tables will be text, so noise may be left out */
	const char *const *tables; /* the engine sets this */
	bool from_wakeup; /* ignore sched_waking */
	uint64_t worst_cases; /* how many to keep */
	RsStackSource source;
	const char *event; /* the sampled event: a name, or a glob */
	bool weigh_samples; /* each as one, not by its period */
	bool unfreed; /* only the allocations that are never freed */
	bool inverted, by_module;
	const char *callers, *callees; /* a function's name, or a glob */
	bool has_min; /* one of the next two is set */
	double min_share;
	int64_t min_ns;
	unsigned int max_depth;
} RsQuestion;

static inline bool rs_question_wants(const RsQuestion *question, const RsTable *table)
{
	return g_strv_contains(question->tables, table->name);
}

typedef struct {
	const RsQuestion *question;
	const RsCapture *capture;
	const RsReading *reading;
	const RsTasks *tasks;
	const RsSelection *selection;
	RsSymbols *symbols;
	RsHealth *health;
	RsSink *flow; /* takes the table that flows, if that was asked for */
} RsContext;

typedef struct {
	const RsTable *const *tables; /* ends with NULL */
	/* The kinds of event to consume. `filtered` says whether the selection leaves any out. */
	RsKindSet (*subscribe)(const RsQuestion *question, bool filtered);
	/* What the trace must hold for the tables to mean anything. NULL if nothing. */
	const RsNeed *(*need)(const RsQuestion *question);
	/* The context outlasts the pass. The trace's start is known, its end is not. */
	void *(*begin)(const RsContext *context);
	/* The batch also holds what other passes subscribed to. */
	void (*consume)(void *state, const RsBatch *batch);
	/* After the last batch: the last chance to add to the health. May be NULL. */
	void (*finish)(void *state);
	/* Begins, fills and ends one table; or ends one that flowed. */
	void (*emit)(void *state, const RsTable *table, RsSink *sink);
	void (*destroy)(void *state);
} RsPassClass;

extern const RsPassClass rs_inventory_pass, rs_sched_pass, rs_latency_pass, rs_callgraph_pass;
extern const RsPassClass rs_events_pass;

/* The cells tid, pid and comm. */
#define RS_TASK_CELLS(tasks, id) \
	rs_number((tasks)->items[id].tid), \
		rs_number_if((tasks)->items[id].pid != RS_NO_PID, (tasks)->items[id].pid), \
		rs_text(rs_task_name(tasks, id))
