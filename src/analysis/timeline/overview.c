// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The overview is what the main read draws, before it is known which tasks and moments matter. It
 * merges short intervals that start within one step. So the second look can replace whole steps
 * around the delays with detail, and no interval is lost or drawn twice.
 */
#include "analysis/timeline/tracks_private.h"

#define LEAST_DRAWN 300000 /* a page has room for that many, and they are quickly read again */
#define FEWEST_STEPS 256 /* across the extent; a coarser overview is not used */
#define MOST_DEAD 1024

typedef bool KeepFunc(const Builder *builder, const RsLane *lane);

static void keep_lanes(Builder *builder, KeepFunc *keep)
{
	GPtrArray *lanes = builder->lanes.lanes;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < lanes->len; i++) {
		RsLane *lane = lanes->pdata[i];

		lane->track->is_dropped = !keep(builder, lane);
	}
	rs_map_clear(&builder->index);
	rs_map_init(&builder->index);
	for (unsigned int i = 0; i < lanes->len; i++) {
		RsLane *lane = g_steal_pointer(&lanes->pdata[i]);

		if (lane->track->is_dropped) {
			g_free(lane);
			continue;
		}
		lanes->pdata[kept++] = lane;
		rs_map_add(&builder->index, lane_key(lane->kind, lane->owner), kept);
	}
	g_ptr_array_set_size(lanes, (int)kept);
	rs_downsampler_finish(&builder->downsamplers[GROUP_OF_TASKS]);
}

static bool is_in_overview(const Builder *builder, const RsLane *lane)
{
	return !is_task_lane(lane->kind) || !builder->tasks[lane->owner.task].is_dropped;
}

/* A dead task with enough busier ones before it gets a lane only if a delay involves it. */
static void note_death(Builder *builder, RsTaskId task)
{
	bool is_selected = rs_selection_has_task(builder->lanes.context->selection, task);
	GArray *dead = builder->dead;

	g_array_append_vals(dead,
			    &(Candidate){ is_selected ? builder->tasks[task].weight : 0, task }, 1);
	if (dead->len < MOST_DEAD)
		return;
	g_array_sort(dead, heaviest_first);
	for (unsigned int i = BUSIEST_TASKS; i < dead->len; i++)
		builder->tasks[g_array_index(dead, Candidate, i).id].is_dropped = true;
	g_array_set_size(dead, BUSIEST_TASKS);
	keep_lanes(builder, is_in_overview);
}

void rs_overview_weigh(Builder *builder, const RsEvent *interval)
{
	Task *task = &builder->tasks[interval->task];
	RsWindow time = { interval->interval.start, interval->time };

	task->life = task->has_life ? (RsWindow){ MIN(task->life.from, time.from),
						  MAX(task->life.to, time.to) } :
				      time;
	task->has_life = true;
	if (interval->kind != RS_EVENT_OFF_CPU)
		rs_accumulate(&task->weight, rs_selection_overlap(builder->lanes.context->selection,
								  time.from, time.to));
	if (interval->kind == RS_EVENT_SPAN &&
	    G_UNLIKELY(rs_state_is_dead(interval->interval.state)))
		note_death(builder, interval->task);
}

/* Without switches, only a CPU that shows something is drawn. */
static bool is_on_page(const Builder *builder, const RsLane *lane)
{
	static const RsLaneKind shown[] = { RS_LANE_BUSY, RS_LANE_HARDIRQ, RS_LANE_SOFTIRQ,
					    RS_LANE_LOST };

	if (is_task_lane(lane->kind))
		return builder->tasks[lane->owner.task].is_chosen;
	if (builder->has_spans || lane->kind >= RS_LANE_MARKS)
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
		if (rs_map_find(&builder->index, lane_key(shown[i], lane->owner)))
			return true;
	return false;
}

static void cut_at_end(const RsTrack *track, RsSegment *segment, int64_t end)
{
	if (track->has_values && segment->known_until >= end)
		segment->known_until = RS_AFTER_ALL_TIME;
	if (track->has_values || segment->end <= end)
		return;
	segment->filled = MAX(segment->filled - (segment->end - end), 0);
	segment->labelled = MIN(segment->labelled, segment->filled);
	segment->end = end;
	segment->cuts.end = RS_CUT_UNSEEN;
}

static void finish_lane(Builder *builder, RsLane *lane)
{
	RsTrack *track = lane->track;
	uint32_t count = track->count;

	track->count = 0;
	for (uint32_t i = 0; i < count; i++) {
		RsSegment segment = track->items[i];

		if (segment.start > builder->extent.to ||
		    is_redrawn(builder, lane->kind, lane->owner.task, segment.start))
			continue;
		cut_at_end(track, &segment, builder->extent.to);
		if (segment.count == 1)
			segment.zone =
				zone_of(builder, lane, (RsWindow){ segment.start, segment.end });
		track->items[track->count++] = segment;
	}
	if (lane->kind == RS_LANE_COUNTER && lane->owner.task && lane->owner.text) {
		g_autofree char *name = g_strdup_printf(
			"%s (pid %d)", rs_names_get(builder->lanes.texts, lane->owner.text),
			builder->lanes.context->tasks->items[lane->owner.task].pid);

		lane->owner =
			(RsSegmentLabel){ 0, rs_names_add(builder->lanes.texts, name, SIZE_MAX),
					  RS_NO_CPU };
	}
}

bool rs_overview_finish(Builder *builder)
{
	const RsWindows *detail = &builder->detail_budget.windows;
	int64_t step = 1;

	for (size_t i = 0; i < N_GROUPS; i++)
		step = MAX(step, builder->downsamplers[i].steps[0]);
	if (builder->n_drawn < LEAST_DRAWN ||
	    step > builder->extent.to / FEWEST_STEPS - builder->extent.from / FEWEST_STEPS)
		return false;
	/* What was merged in the step before a window may reach into it. */
	for (uint32_t i = 0; i < detail->count; i++)
		rs_windows_add(&builder->redrawn, (detail->items[i].from & -step) - step,
			       detail->items[i].to | (step - 1));
	for (RsTaskId id = 0; id < builder->lanes.context->tasks->count; id++) {
		const Task *task = &builder->tasks[id];

		rs_page_out_at(id);
		if (task->is_chosen && task->is_dropped)
			rs_windows_add(&builder->lives, task->life.from, task->life.to);
	}
	keep_lanes(builder, is_on_page);
	for (unsigned int i = 0; i < builder->lanes.lanes->len; i++)
		finish_lane(builder, builder->lanes.lanes->pdata[i]);
	for (size_t i = 0; i < N_GROUPS; i++)
		rs_downsampler_finish(&builder->downsamplers[i]);
	return true;
}

bool rs_overview_lacks(const Builder *builder, const RsReach *reach)
{
	int64_t start = MAX(reach->start, builder->extent.from);

	if (reach->end < start)
		return false;
	if (reach->kind == RS_REACH_STRETCH)
		return rs_windows_meet(&builder->redrawn, start, reach->end) ||
		       rs_windows_meet(&builder->lives, start, reach->end);
	return rs_windows_meet(&builder->redrawn, start, start) ||
	       (reach->task < builder->task_capacity && builder->tasks[reach->task].is_chosen &&
		builder->tasks[reach->task].is_dropped);
}
