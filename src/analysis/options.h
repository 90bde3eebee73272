// SPDX-License-Identifier: GPL-2.0-or-later
/* What the user asks of the passes. */
#pragma once

#include <ringside/plugin.h>
#include <ringside/ringside.h>

#include "model/table.h"

typedef enum {
	RS_STACKS_FIRST_PRESENT,
	RS_STACKS_FROM_CALLS, /* function_graph, or else the plain function tracer */
	RS_STACKS_FROM_SAMPLES,
	RS_STACKS_FROM_RECORDS, /* kernel_stack and user_stack */
	RS_STACKS_FROM_ALLOCATIONS,
	RS_STACKS_OFF_CPU,
	RS_STACKS_OF_TIME, /* calls or samples, but not the stacks that hang on other events */
} RsStackSource;

/* What the table `events` has after its usual columns. */
typedef enum {
	RS_EVENTS_PLAIN,
	RS_EVENTS_AS_LINES, /* for people: a leaf call's two records are one row */
	RS_EVENTS_WITH_OBJECT, /* of the record's fields */
	RS_EVENTS_WITH_COLUMNS, /* one for each field */
} RsEventForm;

/* Zero is the default throughout. */
struct RsQuestion {
	bool for_people; /* the tables will be text, so noise may be left out */
	const char *const *tables; /* the engine sets this */
	bool relative; /* times in words count from the start, as those in columns will */
	bool is_overview; /* a little of everything */
	bool brief_health;
	/* For a shell: what another command needs to see the same capture. */
	const char *input_options;

	/* About latencies. */
	const char *kinds; /* names with commas between, or "all" */
	bool wants_every_kind; /* that the trace has: of those named, else of all */
	const GPtrArray *more_kinds; /* NULL, or the plugins' RsLatencyKind pointers */
	const char *pair, *pair_by; /* the options --pair and --by */
	const char *const *keys; /* names or globs; ends with NULL */
	const char *arch; /* whose numbers the system calls have */
	bool has_over;
	int64_t over; /* only longer cases count */
	bool has_at, at_is_relative;
	int64_t at; /* only the delays under way at this time */
	bool names_tasks; /* the engine sets this if a filter does */
	bool has_thresh; /* from the engine: some calls come with RS_EVENT_THRESH */
	bool from_wakeup; /* ignore sched_waking */
	uint64_t worst_cases; /* how many to keep */
	uint64_t delays; /* how many to explain */
	bool worst_of_each; /* the delays are the longest of each key */

	/* About the records themselves. */
	const char *types; /* as a probe has them; NULL for all */
	RsRecordFunc *take_record;
	void *record_data;

	/* About the table `events`. */
	const char *const *event_names; /* [SYSTEM:]NAME, as globs; ends with NULL */
	const char *event_filter;
	RsEventForm event_form;
	uint64_t most_events; /* the rows after these are only counted */

	/* About call graphs. */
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
	unsigned int max_nodes; /* the tree keeps about this many of its heaviest */
};

static inline bool rs_question_wants(const RsQuestion *question, const RsTable *table)
{
	return g_strv_contains(question->tables, table->name);
}
