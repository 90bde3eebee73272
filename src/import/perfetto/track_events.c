// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Slices, instants and counters become the text that atrace would have written for them, so that
 * the tracker pairs them as it does any markers.
 */
#include <inttypes.h>

#include "base/scan.h"
#include "import/perfetto/records.h"
#include "import/perfetto/tracks.h"
#include "import/perfetto/user_events.h"

#define LONGEST_NAME 1024

typedef enum {
	SLICE_BEGIN = 1,
	SLICE_END,
	INSTANT,
	COUNTER,
	WHOLE_SLICE, /* only a legacy event can be this */
} Type;

typedef struct {
	RsUserEvents *user;
	RsSequenceState *state;
	RsWire message, name;
	uint64_t type, uuid;
	int64_t time, end;
	RsTrack *track; /* or NULL */
	RsTrackOwner owner;
	bool is_partial; /* it ends a slice of an export, which was cut */
	int32_t tid; /* of whoever wrote it, as far as that is known */
} Event;

static void add(const Event *event, RsEvent *added, const RsLayout *layout, uint8_t *record)
{
	added->time = event->time;
	added->tid = event->tid;
	added->cpu = RS_NO_CPU;
	added->flags = event->is_partial ? RS_EVENT_PARTIAL : 0;
	if (layout) {
		added->type = layout->type;
		memcpy(record, &(RsRecordHead){ .type = layout->type, .tid = event->tid },
		       sizeof(RsRecordHead));
	}
	rs_user_events_add(event->user, added, record);
}

static GString *begin_marker(const Event *event, char phase)
{
	GString *text = event->user->text;

	g_string_set_size(text, event->user->layouts.marker->size);
	g_string_append_c(text, phase);
	g_string_append_printf(text, "|%d|", event->owner.pid);
	return text;
}

static GString *append_name(GString *text, RsWire name)
{
	size_t size = MIN(rs_wire_size(name), LONGEST_NAME);

	if (!size || !*name.at)
		return g_string_append(text, "(unnamed)");
	return g_string_append_len(text, (const char *)name.at,
				   (gssize)strnlen((const char *)name.at, size));
}

static void add_marker(const Event *event, GString *text)
{
	const RsLayout *layout = event->user->layouts.marker;
	uint32_t size = (uint32_t)text->len + 1;

	rs_record_put32((uint8_t *)text->str + layout->slots[0].offset,
			(size - layout->size) << 16 | layout->size);
	add(event, &(RsEvent){ .kind = RS_EVENT_MARKER, .size = size }, layout,
	    (uint8_t *)text->str);
}

static void add_nested(const Event *event)
{
	GString *text = begin_marker(event, event->type == SLICE_BEGIN ? 'B' : 'E');

	add_marker(event, event->type == SLICE_BEGIN ? append_name(text, event->name) :
						       g_string_truncate(text, text->len - 1));
}

/* Slices nest on their track, and so do G and H under one cookie. */
static void add_asynchronous(const Event *event, bool begins, const char *lane, uint64_t cookie)
{
	GString *text = g_string_append(begin_marker(event, begins ? 'G' : 'H'), lane);

	if (begins)
		append_name(g_string_append_c(text, '|'), event->name);
	g_string_append_printf(text, "|%" PRIu64, cookie);
	add_marker(event, text);
}

static void add_whole_slice(Event *event)
{
	uint64_t cookie = ++event->user->n_cookies;

	add_asynchronous(event, true, "slice", cookie);
	event->time = event->end;
	add_asynchronous(event, false, "slice", cookie);
}

static double double_of(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static void read_value(const Event *event, RsEvent *counter)
{
	RsProtoField real = rs_wire_find(event->message, EVENT_DOUBLE_VALUE);
	uint64_t value = real.number ? real.value : rs_wire_number(event->message, EVENT_VALUE);
	int64_t multiplier =
		event->track && event->track->multiplier ? event->track->multiplier : 1;
	uint64_t none = 0, *total = &none;

	if (event->track && event->track->is_incremental)
		total = rs_sequence_total(event->user->index, event->state, event->uuid);
	counter->counter.is_real = real.number;
	if (real.number) {
		counter->counter.real = double_of(*total) + double_of(value) * (double)multiplier;
		memcpy(total, &counter->counter.real, sizeof(*total));
	} else {
		*total += value * (uint64_t)multiplier;
		counter->counter.integer = (int64_t)*total;
	}
}

/* atrace's counters belong to a process. Any other has its parent track as its group. */
static void add_value(const Event *event)
{
	RsUserEvents *user = event->user;
	const RsIndex *index = user->index;
	const char *name = rs_track_name(index, event->track), *group;
	RsEvent counter = { .kind = RS_EVENT_COUNTER };
	char number[G_ASCII_DTOSTR_BUF_SIZE];
	GString *text;

	read_value(event, &counter);
	name = *name ? name : "(unnamed)";
	if (event->owner.pid && (!event->owner.tid || index->trace->is_export) &&
	    !strchr(name, '|')) {
		if (counter.counter.is_real)
			g_ascii_dtostr(number, sizeof(number), counter.counter.real);
		else
			g_snprintf(number, sizeof(number), "%" PRId64, counter.counter.integer);
		text = begin_marker(event, 'C');
		g_string_append_printf(text, "%s|%s", name, number);
		add_marker(event, text);
		return;
	}
	if (user->counter_type < 0)
		user->counter_type = rs_source_add_type(index->trace->source, "perfetto", "counter",
							RS_EVENT_COUNTER);
	group = event->track ? rs_track_name(index, rs_tracks_find(index, event->track->parent)) :
			       "";
	g_string_printf(user->text, "%s%c%s%c", *group ? group : "Counters", 0, name, 0);
	counter.type = (uint16_t)user->counter_type;
	counter.size = (uint32_t)user->text->len + 1;
	counter.counter.id = rs_map_find(&index->track_ids, event->uuid);
	add(event, &counter, NULL, (uint8_t *)user->text->str);
}

static void add_event(Event *event, bool is_nested)
{
	if (event->type == COUNTER)
		add_value(event);
	else if (event->type == WHOLE_SLICE)
		add_whole_slice(event);
	else if (event->type == INSTANT)
		add_marker(event, append_name(begin_marker(event, 'I'), event->name));
	else if (is_nested)
		add_nested(event);
	else
		add_asynchronous(event, event->type == SLICE_BEGIN, "track", event->uuid);
}

static RsWire find_annotation(RsWire event, const char *name)
{
	RsWire annotation;

	while (rs_wire_each(&event, EVENT_ANNOTATION, &annotation))
		if (rs_wire_is(rs_wire_bytes(annotation, ANNOTATION_NAME), name))
			return annotation;
	return (RsWire){ 0 };
}

/* An end names no function, so a total keeps it. Depth goes by thread, across its tracks. */
static void add_exported_call(const Event *event)
{
	RsUserEvents *user = event->user;
	bool begins = event->type == SLICE_BEGIN;
	const RsLayout *layout = begins ? user->layouts.entry : user->layouts.exit;
	uint64_t *depth = rs_sequence_total(user->index, event->state,
					    rs_digest_add(0, (uint32_t)event->tid));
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
				    rs_digest_add(1 + call.call.depth, (uint32_t)event->tid));
	if (begins) {
		const GString *name = append_name(g_string_truncate(user->text, 0), event->name);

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
	add(event, &call, layout, record);
}

/* A slice's end follows its beginning in the file, so the track's total can keep its start. */
static void take_exported_gap(const Event *event)
{
	RsIndex *index = event->user->index;
	uint64_t *start = rs_sequence_total(index, event->state, event->uuid), cpu = 0;
	double count = double_of(
		rs_wire_number(find_annotation(event->message, "count"), ANNOTATION_DOUBLE));
	RsLane *lane;

	if (event->type == SLICE_BEGIN) {
		*start = rs_wire_is(event->name, "lost events") ? (uint64_t)event->time + 1 : 0;
		return;
	}
	if (!*start || !rs_is_valid_time(*start - 1))
		return;
	rs_user_events_add_gap(event->user, (int64_t)*start - 1, event->time);
	if (!rs_scan_decimal(rs_scan_text(rs_track_name(index, event->track), "CPU "), &cpu) ||
	    cpu >= index->n_cpus || !index->ftrace->len)
		return;
	lane = rs_index_lane(index, index->ftrace->pdata[0], (unsigned int)cpu);
	lane->kernel_gaps++;
	if (count > 0 && count < 0x1p62)
		rs_accumulate(&lane->lost_events, (int64_t)count);
	else
		lane->uncounted_gaps++;
}

/* `export` draws more than markers as slices. output/timeline/perfetto.c names their tracks. */
static void take_exported(Event *event)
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
			add_marker(event,
				   append_name(g_string_set_size(event->user->text,
								 event->user->layouts.marker->size),
					       message));
		else
			add_event(event, false);
	} else if (g_str_equal(heading, "Gaps")) {
		take_exported_gap(event);
	} else if (event->owner.tid &&
		   (event->track->tid || g_str_has_prefix(name, "Calls from depth "))) {
		add_exported_call(event);
	} else if (!is_unfinished && !g_str_equal(heading, "Interrupts") &&
		   !g_str_equal(heading, "Idle tasks")) {
		add_event(event, event->track->has_description && event->owner.tid);
	}
}

/* Returns false for what only Chrome's old JSON had a use for. */
static bool read_legacy(Event *event, RsWire legacy)
{
	uint64_t phase = rs_wire_number(legacy, LEGACY_PHASE);
	uint64_t duration = rs_wire_number(legacy, LEGACY_DURATION_US);

	if (rs_wire_has(legacy, LEGACY_OTHER_PID) || rs_wire_has(legacy, LEGACY_OTHER_TID))
		return false;
	if (rs_wire_has(legacy, LEGACY_NAME_IID))
		event->name = rs_sequence_text(event->state, INTERNED_EVENT_NAMES,
					       rs_wire_number(legacy, LEGACY_NAME_IID));
	if (event->type)
		return true;
	if (phase == 'X' && duration < (uint64_t)(RS_MAX_TIME - event->time) / 1000) {
		event->type = WHOLE_SLICE;
		event->end = event->time + (int64_t)duration * 1000;
	} else {
		event->type = phase == 'B'		   ? SLICE_BEGIN :
			      phase == 'E'		   ? SLICE_END :
			      phase == 'I' || phase == 'i' ? INSTANT :
							     0;
	}
	return event->type;
}

/* False if it cannot be used. It may then leave a slice without its other end. */
static bool read_event(Event *event, const int64_t *time)
{
	RsWire message = event->message, legacy = { 0 };
	bool has_time = time, has_track = event->uuid;
	RsProtoField field;

	event->time = time ? *time : 0;
	while (rs_wire_field(&message, &field)) {
		if (field.number == EVENT_TYPE)
			event->type = field.value <= COUNTER ? field.value : 0;
		else if (field.number == EVENT_TRACK)
			event->uuid = field.value;
		else if (field.number == EVENT_NAME)
			event->name = field.bytes;
		else if (field.number == EVENT_NAME_IID)
			event->name =
				rs_sequence_text(event->state, INTERNED_EVENT_NAMES, field.value);
		else if (field.number == EVENT_LEGACY)
			legacy = field.bytes;
		else if (field.number == EVENT_DELTA_US)
			has_time = false;
		else if (field.number == EVENT_ABSOLUTE_US)
			has_time = field.value < RS_MAX_TIME / 1000 &&
				   rs_clocks_convert(&event->user->index->clocks, MONOTONIC_CLOCK,
						     field.value * 1000, &event->time);
		has_track |= field.number == EVENT_TRACK;
	}
	if (!has_time || !rs_wire_is_empty(message)) {
		event->state->follows_loss |=
			event->type == SLICE_BEGIN || event->type == SLICE_END;
		return false;
	}
	/* Without a track, each sequence nests its own slices. */
	if (!has_track)
		event->uuid = rs_digest_add(0, event->state->id);
	return read_legacy(event, legacy);
}

void rs_track_events_take(RsUserEvents *user, RsSequenceState *state, RsWire message,
			  const int64_t *time)
{
	const RsIndex *index = user->index;
	Event event = { user, state, message, .uuid = state->default_track };

	if (!user->layouts.marker || !read_event(&event, time)) {
		user->skipped_events++;
		return;
	}
	if (state->follows_loss && state->last_event != RS_BEFORE_ALL_TIME) {
		rs_user_events_add_gap(user, MIN(state->last_event, event.time),
				       MAX(state->last_event, event.time));
		user->lost_places++;
	}
	state->follows_loss = false;
	state->last_event = MAX(state->last_event, event.time);

	event.track = rs_tracks_find(index, event.uuid);
	event.owner = rs_track_owner(index, event.track);
	event.tid = event.owner.tid;
	if (!event.tid && state->default_track)
		event.tid = rs_track_owner(index, rs_tracks_find(index, state->default_track)).tid;
	event.tid = event.tid ? event.tid : RS_NO_TID;
	if (index->trace->is_export && event.track)
		take_exported(&event);
	else /* Two clocks cannot say how a thread's slices nest with its atrace markers. */
		add_event(&event,
			  event.track && event.track->tid && event.owner.tid &&
				  !rs_map_find(&index->marker_writers, (uint32_t)event.tid));
}
