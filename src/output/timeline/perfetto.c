// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `activity` as a Perfetto trace. This part names the threads, and fills the tracks. */
#include "output/timeline/perfetto.h"

#include "base/digits.h"
#include "model/export_hints.h"
#include "output/timeline/perfetto_contents.h"
#include "output/timeline/slice_limits.h"

/* Past this many lanes, each further overlapping mark gets a track of its own. */
#define MOST_LANES 64

/* Tracks are numbered from 1, and the number is the uuid. */
typedef uint64_t Track;

typedef struct {
	Track track;
	int32_t tid; /* as it was last described */
	int64_t last_seen;
	uint32_t open_calls, open_markers;
} Thread;

typedef struct {
	Track track;
	int64_t busy_until;
} Lane;

typedef enum {
	HOLDS_TRACKS,
	HOLDS_NESTED,
	HOLDS_OVERLAPPING,
	HOLDS_VALUES,
} Content;

typedef struct {
	RsWriter writer;
	GString *out;
	RsContents *contents;
	RsPerfettoKernel *kernel;
	RsPerfettoSamples *samples;
	Track last_track;
	Thread *threads;
	GArray **shelves; /* each has the Lanes with one parent and name, which Perfetto shows as
			     one */
	uint32_t thread_capacity, shelf_capacity;
	RsMap shelf_places;
	RsMap owners; /* the latest task with each tid */
	RsNames *names; /* of slices; the id is the iid */
	uint32_t last_name;
	RsPiles piles;
} Perfetto;

static void begin(RsWriter *writer)
{
	Perfetto *perfetto = (Perfetto *)writer;
	GString *out = perfetto->out = writer->out.text;

	perfetto->contents = rs_contents_new(writer);
	perfetto->kernel = rs_perfetto_kernel_new(writer, perfetto->contents);
	perfetto->samples = rs_perfetto_samples_new(writer);
	perfetto->names = rs_pool_names(writer->pool);
	rs_pool_add_growing(writer->pool, &perfetto->threads);
	rs_pool_add_growing(writer->pool, &perfetto->shelves);
	rs_pool_init_map(writer->pool, &perfetto->shelf_places);
	rs_pool_init_map(writer->pool, &perfetto->owners);
	/* import/perfetto/ knows an export by this packet, and its slices by their tracks' names.
	 */
	rs_proto_close(out, rs_perfetto_open_packet(out, RS_PERFETTO_MAIN_SEQUENCE, 0,
						    SEQUENCE_STATE_CLEARED));
}

/* A packet, and the message that is all of its content. */
typedef struct {
	size_t packet, body;
} OpenPacket;

static void close_packet(GString *out, OpenPacket open)
{
	rs_proto_close(out, open.body);
	rs_proto_close(out, open.packet);
}

static OpenPacket open_descriptor(Perfetto *perfetto, int64_t time)
{
	OpenPacket open;

	open.packet = rs_perfetto_open_packet(perfetto->out, RS_PERFETTO_MAIN_SEQUENCE, time, 0);
	open.body = rs_proto_open(perfetto->out, PACKET_TRACK_DESCRIPTOR);
	rs_proto_number(perfetto->out, TRACK_UUID, (int64_t)++perfetto->last_track);
	return open;
}

static Track describe_owner(Perfetto *perfetto, const RsActivity *activity, int64_t since,
			    bool as_process)
{
	GString *out = perfetto->out;
	OpenPacket open = open_descriptor(perfetto, since);
	size_t owner = rs_proto_open(out, as_process ? TRACK_PROCESS : TRACK_THREAD);

	rs_proto_number(out, as_process ? PROCESS_PID : THREAD_PID, rs_activity_process(activity));
	if (activity->pid == RS_NO_PID)
		rs_proto_number(out, RS_OWNER_LACKS_PID, true);
	if (!as_process)
		rs_proto_number(out, THREAD_TID, activity->tid);
	if (activity->comm)
		rs_proto_text(out, as_process ? PROCESS_NAME : THREAD_NAME, activity->comm);
	rs_proto_close(out, owner);
	close_packet(out, open);
	return perfetto->last_track;
}

/* A second track for a tid tells Perfetto that a new thread has it, from the packet's time on. */
static void describe_thread(Perfetto *perfetto, Thread *thread, const RsActivity *activity)
{
	RsMapSlot *owner = rs_map_slot(&perfetto->owners, (uint64_t)activity->tid);
	int64_t since = 0;
	Track track;

	if (owner->id) {
		since = MIN(perfetto->threads[owner->id].last_seen + 1, activity->start);
		owner->id = activity->task;
	} else {
		rs_map_add(&perfetto->owners, (uint64_t)activity->tid, activity->task);
	}
	if (activity->tid == rs_activity_process(activity))
		describe_owner(perfetto, activity, since, true);
	track = describe_owner(perfetto, activity, since, false);
	/* Slices that are open when exec changes the tid must end on the same track. */
	thread->track = thread->track ? thread->track : track;
	thread->tid = activity->tid;
}

/* The track of the row's thread, or 0. */
static Track meet_thread(Perfetto *perfetto, const RsActivity *activity)
{
	Thread *thread;

	RS_RESERVE(perfetto->threads, perfetto->thread_capacity, activity->task + 1);
	if (!rs_activity_has_thread(activity))
		return 0;
	thread = &perfetto->threads[activity->task];
	if (thread->tid != activity->tid)
		describe_thread(perfetto, thread, activity);
	thread->last_seen = MAX(thread->last_seen, rs_activity_end(activity));
	return thread->track;
}

static Track describe_track(Perfetto *perfetto, Track parent, const char *name, Content content,
			    int64_t time)
{
	GString *out = perfetto->out;
	OpenPacket open = open_descriptor(perfetto, time);

	rs_proto_text(out, TRACK_NAME, name);
	if (parent)
		rs_proto_number(out, TRACK_PARENT, (int64_t)parent);
	/* Reading the file back, this tells a thread's own markers from its asynchronous ones. */
	if (content == HOLDS_NESTED)
		rs_proto_text(out, TRACK_DESCRIPTION, "Nested slices");
	if (content == HOLDS_VALUES)
		rs_proto_close(out, rs_proto_open(out, TRACK_COUNTER));
	close_packet(out, open);
	return perfetto->last_track;
}

static GArray *find_shelf(Perfetto *perfetto, uint64_t owner, const char *name, Content content)
{
	uint64_t key = rs_digest_add_text(rs_digest_add(owner, content), name, strlen(name));
	uint32_t place = rs_map_number(&perfetto->shelf_places, key);

	RS_RESERVE(perfetto->shelves, perfetto->shelf_capacity, place + 1);
	if (!perfetto->shelves[place])
		perfetto->shelves[place] = RS_POOL_ARRAY(perfetto->writer.pool, Lane);
	return perfetto->shelves[place];
}

/* A track's slices must nest, so one that may overlap others gets a lane that is free. */
static Track find_track_of(Perfetto *perfetto, uint64_t owner, Track parent, const char *name,
			   Content content, const RsActivity *activity)
{
	GArray *shelf = find_shelf(perfetto, owner, name, content);
	uint32_t lane = 0;

	while (content == HOLDS_OVERLAPPING && lane < shelf->len &&
	       g_array_index(shelf, Lane, lane).busy_until > activity->start)
		lane++;
	if (lane == MOST_LANES)
		return describe_track(perfetto, parent, name, content, activity->start);
	if (lane == shelf->len)
		g_array_append_vals(shelf,
				    &(Lane){ .track = describe_track(perfetto, parent, name,
								     content, activity->start) },
				    1);
	g_array_index(shelf, Lane, lane).busy_until = rs_activity_end(activity);
	return g_array_index(shelf, Lane, lane).track;
}

static Track find_track(Perfetto *perfetto, Track parent, const char *name, Content content,
			const RsActivity *activity)
{
	return find_track_of(perfetto, parent, parent, name, content, activity);
}

/* "CPU 3 hardirq", under "Interrupts". */
static Track find_cpu_track(Perfetto *perfetto, const char *heading, const char *what,
			    Content content, const RsActivity *activity)
{
	Track parent = find_track(perfetto, 0, heading, HOLDS_TRACKS, activity);
	GString *name = g_string_truncate(perfetto->writer.scratch, 0);

	if (activity->cpu != RS_NO_CPU) {
		rs_append_signed(g_string_append(name, "CPU "), activity->cpu);
		g_string_append_c(name, ' ');
	}
	return find_track(perfetto, parent, g_string_append(name, what)->str, content, activity);
}

/* A counter is its process's, whichever thread sets it. */
static Track find_counter_track(Perfetto *perfetto, Track thread, const RsActivity *value)
{
	Track parent = thread ? thread : find_track(perfetto, 0, value->group, HOLDS_TRACKS, value);
	uint64_t owner = rs_digest_add_text(thread ? (uint64_t)rs_activity_process(value) : 0,
					    value->group, strlen(value->group));

	if (value->detail)
		owner = rs_digest_add_text(owner, value->detail, strlen(value->detail));
	return find_track_of(perfetto, owner, parent, value->name, HOLDS_VALUES, value);
}

/* Markers and marks can each have a name of their own, and keeping those would take memory. */
static bool has_few_names(const RsActivity *activity)
{
	return activity->kind == RS_ACTIVITY_CALL_START || activity->kind == RS_ACTIVITY_INTERRUPT;
}

/* A name has a packet of its own, since those of interrupts are written later than those of calls.
 */
static uint32_t intern_name(Perfetto *perfetto, const char *name, int64_t time)
{
	uint32_t id = rs_names_add(perfetto->names, name, SIZE_MAX);

	if (id > perfetto->last_name) {
		OpenPacket open;

		open.packet = rs_perfetto_open_packet(perfetto->out, RS_PERFETTO_MAIN_SEQUENCE,
						      time, SEQUENCE_NEEDS_STATE);
		open.body = rs_proto_open(perfetto->out, PACKET_INTERNED_DATA);
		rs_perfetto_intern_text(perfetto->out, INTERNED_EVENT_NAMES, id, name);
		close_packet(perfetto->out, open);
		perfetto->last_name = id;
	}
	return id;
}

static size_t open_annotation(GString *out, const char *name)
{
	size_t annotation = rs_proto_open(out, EVENT_ANNOTATIONS);

	rs_proto_text(out, ANNOTATION_NAME, name);
	return annotation;
}

static void annotate(GString *out, const RsActivity *activity)
{
	size_t annotation;

	if (activity->detail) {
		annotation = open_annotation(out, "message");
		rs_proto_text(out, ANNOTATION_STRING, activity->detail);
		rs_proto_close(out, annotation);
	}
	if (activity->has_value) {
		annotation = open_annotation(out, "count");
		rs_proto_double(out, ANNOTATION_DOUBLE, activity->value);
		rs_proto_close(out, annotation);
	}
	if (activity->is_partial) {
		annotation = open_annotation(out, "partial");
		rs_proto_number(out, ANNOTATION_BOOL, true);
		rs_proto_close(out, annotation);
	}
}

static void write_event(Perfetto *perfetto, Track track, TrackEventType type,
			const RsActivity *activity)
{
	GString *out = activity->kind == RS_ACTIVITY_INTERRUPT ?
			       rs_contents_drawn_only(perfetto->contents) :
			       perfetto->out;
	bool is_end = type == TYPE_SLICE_END;
	int64_t time = is_end ? rs_activity_end(activity) : activity->start;
	uint32_t name = 0;
	OpenPacket open;

	if (type == TYPE_INSTANT)
		time = rs_piles_place(&perfetto->piles, track, time);
	if (!is_end && has_few_names(activity))
		name = intern_name(perfetto, activity->name, time);
	open.packet =
		rs_perfetto_open_packet(out, RS_PERFETTO_MAIN_SEQUENCE, time, SEQUENCE_NEEDS_STATE);
	open.body = rs_proto_open(out, PACKET_TRACK_EVENT);
	rs_proto_number(out, EVENT_TYPE, type);
	rs_proto_number(out, EVENT_TRACK, (int64_t)track);
	if (type == TYPE_COUNTER)
		rs_proto_double(out, EVENT_DOUBLE_VALUE, activity->value);
	else if (name)
		rs_proto_number(out, EVENT_NAME_IID, name);
	else if (!is_end)
		rs_proto_text(out, EVENT_NAME, activity->name);
	if (is_end || type == TYPE_INSTANT)
		annotate(out, activity);
	close_packet(out, open);
}

static void write_slice(Perfetto *perfetto, Track track, const RsActivity *activity)
{
	write_event(perfetto, track, TYPE_SLICE_BEGIN, activity);
	write_event(perfetto, track, TYPE_SLICE_END, activity);
}

/* The track of a call or marker that has `depth` others around it. */
static Track find_nested_track(Perfetto *perfetto, Track thread, bool is_call, uint32_t depth,
			       const RsActivity *activity)
{
	uint32_t lowest = depth - depth % RS_TRACK_DEPTH;
	const char *name = !is_call ? "Markers" : thread ? "Calls" : "calls";
	char deep_name[32];

	if (lowest) {
		g_snprintf(deep_name, sizeof(deep_name), "%s from depth %u", name, lowest);
		name = deep_name;
	}
	if (is_call && !thread)
		return find_cpu_track(perfetto, "Idle tasks", name, HOLDS_NESTED, activity);
	if (is_call && !lowest)
		return thread;
	return find_track_of(perfetto, activity->task, thread, name, HOLDS_NESTED, activity);
}

static void write_nested(Perfetto *perfetto, Track thread, const RsActivity *activity)
{
	RsActivityKind kind = activity->kind;
	bool is_call = kind == RS_ACTIVITY_CALL_START || kind == RS_ACTIVITY_CALL;
	bool begins = kind == RS_ACTIVITY_CALL_START || kind == RS_ACTIVITY_MARKER_START;
	Thread *task = &perfetto->threads[activity->task];
	uint32_t *open = is_call ? &task->open_calls : &task->open_markers;
	uint32_t depth = begins ? (*open)++ : --*open;

	write_event(perfetto, find_nested_track(perfetto, thread, is_call, depth, activity),
		    begins ? TYPE_SLICE_BEGIN : TYPE_SLICE_END, activity);
}

static void write_lost(GString *out, const RsActivity *lost)
{
	OpenPacket open;

	open.packet = rs_proto_open(out, TRACE_PACKET);
	rs_proto_number(out, PACKET_SEQUENCE, RS_PERFETTO_MAIN_SEQUENCE);
	open.body = rs_proto_open(out, RS_PACKET_LOST);
	if (lost->cpu != RS_NO_CPU)
		rs_proto_number(out, RS_LOST_CPU, lost->cpu);
	if (lost->has_value)
		rs_proto_number(out, RS_LOST_COUNT, (int64_t)CLAMP(lost->value, 0, 0x1p62));
	rs_proto_number(out, RS_LOST_MAY_BE_MORE, lost->is_partial);
	close_packet(out, open);
}

static void write_on_track(Perfetto *perfetto, Track thread, const RsActivity *activity)
{
	RsActivityKind kind = activity->kind;
	Track track;

	switch (kind) {
	case RS_ACTIVITY_CALL_START:
	case RS_ACTIVITY_CALL:
	case RS_ACTIVITY_MARKER_START:
	case RS_ACTIVITY_MARKER:
		write_nested(perfetto, thread, activity);
		break;
	case RS_ACTIVITY_MARK:
	case RS_ACTIVITY_INSTANT:
		track = find_track(perfetto, thread, activity->group, HOLDS_OVERLAPPING, activity);
		if (kind == RS_ACTIVITY_MARK)
			write_slice(perfetto, track, activity);
		else
			write_event(perfetto, track, TYPE_INSTANT, activity);
		break;
	case RS_ACTIVITY_INTERRUPT:
		write_slice(perfetto,
			    find_cpu_track(perfetto, "Interrupts", activity->group, HOLDS_NESTED,
					   activity),
			    activity);
		break;
	case RS_ACTIVITY_LOSS:
	case RS_ACTIVITY_UNKNOWN:
		write_slice(perfetto,
			    find_cpu_track(perfetto, "Gaps", "gaps", HOLDS_OVERLAPPING, activity),
			    activity);
		break;
	case RS_ACTIVITY_LOST:
		write_lost(perfetto->out, activity);
		break;
	case RS_ACTIVITY_COUNTER:
		write_event(perfetto, find_counter_track(perfetto, thread, activity), TYPE_COUNTER,
			    activity);
		break;
	default:
		break;
	}
}

static void row(RsWriter *writer, const RsCell *cells)
{
	Perfetto *perfetto = (Perfetto *)writer;
	RsActivity activity = rs_activity_read(cells);
	Track thread = meet_thread(perfetto, &activity);

	rs_perfetto_kernel_take(perfetto->kernel, &activity);
	if (activity.kind == RS_ACTIVITY_FRAME)
		rs_perfetto_add_frame(perfetto->samples, &activity);
	else if (activity.kind == RS_ACTIVITY_SAMPLE)
		rs_perfetto_add_sample(perfetto->samples, &activity);
	else
		write_on_track(perfetto, thread, &activity);
}

static void end(RsWriter *writer, G_GNUC_UNUSED uint64_t rows_left_out)
{
	Perfetto *perfetto = (Perfetto *)writer;

	rs_perfetto_kernel_finish(perfetto->kernel);
	rs_contents_finish(perfetto->contents);
}

const RsWriterClass rs_perfetto_writer = {
	.size = sizeof(Perfetto),
	.begin = begin,
	.row = row,
	.end = end,
};
