// SPDX-License-Identifier: GPL-2.0-or-later
/* The options of each pass, which say what it computes. */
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
	RS_EVENTS_AS_LINES, /* a leaf call's two records are one row */
	RS_EVENTS_WITH_OBJECT, /* of the record's fields */
	RS_EVENTS_WITH_COLUMNS, /* one for each field */
} RsEventForm;

/* How `functions` shows the parts of a call's time: on the CPU, in interrupts and switched out. */
typedef enum {
	RS_PARTS_AS_COLUMNS,
	RS_PARTS_AS_TABLE, /* a second table follows it */
	RS_PARTS_ON_CPU_ONLY, /* one table, ranked by the time on the CPU */
} RsPartsForm;

/* What the tables `delays`, `findings` and `summary` hold. */
typedef enum {
	RS_WHY_ROWS,
	RS_WHY_PROSE, /* sentences and a chart */
	RS_WHY_BRIEF, /* only the findings that stand out */
} RsWhyForm;

typedef struct {
	const char *input_options; /* what a suggested command needs to open the same capture */
	bool binaries_need_samples; /* without samples, `missing_binaries` is left out */
} RsInfoOptions;

typedef struct {
	bool omits_idle; /* from `tasks`, unless a filter selects tasks */
	bool ranks_many_cpus; /* on a large machine, `cpus` has only the busiest */
	bool keeps_spans_whole; /* `spans` lists those that start in a window, uncut */
} RsSchedOptions;

/* These select the cases that `why` explains, too. */
typedef struct {
	const char *kinds; /* names with commas between, or "all" */
	bool wants_every_kind; /* that the trace has: of those named, else of all */
	const char *pair, *pair_by; /* the options --pair and --by */
	const char *const *keys; /* names or globs; ends with NULL */
	const char *arch; /* whose numbers the system calls have */
	bool has_over;
	int64_t over; /* only longer cases count */
	uint64_t worst_cases; /* how many to keep */
	bool worst_has_unfinished; /* whose lengths are only lower bounds */
	bool table_per_kind;
	bool omits_redundant; /* cells that add nothing to their row stay empty */
} RsLatencyOptions;

typedef struct {
	uint64_t delays; /* how many to explain */
	bool has_at, at_is_relative;
	int64_t at; /* only the delays under way at this time */
	bool only_words; /* nothing but the table `delays` needs their causes */
	bool worst_of_each; /* the delays are the longest of each key */
	bool triages; /* it picks delays by priority too, and failing to explain is no error */
	bool findings_stand_alone; /* the delays behind them are not those of the other tables */
	RsWhyForm form;
} RsWhyOptions;

typedef struct {
	RsStackSource source;
	const char *event; /* the sampled event: a name, or a glob */
	bool weigh_samples; /* each as one, not by its period */
	bool unfreed; /* only the allocations that are never freed */
	bool inverted, by_module;
	const char *callers, *callees; /* a function's name, or a glob */
	bool has_min; /* one of the next two is set */
	double min_share;
	int64_t min_ns;
	double tree_share; /* the least share in `tree`, unless has_min */
	unsigned int max_depth;
	unsigned int max_nodes; /* the tree keeps about this many of its heaviest */
	RsPartsForm parts;
	bool omits_redundant; /* cells that add nothing to their row stay empty */
} RsCallgraphOptions;

typedef struct {
	const char *const *names; /* [SYSTEM:]NAME, as globs; ends with NULL */
	const char *filter;
	RsEventForm form;
	uint64_t most_rows; /* the rows after these are only counted */
	unsigned int jobs; /* threads that may make rows, with the pass's own */
	bool omits_comm, omits_text; /* nobody reads these columns, so they may be left empty */
} RsEventsOptions;

typedef struct {
	const char *types; /* as a probe has them; NULL for all */
	RsRecordFunc *take;
	void *data;
} RsRecordsOptions;

/* Zero is the default throughout. */
struct RsQuestion {
	RsInfoOptions info;
	RsSchedOptions sched;
	RsLatencyOptions latency;
	RsWhyOptions why;
	RsCallgraphOptions callgraph;
	RsEventsOptions events;
	RsRecordsOptions records;
	bool from_wakeup; /* every pass ignores sched_waking */

	/* The engine sets the rest. */
	const char *const *tables;
	const GPtrArray *more_kinds; /* NULL, or the plugins' RsLatencyKind pointers */
	bool relative; /* times in words count from the start, as those in columns will */
	bool names_tasks; /* a filter selects tasks */
	bool names_cpus, names_times;
	bool has_thresh; /* some calls come with RS_EVENT_THRESH */
};

static inline bool rs_question_wants(const RsQuestion *question, const RsTable *table)
{
	return g_strv_contains(question->tables, table->name);
}
