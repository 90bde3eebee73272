// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The pass behind `export`, which streams everything that a timeline shows as rows. An earlier read
 * has found the tasks' names and processes, because a viewer needs them from the start.
 */
#include <math.h>

#include "analysis/stacks/call_tree.h"
#include "analysis/timeline/counters.h"
#include "analysis/timeline/handlers.h"
#include "analysis/timeline/slice_stacks.h"
#include "base/fail.h"
#include "state/irq_names.h"
#include "state/irq_state.h"
#include "state/markers.h"

#define KINDS_STACK (RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_STACK))
#define KINDS_DRAWN \
	(RS_KIND(RS_EVENT_SLICE) | RS_KINDS_CALL | RS_KIND(RS_EVENT_CALL_HIT) | KINDS_STACK | \
	 RS_KINDS_ANNOTATION | RS_KIND(RS_EVENT_LOG))
/* What a window shows of these depends on earlier records, through nesting, values or symbols. */
#define KINDS_REMEMBERED \
	(RS_KINDS_CALL | RS_KIND(RS_EVENT_CALL_HIT) | KINDS_STACK | RS_KINDS_COUNTER)
/* These are drawn too, but have no kind of their own. */
#define TYPES_DRAWN \
	"irq:irq_handler_exit irq:softirq_exit irq_vectors:*_exit ipi:ipi_exit osnoise:*_noise " \
	"power:cpu_idle"

static const RsNeed need = {
	"export",
	NULL,
	{ RS_KIND(RS_EVENT_SWITCH) | KINDS_DRAWN },
	"sched_switch, interrupts, traced calls, markers, counters or samples",
	RS_RECORD_WHY,
	.types = { NULL },
};

enum {
	IDLE_STATE,
	IDLE_CPU
};

static const RsProbe idle_probes[] = { { "power:cpu_idle", { "state", "cpu_id" } }, { 0 } };

typedef struct {
	const RsContext *context;
	bool has_answer, has_spans, may_skip;
	RsActivityRows rows;
	RsSliceStacks calls, markers;
	RsActivityCounters counters;
	RsHandlers handlers;
	RsProbes idle;
	RsCallTree stacks;
	RsNodeId root;
} Activity;

static bool needs(const void *state, const RsReach *reach)
{
	const Activity *activity = state;

	return !activity->may_skip ||
	       rs_reach_is_selected(activity->context, reach,
				    RS_KINDS_INTERVAL | RS_KINDS_INTERRUPT | RS_KINDS_NO_SPAN |
					    RS_KIND(RS_EVENT_LOSS) |
					    RS_KIND(RS_EVENT_MARK_INTERVAL));
}

static bool subscribe(G_GNUC_UNUSED const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	rs_subscribe(subscription, idle_probes);
	rs_interrupts_subscribe(subscription, RS_KINDS_INTERRUPT | RS_KIND(RS_EVENT_WAKER));
	subscription->kinds |= KINDS_DRAWN | RS_KINDS_INTERVAL | RS_KINDS_NO_SPAN | RS_KINDS_BREAK |
			       RS_KIND(RS_EVENT_MARKER_START) | RS_KIND(RS_EVENT_MAP);
	subscription->needs_last_names = true;
	subscription->needs = needs;
	return true;
}

static bool can_answer(G_GNUC_UNUSED const RsQuestion *question, const RsReading *reading,
		       GError **error)
{
	if (!rs_reading_has_types(reading, TYPES_DRAWN, true) &&
	    !rs_need_is_met(&need, reading, error))
		return false;
	return reading->clock_is_time ||
	       rs_fail(error, RS_ERROR_MISSING,
		       "%s: a timeline needs times, and the clock %s does not count nanoseconds.\n"
		       "Record with: trace-cmd record -C mono",
		       reading->reference->source->path, reading->reference->clock);
}

/*
 * A marker goes to the leader of the process that it names, unless its writer is known to be in
 * that process.
 */
static RsTaskId owner_of(const Activity *activity, RsTaskId writer, RsTaskId process)
{
	const RsTasks *tasks = activity->context->last_tasks;

	return process && process < tasks->count &&
			       tasks->items[process].pid != tasks->items[writer].pid ?
		       process :
		       writer;
}

static void send_labelled(Activity *activity, RsActivity row, RsLabels labels, RsTaskId process)
{
	g_autofree char *group = g_utf8_make_valid(labels.group, -1);
	g_autofree char *name = g_utf8_make_valid(labels.name, -1);
	g_autofree char *detail = *labels.text ? g_utf8_make_valid(labels.text, -1) : NULL;

	row.group = group;
	row.name = name;
	row.detail = detail;
	if (row.kind != RS_ACTIVITY_COUNTER &&
	    !rs_activity_is_selected(&activity->rows, row.task, row.cpu))
		return;
	row.task = owner_of(activity, row.task, process);
	if (row.kind == RS_ACTIVITY_COUNTER)
		rs_activity_counters_take(&activity->counters, &row);
	else
		rs_activity_send_pieces(&activity->rows, &row);
}

static void start_marker(Activity *activity, const RsMark *mark)
{
	if (mark->outer_cut != RS_AFTER_ALL_TIME)
		rs_slice_stacks_cut_at(&activity->markers, mark->task, mark->outer_cut);
	rs_slice_stacks_push(&activity->markers, mark->task, mark->cpu, mark->start,
			     mark->labels.name);
}

static void take_mark(Activity *activity, const RsMark *mark)
{
	if (mark->is_nested && mark->duration < 0)
		rs_slice_stacks_cut_at(&activity->markers, mark->task, mark->known_until);
	else if (mark->is_nested)
		rs_slice_stacks_pop(&activity->markers, mark->task, mark->known_until);
	else if (!mark->is_slice)
		send_labelled(activity,
			      (RsActivity){ .kind = mark->is_instant ? RS_ACTIVITY_INSTANT :
								       RS_ACTIVITY_MARK,
					    .start = mark->start,
					    .duration = mark->known_until - mark->start,
					    .is_partial = mark->duration < 0,
					    .cpu = mark->cpu,
					    .task = mark->task },
			      mark->labels, mark->process);
}

static void take_value(Activity *activity, const RsCounterValue *value)
{
	double real = value->is_real ? value->real : (double)value->integer;

	if (isfinite(real) &&
	    (!value->task || rs_selection_has_task(activity->context->selection, value->task)))
		send_labelled(activity,
			      (RsActivity){ .kind = RS_ACTIVITY_COUNTER,
					    .start = value->time,
					    .cpu = RS_NO_CPU,
					    .task = value->task,
					    .value = real },
			      value->labels, value->process);
}

static void *begin(const RsContext *context)
{
	Activity *activity = RS_POOL_NEW(context->pool, Activity, 1);
	RsActivityRows *rows = &activity->rows;

	activity->context = context;
	activity->has_answer = can_answer(context->question, context->last_reading, NULL);
	activity->has_spans = rs_need_is_met(&rs_need_sched, context->last_reading, NULL);
	activity->may_skip =
		!(rs_reading_kinds(context->last_reading, false) & KINDS_REMEMBERED) &&
		!rs_reading_has_types(context->last_reading, idle_probes->events, false);
	rs_activity_rows_init(rows, context);
	activity->calls = (RsSliceStacks){ rows, .start_kind = RS_ACTIVITY_CALL_START,
					   .kind = RS_ACTIVITY_CALL };
	activity->markers = (RsSliceStacks){ rows, .start_kind = RS_ACTIVITY_MARKER_START,
					     .kind = RS_ACTIVITY_MARKER };
	rs_activity_counters_init(&activity->counters, rows);
	rs_handlers_init(&activity->handlers, rows);
	RS_POOL_ADD(context->pool, &activity->calls, rs_slice_stacks_clear);
	RS_POOL_ADD(context->pool, &activity->markers, rs_slice_stacks_clear);
	rs_probes_init(RS_POOL_ADD(context->pool, &activity->idle, rs_probes_clear),
		       context->capture);
	rs_probes_add(&activity->idle, idle_probes, 0, NULL);
	rs_tree_init(RS_POOL_ADD(context->pool, &activity->stacks, rs_tree_clear));
	activity->root = rs_tree_add_root(&activity->stacks, 0);
	return activity;
}

/* A gap bears on every task, so --task keeps it. */
static void send_gap(Activity *activity, const RsEvent *gap)
{
	bool is_loss = gap->kind == RS_EVENT_LOSS;
	RsWindow time = is_loss ? (RsWindow){ gap->time, gap->loss.until } :
				  (RsWindow){ gap->interval.start, gap->time };
	uint64_t records = is_loss ? gap->loss.count : 0;
	uint16_t cpu = gap->cpu;

	time.from = MAX(time.from, activity->context->reading->start);
	time.to = MIN(time.to, activity->context->last_reading->end);
	if (time.from <= time.to &&
	    (cpu == RS_NO_CPU || rs_selection_has_cpu(activity->context->selection, cpu)))
		rs_activity_send_pieces(
			&activity->rows,
			&(RsActivity){ .kind = is_loss ? RS_ACTIVITY_LOSS : RS_ACTIVITY_UNKNOWN,
				       .start = time.from,
				       .duration = time.to - time.from,
				       .cpu = cpu,
				       .name = is_loss ? "lost events" : "unknown",
				       .has_value = records,
				       .value = (double)records });
}

static RsActivity row_of_interval(RsActivityKind kind, const RsEvent *interval)
{
	return (RsActivity){ .kind = kind,
			     .start = interval->interval.start,
			     .duration = interval->time - interval->interval.start,
			     .is_partial = interval->flags & RS_EVENT_PARTIAL,
			     .cpu = interval->cpu,
			     .task = interval->task,
			     .prio = interval->interval.prio,
			     .state = kind == RS_ACTIVITY_WAIT ? RS_STATE_UNKNOWN :
								 interval->interval.state };
}

static void take_span(Activity *activity, const RsEvent *span)
{
	RsActivity row = row_of_interval(RS_ACTIVITY_SPAN, span);

	if (!span->task || ((span->flags & RS_EVENT_UNSURE) && !row.duration))
		return;
	/* Of a span whose switch-in is missing, only the last moment is known. */
	if (span->flags & RS_EVENT_UNSURE) {
		row.start = span->time;
		row.duration = 0;
		row.is_partial = true;
	}
	/* A switch at the edge of what is known still begins or ends a task's time off CPU. */
	if (row.is_partial && !row.duration && !span->span_tid)
		return;
	/* A read that skips has not seen the spans before a window. */
	if (!activity->context->selection->has_windows)
		activity->rows.tids[span->task] = span->span_tid;
	row.name = rs_names_get(activity->context->tasks->names, span->interval.name);
	rs_activity_offer(&activity->rows, &row);
}

static void take_interrupt(Activity *activity, const RsEvent *interrupt)
{
	RsActivity row = row_of_interval(RS_ACTIVITY_INTERRUPT, interrupt);

	row.group = rs_event_level(interrupt) == RS_IN_HARDIRQ ? "hardirq" : "softirq";
	row.name = interrupt->irq_name ? interrupt->irq_name : row.group;
	if (!(interrupt->flags & RS_EVENT_UNSURE))
		rs_activity_offer(&activity->rows, &row);
}

static void add_waker(Activity *activity, RsActivity *wait, const RsWaker *waker)
{
	bool is_task = waker->kind == RS_WOKEN_BY_TASK;
	const char *name =
		is_task ? rs_task_name(activity->context->last_tasks, waker->task) : NULL;

	wait->has_waker = true;
	wait->name = name ? name : rs_waker_name(waker);
	wait->waker_cpu = waker->cpu;
	wait->waker_tid = is_task ? rs_activity_tid(&activity->rows, waker->task) : RS_NO_TID;
}

static void take_time_off_cpu(Activity *activity, const RsEvent *interval)
{
	bool is_wait = interval->kind == RS_EVENT_WAIT && !interval->interval.lacks_wake;
	RsActivity row =
		row_of_interval(is_wait ? RS_ACTIVITY_WAIT : RS_ACTIVITY_OFF_CPU, interval);

	if ((interval->flags & RS_EVENT_UNSURE) && !interval->interval.lacks_wake)
		return;
	if (is_wait && interval->waker)
		add_waker(activity, &row, interval->waker);
	rs_activity_offer(&activity->rows, &row);
}

static void take_call(Activity *activity, const RsEvent *event)
{
	const RsContext *context = activity->context;
	bool is_hit = event->kind == RS_EVENT_CALL_HIT;
	RsFunctionId function = rs_symbols_in_kernel(
		context->symbols, rs_event_source(context->capture, event)->index,
		is_hit ? event->hit.address : event->call.address, false);
	const char *name = rs_symbols_get(context->symbols, function)->name;

	if (is_hit)
		rs_activity_offer(&activity->rows, &(RsActivity){ .kind = RS_ACTIVITY_INSTANT,
								  .start = event->time,
								  .cpu = event->cpu,
								  .task = event->task,
								  .group = "Functions",
								  .name = name });
	else if (rs_selection_has_task(context->selection, event->task))
		rs_slice_stacks_take_call(&activity->calls, event, name);
}

/* Sends the frames that are new. Returns the innermost, or 0. */
static RsNodeId send_stack(Activity *activity, const RsFunctionId *frames, size_t count)
{
	RsNodeId node = 0;

	while (count--) {
		const RsFunction *function =
			rs_symbols_get(activity->context->symbols, frames[count]);
		RsNodeId caller = node, parent = node ? node : activity->root;

		if (function->is_label)
			continue;
		node = rs_tree_find(&activity->stacks, parent, frames[count]);
		if (node)
			continue;
		node = rs_tree_add_child(&activity->stacks, parent, frames[count]);
		rs_activity_send(&activity->rows, &(RsActivity){ .kind = RS_ACTIVITY_FRAME,
								 .cpu = RS_NO_CPU,
								 .group = function->module,
								 .name = function->name,
								 .frame = node,
								 .caller = caller });
	}
	return node;
}

static void take_sample(Activity *activity, const RsEvent *event)
{
	const RsContext *context = activity->context;
	const RsEventType *type =
		rs_source_type(rs_event_source(context->capture, event), event->type);
	const RsFunctionId *frames = rs_symbols_frames(context->symbols, event);
	size_t count = 0, functions = 0;
	g_autofree char *name = NULL;

	for (; frames[count]; count++)
		functions += !rs_symbols_get(context->symbols, frames[count])->is_label;
	/* Without its callers, a tracepoint's sample says only where the tracepoint is. */
	if (!rs_selection_has(context->selection, event, event->time) ||
	    (event->kind == RS_EVENT_TRACEPOINT_SAMPLE && functions <= 1))
		return;
	name = g_utf8_make_valid(type->name, -1);
	rs_activity_send(&activity->rows,
			 &(RsActivity){ .kind = RS_ACTIVITY_SAMPLE,
					.start = event->time,
					.cpu = event->cpu,
					.task = event->task,
					.name = name,
					.has_value = true,
					.value = event->kind == RS_EVENT_STACK ?
							 1 :
							 (double)event->sample.weight,
					.frame = send_stack(activity, frames, count) });
}

static void take_cpu_value(Activity *activity, RsActivityKind kind, int64_t time, uint64_t cpu,
			   int64_t value)
{
	if (cpu < activity->context->capture->n_cpus &&
	    rs_selection_has_cpu(activity->context->selection, (unsigned int)cpu))
		rs_activity_counters_take(&activity->counters,
					  &(RsActivity){ .kind = kind,
							 .start = time,
							 .cpu = (uint16_t)cpu,
							 .value = (double)value });
}

static void take_picked(Activity *activity, const RsEvent *event)
{
	const RsHook *hook = rs_probes_find(&activity->idle, event);

	/* The kernel writes RS_NOT_IDLE as an unsigned number. */
	if (hook)
		take_cpu_value(activity, RS_ACTIVITY_IDLE_STATE, event->time,
			       (uint64_t)rs_hook_number(hook, IDLE_CPU, event),
			       (int32_t)rs_hook_number(hook, IDLE_STATE, event));
}

static void take_log(Activity *activity, const RsEvent *event)
{
	RsLabels labels = rs_event_labels(event);

	send_labelled(activity,
		      (RsActivity){ .kind = RS_ACTIVITY_INSTANT,
				    .start = event->time,
				    .cpu = event->cpu,
				    .task = event->task },
		      (RsLabels){ "Logs", labels.group, labels.text }, 0);
}

static void take_loss(Activity *activity, const RsEvent *loss)
{
	rs_activity_counters_lose(&activity->counters, loss);
	send_gap(activity, loss);
}

static void take(Activity *activity, const RsEvent *event)
{
	RsKindSet kind = RS_KIND(event->kind);

	if (kind & (RS_KIND(RS_EVENT_PICKED) | RS_KINDS_BREAK))
		rs_handlers_take(&activity->handlers, event);
	if (kind & (RS_KINDS_CALL | RS_KIND(RS_EVENT_CALL_HIT)))
		take_call(activity, event);
	else if (event->kind == RS_EVENT_SPAN)
		take_span(activity, event);
	else if (kind & RS_KINDS_INTERVAL)
		take_time_off_cpu(activity, event);
	else if (kind & RS_KINDS_INTERRUPT)
		take_interrupt(activity, event);
	else if ((kind & RS_KINDS_NO_SPAN) && activity->has_spans)
		send_gap(activity, event);
	else if (event->kind == RS_EVENT_PICKED)
		take_picked(activity, event);
	else if (kind & KINDS_STACK)
		take_sample(activity, event);
	else if (event->kind == RS_EVENT_FREQUENCY)
		take_cpu_value(activity, RS_ACTIVITY_FREQUENCY, event->time, event->counter.id,
			       event->counter.integer);
	else if (event->kind == RS_EVENT_MARKER_START)
		start_marker(activity, rs_event_mark(event));
	else if (event->kind == RS_EVENT_MARK_INTERVAL)
		take_mark(activity, rs_event_mark(event));
	else if (event->kind == RS_EVENT_VALUE && !rs_event_value(event)->is_frequency)
		take_value(activity, rs_event_value(event));
	else if (event->kind == RS_EVENT_LOG)
		take_log(activity, event);
	else if (event->kind == RS_EVENT_LOSS && !rs_loss_is_suspend(event))
		take_loss(activity, event);
	else if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&activity->idle, event);
}

static void consume(void *state, const RsBatch *batch)
{
	Activity *activity = state;

	for (size_t i = 0; activity->has_answer && i < batch->count; i++)
		if (G_LIKELY(rs_tasks_know(activity->context->last_tasks, batch->events[i])))
			take(activity, batch->events[i]);
}

/* A recording's totals can hold more than its gaps do. They say nothing of a window. */
static void send_lost(Activity *activity)
{
	const RsContext *context = activity->context;
	const RsReading *reading = context->last_reading;
	unsigned int n_cpus = context->capture->n_cpus;
	RsStreamStats *totals = RS_POOL_NEW(context->pool, RsStreamStats, n_cpus + 1);

	for (unsigned int i = 0; i < context->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(context->capture, i);
		const RsStreamStats *stats = &reading->stats[i];
		RsStreamStats *total = &totals[MIN(stream->cpu, n_cpus)];

		if (!rs_reading_plan(reading, stream)->on_timeline)
			continue;
		total->gaps |= stats->gaps;
		total->uncounted_gaps |= stats->lost_events ? stats->uncounted_gaps : stats->gaps;
		rs_accumulate(&total->lost_events, stats->lost_events);
	}
	for (unsigned int cpu = 0; cpu <= n_cpus; cpu++)
		if (totals[cpu].gaps &&
		    (cpu == n_cpus || rs_selection_has_cpu(context->selection, cpu)))
			rs_activity_send(
				&activity->rows,
				&(RsActivity){ .kind = RS_ACTIVITY_LOST,
					       .start = reading->start,
					       .duration = reading->end - reading->start,
					       .is_partial = totals[cpu].uncounted_gaps,
					       .cpu = cpu < n_cpus ? (uint16_t)cpu : RS_NO_CPU,
					       .has_value = totals[cpu].lost_events,
					       .value = (double)totals[cpu].lost_events });
}

static void finish(void *state)
{
	Activity *activity = state;
	const RsContext *context = activity->context;

	for (RsTaskId task = 0; task < activity->calls.capacity; task++)
		rs_slice_stacks_cut(&activity->calls, task);
	rs_activity_counters_finish(&activity->counters);
	rs_handlers_finish(&activity->handlers);
	if (activity->has_answer && !context->selection->has_windows)
		send_lost(activity);
	if (context->reading->start < 0 && !context->question->relative)
		rs_health_add(context->health, RS_HEALTH_CLOCK, RS_ANY_CPU, RS_NO_COUNT,
			      "the trace starts before time 0, and Perfetto drops what comes "
			      "before that; --relative moves it");
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	rs_flow(((Activity *)state)->context, table)->end(sink, 0);
}

const RsPassClass rs_activity_pass = {
	.tables = (const RsTable *const[]){ &rs_activity_table, NULL },
	.subscribe = subscribe,
	.can_answer = can_answer,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
};
