// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The table `blind_spots`: how long a case can have been whose start lies in a gap. Such a case is
 * not even among the excluded ones.
 *
 * It need not end in that gap, and it need not end at all, so for most kinds the bound is the whole
 * trace. A wait for a CPU has a closer one. It is over when that CPU next idles, unless the task is
 * throttled, and then the task's switch-in shows its end.
 *
 * The time before the trace is such a gap too, for a task that arrives without having been woken.
 */
#include "analysis/latency/kinds.h"
#include "analysis/pass.h"
#include "base/paged.h"

typedef struct {
	int64_t longest, sum;
} Bound;

typedef struct {
	bool is_blind; /* a task may be queued on it without a record of that */
	bool has_span;
	int64_t blind_since;
	RsWindow busy; /* its latest run of spans without idle time or a hole */
	Bound bound;
} Cpu;

typedef struct {
	bool has_scheduler_events;
	bool has_gap, is_open;
	RsWindow gaps; /* from the first to the last, until it has scheduler events */
} Buffer;

typedef struct {
	const RsContext *context;
	RsLatencyKinds kinds;
	Buffer *buffers;
	Cpu *cpus;
	int64_t *known_until; /* for each task: the end of its latest sure interval */
	bool *was_seen; /* for each task: it has had an interval, sure or not */
	uint32_t capacity, seen_capacity;
	RsKindSet seen_kinds;
	int64_t n_gaps; /* inside the selected time or not */
	RsWindow gaps; /* from the first to the last of those in scheduler events */
	Bound in_gaps, before_arrivals;
	int64_t before_first_runs;
} BlindSpots;

static const RsColumn columns[] = {
	{ "kind", RS_COLUMN_TEXT, "Kind", RS_KEEP },
	{ "gaps", RS_COLUMN_COUNT, "Gaps", RS_KEEP },
	{ "max_ns", RS_COLUMN_DURATION, "Longest", RS_KEEP },
	{ "sum_ns", RS_COLUMN_DURATION, "Total", RS_KEEP },
	{ "open_ended", RS_COLUMN_BOOLEAN, "Open-ended", RS_KEEP },
};

static const RsTable blind_spots_table = {
	.name = "blind_spots",
	.title = "Cases that gaps may hide",
	RS_COLUMNS(columns),
};

static bool subscribe(const RsQuestion *question, RsSubscription *subscription, GError **error)
{
	g_auto(RsLatencyKinds) kinds = { 0 };

	subscription->kinds |= RS_KINDS_SCHEDULER | RS_KINDS_INTERVAL | RS_KIND(RS_EVENT_LOSS);
	return rs_kinds_choose(&kinds, question, "wakeup", error);
}

static void *begin(const RsContext *context)
{
	BlindSpots *spots = g_new0(BlindSpots, 1);

	spots->context = context;
	rs_kinds_choose(&spots->kinds, context->question, "wakeup", NULL);
	spots->buffers = g_new0(Buffer, context->capture->buffers->len);
	spots->cpus = g_new0(Cpu, context->capture->n_cpus);
	spots->gaps = (RsWindow){ RS_AFTER_ALL_TIME, RS_BEFORE_ALL_TIME };
	return spots;
}

static void destroy(void *state)
{
	BlindSpots *spots = state;

	rs_kinds_clear(&spots->kinds);
	g_free(spots->buffers);
	g_free(spots->cpus);
	rs_paged_free(spots->known_until);
	rs_paged_free(spots->was_seen);
	g_free(spots);
}

static void raise_bound(Bound *bound, int64_t from, int64_t to)
{
	if (to <= from)
		return;
	bound->longest = MAX(bound->longest, to - from);
	rs_accumulate(&bound->sum, to - from);
}

/* The lost record may have queued a task on any CPU. */
static void take_scheduler_gap(BlindSpots *spots, RsWindow gap)
{
	spots->gaps = (RsWindow){ MIN(spots->gaps.from, gap.from), MAX(spots->gaps.to, gap.to) };
	if (gap.to != RS_AFTER_ALL_TIME)
		raise_bound(&spots->in_gaps, gap.from, gap.to);
	for (Cpu *cpu = spots->cpus; cpu < spots->cpus + spots->context->capture->n_cpus; cpu++) {
		cpu->blind_since = cpu->is_blind ? MIN(cpu->blind_since, gap.from) : gap.from;
		cpu->is_blind = true;
	}
}

static Buffer *buffer_of(const BlindSpots *spots, const RsEvent *event)
{
	return &spots->buffers[rs_capture_stream(spots->context->capture, event->stream)
				       ->buffer->index];
}

static void take_loss(BlindSpots *spots, const RsEvent *loss)
{
	const RsContext *context = spots->context;
	bool is_leading = loss->time == RS_BEFORE_ALL_TIME || (loss->flags & RS_EVENT_POSTPONED);
	const RsWindow *window = rs_selection_window_from(context->selection, loss->time);
	RsWindow gap = { MAX(loss->time, context->reading->start), loss->loss.until };
	Buffer *buffer = buffer_of(spots, loss);

	if (rs_loss_is_suspend(loss))
		return;
	spots->n_gaps++;
	if (context->selection->has_windows && (!window || window->from > gap.to))
		return;
	buffer->is_open |= is_leading || gap.to == RS_AFTER_ALL_TIME;
	if (is_leading && gap.to <= gap.from)
		return;
	buffer->gaps = (RsWindow){ buffer->has_gap ? buffer->gaps.from : gap.from,
				   MAX(buffer->gaps.to, gap.to) };
	buffer->has_gap = true;
	if (buffer->has_scheduler_events)
		take_scheduler_gap(spots, gap);
}

static void note_idle(BlindSpots *spots, Cpu *cpu, int64_t from, int64_t to)
{
	if (!cpu->is_blind || to < spots->gaps.to)
		return;
	raise_bound(&cpu->bound, cpu->blind_since, from);
	cpu->is_blind = false;
}

static void take_scheduler_event(BlindSpots *spots, const RsEvent *event)
{
	Buffer *buffer = buffer_of(spots, event);

	if (!buffer->has_scheduler_events && buffer->has_gap)
		take_scheduler_gap(spots, buffer->gaps);
	buffer->has_scheduler_events = true;
	spots->seen_kinds |= RS_KIND(event->kind);
	if (event->kind == RS_EVENT_SWITCH && !event->change.next_tid)
		note_idle(spots, &spots->cpus[event->cpu], event->time, event->time);
}

/* A task that nothing woke can have been queued for as long as its CPU has been busy. */
static void take_span(BlindSpots *spots, const RsEvent *span, bool is_first)
{
	const RsSelection *selection = spots->context->selection;
	Cpu *cpu = &spots->cpus[span->cpu];
	int64_t start = span->interval.start;

	if (!cpu->has_span || cpu->busy.to != start)
		cpu->busy.from = start;
	if (span->task == rs_idle_task(span->cpu))
		cpu->busy.from = span->time;
	else if (is_first && rs_selection_has_task(selection, span->task))
		spots->before_first_runs =
			MAX(spots->before_first_runs,
			    rs_selection_overlap(selection, cpu->busy.from, start));
	cpu->busy.to = span->time;
	cpu->has_span = true;
}

static void take_interval(BlindSpots *spots, const RsEvent *interval)
{
	int64_t *known_until = &spots->known_until[interval->task];
	bool is_span = interval->kind == RS_EVENT_SPAN;
	bool is_first = !spots->was_seen[interval->task];

	spots->was_seen[interval->task] = true;
	if (interval->flags & RS_EVENT_UNSURE)
		return;
	if (is_span)
		take_span(spots, interval, is_first);
	if (is_span && interval->task == rs_idle_task(interval->cpu))
		note_idle(spots, &spots->cpus[interval->cpu], interval->interval.start,
			  interval->time);
	else if (is_span && spots->gaps.to >= *known_until &&
		 rs_selection_has_task(spots->context->selection, interval->task))
		raise_bound(&spots->before_arrivals, MAX(*known_until, spots->gaps.from),
			    interval->interval.start);
	*known_until = interval->time;
}

static void consume(void *state, const RsBatch *batch)
{
	BlindSpots *spots = state;

	RS_RESERVE_PAGED(spots->known_until, spots->capacity, spots->context->tasks->count);
	RS_RESERVE_PAGED(spots->was_seen, spots->seen_capacity, spots->context->tasks->count);
	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (RS_KIND(event->kind) & RS_KINDS_INTERVAL)
			take_interval(spots, event);
		else if (RS_KIND(event->kind) & RS_KINDS_SCHEDULER)
			take_scheduler_event(spots, event);
		else if (event->kind == RS_EVENT_LOSS)
			take_loss(spots, event);
	}
}

/*
 * Without sched_wakeup_new, a new task's first run looks like the end of a long wait. Whoever
 * records both of the other wake events has enabled the whole of `sched`.
 */
static bool shows_new_tasks(const BlindSpots *spots)
{
	return (spots->seen_kinds & RS_KIND(RS_EVENT_WAKEUP_NEW)) ||
	       (spots->seen_kinds & RS_KINDS_WAKE) ==
		       (RS_KIND(RS_EVENT_WAKING) | RS_KIND(RS_EVENT_WAKEUP));
}

static Bound bound_waits(const BlindSpots *spots)
{
	const RsContext *context = spots->context;
	Bound all = { MAX(spots->in_gaps.longest, spots->before_arrivals.longest), 0 };

	for (const Cpu *cpu = spots->cpus; cpu < spots->cpus + context->capture->n_cpus; cpu++) {
		Bound own = cpu->bound;

		if (cpu->is_blind && (cpu->has_span || spots->gaps.to == RS_AFTER_ALL_TIME))
			raise_bound(&own, cpu->blind_since, context->reading->end);
		all = (Bound){ MAX(all.longest, own.longest), MAX(all.sum, own.sum) };
	}
	if (shows_new_tasks(spots))
		raise_bound(&all, 0, spots->before_first_runs);
	rs_accumulate(&all.sum, spots->in_gaps.sum);
	rs_accumulate(&all.sum, spots->before_arrivals.sum);
	return all;
}

static void emit_kind(const BlindSpots *spots, const RsLatencyKind *kind, RsSink *sink)
{
	const RsContext *context = spots->context;
	bool is_wait = kind->origin == RS_FROM_WAITS || kind->origin == RS_FROM_PREEMPTIONS;
	int64_t length = context->reading->end - context->reading->start;
	bool has_gap = false, is_open = false;
	Bound bound;

	for (unsigned int i = 0; i < context->capture->buffers->len; i++) {
		if (is_wait && !spots->buffers[i].has_scheduler_events)
			continue;
		has_gap |= spots->buffers[i].has_gap;
		is_open |= spots->buffers[i].is_open;
	}
	bound = is_wait ? bound_waits(spots) : has_gap ? (Bound){ length, length } : (Bound){ 0 };
	/* The cases of a key other than a task can overlap, so their sum has no bound. */
	RS_ROW(sink, rs_text(kind->name), rs_number(spots->n_gaps), rs_number(bound.longest),
	       rs_number_if(rs_kind_is_by_task(kind) || !has_gap, MIN(bound.sum, length)),
	       rs_number(is_open));
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	const BlindSpots *spots = state;

	sink->begin(sink, table);
	for (unsigned int i = 0; i < spots->kinds.count; i++)
		emit_kind(spots, spots->kinds.items[i], sink);
	sink->end(sink, 0);
}

const RsPassClass rs_blind_spots_pass = {
	.tables = (const RsTable *const[]){ &blind_spots_table, NULL },
	.subscribe = subscribe,
	.begin = begin,
	.consume = consume,
	.emit = emit,
	.destroy = destroy,
};
