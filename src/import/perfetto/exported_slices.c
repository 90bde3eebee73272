// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the slices that `export` drew back into calls, markers and gaps. */
#include "base/scan.h"
#include "import/perfetto/records.h"
#include "import/perfetto/track_events.h"

static RsWire find_annotation(RsWire event, const char *name)
{
	RsWire annotation;

	while (rs_wire_each(&event, EVENT_ANNOTATION, &annotation))
		if (rs_wire_is(rs_wire_bytes(annotation, ANNOTATION_NAME), name))
			return annotation;
	return (RsWire){ 0 };
}

/* An end names no function, so a total keeps it. Depth goes by thread, across its tracks. */
static void add_exported_call(const RsTrackEvent *event)
{
	RsUserEvents *user = event->user;
	bool begins = event->type == SLICE_BEGIN;
	const RsLayout *layout = begins ? user->layouts.entry : user->layouts.exit;
	uint64_t thread = (uint64_t)event->stream << 32 | (uint32_t)event->tid;
	uint64_t *depth = rs_sequence_total(user->index, event->state, rs_digest_add(0, thread));
	RsEvent call = { .kind = begins ? RS_EVENT_CALL_ENTRY : RS_EVENT_CALL_EXIT,
			 .call.is_user = true };
	uint8_t record[RS_MAX_SLOTS * sizeof(uint64_t)] = { 0 };
	uint64_t *address;

	if (!layout || (!begins && !*depth))
		return;
	call.call.depth = (uint32_t)(begins ? (*depth)++ : --*depth);
	if (call.call.depth >= RS_MAX_DEPTH)
		return;
	address = rs_sequence_total(user->index, event->state,
				    rs_digest_add(1 + call.call.depth, thread));
	if (begins) {
		const GString *name =
			rs_append_slice_name(g_string_truncate(user->text, 0), event->name);

		*address = rs_named_code_add(user->index->trace->source->named_code, name->str,
					     name->len, "", 0);
	}
	call.call.address = *address;
	call.size = layout->size;
	for (unsigned int i = 0; i < layout->n_slots; i++)
		if (layout->slots[i].letter == 'f')
			rs_record_put64(record + layout->slots[i].offset, *address);
		else if (layout->slots[i].letter == 'i')
			rs_record_put32(record + layout->slots[i].offset, call.call.depth);
	rs_track_event_store(event, &call, layout, record);
}

static bool find_cpu(const RsTrackEvent *event, uint64_t *cpu)
{
	const RsIndex *index = event->user->index;

	return rs_scan_decimal(rs_scan_text(rs_track_name(index, event->track), "CPU "), cpu) &&
	       *cpu < RS_MAX_CPUS;
}

/* The idle tasks all have the tid 0, so their calls need the CPU. */
static void add_idle_call(RsTrackEvent *event)
{
	GArray *cpus = event->user->cpus;
	uint64_t cpu = 0;

	if (!find_cpu(event, &cpu))
		return;
	g_array_set_size(cpus, MAX(cpus->len, (unsigned int)cpu + 1));
	g_array_index(cpus, RsSampledCpu, cpu).has_samples = true;
	event->tid = 0;
	event->stream = (uint16_t)(cpu + 1);
	add_exported_call(event);
}

/* A slice's end follows its beginning in the file, so the track's total can keep its start. */
static void take_exported_gap(const RsTrackEvent *event)
{
	RsIndex *index = event->user->index;
	uint64_t *start = rs_sequence_total(index, event->state, event->uuid), cpu = 0;
	double count = rs_double_of(
		rs_wire_number(find_annotation(event->message, "count"), ANNOTATION_DOUBLE));
	RsLane *lane;

	if (event->type == SLICE_BEGIN) {
		*start = rs_wire_is(event->name, "lost events") ? (uint64_t)event->time + 1 : 0;
		return;
	}
	if (!*start || !rs_is_valid_time(*start - 1))
		return;
	rs_user_events_add_gap(event->user, (int64_t)*start - 1, event->time);
	if (!find_cpu(event, &cpu) || cpu >= index->n_cpus || !index->ftrace->len)
		return;
	lane = rs_index_lane(index, index->ftrace->pdata[0], (unsigned int)cpu);
	lane->kernel_gaps++;
	if (count > 0 && count < 0x1p62)
		rs_accumulate(&lane->lost_events, (int64_t)count);
	else
		lane->uncounted_gaps++;
}

/* `export` draws more than markers as slices. output/timeline/perfetto.c names their tracks. */
void rs_track_event_take_exported(RsTrackEvent *event)
{
	const RsIndex *index = event->user->index;
	const char *name = rs_track_name(index, event->track);
	const RsTrack *parent = rs_tracks_find(index, event->track->parent);
	const char *heading = parent && !parent->tid ? rs_track_name(index, parent) : "";
	RsWire message =
		rs_wire_bytes(find_annotation(event->message, "message"), ANNOTATION_STRING);
	bool is_unfinished;

	event->is_partial = event->type == SLICE_END &&
			    !rs_wire_is_empty(find_annotation(event->message, "partial"));
	/* A marker that the trace's end cut off stays open. */
	is_unfinished = event->is_partial && event->time == index->trace->extent.to;
	if (is_unfinished)
		event->user->lane->last_time = MAX(event->user->lane->last_time, event->time);
	if (event->type > SLICE_END) {
		if (event->type == INSTANT && rs_wire_is(event->name, "print") &&
		    !rs_wire_is_empty(message))
			rs_track_event_add_marker(
				event, rs_append_slice_name(
					       g_string_set_size(event->user->text,
								 event->user->layouts.marker->size),
					       message));
		else
			rs_track_event_add(event, false);
	} else if (g_str_equal(heading, "Gaps")) {
		take_exported_gap(event);
	} else if (event->owner.tid &&
		   (event->track->tid || g_str_has_prefix(name, "Calls from depth "))) {
		add_exported_call(event);
	} else if (g_str_equal(heading, "Idle tasks")) {
		add_idle_call(event);
	} else if (!is_unfinished && !g_str_equal(heading, "Interrupts")) {
		rs_track_event_add(event, event->track->has_description && event->owner.tid);
	}
}
