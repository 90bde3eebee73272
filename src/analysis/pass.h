// SPDX-License-Identifier: GPL-2.0-or-later
/* What the built-in passes see of the types that <ringside/plugin.h> keeps opaque. */
#pragma once

#include <ringside/cancel.h>

#include "analysis/options.h"
#include "base/pool.h"
#include "model/filter.h"
#include "model/interval_set.h"
#include "symbols/symbols.h"
#include "tracepoint/requirements.h"
#include "tracepoint/subscription.h"

typedef struct {
	RsSink *sink;
	bool has_begun;
} RsFlow;

struct RsContext {
	const RsQuestion *question;
	const RsCapture *capture;
	const RsReading *reading;
	const RsTasks *tasks;
	const RsTasks *last_tasks; /* as an earlier read left them, if the subscription asked */
	const RsReading *last_reading; /* that read, with its counts */
	const RsSelection *selection;
	const RsFilter
		*guessed_tasks; /* NULL unless the selection lacks them; see `settle_guess` */
	RsSymbols *symbols;
	RsHealth *health;
	const RsCancel *cancel;
	RsFlow *flow; /* takes the table that flows, if that was asked for */
	RsCarry *carry; /* for the main read, and then for each look; NULL without checkpoints */
	RsPool *pool; /* a built-in pass that allocates only from this needs no `destroy` */
};

/* The sink for the rows of the table that flows, and for its end. The first call begins the table.
 */
static inline RsSink *rs_flow(const RsContext *context, const RsTable *table)
{
	RsFlow *flow = context->flow;

	if (G_UNLIKELY(!flow->has_begun))
		flow->sink->begin(flow->sink, table);
	flow->has_begun = true;
	return flow->sink;
}

/* What a pass does after the main read. The context stays that of the main read. */
struct RsSecondLook {
	const RsPassClass *reads; /* the pass whose results it needs, or NULL */
	void (*subscribe)(RsSubscription *subscription); /* may be NULL */
	/*
	 * `results` is the state of that pass once its own look is over, or NULL if it did not run.
	 * Returns whether to read again: the whole trace, unless it sets `windows` to one or more.
	 */
	bool (*begin)(void *state, const void *results, const RsWindows **windows);
	/* The pass calls rs_symbols_take() itself, on the stacks that it needs. */
	void (*consume)(void *state, const RsBatch *batch);
	bool (*finish)(void *state, GError **error);
	/* As in RsSubscription. `begin` adds the look's sections, which the main read must have
	 * had. */
	RsNeedsFunc *needs;
};

extern const RsPassClass rs_info_pass, rs_sched_pass, rs_latency_pass, rs_callgraph_pass;
extern const RsPassClass rs_marker_tables_pass, rs_events_pass, rs_why_pass, rs_records_pass;
extern const RsPassClass rs_activity_pass, rs_lanes_pass, rs_blind_spots_pass, rs_periodic_pass,
	rs_longest_pass;

/* From the first selected moment to the last. The end is known only after the read. */
static inline RsWindow rs_selected_time(const RsContext *context)
{
	const RsSelection *selection = context->selection;
	RsWindow all = { context->reading->start, context->reading->end };

	if (selection->n_windows) {
		all.from = MAX(all.from, selection->windows[0].from);
		all.to = MIN(all.to, selection->windows[selection->n_windows - 1].to - 1);
	}
	return all;
}

/* For an RsNeedsFunc: whether the stretch itself, or one of these kinds, touches the selected time.
 */
static inline bool rs_reach_is_selected(const RsContext *context, const RsReach *reach,
					RsKindSet kinds)
{
	return ((kinds | RS_KIND(RS_REACH_STRETCH)) & RS_KIND(reach->kind)) &&
	       rs_selection_touches(context->selection, reach->start, reach->end);
}

/* For a section that only stands for the notes which its code makes. */
static inline void rs_visit_nothing(G_GNUC_UNUSED void *state, G_GNUC_UNUSED RsSnapshot *snapshot)
{
}

/*
 * A pass that cannot save its state may still skip the stretches in which it has nothing to do. It
 * marks the others, adds a section with rs_visit_nothing(), and has rs_needs_marked() as `needs`.
 */
#define RS_MARK_OF_STRETCH UINT8_MAX /* the `state` of such a note */

static inline void rs_mark_stretch(const RsContext *context)
{
	rs_carry_note(context->carry,
		      (RsReach){ RS_AFTER_ALL_TIME, RS_AFTER_ALL_TIME, .kind = RS_REACH_OF_PASS,
				 .state = RS_MARK_OF_STRETCH });
}

static inline bool rs_needs_marked(G_GNUC_UNUSED const void *state, const RsReach *reach)
{
	return reach->kind == RS_REACH_OF_PASS && reach->state == RS_MARK_OF_STRETCH;
}

/* The cells tid, pid and comm, which are unknown for task 0. */
#define RS_TASK_CELLS(tasks, id) \
	rs_number_if(id, (tasks)->items[id].tid), \
		rs_number_if((id) && (tasks)->items[id].pid != RS_NO_PID, (tasks)->items[id].pid), \
		rs_text((id) ? rs_task_name(tasks, id) : NULL)
