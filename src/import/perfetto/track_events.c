// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Slices, instants and counters become the text that atrace would have written for them, so that
 * the tracker pairs them as it does any markers.
 */
#include "import/perfetto/track_events.h"

#include <inttypes.h>

#include "import/perfetto/records.h"

#define LONGEST_NAME 1024

void rs_track_event_store(const RsTrackEvent *event, RsEvent *added, const RsLayout *layout,
			  uint8_t *record)
{
	added->time = event->time;
	added->tid = event->tid;
	added->stream = event->stream;
	added->cpu = event->stream ? event->stream - 1 : RS_NO_CPU;
	added->flags = event->is_partial ? RS_EVENT_PARTIAL : 0;
	if (layout) {
		added->type = layout->type;
		memcpy(record, &(RsRecordHead){ .type = layout->type, .tid = event->tid },
		       sizeof(RsRecordHead));
	}
	rs_user_events_add(event->user, added, record);
}

static GString *begin_marker(const RsTrackEvent *event, char phase)
{
	GString *text = event->user->text;

	g_string_set_size(text, event->user->layouts.marker->size);
	g_string_append_c(text, phase);
	g_string_append_printf(text, "|%d|", event->owner.pid);
	return text;
}

GString *rs_append_slice_name(GString *text, RsWire name)
{
	size_t size = MIN(rs_wire_size(name), LONGEST_NAME);

	if (!size || !*name.at)
		return g_string_append(text, "(unnamed)");
	return g_string_append_len(text, (const char *)name.at,
				   (gssize)strnlen((const char *)name.at, size));
}

void rs_track_event_add_marker(const RsTrackEvent *event, GString *text)
{
	const RsLayout *layout = event->user->layouts.marker;
	uint32_t size = (uint32_t)text->len + 1;

	rs_record_put32((uint8_t *)text->str + layout->slots[0].offset,
			(size - layout->size) << 16 | layout->size);
	rs_track_event_store(event, &(RsEvent){ .kind = RS_EVENT_MARKER, .size = size }, layout,
			     (uint8_t *)text->str);
}

static void add_nested(const RsTrackEvent *event)
{
	GString *text = begin_marker(event, event->type == SLICE_BEGIN ? 'B' : 'E');

	rs_track_event_add_marker(event, event->type == SLICE_BEGIN ?
						 rs_append_slice_name(text, event->name) :
						 g_string_truncate(text, text->len - 1));
}

/* Slices nest on their track, and so do G and H under one cookie. */
static void add_asynchronous(const RsTrackEvent *event, bool begins, const char *lane,
			     uint64_t cookie)
{
	GString *text = g_string_append(begin_marker(event, begins ? 'G' : 'H'), lane);

	if (begins)
		rs_append_slice_name(g_string_append_c(text, '|'), event->name);
	g_string_append_printf(text, "|%" PRIu64, cookie);
	rs_track_event_add_marker(event, text);
}

static void add_whole_slice(RsTrackEvent *event)
{
	uint64_t cookie = ++event->user->n_cookies;

	add_asynchronous(event, true, "slice", cookie);
	event->time = event->end;
	add_asynchronous(event, false, "slice", cookie);
}

static void read_value(const RsTrackEvent *event, RsEvent *counter)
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
		counter->counter.real =
			rs_double_of(*total) + rs_double_of(value) * (double)multiplier;
		memcpy(total, &counter->counter.real, sizeof(*total));
	} else {
		*total += value * (uint64_t)multiplier;
		counter->counter.integer = (int64_t)*total;
	}
}

/* atrace's counters belong to a process. Any other has its parent track as its group. */
static void add_value(const RsTrackEvent *event)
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
		rs_track_event_add_marker(event, text);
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
	rs_track_event_store(event, &counter, NULL, (uint8_t *)user->text->str);
}

void rs_track_event_add(RsTrackEvent *event, bool is_nested)
{
	if (event->type == COUNTER)
		add_value(event);
	else if (event->type == WHOLE_SLICE)
		add_whole_slice(event);
	else if (event->type == INSTANT)
		rs_track_event_add_marker(
			event, rs_append_slice_name(begin_marker(event, 'I'), event->name));
	else if (is_nested)
		add_nested(event);
	else
		add_asynchronous(event, event->type == SLICE_BEGIN, "track", event->uuid);
}

/* Returns false for what only Chrome's old JSON had a use for. */
static bool read_legacy(RsTrackEvent *event, RsWire legacy)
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
static bool read_event(RsTrackEvent *event, const int64_t *time)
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
	RsTrackEvent event = { user, state, message, .uuid = state->default_track };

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
		rs_track_event_take_exported(&event);
	else /* Two clocks cannot say how a thread's slices nest with its atrace markers. */
		rs_track_event_add(
			&event, event.track && event.track->tid && event.owner.tid &&
					!rs_map_find(&index->marker_writers, (uint32_t)event.tid));
}
