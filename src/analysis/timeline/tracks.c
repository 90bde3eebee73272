// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The pass behind the timeline of an HTML report. The main read draws an overview, and finds the
 * tasks that deserve a lane. The second look comes after that of `why`, and draws again where more
 * detail is kept. overview.c decides where that is.
 */
#include <math.h>

#include "analysis/timeline/tracks_private.h"
#include "base/paged.h"
#include "state/irq_names.h"
#include "state/irq_state.h"
#include "state/markers.h"

#define MOST_TEXTS 20000
#define LONGEST_TEXT 100
#define KINDS_TIMED (RS_KINDS_INTERVAL | RS_KINDS_INTERRUPT | RS_KINDS_NO_SPAN)
#define KINDS_OTHER (RS_KIND(RS_EVENT_MARK_INTERVAL) | RS_KIND(RS_EVENT_VALUE) | RS_KINDS_BREAK)
#define NO_LABEL ((RsSegmentLabel){ .cpu = RS_NO_CPU })
#define WHOLE ((RsCuts){ RS_NOT_CUT, RS_NOT_CUT })

static const uint32_t budgets[N_GROUPS] = { UINT32_MAX, 300000, 120000, 40000 };

static void subscribe_look(RsSubscription *subscription)
{
	rs_interrupts_subscribe(subscription, RS_KINDS_INTERRUPT | RS_KIND(RS_EVENT_WAKER));
	subscription->kinds |= RS_KINDS_INTERVAL | RS_KIND(RS_EVENT_SLICE) | RS_KINDS_ANNOTATION |
			       RS_KINDS_BREAK | RS_KINDS_NO_SPAN;
}

static bool has_lane(const Builder *builder, RsTaskId task)
{
	if (builder->stage != OVERVIEW)
		return task < builder->task_capacity && builder->tasks[task].is_chosen;
	return task >= rs_idle_task(builder->lanes.context->capture->n_cpus) &&
	       !(task < builder->task_capacity && builder->tasks[task].is_dropped);
}

static bool needs(const void *state, const RsReach *reach)
{
	const Builder *builder = state;
	RsKindSet kind = RS_KIND(reach->kind);

	if (reach->start > builder->extent.to || reach->kind == RS_REACH_OF_PASS ||
	    reach->kind == RS_EVENT_FIRST_SLEEP ||
	    ((kind & RS_KINDS_WITH_WAKER) && !has_lane(builder, reach->task)))
		return false;
	/* What a counter holds at the start depends on the values and gaps before it. */
	if (builder->stage != DETAIL)
		return reach->end >= builder->extent.from || reach->kind == RS_EVENT_LOSS;
	return reach->kind != RS_EVENT_VALUE && rs_overview_lacks(builder, reach);
}

static bool subscribe(G_GNUC_UNUSED const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	subscribe_look(subscription);
	subscription->needs = needs;
	return true;
}

static void clear_canvas(Builder *builder)
{
	g_ptr_array_unref(builder->lanes.lanes);
	rs_names_free(builder->lanes.texts);
	for (size_t i = 0; i < N_GROUPS; i++)
		rs_downsampler_clear(&builder->downsamplers[i]);
	rs_map_clear(&builder->index);
}

static void init_canvas(Builder *builder)
{
	builder->lanes.lanes = g_ptr_array_new_with_free_func(g_free);
	builder->lanes.texts = rs_names_new();
	for (size_t i = 0; i < N_GROUPS; i++)
		builder->downsamplers[i] =
			(RsDownsampler){ .budget = budgets[i], .claims = rs_detail_budget_claims };
	rs_map_init(&builder->index);
	memset(builder->counts, 0, sizeof(builder->counts));
	for (unsigned int i = 0; i < builder->lanes.context->capture->buffers->len; i++)
		builder->gap_ends[i] = RS_BEFORE_ALL_TIME;
	builder->last_text = 0;
	builder->unnamed = builder->unlisted = 0;
}

/* The trace's end is not known yet, nor whether it has switches. */
static void *begin(const RsContext *context)
{
	const RsSelection *selection = context->selection;
	RsPool *pool = context->pool;
	Builder *builder = RS_POOL_NEW(pool, Builder, 1);

	builder->lanes.context = context;
	builder->extent = (RsWindow){ rs_selected_time(context).from, RS_MAX_TIME - 1 };
	if (selection->n_windows)
		builder->extent.to = MIN(builder->extent.to,
					 selection->windows[selection->n_windows - 1].to - 1);
	builder->has_spans = true;
	builder->dead = RS_POOL_ARRAY(pool, Candidate);
	rs_pool_init_map(pool, &builder->lasting_texts);
	rs_pool_add_growing(pool, &builder->tasks);
	RS_POOL_ADD(pool, &builder->detail_budget.windows, rs_windows_clear);
	RS_POOL_ADD(pool, &builder->redrawn, rs_windows_clear);
	RS_POOL_ADD(pool, &builder->lives, rs_windows_clear);
	builder->gap_ends = RS_POOL_NEW(pool, int64_t, context->capture->buffers->len);
	init_canvas(builder);
	return RS_POOL_ADD(pool, builder, clear_canvas);
}

static void keep_busiest(GArray *candidates)
{
	g_array_sort(candidates, heaviest_first);
	g_array_set_size(candidates, MIN(candidates->len, BUSIEST_TASKS));
}

static void choose_busiest(Builder *builder)
{
	const RsContext *context = builder->lanes.context;
	g_autoptr(GArray) busiest = g_array_new(FALSE, FALSE, sizeof(Candidate));

	for (RsTaskId id = rs_idle_task(context->capture->n_cpus); id < context->tasks->count;
	     id++) {
		Candidate task = { builder->tasks[id].weight, id };

		rs_page_out_at(id);
		if (task.weight && rs_selection_has_task(context->selection, id) &&
		    g_array_append_val(busiest, task)->len == 2 * BUSIEST_TASKS)
			keep_busiest(busiest);
	}
	keep_busiest(busiest);
	for (unsigned int i = 0; i < busiest->len; i++)
		builder->tasks[g_array_index(busiest, Candidate, i).id].is_chosen = true;
}

static void choose_actors(Builder *builder, const RsWhy *why)
{
	RsTaskId actors[RS_MOST_ACTORS];

	for (unsigned int i = 0; why && i < why->n_delays; i++)
		for (unsigned int j = rs_list_actors(&why->delays[i].explanation, actors); j-- > 0;)
			builder->tasks[actors[j]].is_chosen = true;
}

static RsDownsampler *downsampler_for(Builder *builder, RsLaneKind kind)
{
	if (kind >= RS_LANE_MARKS)
		return &builder->downsamplers[GROUP_OF_NAMES];
	if (kind >= RS_LANE_RUNNING)
		return &builder->downsamplers[GROUP_OF_TASKS];
	return &builder->downsamplers[kind == RS_LANE_EXTENT ? GROUP_OF_EXTENT : GROUP_OF_CPUS];
}

static RsLane *find_lane(Builder *builder, RsLaneKind kind, RsSegmentLabel owner, bool may_add)
{
	uint64_t key = lane_key(kind, owner);
	uint32_t number = rs_map_find(&builder->index, key);
	RsLane *lane;

	if (G_LIKELY(number) || !may_add)
		return number ? builder->lanes.lanes->pdata[number - 1] : NULL;
	lane = g_new0(RsLane, 1);
	lane->kind = kind;
	lane->owner = owner;
	lane->downsampler = downsampler_for(builder, kind);
	lane->track = rs_downsampler_add_strip(lane->downsampler, kind == RS_LANE_COUNTER);
	g_ptr_array_add(builder->lanes.lanes, lane);
	rs_map_add(&builder->index, key, builder->lanes.lanes->len);
	if (kind == RS_LANE_COUNTER)
		builder->counters[builder->counts[kind]] = lane;
	builder->counts[kind]++;
	return lane;
}

/* False if nothing is left. */
static bool clip(const Builder *builder, RsWindow *time, RsCuts *cuts)
{
	const RsReading *reading = builder->lanes.context->reading;
	bool is_moment = time->from == time->to;

	if (time->from < builder->extent.from)
		cuts->start =
			builder->extent.from > reading->start ? RS_CUT_BY_WINDOW : RS_CUT_UNSEEN;
	if (time->to > builder->extent.to)
		cuts->end = builder->stage == OVERVIEW || builder->extent.to < reading->end ?
				    RS_CUT_BY_WINDOW :
				    RS_CUT_UNSEEN;
	*time = (RsWindow){ MAX(time->from, builder->extent.from),
			    MIN(time->to, builder->extent.to) };
	return time->from < time->to || (is_moment && time->from == time->to);
}

static void draw(Builder *builder, RsLaneKind kind, RsSegmentLabel owner, RsWindow time,
		 RsSegmentLabel label, RsCuts cuts)
{
	RsLane *lane;

	if (!clip(builder, &time, &cuts) ||
	    (builder->stage == DETAIL && !is_redrawn(builder, kind, owner.task, time.from)))
		return;
	lane = find_lane(builder, kind, owner, true);
	rs_downsampler_add(lane->downsampler, lane->track, zone_of(builder, lane, time), time,
			   label, cuts);
	builder->n_drawn += kind < RS_LANE_RUNNING || kind >= RS_LANE_MARKS;
}

static void draw_on_cpu(Builder *builder, RsLaneKind kind, uint16_t cpu, RsWindow time,
			RsSegmentLabel label, RsCuts cuts)
{
	if (cpu != RS_NO_CPU && rs_selection_has_cpu(builder->lanes.context->selection, cpu))
		draw(builder, kind, (RsSegmentLabel){ .cpu = cpu }, time, label, cuts);
}

/* A partial span that ends at a switch is one whose start was not seen. */
static RsCuts cuts_of(const RsEvent *interval)
{
	if (!(interval->flags & RS_EVENT_PARTIAL))
		return WHOLE;
	return interval->flags & RS_EVENT_SWITCHED ? (RsCuts){ .start = RS_CUT_UNSEEN } :
						     (RsCuts){ .end = RS_CUT_UNSEEN };
}

static void draw_on_task(Builder *builder, RsLaneKind kind, const RsEvent *interval,
			 RsSegmentLabel label)
{
	if (has_lane(builder, interval->task))
		draw(builder, kind, (RsSegmentLabel){ .task = interval->task, .cpu = RS_NO_CPU },
		     (RsWindow){ interval->interval.start, interval->time }, label,
		     cuts_of(interval));
}

/* Each mark can have its own text, so their number is limited. Those near delays get more room. */
static uint32_t keep_text(Builder *builder, const char *text, bool is_needed)
{
	uint32_t id;

	if (!text || !*text)
		return 0;
	if (builder->last_text >= MOST_TEXTS * (1U + is_needed) &&
	    !rs_names_has(builder->lanes.texts, text)) {
		builder->unnamed++;
		return 0;
	}
	id = rs_names_add(builder->lanes.texts, text, LONGEST_TEXT);
	builder->last_text = MAX(builder->last_text, id);
	return id;
}

/* For a text that stays at its address throughout a read. */
static uint32_t keep_lasting_text(Builder *builder, const char *text)
{
	uint32_t id = text ? rs_map_find(&builder->lasting_texts, (uintptr_t)text) : 0;

	if (!id && (id = keep_text(builder, text, true)))
		rs_map_add(&builder->lasting_texts, (uintptr_t)text, id);
	return id;
}

static void take_interrupt(Builder *builder, const RsEvent *interrupt)
{
	draw_on_cpu(
		builder,
		rs_event_level(interrupt) == RS_IN_HARDIRQ ? RS_LANE_HARDIRQ : RS_LANE_SOFTIRQ,
		interrupt->cpu, (RsWindow){ interrupt->interval.start, interrupt->time },
		(RsSegmentLabel){ 0, keep_lasting_text(builder, interrupt->irq_name), RS_NO_CPU },
		WHOLE);
}

static void take_mark(Builder *builder, const RsMark *mark)
{
	RsWindow time = { mark->start, mark->known_until };
	RsCuts cuts = { .end = mark->duration >= 0 ? RS_NOT_CUT : RS_CUT_UNSEEN };
	RsSegmentLabel owner = { mark->task, 0, RS_NO_CPU };
	g_autofree char *text = NULL;

	if (mark->is_slice || !clip(builder, &time, &cuts) ||
	    (builder->stage == DETAIL && !is_redrawn(builder, RS_LANE_MARKS, 0, time.from)) ||
	    !rs_selection_has_task(builder->lanes.context->selection, mark->task))
		return;
	owner.text = keep_text(builder, mark->labels.group, true);
	if (!find_lane(builder, RS_LANE_MARKS, owner,
		       builder->counts[RS_LANE_MARKS] < MOST_NAMED_LANES))
		owner = NO_LABEL;
	text = g_strconcat(mark->labels.name, *mark->labels.text ? ": " : "", mark->labels.text,
			   NULL);
	draw(builder, RS_LANE_MARKS, owner, time,
	     (RsSegmentLabel){ mark->task,
			       keep_text(builder, text,
					 rs_windows_meet(&builder->detail_budget.windows, time.from,
							 time.to)),
			       RS_NO_CPU },
	     cuts);
}

/* The counter's value is unknown from `time` on. If that is before the extent, it is dropped. */
static void doubt_value(const Builder *builder, const RsLane *lane, int64_t time)
{
	if (time < builder->extent.from)
		lane->track->count = 0;
	else if (time < builder->extent.to)
		rs_track_doubt_value(lane->track, time);
}

static void replace_value(RsSegment *segment, double value)
{
	segment->low = segment->high = segment->last = value;
}

static unsigned int buffer_of(const Builder *builder, const RsEvent *event)
{
	return rs_capture_stream(builder->lanes.context->capture, event->stream)->buffer->index;
}

static void take_value(Builder *builder, const RsEvent *event)
{
	const RsCounterValue *value = rs_event_value(event);
	const RsTasks *tasks = builder->lanes.context->tasks;
	double real = value->is_real ? value->real : (double)value->integer;
	/* The last value from before the extent still holds at its start. */
	int64_t time = MAX(value->time, builder->extent.from);
	/* Until the main read is over, a process stands for its pid. */
	RsTaskId process = builder->stage == OVERVIEW ? value->process : 0;
	g_autofree char *name = NULL;
	RsLane *lane;

	if (!isfinite(real) || time > builder->extent.to)
		return;
	if (!process && value->process && value->process < tasks->count)
		name = g_strdup_printf("%s: %s (pid %d)", value->labels.group, value->labels.name,
				       tasks->items[value->process].pid);
	else
		name = g_strconcat(value->labels.group, ": ", value->labels.name, NULL);
	lane = find_lane(builder, RS_LANE_COUNTER,
			 (RsSegmentLabel){ process, keep_text(builder, name, true), RS_NO_CPU },
			 builder->counts[RS_LANE_COUNTER] < MOST_NAMED_LANES);
	if (!lane || !lane->owner.text) {
		builder->unlisted++;
		return;
	}
	if (time > value->time && lane->track->count)
		replace_value(lane->track->items, real);
	else
		rs_downsampler_add_value(lane->downsampler, lane->track,
					 zone_of(builder, lane, (RsWindow){ time, time }), time,
					 real);
	builder->n_drawn++;
	lane->buffer = buffer_of(builder, event);
	if (value->time < builder->gap_ends[lane->buffer])
		doubt_value(builder, lane, value->time);
}

/* Any CPU can set any counter, so a gap on one hides them all. */
static void take_break(Builder *builder, const RsEvent *event)
{
	unsigned int index = buffer_of(builder, event);

	if (event->kind == RS_EVENT_LOSS)
		builder->gap_ends[index] = MAX(builder->gap_ends[index], event->loss.until);
	if (event->kind == RS_EVENT_LOSS && rs_loss_is_suspend(event))
		return;
	for (unsigned int i = 0; builder->stage != DETAIL && i < builder->counts[RS_LANE_COUNTER];
	     i++)
		if (builder->counters[i]->buffer == index)
			doubt_value(builder, builder->counters[i], event->time);
	if (event->kind == RS_EVENT_LOSS)
		draw_on_cpu(builder, RS_LANE_LOST, event->cpu,
			    (RsWindow){ event->time, event->loss.until }, NO_LABEL, WHOLE);
}

/* Without switches, only a CPU that shows something is drawn. */
static bool is_drawn(Builder *builder, uint16_t cpu)
{
	for (RsLaneKind kind = RS_LANE_BUSY; !builder->has_spans && kind <= RS_LANE_LOST; kind++)
		if (find_lane(builder, kind, (RsSegmentLabel){ .cpu = cpu }, false))
			return true;
	return builder->has_spans;
}

static void take_unknown(Builder *builder, const RsEvent *gap)
{
	if (is_drawn(builder, gap->cpu))
		draw_on_cpu(builder,
			    gap->kind == RS_EVENT_CPU_UNKNOWN ? RS_LANE_UNKNOWN : RS_LANE_SUSPENDED,
			    gap->cpu, (RsWindow){ gap->interval.start, gap->time }, NO_LABEL,
			    WHOLE);
}

static void take_span(Builder *builder, const RsEvent *span)
{
	if (span->task == rs_idle_task(span->cpu))
		return;
	draw_on_cpu(builder, RS_LANE_BUSY, span->cpu,
		    (RsWindow){ span->interval.start, span->time },
		    (RsSegmentLabel){ span->task, 0, RS_NO_CPU }, cuts_of(span));
	draw_on_task(builder, RS_LANE_RUNNING, span, (RsSegmentLabel){ .cpu = span->cpu });
}

/* The report draws an arrow from the waker's CPU, which is not known for a remote wake-up. */
static RsSegmentLabel label_waker(Builder *builder, const RsEvent *wait)
{
	const RsWaker *waker = wait->waker;

	if (!waker || !has_lane(builder, wait->task))
		return NO_LABEL;
	if (waker->kind == RS_WOKEN_BY_TASK)
		return (RsSegmentLabel){ waker->task, 0, waker->cpu };
	return (RsSegmentLabel){ 0, keep_lasting_text(builder, rs_waker_name(waker)),
				 waker->kind == RS_WOKEN_FROM_AFAR ? RS_NO_CPU : waker->cpu };
}

static void take_interval(Builder *builder, const RsEvent *interval)
{
	if (interval->kind == RS_EVENT_SPAN)
		take_span(builder, interval);
	else if (interval->kind == RS_EVENT_WAIT)
		draw_on_task(builder, RS_LANE_RUNNABLE, interval, label_waker(builder, interval));
	else if (rs_state_is_runnable(interval->interval.state))
		draw_on_task(builder, RS_LANE_RUNNABLE, interval, NO_LABEL);
	else
		draw_on_task(builder,
			     interval->interval.state == RS_STATE_BLOCKED ? RS_LANE_BLOCKED :
									    RS_LANE_SLEEP,
			     interval, NO_LABEL);
}

static void take_timed(Builder *builder, const RsEvent *interval)
{
	RsKindSet kind = RS_KIND(interval->kind);
	bool is_sure = !(interval->flags & RS_EVENT_UNSURE);

	if (interval->time < builder->extent.from || interval->interval.start > builder->extent.to)
		return;
	if (kind & RS_KINDS_NO_SPAN)
		take_unknown(builder, interval);
	else if (is_sure && (kind & RS_KINDS_INTERRUPT))
		take_interrupt(builder, interval);
	else if (is_sure)
		take_interval(builder, interval);
	if (builder->stage == OVERVIEW && (kind & RS_KINDS_INTERVAL))
		rs_overview_weigh(builder, interval);
}

static void consume(void *state, const RsBatch *batch)
{
	Builder *builder = state;
	const RsTasks *tasks = builder->lanes.context->tasks;
	const RsEvent *selected[RS_BATCH_SIZE];
	size_t count = rs_batch_select(batch, KINDS_TIMED | KINDS_OTHER, selected);

	RS_RESERVE_PAGED(builder->tasks, builder->task_capacity, tasks->count);
	for (size_t i = 0; i < count; i++) {
		const RsEvent *event = selected[i];

		if (G_UNLIKELY(!rs_tasks_know(tasks, event)))
			continue;
		if (RS_KIND(event->kind) & KINDS_TIMED)
			take_timed(builder, event);
		else if (event->kind == RS_EVENT_MARK_INTERVAL)
			take_mark(builder, rs_event_mark(event));
		else if (event->kind != RS_EVENT_VALUE)
			take_break(builder, event);
		else if (builder->stage != DETAIL)
			take_value(builder, event);
	}
}

static bool finish_look(void *state, G_GNUC_UNUSED GError **error)
{
	Builder *builder = state;
	const RsContext *context = builder->lanes.context;

	/* A CPU that was idle throughout still has a lane. */
	for (uint16_t cpu = 0; cpu < context->capture->n_cpus; cpu++)
		if (is_drawn(builder, cpu) && rs_selection_has_cpu(context->selection, cpu))
			find_lane(builder, RS_LANE_BUSY, (RsSegmentLabel){ .cpu = cpu }, true);
	for (size_t i = 0; i < N_GROUPS; i++)
		rs_downsampler_finish(&builder->downsamplers[i]);
	if (builder->unnamed)
		rs_health_add(context->health, RS_HEALTH_UNSUPPORTED, RS_ANY_CPU, builder->unnamed,
			      "the timeline keeps %d different texts, so some marks lack theirs",
			      MOST_TEXTS);
	if (builder->unlisted)
		rs_health_add(
			context->health, RS_HEALTH_UNSUPPORTED, RS_ANY_CPU, builder->unlisted,
			"the timeline shows the first %d counters, and not the others' values",
			MOST_NAMED_LANES);
	return true;
}

static bool begin_look(void *state, const void *results, G_GNUC_UNUSED const RsWindows **windows)
{
	const RsWhy *why = results && ((const RsWhy *)results)->lists ? results : NULL;
	Builder *builder = state;
	const RsContext *context = builder->lanes.context;

	builder->extent = rs_selected_time(context);
	if (!context->reading->clock_is_time || builder->extent.from >= builder->extent.to) {
		clear_canvas(builder);
		init_canvas(builder);
		return false;
	}
	RS_RESERVE_PAGED(builder->tasks, builder->task_capacity, context->tasks->count);
	choose_busiest(builder);
	choose_actors(builder, why);
	rs_detail_budget_init(&builder->detail_budget, why);
	for (unsigned int cpu = 0; cpu < context->capture->n_cpus; cpu++)
		builder->tasks[rs_idle_task(cpu)].is_chosen = false;
	builder->has_spans = rs_need_is_met(&rs_need_sched, context->reading, NULL);
	rs_map_clear(&builder->lasting_texts);
	rs_map_init(&builder->lasting_texts);
	builder->stage = rs_overview_finish(builder) ? DETAIL : EVERYTHING;
	if (builder->stage == EVERYTHING) {
		clear_canvas(builder);
		init_canvas(builder);
	}
	draw(builder, RS_LANE_EXTENT, NO_LABEL,
	     (RsWindow){ context->reading->start, context->reading->end }, NO_LABEL, WHOLE);
	if (builder->stage == EVERYTHING || builder->redrawn.count || builder->lives.count)
		return true;
	finish_look(builder, NULL);
	return false;
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	rs_lanes_emit(state, table, sink);
}

const RsPassClass rs_lanes_pass = {
	.tables = (const RsTable *const[]){ &rs_lanes_table, &rs_segments_table, &rs_levels_table,
					    NULL },
	.subscribe = subscribe,
	.begin = begin,
	.consume = consume,
	.second_look = &(const RsSecondLook){ &rs_why_pass, subscribe_look, begin_look, consume,
					      finish_look, needs },
	.emit = emit,
};
