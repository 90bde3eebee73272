// SPDX-License-Identifier: GPL-2.0-or-later
/* A track event that has been read, and the ways to store it. */
#pragma once

#include "import/perfetto/tracks.h"
#include "import/perfetto/user_events.h"

typedef enum {
	SLICE_BEGIN = 1,
	SLICE_END,
	INSTANT,
	COUNTER,
	WHOLE_SLICE, /* only a legacy event can be this */
} RsTrackEventType;

typedef struct {
	RsUserEvents *user;
	RsSequenceState *state;
	RsWire message, name;
	uint64_t type, uuid;
	int64_t time, end;
	RsTrack *track; /* or NULL */
	RsTrackOwner owner;
	bool is_partial; /* it ends a slice of an export, which was cut */
	uint16_t stream; /* for an idle task's call: its CPU plus one */
	int32_t tid; /* of whoever wrote it, as far as that is known */
} RsTrackEvent;

static inline double rs_double_of(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* As a marker or a counter. */
void rs_track_event_add(RsTrackEvent *event, bool is_nested);

/* `text` starts with room for the marker's record. */
void rs_track_event_add_marker(const RsTrackEvent *event, GString *text);

/* Completes `added` and the record's head. The layout is NULL if the payload is no record. */
void rs_track_event_store(const RsTrackEvent *event, RsEvent *added, const RsLayout *layout,
			  uint8_t *record);

GString *rs_append_slice_name(GString *text, RsWire name);

/* exported_slices.c */
void rs_track_event_take_exported(RsTrackEvent *event);
