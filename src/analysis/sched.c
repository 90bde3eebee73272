// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of `sched`: spans, and the totals of each CPU and each task. */
#include "analysis/pass.h"

#include "base/paged.h"

#define CPUS_IN_REPORT 6

enum {
	ASLEEP,
	BLOCKED,
	RUNNABLE,
	UNKNOWN,
	OFF_CPU_STATES
};

typedef struct {
	uint64_t switches;
	int64_t busy, idle;
} CpuTotals;

typedef struct {
	int64_t run, off_cpu[OFF_CPU_STATES];
	uint64_t switches, preemptions, migrations;
	bool selected;
} TaskTotals;

/* A task's latest span, whatever the times and tasks that are selected. */
typedef struct {
	uint16_t cpu;
	int16_t prio; /* on a selected CPU */
	bool exists;
} LastSpan;

typedef struct {
	const RsContext *context;
	CpuTotals *cpus;
	TaskTotals *tasks;
	uint32_t capacity;
	LastSpan *last_spans;
	uint32_t last_capacity;
	bool lists_tasks, lists_spans;
	bool has_wakes, has_switches;
} Sched;

static const RsColumn cpu_columns[] = {
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "switches", RS_COLUMN_COUNT, "Switches", RS_KEEP },
	{ "busy_ns", RS_COLUMN_DURATION, "Busy", RS_KEEP },
	{ "idle_ns", RS_COLUMN_DURATION, "Idle", RS_KEEP },
	{ "unknown_ns", RS_COLUMN_DURATION, "Unknown", RS_UNLESS_ZERO },
	{ NULL, RS_COLUMN_SHARE, "Use", RS_KEEP },
	{ NULL, RS_COLUMN_BAR, "", RS_KEEP },
};

static const RsColumn task_columns[] = {
	{ "tid", RS_COLUMN_ID, "TID", RS_KEEP },
	{ "pid", RS_COLUMN_ID, "PID", RS_IF_WIDE },
	{ "comm", RS_COLUMN_TEXT, "Task", RS_KEEP },
	{ "prio", RS_COLUMN_ID, "Prio", RS_IF_WIDE },
	{ "run_ns", RS_COLUMN_DURATION, "Running", RS_KEEP },
	{ "runnable_ns", RS_COLUMN_DURATION, "Runnable", RS_KEEP },
	{ "sleep_ns", RS_COLUMN_DURATION, "Asleep", RS_KEEP },
	{ "blocked_ns", RS_COLUMN_DURATION, "Blocked", RS_UNLESS_ZERO },
	{ "unknown_ns", RS_COLUMN_DURATION, "Unknown", RS_UNLESS_ZERO },
	{ "switches", RS_COLUMN_COUNT, "Switches", RS_KEEP },
	{ "preemptions", RS_COLUMN_COUNT, "Preempted", RS_IF_ROOM },
	{ "migrations", RS_COLUMN_COUNT, "Migrated", RS_IF_WIDE },
};

static const RsColumn span_columns[] = {
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "start_ns", RS_COLUMN_TIME, "Start", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	{ "tid", RS_COLUMN_ID, "TID", RS_KEEP },
	{ "comm", RS_COLUMN_TEXT, "Task", RS_KEEP },
	{ "prio", RS_COLUMN_ID, "Prio", RS_KEEP },
	{ "end_state", RS_COLUMN_TEXT, "Left as", RS_KEEP },
	{ "partial", RS_COLUMN_BOOLEAN, "Partial", RS_KEEP },
};

static const RsTable cpus_table = {
	.name = "cpus",
	.title = "CPUs",
	.when_empty = "No CPU is selected.",
	RS_COLUMNS(cpu_columns),
};

static const RsTable tasks_table = {
	.name = "tasks",
	.title = "Tasks",
	.when_empty = "No task is selected.",
	RS_COLUMNS(task_columns),
	.ranked_by = "run_ns",
	.limit = RS_LIMIT_ALL,
};

static const RsTable spans_table = {
	.name = "spans",
	.title = "Spans",
	.when_empty = "No span is selected.",
	RS_COLUMNS(span_columns),
	.limit = RS_LIMIT_ALL,
	.flows = true,
};

RS_SNAPSHOT_KNOWS(sizeof(LastSpan), 6);

static void visit_last_spans(void *state, RsSnapshot *snapshot)
{
	Sched *sched = state;

	RS_SNAPSHOT_GROWING(snapshot, sched->last_spans, sched->last_capacity);
}

static bool needs(const void *state, const RsReach *reach)
{
	const Sched *sched = state;

	return rs_reach_is_selected(sched->context, reach,
				    sched->lists_tasks ? RS_KINDS_INTERVAL :
							 RS_KIND(RS_EVENT_SPAN));
}

static bool subscribe(const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	subscription->kinds |= RS_KIND(RS_EVENT_SLICE) | RS_KINDS_INTERVAL;
	/* A task's last priority is then that on the selected CPUs. */
	if (!question->names_cpus || !rs_question_wants(question, &tasks_table))
		subscription->needs = needs;
	return true;
}

static bool can_answer(G_GNUC_UNUSED const RsQuestion *question, const RsReading *reading,
		       GError **error)
{
	return rs_need_is_met(&rs_need_sched, reading, error);
}

static void *begin(const RsContext *context)
{
	Sched *sched = RS_POOL_NEW(context->pool, Sched, 1);

	sched->context = context;
	rs_pool_add_growing(context->pool, &sched->tasks);
	rs_pool_add_growing(context->pool, &sched->last_spans);
	sched->lists_spans = rs_question_wants(context->question, &spans_table);
	sched->lists_tasks = rs_question_wants(context->question, &tasks_table);
	if (sched->lists_tasks && !context->question->names_cpus)
		rs_carry_add(context->carry, "last spans", 0, visit_last_spans, sched);
	sched->cpus = RS_POOL_NEW(context->pool, CpuTotals, context->capture->n_cpus);
	return sched;
}

static void flow_piece(Sched *sched, const RsEvent *span, const RsWindow *window)
{
	const RsTasks *tasks = sched->context->tasks;
	int64_t start = MAX(span->interval.start, window->from), end = MIN(span->time, window->to);
	bool cut = start != span->interval.start || end != span->time;
	RsSink *sink;

	if (cut && start == end)
		return;
	sink = rs_flow(sched->context, &spans_table);
	RS_ROW(sink, rs_number(span->cpu), rs_number(start), rs_number(end - start),
	       rs_number_if(span->span_tid != RS_NO_TID, span->span_tid),
	       rs_text(rs_names_get(tasks->names, span->interval.name)),
	       rs_prio_cell(span->interval.prio),
	       rs_text(end == span->time ? rs_state_name(span->interval.state) : NULL),
	       rs_number(cut || (span->flags & RS_EVENT_PARTIAL)));
}

static void flow_span(Sched *sched, const RsEvent *span)
{
	const RsSelection *selection = sched->context->selection;
	const RsWindow *window;

	/* A partial span of no length lies at the edge of the trace or a gap, and is no row. */
	if ((span->flags & RS_EVENT_PARTIAL) && span->time == span->interval.start)
		return;
	if (!selection->has_windows || sched->context->question->sched.keeps_spans_whole) {
		if (rs_selection_has_time(selection, span->interval.start))
			flow_piece(sched, span,
				   &(RsWindow){ RS_BEFORE_ALL_TIME, RS_AFTER_ALL_TIME });
		return;
	}
	for (window = rs_selection_window_from(selection, span->interval.start);
	     window && window->from <= span->time;
	     window = rs_selection_window_from(selection, window->to))
		flow_piece(sched, span, window);
}

RS_HOT_INLINE void take_span(Sched *sched, const RsSelection *selection, const RsEvent *span)
{
	TaskTotals *task = &sched->tasks[span->task];
	LastSpan *last = &sched->last_spans[span->task];
	CpuTotals *cpu = &sched->cpus[span->cpu];
	bool is_idle = span->task == rs_idle_task(span->cpu);
	bool sure = !(span->flags & RS_EVENT_UNSURE);
	bool moved = last->exists & (last->cpu != span->cpu);
	bool switched =
		(span->flags & RS_EVENT_SWITCHED) && rs_selection_has_time(selection, span->time);
	int64_t length =
		sure ? rs_selection_overlap(selection, span->interval.start, span->time) : 0;

	last->exists = true;
	last->cpu = span->cpu;
	if (!rs_selection_has_cpu(selection, span->cpu))
		return;
	last->prio = span->interval.prio;
	cpu->switches += switched;
	*(is_idle ? &cpu->idle : &cpu->busy) += length;

	if (!rs_selection_has_task(selection, span->task))
		return;
	task->selected |= switched | (length != 0);
	rs_accumulate(&task->run, length);
	task->switches += switched;
	task->preemptions += switched & !is_idle & rs_state_is_runnable(span->interval.state);
	task->migrations += moved & rs_selection_has_time(selection, span->interval.start);
	if (sched->lists_spans && sure)
		flow_span(sched, span);
}

RS_HOT_INLINE void take_off_cpu(Sched *sched, const RsSelection *selection, const RsEvent *event)
{
	TaskTotals *task = &sched->tasks[event->task];
	int64_t length = rs_selection_overlap(selection, event->interval.start, event->time);
	/* The states come in no order that the CPU can predict, so this has no branch. */
	unsigned int is_runnable =
		(event->kind == RS_EVENT_WAIT) | rs_state_is_runnable(event->interval.state);
	unsigned int sum = MAX(is_runnable * RUNNABLE,
			       (unsigned int)(event->interval.state == RS_STATE_BLOCKED) * BLOCKED);

	if (!rs_selection_has_task(selection, event->task) ||
	    !rs_selection_has_cpu(selection, event->cpu))
		return;
	/* A frozen task slept, but its switch-out was counted as a preemption. */
	task->preemptions -= event->interval.was_frozen &&
			     rs_selection_has_time(selection, event->interval.start);
	rs_accumulate(&task->off_cpu[event->flags & RS_EVENT_UNSURE ? UNKNOWN : sum], length);
	task->selected |= length > 0;
}

RS_HOT_INLINE void take_batch(Sched *sched, const RsSelection *selection, const RsBatch *batch)
{
	for (size_t i = 0, count = batch->spans.count; i < count; i++)
		take_span(sched, selection, batch->spans.events[i]);
	for (size_t i = 0, count = batch->pauses.count; i < count; i++)
		take_off_cpu(sched, selection, batch->pauses.events[i]);
}

static void consume(void *state, const RsBatch *batch)
{
	static const RsSelection everything;
	Sched *sched = state;

	RS_RESERVE_PAGED(sched->tasks, sched->capacity, sched->context->tasks->count);
	RS_RESERVE_PAGED(sched->last_spans, sched->last_capacity, sched->context->tasks->count);
	/* With a constant selection, the compiler drops all its tests from the loops. */
	if (rs_selection_filters(sched->context->selection))
		take_batch(sched, sched->context->selection, batch);
	else
		take_batch(sched, &everything, batch);
}

static void finish(void *state)
{
	Sched *sched = state;

	RS_RESERVE_PAGED(sched->last_spans, sched->last_capacity, sched->context->tasks->count);
	sched->has_wakes = rs_reading_kinds(sched->context->reading, false) & RS_KINDS_WAKE;
	sched->has_switches =
		rs_reading_kinds(sched->context->reading, false) & RS_KIND(RS_EVENT_SWITCH);
	if (!sched->has_switches)
		rs_health_add(
			sched->context->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, RS_NO_COUNT,
			"scheduler marks give only the time on a CPU, and may name a process for "
			"all of its threads; the time between them counts as unknown");
	else if (!sched->has_wakes)
		rs_health_add(sched->context->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU,
			      RS_NO_COUNT,
			      "without sched_waking or sched_wakeup, a sleep and the wait after it "
			      "cannot be told apart, and count as unknown");
}

static RsCell switch_count(const Sched *sched, uint64_t count)
{
	return rs_number_if(sched->has_switches, (int64_t)count);
}

static void emit_cpus(const Sched *sched, RsSink *sink)
{
	const RsContext *context = sched->context;
	int64_t length = rs_selection_overlap(context->selection, context->reading->start,
					      context->reading->end);

	for (unsigned int i = 0; i < context->capture->n_cpus; i++) {
		const CpuTotals *cpu = &sched->cpus[i];
		int64_t unknown = length - cpu->busy - cpu->idle;
		RsCell use = rs_share(cpu->busy, length);

		use.doubt = (float)rs_share(unknown, length).fraction;
		use.known &= context->reading->clock_is_time;
		if (rs_selection_has_cpu(context->selection, i))
			RS_ROW(sink, rs_number(i), switch_count(sched, cpu->switches),
			       rs_number(cpu->busy), rs_number(cpu->idle), rs_number(unknown), use,
			       use);
	}
}

static void emit_tasks(const Sched *sched, RsSink *sink)
{
	const RsContext *context = sched->context;
	const RsTasks *tasks = context->tasks;
	bool with_idle = !context->question->sched.omits_idle || context->selection->tasks;

	for (RsTaskId id = with_idle ? 1 : rs_idle_task(context->capture->n_cpus);
	     id < MIN(tasks->count, sched->capacity); id++) {
		const TaskTotals *task = &sched->tasks[id];
		bool split = sched->has_switches && (sched->has_wakes || !task->off_cpu[UNKNOWN]);

		rs_page_out_at(id);
		if (task->selected)
			RS_ROW(sink, RS_TASK_CELLS(tasks, id),
			       rs_prio_cell(task->run || task->switches ?
						    sched->last_spans[id].prio :
						    RS_NO_PRIO),
			       rs_number(task->run),
			       rs_number_if(split || task->off_cpu[RUNNABLE],
					    task->off_cpu[RUNNABLE]),
			       rs_number_if(split, task->off_cpu[ASLEEP]),
			       rs_number_if(split, task->off_cpu[BLOCKED]),
			       rs_number_if(sched->has_switches, task->off_cpu[UNKNOWN]),
			       switch_count(sched, task->switches),
			       switch_count(sched, task->preemptions),
			       switch_count(sched, task->migrations));
	}
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	const Sched *sched = state;
	const RsQuestion *question = sched->context->question;
	RsTable shaped = *table;

	if (table == &cpus_table && question->sched.ranks_many_cpus &&
	    sched->context->capture->n_cpus > CPUS_IN_REPORT) {
		shaped.title = "Busiest CPUs";
		shaped.ranked_by = "busy_ns";
		shaped.limit = RS_LIMIT_TEXT;
	}
	if (table->flows)
		rs_flow(sched->context, table);
	else
		sink->begin(sink, &shaped);
	if (table == &cpus_table)
		emit_cpus(sched, sink);
	else if (table == &tasks_table)
		emit_tasks(sched, sink);
	sink->end(sink, 0);
}

const RsPassClass rs_sched_pass = {
	.tables = (const RsTable *const[]){ &cpus_table, &tasks_table, &spans_table, NULL },
	.subscribe = subscribe,
	.can_answer = can_answer,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
};
