// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/tracker.h"

#include "base/paged.h"
#include "state/atrace.h"
#include "state/gaps.h"
#include "state/sched_state.h"
#include "state/suspends.h"
#include "state/sysprof_spans.h"
#include "state/task_identity.h"
#include "state/tracing_thresh.h"

#define KINDS_STACK (RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_STACK))
#define KINDS_STATELESS \
	(RS_KIND(RS_EVENT_GENERIC) | RS_KIND(RS_EVENT_PICKED) | RS_KIND(RS_EVENT_WRITER))
#define KINDS_BIRTH_AND_DEATH (RS_KIND(RS_EVENT_FORK) | RS_KIND(RS_EVENT_EXIT))
#define LONG_RUN 16 /* of one stream's events, which is worth a loop of its own */

/* A task's latest call record. */
typedef struct {
	int64_t time;
	uint16_t cpu;
	bool before_gap;
} LastCall;

struct RsTracker {
	RsPool *pool;
	RsCoverage coverage;
	RsIdentity identity;
	RsScheduler scheduler;
	RsSuspends suspends;
	/* Each of these three followers is NULL unless a pass needs it. */
	RsInterrupts *interrupts;
	RsMarkers *markers;
	RsUnknownTime *unknown;
	uint8_t irq_flags; /* a traced call with one of these matters to the interrupts */
	RsKindSet followed; /* the records that the interrupts or the markers take */
	RsSameRun *same_run; /* NULL for a single input */
	RsTaskId *last_callers; /* for each CPU; 0 after a switch or a gap */
	LastCall *last_calls;
	uint32_t capacity;
	RsGaps gaps; /* in any stream */
	int64_t seam; /* just after the last end of a buffer that no other overlapped */
	uint32_t suspend_cuts;
	int64_t overlapping_slices;
	int64_t noted_maps[2]; /* the start of the last stretch with each kind of note */
	RsBatchBuilder builder;
};

RS_SNAPSHOT_KNOWS(sizeof(RsTracker) + sizeof(LastCall) - sizeof(RsCoverage) - sizeof(RsIdentity) -
			  sizeof(RsScheduler) - sizeof(RsSuspends) - sizeof(RsBatchBuilder),
		  160);

/* The builder is empty between batches. */
static void visit_tracker(void *data, RsSnapshot *snapshot)
{
	RsTracker *tracker = data;
	unsigned int n_cpus = tracker->scheduler.n_cpus;

	RS_SNAPSHOT_STRUCT(snapshot, tracker, RS_EXCEPT(tracker->pool),
			   RS_EXCEPT(tracker->coverage), RS_EXCEPT(tracker->identity),
			   RS_EXCEPT(tracker->scheduler), RS_EXCEPT(tracker->suspends),
			   RS_EXCEPT(tracker->interrupts), RS_EXCEPT(tracker->markers),
			   RS_EXCEPT(tracker->unknown), RS_EXCEPT(tracker->irq_flags),
			   RS_EXCEPT(tracker->followed), RS_EXCEPT(tracker->same_run),
			   RS_EXCEPT(tracker->last_callers), RS_EXCEPT(tracker->last_calls),
			   RS_EXCEPT(tracker->noted_maps), RS_EXCEPT(tracker->builder));
	rs_snapshot_flag(snapshot, &tracker->builder.carry.samples_gave_pids);
	rs_coverage_visit(&tracker->coverage, snapshot);
	rs_suspends_visit(&tracker->suspends, snapshot);
	RS_SNAPSHOT_ITEMS(snapshot, tracker->last_callers, n_cpus);
	RS_SNAPSHOT_GROWING(snapshot, tracker->last_calls, tracker->capacity);
	for (unsigned int cpu = 0; cpu < n_cpus; cpu++)
		rs_snapshot_expect(snapshot,
				   tracker->last_callers[cpu] < MAX(tracker->capacity, 1));
}

static void visit_identity(void *identity, RsSnapshot *snapshot)
{
	rs_identity_visit(identity, snapshot);
}

static void visit_scheduler(void *scheduler, RsSnapshot *snapshot)
{
	rs_scheduler_visit(scheduler, snapshot);
}

/* In one buffer, no stream competes with another for a CPU's calls. */
RsKindSet rs_tracker_shaping_kinds(const RsReading *reading)
{
	bool needs_calls =
		reading->capture->buffers->len > 1 || rs_interrupts_are_in_full(reading->followed);

	return RS_KINDS_TRACKED | RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_ALLOCATION) |
	       RS_KIND(RS_EVENT_SLICE) | (needs_calls ? RS_KINDS_CALL : 0);
}

/* Beside the wakers the other followers cost little, and with them the checkpoints serve any read.
 */
RsKindSet rs_tracker_followed(RsKindSet wanted, RsKindSet subscribed, bool leaves_checkpoints)
{
	if (leaves_checkpoints)
		return wanted | subscribed |
		       (rs_interrupts_are_in_full(subscribed) ? RS_KINDS_ON_DEMAND : 0);
	return wanted |
	       (wanted & RS_KINDS_FROM_INTERRUPTS ? subscribed & RS_KINDS_FROM_INTERRUPTS : 0);
}

RsCarry *rs_tracker_carry(RsTracker *tracker)
{
	return &tracker->builder.carry;
}

RsTracker *rs_tracker_new(const RsReading *reading, RsTasks *tasks, RsKindSet wanted,
			  RsBatchOutlet outlet)
{
	RsPool *pool = rs_pool_new();
	RsTracker *tracker = RS_POOL_NEW(pool, RsTracker, 1);
	RsCarry *carry = &tracker->builder.carry;

	rs_carry_init(carry);
	rs_carry_add(carry, "tasks", 0, visit_identity, &tracker->identity);
	rs_carry_add(carry, "scheduler", 0, visit_scheduler, &tracker->scheduler);
	rs_carry_add(carry, "tracker", 0, visit_tracker, tracker);
	tracker->pool = pool;
	rs_pool_add_growing(pool, &tracker->last_calls);
	tracker->gaps = RS_NO_GAPS;
	tracker->seam = RS_BEFORE_ALL_TIME;
	tracker->noted_maps[0] = tracker->noted_maps[1] = RS_AFTER_ALL_TIME;
	tracker->builder.wanted = wanted;
	tracker->builder.out = outlet;
	tracker->last_callers = RS_POOL_NEW(pool, RsTaskId, reading->capture->n_cpus);
	rs_coverage_init(pool, &tracker->coverage, reading);
	rs_identity_init(pool, &tracker->identity, reading->capture, tasks, &tracker->builder);
	if (reading->followed & RS_KINDS_FROM_INTERRUPTS) {
		tracker->interrupts =
			RS_POOL_ADD(pool, rs_interrupts_new(reading, tasks, &tracker->builder),
				    rs_interrupts_free);
		tracker->irq_flags = rs_interrupts_call_flags(tracker->interrupts);
		tracker->followed |= RS_KIND(RS_EVENT_PICKED) | KINDS_STACK;
	}
	if (reading->followed & RS_KINDS_ANNOTATION & RS_KINDS_ON_DEMAND) {
		tracker->markers = rs_markers_new(pool, reading, tasks, &tracker->builder);
		tracker->followed |= RS_KINDS_ANNOTATION;
	}
	if (reading->followed & RS_KINDS_NO_SPAN)
		tracker->unknown = rs_unknown_time_new(pool, reading, &tracker->builder);
	rs_scheduler_init(pool, &tracker->scheduler, &tracker->coverage, tasks, &tracker->builder);
	tracker->scheduler.interrupts = tracker->interrupts;
	tracker->scheduler.unknown = tracker->unknown;
	rs_suspends_init(pool, &tracker->suspends, reading->capture);
	if (reading->capture->sources->len > 1)
		tracker->same_run = rs_same_run_new(pool, reading->capture, carry);
	return tracker;
}

void rs_tracker_free(RsTracker *tracker)
{
	rs_carry_clear(&tracker->builder.carry);
	rs_pool_free(tracker->pool);
}

/* A task that may have left its CPU may also have run, unrecorded, in another CPU's gap. */
static G_GNUC_NO_INLINE void check_continuity(RsTracker *tracker, RsEvent *event, RsTaskId task)
{
	bool is_idle = task == rs_idle_task(event->cpu);
	int64_t gap_end = is_idle ? tracker->coverage.streams[event->stream].gap_end :
				    tracker->coverage.call_gap_end;
	LastCall *last;

	RS_RESERVE_PAGED(tracker->last_calls, tracker->capacity, task + 1);
	last = &tracker->last_calls[task];
	if (last->before_gap || gap_end > last->time || event->time < last->time ||
	    (is_idle && tracker->coverage.cpus[event->cpu].released_at >= last->time))
		event->flags |= RS_EVENT_AFTER_GAP;
	last->before_gap = false;
	last->cpu = event->cpu;
	tracker->last_callers[event->cpu] = task;
}

RS_HOT_INLINE void take_call(RsTracker *tracker, RsEvent *event)
{
	RsTaskId task = rs_identity_find(&tracker->identity, event->tid, event);

	if (G_LIKELY(!event->call.is_user && !(event->flags & RS_EVENT_THRESH))) {
		if (G_UNLIKELY(tracker->last_callers[event->cpu] != task ||
			       tracker->last_calls[task].cpu != event->cpu))
			check_continuity(tracker, event, task);
		tracker->last_calls[task].time = event->time;
	}
	event->task = task;
	if (tracker->irq_flags)
		rs_interrupts_take_call(tracker->interrupts, event);
	rs_builder_forward_frequent(&tracker->builder, event);
}

/* The same task's next calls on that CPU need no checks. Returns the last one's index. */
static size_t take_call_run(RsTracker *tracker, const RsBatch *batch, size_t first, int32_t tid)
{
	const RsEvent *model = batch->events[first];
	const RsKindSet kinds = tracker->coverage.streams[model->stream].accepted & RS_KINDS_CALL;
	const RsTaskId task = model->task;
	const uint16_t stream = model->stream;
	const uint8_t irq_flags = tracker->irq_flags;
	RsBatch *out = &tracker->builder.out.room->batch;
	size_t end = first + 1 + MIN(batch->count - first - 1, RS_BATCH_SIZE - out->count);
	RsEvent **next = out->events + out->count;
	RsKindSet seen = 0;
	size_t i;

	for (i = first + 1; i < end; i++) {
		RsEvent *event = batch->events[i];

		if (event->stream != stream || event->tid != tid ||
		    !(kinds & RS_KIND(event->kind)) || event->call.is_user ||
		    (event->flags & irq_flags))
			break;
		event->task = task;
		seen |= RS_KIND(event->kind);
		*next++ = event;
	}
	out->count = (size_t)(next - out->events);
	out->kinds |= seen;
	tracker->last_calls[task].time = batch->events[i - 1]->time;
	return i - 1;
}

static void lose_stream(RsTracker *tracker, const RsStream *stream, int64_t time)
{
	RsTaskId caller = tracker->last_callers[stream->cpu];

	if (rs_coverage_owns(&tracker->coverage, stream->index, RS_EVENT_SWITCH))
		rs_scheduler_lose_cpu(&tracker->scheduler, stream->cpu, time);
	if (rs_coverage_owns(&tracker->coverage, stream->index, RS_EVENT_CALL_ENTRY) && caller) {
		tracker->last_calls[caller].before_gap |=
			tracker->last_calls[caller].cpu == stream->cpu;
		tracker->last_callers[stream->cpu] = 0;
	}
}

/* A pid filter lets any task's wake events through, so those alone do not show that it stayed. */
static void note_sole_task(RsTracker *tracker, const RsStream *stream, int64_t end)
{
	const RsStreamStats *stats = &tracker->coverage.reading->stats[stream->index];
	RsEvent first = { .time = stats->first_time, .stream = stream->index, .cpu = stream->cpu };

	if ((tracker->coverage.buffer_kinds[stream->buffer->index] & RS_KIND(RS_EVENT_SWITCH)) &&
	    stats->has_writer && !stats->has_many_writers && stats->writer != RS_NO_TID &&
	    stats->records > tracker->scheduler.cpus[stream->cpu].own_wakes)
		rs_scheduler_note_sole_task(
			&tracker->scheduler, stream->cpu,
			rs_identity_find(&tracker->identity, stats->writer, &first),
			(RsWindow){ rs_coverage_whole_since(&tracker->coverage, &first), end });
}

static void tell_followers(RsTracker *tracker, const RsEvent *gap)
{
	if (tracker->interrupts)
		rs_interrupts_take_break(tracker->interrupts, gap);
	if (tracker->markers)
		rs_markers_take(tracker->markers, gap);
	/* A resume may be among what is missing. */
	if (tracker->unknown && !(gap->kind == RS_EVENT_LOSS && rs_loss_is_suspend(gap)))
		rs_unknown_time_set_suspended(tracker->unknown, gap->time, false);
}

static G_GNUC_NO_INLINE void end_buffer(RsTracker *tracker, const RsEvent *event)
{
	const RsCapture *capture = tracker->coverage.reading->capture;
	const RsBuffer *buffer = rs_capture_stream(capture, event->stream)->buffer;
	int64_t seams = tracker->coverage.seams;

	for (unsigned int i = 0; i < capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(capture, i);

		if (stream->buffer != buffer || stream->cpu == RS_NO_CPU)
			continue;
		if (rs_coverage_owns(&tracker->coverage, i, RS_EVENT_SWITCH))
			tracker->scheduler.end = event->time;
		else
			note_sole_task(tracker, stream, event->time);
		lose_stream(tracker, stream, event->time);
	}
	tell_followers(tracker, event);
	rs_coverage_end_buffer(&tracker->coverage, buffer->index, event->time);
	if (tracker->coverage.seams > seams)
		tracker->seam = MAX(tracker->seam, event->time + 1);
}

static G_GNUC_NO_INLINE void take_loss(RsTracker *tracker, const RsEvent *loss)
{
	rs_carry_note(&tracker->builder.carry,
		      (RsReach){ loss->time, loss->loss.until, .kind = RS_EVENT_LOSS });
	lose_stream(tracker, rs_capture_stream(tracker->coverage.reading->capture, loss->stream),
		    loss->time);
	tell_followers(tracker, loss);
	rs_gaps_add(&tracker->gaps, loss);
	rs_scheduler_note_loss(&tracker->scheduler, loss);
	rs_coverage_note_loss(&tracker->coverage, loss);
}

/* The start of a suspend and its end are each a gap on every CPU, so no interval holds either. */
static void cut_at_suspend(RsTracker *tracker, int64_t time)
{
	const RsCapture *capture = tracker->coverage.reading->capture;

	/* As before any gap. */
	rs_builder_flush(&tracker->builder);
	tracker->suspend_cuts++;
	for (unsigned int i = 0; i < capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(capture, i);
		RsEvent loss = rs_loss_event(stream->index, stream->cpu, time, time, 0);

		if (stream->cpu == RS_NO_CPU ||
		    tracker->coverage.reading->buffer_starts[stream->buffer->index] > time ||
		    tracker->coverage.buffer_ended[stream->buffer->index])
			continue;
		loss.flags = RS_EVENT_SECOND;
		take_loss(tracker, &loss);
		if (rs_builder_wants(&tracker->builder, RS_EVENT_LOSS))
			*rs_builder_add(&tracker->builder, RS_EVENT_LOSS) = loss;
	}
}

static G_GNUC_NO_INLINE void note_death(RsTracker *tracker, RsTaskId task, const RsEvent *event)
{
	RsTasks *tasks = tracker->identity.tasks;

	if (tasks->items[task].tid <= 0)
		return;
	rs_tasks_set_death(tasks, task,
			   (RsDeath){ event->time, rs_gaps_whole_since(&tracker->gaps, event->time),
				      true, event->kind == RS_EVENT_SWITCH });
}

RS_HOT_INLINE void take_wake(RsTracker *tracker, RsEvent *event, bool is_forwarded)
{
	RsTaskId woken = event->wake.tid ? rs_identity_woken(&tracker->identity, event) : 0;

	event->task = rs_identity_find(&tracker->identity, event->tid, event);
	event->wake.task = woken;
	event->wake.effect = woken ? rs_scheduler_wake(&tracker->scheduler, event, woken) :
				     RS_WAKE_CHANGES_NOTHING;
	if (is_forwarded)
		rs_builder_forward_frequent(&tracker->builder, event);
}

/* The followers need to know the record's task. What they send precedes the record. */
static void follow(RsTracker *tracker, RsEvent *event)
{
	if (event->kind == RS_EVENT_PICKED)
		rs_interrupts_take_picked(tracker->interrupts, event);
	else if (RS_KIND(event->kind) & KINDS_STACK)
		rs_interrupts_take_stack(tracker->interrupts, event);
	else
		rs_markers_take(tracker->markers, event);
}

/* A stretch needs one note for the kernel's maps, whose `state` is 1, and one for the others. */
static void note_map(RsTracker *tracker, const RsEvent *map)
{
	RsCarry *carry = &tracker->builder.carry;
	bool is_kernels =
		map->map.change == RS_MAP_KERNEL || map->map.change == RS_MAP_KERNEL_SYMBOL;

	if (!carry->reaches || tracker->noted_maps[is_kernels] == carry->stretch_start)
		return;
	tracker->noted_maps[is_kernels] = carry->stretch_start;
	rs_carry_note(carry, (RsReach){ map->time, RS_AFTER_ALL_TIME, .kind = RS_EVENT_MAP,
					.state = is_kernels });
}

RS_HOT_INLINE void take_pid(RsTracker *tracker, const RsEvent *sample)
{
	RsIdentity *identity = &tracker->identity;
	RsTaskId task = rs_identity_find(identity, sample->tid, sample);

	if (task && sample->sample.pid > 0 &&
	    (identity->tasks->items[task].pid != sample->sample.pid ||
	     identity->lives[task].pid_is_saved)) {
		rs_identity_note_pid(identity, task, sample->sample.pid);
		tracker->builder.carry.samples_gave_pids = true;
	}
}

RS_HOT_INLINE void take_switch(RsTracker *tracker, RsEvent *event, bool is_forwarded)
{
	RsTaskId prev, next;

	rs_identity_switch(&tracker->identity, event, tracker->scheduler.cpus[event->cpu].current,
			   &prev, &next);
	rs_scheduler_switch(&tracker->scheduler, event, prev, next);
	tracker->last_callers[event->cpu] = 0;
	if (G_UNLIKELY(rs_state_is_dead(event->change.prev_state)))
		note_death(tracker, prev, event);
	if (G_LIKELY(!is_forwarded && event->tid == event->change.prev_tid))
		return;
	event->task = rs_identity_find(&tracker->identity, event->tid, event);
	if (is_forwarded)
		rs_builder_forward_frequent(&tracker->builder, event);
}

static void take_state(RsTracker *tracker, RsEvent *event)
{
	RsTaskId current =
		event->cpu == RS_NO_CPU ? 0 : tracker->scheduler.cpus[event->cpu].current;
	RsKindSet kind = RS_KIND(event->kind);

	if (event->kind == RS_EVENT_MIGRATE) {
		/* Not every read decodes this, so it must not begin a task. */
		event->wake.task = rs_identity_holder(&tracker->identity, event->wake.tid);
	} else if (kind & RS_KINDS_LIFETIME) {
		rs_identity_life_event(&tracker->identity, event, current);
		/* A trimmed capture keeps the exits from outside its windows, at made-up times. */
		if (event->kind == RS_EVENT_EXIT && !(event->flags & RS_EVENT_SECOND))
			note_death(tracker,
				   rs_identity_find(&tracker->identity, event->life.tid, event),
				   event);
	} else if (kind & (RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_ALLOCATION))) {
		take_pid(tracker, event);
	} else if (event->kind == RS_EVENT_MAP) {
		note_map(tracker, event);
	} else if (event->kind == RS_EVENT_SLICE) {
		tracker->overlapping_slices +=
			!rs_slice_to_span(&tracker->scheduler, &tracker->identity, event);
	} else if (event->kind == RS_EVENT_MARKER) {
		event->marker.whole_since = MAX(tracker->gaps.end, tracker->seam);
		event->marker.suspends = tracker->suspend_cuts;
		event->marker.process = rs_atrace_identify(&tracker->identity, event);
	} else if (event->kind == RS_EVENT_SUSPEND && rs_suspends_take(&tracker->suspends, event)) {
		cut_at_suspend(tracker, event->time);
		if (tracker->unknown)
			rs_unknown_time_set_suspended(tracker->unknown, event->time,
						      event->suspend.begins);
	}
}

/* A stream yields no RS_EVENT_WRITER for a task that it has just switched to. */
static void refuse(RsTracker *tracker, RsEvent *event)
{
	if (event->kind == RS_EVENT_SWITCH)
		rs_identity_find(&tracker->identity, event->change.next_tid, event);
	event->kind = RS_EVENT_GENERIC;
}

/* Without ids, comms are read from bytes 8 to 55 of the records, in another core's cache. */
static void prefetch_comms(const RsBatch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];
		/* Indexing by the kind avoids a branch. */
		const void *const places[] = { event, event->payload };
		const uint8_t *start = places[event->kind == RS_EVENT_SWITCH];

		__builtin_prefetch(start + 8);
		__builtin_prefetch(start + 55);
	}
}

/* Takes the call at `i`, and any that follow in its run. Returns the index of the last. */
RS_HOT_INLINE size_t take_calls(RsTracker *tracker, const RsBatch *batch, size_t i)
{
	RsEvent *event = batch->events[i];
	int32_t tid = event->tid;

	take_call(tracker, event);
	if (i + LONG_RUN <= batch->count && rs_batch_ends_with_run(batch, i + LONG_RUN, LONG_RUN) &&
	    !event->call.is_user && !(event->flags & (RS_EVENT_THRESH | tracker->irq_flags)))
		return take_call_run(tracker, batch, i, tid);
	return i;
}

static G_GNUC_NO_INLINE void take_break(RsTracker *tracker, const RsEvent *event)
{
	/* A reader that stops at a LIMIT must not be shown the damage after its last row. */
	rs_builder_flush(&tracker->builder);
	if (event->kind == RS_EVENT_LOSS)
		take_loss(tracker, event);
	else
		end_buffer(tracker, event);
	/* The end of a buffer lies in no block, so it is copied. */
	if (rs_builder_wants(&tracker->builder, event->kind))
		*rs_builder_add(&tracker->builder, event->kind) = *event;
}

static G_GNUC_NO_INLINE void take_rare(RsTracker *tracker, RsEvent *event, bool is_forwarded)
{
	if (!(RS_KIND(event->kind) & KINDS_STATELESS))
		take_state(tracker, event);
	event->task = rs_identity_find(&tracker->identity, event->tid, event);
	if (tracker->followed & RS_KIND(event->kind))
		follow(tracker, event);
	if (is_forwarded)
		rs_builder_forward(&tracker->builder, event);
	/* A pass that follows lives must see the tasks' names and pids as they are now. */
	if ((RS_KIND(event->kind) & KINDS_BIRTH_AND_DEATH) &&
	    rs_builder_wants(&tracker->builder, RS_EVENT_EXIT))
		rs_builder_flush(&tracker->builder);
}

/* What is rare is marked G_GNUC_NO_INLINE, so that the frequent records keep the registers. */
void rs_tracker_consume(RsTracker *tracker, const RsBatch *batch)
{
	RsBatchBuilder *builder = &tracker->builder;
	const RsKindSet forwarded = rs_builder_wants(builder, RS_EVENT_GENERIC) ?
					    ~RS_KIND(RS_EVENT_WRITER) :
					    builder->wanted;
	const size_t count = batch->count;

	if (tracker->identity.has_read_comms)
		prefetch_comms(batch);
	tracker->identity.has_read_comms = false;
	if (tracker->same_run)
		rs_same_run_consume(tracker->same_run, batch);
	for (size_t i = 0; i < count; i++) {
		RsEvent *event = batch->events[i];
		RsKindSet kind;

		if (!rs_coverage_accepts(&tracker->coverage, event))
			refuse(tracker, event);
		kind = RS_KIND(event->kind);
		if (kind & RS_KINDS_WAKE)
			take_wake(tracker, event, forwarded & kind);
		else if (kind & RS_KIND(RS_EVENT_SWITCH))
			take_switch(tracker, event, forwarded & kind);
		else if (kind & RS_KINDS_CALL)
			i = take_calls(tracker, batch, i);
		else if (kind & RS_KINDS_BREAK)
			take_break(tracker, event);
		else
			take_rare(tracker, event, forwarded & kind);
	}
	rs_builder_flush(builder);
}

/* The notes on a read show which CPUs and tasks a filter left out, and so which ends it hid. */
static void finish_markers(RsTracker *tracker)
{
	const RsReading *reading = tracker->coverage.reading;
	g_autoptr(GArray) health = rs_health_new();

	rs_health_add_all(health, reading->capture->health);
	rs_reading_add_health(reading, health);
	rs_tracker_add_health(tracker, health);
	rs_markers_finish(tracker->markers, health);
}

void rs_tracker_finish(RsTracker *tracker)
{
	rs_scheduler_finish(&tracker->scheduler, tracker->markers);
	if (tracker->markers)
		finish_markers(tracker);
	if (tracker->unknown)
		rs_unknown_time_finish(tracker->unknown);
	rs_builder_flush(&tracker->builder);
}

RsConflict rs_tracker_conflict(const RsTracker *tracker)
{
	return tracker->same_run ? rs_same_run_conflict(tracker->same_run) : (RsConflict){ 0 };
}

void rs_tracker_add_health(const RsTracker *tracker, RsHealth *health)
{
	rs_suspends_add_health(&tracker->suspends, health);
	rs_coverage_add_health(&tracker->coverage, health);
	rs_scheduler_add_health(&tracker->scheduler, health);
	if (tracker->overlapping_slices)
		rs_health_add(health, RS_HEALTH_DUPLICATE, RS_ANY_CPU, tracker->overlapping_slices,
			      "scheduler marks cover time that switches or other marks cover too; "
			      "it counts once");
}
