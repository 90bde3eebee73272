// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The table `activity` in Chrome's trace event format. That has only processes and threads, and a
 * thread's slices must nest. So the CPUs are the threads of a made-up process, and whatever may
 * overlap a thread's calls goes on a made-up thread beside it.
 */
#include <math.h>

#include "base/digits.h"
#include "base/json_text.h"
#include "base/text.h"
#include "model/timeline_row.h"
#include "output/timeline/chrome_nesting.h"
#include "output/timeline/slice_limits.h"
#include "output/writer.h"

/* Above any real pid, and round, so that the real one still shows in a sum. */
#define MADE_UP 10000000
#define MACHINE_PID MADE_UP
/* The first extra thread beside a lane holds samples. Those for deep calls follow it. */
#define SAMPLES_BESIDE 1

typedef enum {
	LANE_OWN, /* a thread's calls and samples; a CPU's spans */
	LANE_STATE,
	LANE_MARKERS,
	LANE_HARDIRQ, /* from here on, only CPUs have them */
	LANE_SOFTIRQ,
	LANE_IDLE_TASK,
	LANE_LOSS,
	LANES
} Lane;

static const char *const lane_suffixes[LANES] = {
	"", " state", " markers", " hardirq", " softirq", " idle task", " lost events",
};

typedef struct {
	int64_t pid, tid;
} Place;

/* A flow arrow from a wake-up to the span that starts at `until`. */
typedef struct {
	uint64_t id;
	int64_t until;
} Flow;

typedef struct {
	Flow flow;
	bool has_run;
	int64_t ran_until;
	RsChromeNest calls, markers;
} Thread;

typedef struct {
	const char *name;
	uint32_t caller;
} Frame;

typedef struct {
	RsWriter writer;
	GString *out;
	GString *frames; /* the members of stackFrames, which follows the events */
	Frame *stacks; /* the same, by number */
	uint32_t frame_capacity;
	GStringChunk *names; /* of those */
	RsPiles piles;
	RsMap named; /* the lanes that have been given their names */
	Thread *threads; /* for each task */
	uint32_t thread_capacity;
	uint64_t last_id;
	bool has_events, has_arguments;
} Chrome;

static void free_threads(Chrome *chrome)
{
	for (uint32_t i = 0; i < chrome->thread_capacity; i++) {
		rs_chrome_nest_clear(&chrome->threads[i].calls);
		rs_chrome_nest_clear(&chrome->threads[i].markers);
	}
	g_free(chrome->threads);
}

static void begin(RsWriter *writer)
{
	Chrome *chrome = RS_POOL_ADD(writer->pool, writer, free_threads);

	chrome->out = writer->out.text;
	chrome->frames = rs_pool_string(writer->pool);
	chrome->names = rs_pool_chunk(writer->pool);
	rs_pool_add_growing(writer->pool, &chrome->stacks);
	rs_pool_init_map(writer->pool, &chrome->named);
	rs_append_string(chrome->out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
}

/* Formats with integer arithmetic, since a double cannot hold every nanosecond. */
static void append_microseconds(GString *out, const char *lead, int64_t ns)
{
	uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;

	rs_append_string(out, lead);
	if (ns < 0)
		g_string_append_c(out, '-');
	rs_append_digits(out, size / 1000, 0, ' ');
	g_string_append_c(out, '.');
	rs_append_digits(out, size % 1000, 3, '0');
}

/* Perfetto truncates a duration's double, which can take a nanosecond off and spoil the nesting. */
static void append_duration(GString *out, int64_t ns)
{
	/* The x87 would keep more digits of this than the reader gets. */
	volatile double microseconds = (double)ns / 1000;
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	rs_append_string(out, ",\"dur\":");
	if (microseconds * 1000 < (double)ns)
		g_string_append(out, g_ascii_formatd(text, sizeof(text), "%.17g",
						     nextafter(microseconds, INFINITY)));
	else
		append_microseconds(out, "", ns);
}

static void open_event(Chrome *chrome, char phase, Place place, const char *name)
{
	GString *out = chrome->out;

	rs_append_string(out, chrome->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	g_string_append_c(out, phase);
	rs_append_signed(rs_append_string(out, "\",\"pid\":"), place.pid);
	rs_append_signed(rs_append_string(out, ",\"tid\":"), place.tid);
	rs_append_json_text(rs_append_string(out, ",\"name\":"), name ? name : "?");
	chrome->has_events = true;
	chrome->has_arguments = false;
}

static void open_timed(Chrome *chrome, char phase, Place place, const char *category,
		       const char *name, int64_t time)
{
	open_event(chrome, phase, place, name);
	rs_append_json_text(rs_append_string(chrome->out, ",\"cat\":"), category);
	append_microseconds(chrome->out, ",\"ts\":", time);
}

/* Slices of no length that share a time nest, so too many of them are spread out. */
static int64_t start_of(Chrome *chrome, Place place, const RsActivity *activity)
{
	if (activity->duration)
		return activity->start;
	return rs_piles_place(&chrome->piles, (uint64_t)place.tid, activity->start);
}

static void open_slice(Chrome *chrome, Place place, const char *category, const char *name,
		       const RsActivity *activity)
{
	open_timed(chrome, 'X', place, category, name, start_of(chrome, place, activity));
	append_duration(chrome->out, activity->duration);
}

/* The arguments are an event's last member. The value follows. */
static GString *add_argument(Chrome *chrome, const char *name)
{
	rs_append_string(chrome->out, chrome->has_arguments ? ",\"" : ",\"args\":{\"");
	chrome->has_arguments = true;
	return g_string_append(g_string_append(chrome->out, name), "\":");
}

static void close_event(Chrome *chrome)
{
	rs_append_string(chrome->out, chrome->has_arguments ? "}}" : "}");
}

static void close_with_details(Chrome *chrome, const RsActivity *activity)
{
	if (activity->detail)
		rs_append_json_text(add_argument(chrome, "message"), activity->detail);
	if (activity->has_value)
		rs_append_real(add_argument(chrome, "count"), activity->value);
	if (activity->is_partial)
		g_string_append(add_argument(chrome, "partial"), "true");
	close_event(chrome);
}

/* True only on the first call for this lane. */
static bool is_new(Chrome *chrome, Place place, RsTaskId task)
{
	uint64_t key = rs_digest_add((uint64_t)place.pid << 32 | (uint32_t)place.tid, task);

	return rs_map_insert(&chrome->named, key);
}

static void write_name(Chrome *chrome, Place place, const char *what, const char *name)
{
	open_event(chrome, 'M', place, what);
	rs_append_json_text(add_argument(chrome, "name"), name);
	close_event(chrome);
}

static void name_lane(Chrome *chrome, Place place, const char *owner, Lane lane)
{
	g_autofree char *name = g_strconcat(owner, lane_suffixes[lane], NULL);

	write_name(chrome, place, "thread_name", name);
	open_event(chrome, 'M', place, "thread_sort_index");
	rs_append_signed(add_argument(chrome, "sort_index"), place.tid % MADE_UP * LANES + lane);
	close_event(chrome);
}

static Place machine(Chrome *chrome)
{
	Place place = { MACHINE_PID, 0 };

	if (is_new(chrome, place, 0)) {
		write_name(chrome, place, "process_name", "CPUs");
		open_event(chrome, 'M', place, "process_sort_index");
		rs_append_signed(add_argument(chrome, "sort_index"), -1);
		close_event(chrome);
	}
	return place;
}

static Place cpu_lane(Chrome *chrome, uint16_t cpu, Lane lane)
{
	Place place = { MACHINE_PID, (int64_t)(LANES + lane) * MADE_UP + cpu };

	if (is_new(chrome, place, 0)) {
		g_autofree char *owner = g_strdup_printf("CPU %u", cpu);

		machine(chrome);
		name_lane(chrome, place, cpu == RS_NO_CPU ? "Any CPU" : owner, lane);
	}
	return place;
}

static Place task_lane(Chrome *chrome, const RsActivity *activity, Lane lane)
{
	Place place = { rs_activity_process(activity), (int64_t)lane * MADE_UP + activity->tid };

	if (!rs_activity_has_thread(activity))
		return cpu_lane(chrome, activity->cpu, lane == LANE_OWN ? LANE_IDLE_TASK : lane);
	if (is_new(chrome, place, activity->task)) {
		g_autofree char *number = g_strdup_printf("%d", activity->tid);
		const char *owner = activity->comm ? activity->comm : number;

		if (place.pid == activity->tid &&
		    is_new(chrome, (Place){ place.pid, 0 }, activity->task))
			write_name(chrome, place, "process_name", owner);
		name_lane(chrome, place, owner, lane);
	}
	return place;
}

/* A further made-up thread, for what does not fit on the task's lane. */
static Place lane_beside(Chrome *chrome, const RsActivity *activity, Lane lane, uint32_t number,
			 const char *what)
{
	Place place = task_lane(chrome, activity, lane);

	place.tid += (int64_t)number * 2 * LANES * MADE_UP;
	if (is_new(chrome, place, activity->task)) {
		g_autofree char *owner =
			rs_activity_has_thread(activity) ?
				g_strdup_printf("%s %s", activity->comm ? activity->comm : "?",
						what) :
				g_strdup_printf("CPU %u %s", activity->cpu, what);

		name_lane(chrome, place, owner, LANE_OWN);
	}
	return place;
}

static Thread *thread_of(Chrome *chrome, RsTaskId task)
{
	RS_RESERVE(chrome->threads, chrome->thread_capacity, task + 1);
	return &chrome->threads[task];
}

/* A slice that need not nest. */
static void write_asynchronous(Chrome *chrome, Place place, const char *category, const char *name,
			       const RsActivity *activity)
{
	open_timed(chrome, 'b', place, category, name, activity->start);
	rs_append_digits(rs_append_string(chrome->out, ",\"id\":"), ++chrome->last_id, 0, ' ');
	close_with_details(chrome, activity);
	open_timed(chrome, 'e', place, category, name, rs_activity_end(activity));
	rs_append_digits(rs_append_string(chrome->out, ",\"id\":"), chrome->last_id, 0, ' ');
	close_event(chrome);
}

/* Sysprof may name a process for all its threads, so one task can be on several CPUs at once. */
static void write_running(Chrome *chrome, const RsActivity *span)
{
	Thread *thread = thread_of(chrome, span->task);
	Place place = task_lane(chrome, span, LANE_STATE);

	if (thread->has_run && span->start < thread->ran_until) {
		write_asynchronous(chrome, place, "state", "Running", span);
		return;
	}
	thread->has_run = true;
	thread->ran_until = rs_activity_end(span);
	open_slice(chrome, place, "state", "Running", span);
	rs_append_signed(add_argument(chrome, "cpu"), span->cpu);
	close_with_details(chrome, span);
}

static void append_flow(GString *out, const Flow *flow, const char *direction)
{
	rs_append_digits(rs_append_string(out, ",\"bind_id\":\""), flow->id, 0, ' ');
	g_string_append(g_string_append(rs_append_string(out, "\",\""), direction), "\":true");
}

static void write_span(Chrome *chrome, const RsActivity *span)
{
	Flow *flow = &thread_of(chrome, span->task)->flow;

	open_slice(chrome, cpu_lane(chrome, span->cpu, LANE_OWN), "span",
		   span->name ? span->name : span->comm, span);
	if (flow->id && flow->until == span->start)
		append_flow(chrome->out, flow, "flow_in");
	flow->id = 0;
	rs_append_signed(add_argument(chrome, "tid"), span->tid);
	if (span->prio != RS_NO_PRIO)
		rs_append_signed(add_argument(chrome, "prio"), span->prio);
	if (span->state)
		rs_append_json_text(add_argument(chrome, "end_state"), rs_state_name(span->state));
	close_with_details(chrome, span);
	write_running(chrome, span);
}

/* An arrow must start at a slice, and an interrupt that wakes from idle is in none. */
static void write_wake(Chrome *chrome, const RsActivity *wait)
{
	Flow *flow = &thread_of(chrome, wait->task)->flow;

	/* At one time, a viewer may meet the head of an arrow before its tail. */
	*flow = (Flow){ wait->duration ? ++chrome->last_id : 0, rs_activity_end(wait) };
	open_slice(chrome, cpu_lane(chrome, wait->waker_cpu, LANE_OWN), "wakeup", "wake-up",
		   &(RsActivity){ .start = wait->start });
	if (flow->id && !wait->is_partial)
		append_flow(chrome->out, flow, "flow_out");
	rs_append_signed(add_argument(chrome, "tid"), wait->tid);
	rs_append_json_text(add_argument(chrome, "by"), wait->name);
	if (wait->waker_tid != RS_NO_TID)
		rs_append_signed(add_argument(chrome, "by_tid"), wait->waker_tid);
	close_event(chrome);
}

/* A thread that is asleep has an empty lane. */
static void write_time_off_cpu(Chrome *chrome, const RsActivity *interval)
{
	const char *name = interval->kind == RS_ACTIVITY_WAIT	 ? "Runnable" :
			   rs_state_is_runnable(interval->state) ? "Preempted" :
			   interval->state == RS_STATE_BLOCKED	 ? "Blocked" :
								   NULL;

	if (interval->has_waker)
		write_wake(chrome, interval);
	if (!name)
		return;
	open_slice(chrome, task_lane(chrome, interval, LANE_STATE), "state", name, interval);
	close_with_details(chrome, interval);
}

static void write_slice(Chrome *chrome, Place place, const char *category,
			const RsActivity *activity)
{
	open_slice(chrome, place, category, activity->name, activity);
	close_with_details(chrome, activity);
}

static void write_nested(Chrome *chrome, RsChromeNest *nest, Lane lane, RsActivity activity)
{
	const char *category = lane == LANE_OWN ? "call" : "marker";
	uint32_t tier = (nest->depth - 1) / RS_TRACK_DEPTH;
	Place place = task_lane(chrome, &activity, lane);
	size_t text;

	if (tier) {
		g_string_printf(chrome->writer.scratch, "%ss from depth %u", category,
				tier * RS_TRACK_DEPTH);
		place = lane_beside(chrome, &activity, lane, SAMPLES_BESIDE + tier,
				    chrome->writer.scratch->str);
	}
	text = chrome->out->len;
	rs_chrome_nest_end(nest, rs_activity_end(&activity), &activity.start, &activity.duration);
	write_slice(chrome, place, category, &activity);
	rs_chrome_nest_order(nest, chrome->out, text);
}

static void write_mark(Chrome *chrome, const RsActivity *mark)
{
	/* An asynchronous event without a category is refused. */
	write_asynchronous(chrome, task_lane(chrome, mark, LANE_MARKERS),
			   *mark->group ? mark->group : "Marks", mark->name, mark);
}

static void write_instant(Chrome *chrome, const RsActivity *instant)
{
	Place place = task_lane(chrome, instant, LANE_MARKERS);

	open_timed(chrome, 'i', place, instant->group, instant->name,
		   start_of(chrome, place, instant));
	rs_append_string(chrome->out, ",\"s\":\"t\"");
	close_with_details(chrome, instant);
}

static void write_value(Chrome *chrome, const RsActivity *value)
{
	bool has_thread = rs_activity_has_thread(value);
	Place place = has_thread ? task_lane(chrome, value, LANE_OWN) : machine(chrome);
	GString *name = chrome->writer.scratch;

	if (value->kind != RS_ACTIVITY_COUNTER)
		g_string_printf(name, "CPU %u %s", value->cpu,
				value->kind == RS_ACTIVITY_FREQUENCY ? "kHz" : "idle state");
	else if (has_thread)
		g_string_assign(name, value->name);
	else
		g_string_printf(name, "%s: %s", value->group, value->name);
	open_timed(chrome, 'C', place, "counter", name->str, value->start);
	rs_append_real(add_argument(chrome, "value"), value->value);
	close_event(chrome);
}

static void keep_frame(Chrome *chrome, const RsActivity *frame)
{
	GString *frames = chrome->frames;

	RS_RESERVE(chrome->stacks, chrome->frame_capacity, frame->frame + 1);
	chrome->stacks[frame->frame] =
		(Frame){ g_string_chunk_insert_const(chrome->names, frame->name), frame->caller };
	g_string_append_printf(frames, "%s\n\"%u\":{\"name\":", frames->len ? "," : "",
			       frame->frame);
	rs_append_json_text(frames, frame->name);
	rs_append_json_text(g_string_append(frames, ",\"category\":"),
			    frame->group ? frame->group : "");
	if (frame->caller)
		g_string_append_printf(frames, ",\"parent\":\"%u\"", frame->caller);
	g_string_append_c(frames, '}');
}

/* Perfetto reads neither `P` events nor stackFrames. */
static void write_stack(Chrome *chrome, const RsActivity *sample)
{
	Place place = lane_beside(chrome, sample, LANE_OWN, SAMPLES_BESIDE, "samples");
	GString *stack = g_string_truncate(chrome->writer.scratch, 0);

	for (uint32_t id = sample->frame; id; id = chrome->stacks[id].caller)
		g_string_append(g_string_append(stack, stack->len ? " < " : ""),
				chrome->stacks[id].name);
	open_timed(chrome, 'i', place, "stack", chrome->stacks[sample->frame].name,
		   start_of(chrome, place, sample));
	rs_append_string(chrome->out, ",\"s\":\"t\"");
	rs_append_json_text(add_argument(chrome, "event"), sample->name);
	rs_append_json_text(add_argument(chrome, "stack"), stack->str);
	close_with_details(chrome, sample);
}

static void write_sample(Chrome *chrome, const RsActivity *sample)
{
	/* A sample must have a stack. */
	open_timed(chrome, sample->frame ? 'P' : 'i', task_lane(chrome, sample, LANE_OWN), "sample",
		   sample->name, sample->start);
	if (sample->frame)
		rs_append_digits(rs_append_string(chrome->out, ",\"sf\":"), sample->frame, 0, ' ');
	close_with_details(chrome, sample);
	if (sample->frame)
		write_stack(chrome, sample);
}

static void row(RsWriter *writer, const RsCell *cells)
{
	Chrome *chrome = (Chrome *)writer;
	const RsActivity read = rs_activity_read(cells), *activity = &read;

	switch (activity->kind) {
	case RS_ACTIVITY_SPAN:
		if (rs_activity_has_thread(activity))
			write_span(chrome, activity);
		break;
	case RS_ACTIVITY_WAIT:
	case RS_ACTIVITY_OFF_CPU:
		write_time_off_cpu(chrome, activity);
		break;
	case RS_ACTIVITY_INTERRUPT:
		write_slice(chrome,
			    cpu_lane(chrome, activity->cpu,
				     g_str_equal(activity->group, "hardirq") ? LANE_HARDIRQ :
									       LANE_SOFTIRQ),
			    activity->group, activity);
		break;
	case RS_ACTIVITY_LOSS:
		write_slice(chrome, cpu_lane(chrome, activity->cpu, LANE_LOSS), "gap", activity);
		break;
	case RS_ACTIVITY_UNKNOWN:
		write_slice(chrome, cpu_lane(chrome, activity->cpu, LANE_OWN), "gap", activity);
		break;
	case RS_ACTIVITY_CALL_START:
		rs_chrome_nest_begin(&thread_of(chrome, read.task)->calls, read.start);
		break;
	case RS_ACTIVITY_CALL:
		write_nested(chrome, &thread_of(chrome, read.task)->calls, LANE_OWN, read);
		break;
	case RS_ACTIVITY_MARKER_START:
		rs_chrome_nest_begin(&thread_of(chrome, read.task)->markers, read.start);
		break;
	case RS_ACTIVITY_MARKER:
		write_nested(chrome, &thread_of(chrome, read.task)->markers, LANE_MARKERS, read);
		break;
	case RS_ACTIVITY_MARK:
		write_mark(chrome, activity);
		break;
	case RS_ACTIVITY_INSTANT:
		write_instant(chrome, activity);
		break;
	case RS_ACTIVITY_COUNTER:
	case RS_ACTIVITY_FREQUENCY:
	case RS_ACTIVITY_IDLE_STATE:
		write_value(chrome, activity);
		break;
	case RS_ACTIVITY_FRAME:
		keep_frame(chrome, activity);
		break;
	case RS_ACTIVITY_SAMPLE:
		write_sample(chrome, activity);
		break;
	default:
		break;
	}
}

static void end(RsWriter *writer, G_GNUC_UNUSED uint64_t rows_left_out)
{
	Chrome *chrome = (Chrome *)writer;

	rs_append_string(chrome->out, "\n],\"stackFrames\":{");
	g_string_append_len(chrome->out, chrome->frames->str, (gssize)chrome->frames->len);
	rs_append_string(chrome->out, "\n}}\n");
}

const RsWriterClass rs_chrome_writer = {
	.size = sizeof(Chrome),
	.begin = begin,
	.row = row,
	.end = end,
};
