// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The second walk through a trace, which turns track events and samples into events. They are
 * stored in the order of the file, in bundles that user_stream.c merges by time.
 */
#pragma once

#include "import/perfetto/sequences.h"

/* The types that have records. They are added before the formats are bound. */
typedef struct {
	const RsLayout *marker, *entry, *exit;
} RsUserLayouts;

typedef struct {
	RsIndex *index;
	RsUserLayouts layouts;
	RsLane *lane;
	GByteArray *bundle; /* not yet stored */
	RsWindow times; /* of that */
	GString *text;
	RsMap sample_types; /* from a digest of the name to the type plus one */
	int counter_type; /* or -1 */
	GArray *cpus; /* RsSampledCpu */
	bool has_records; /* and not only gaps */
	uint64_t n_cookies;
	uint64_t skipped_events, skipped_samples, lost_places, unnamed_frames;
} RsUserEvents;

void rs_user_events_init(RsUserEvents *user, RsIndex *index);
bool rs_user_events_convert(RsUserEvents *user, const RsCancel *cancel, GError **error);

/* The event's `stream` is its place in the shared stream, and its payload has `size` bytes. */
void rs_user_events_add(RsUserEvents *user, const RsEvent *event, const void *payload);

/* Markers that are open at this gap are not paired across it. */
void rs_user_events_add_gap(RsUserEvents *user, int64_t from, int64_t until);

/* track_events.c. `time` is NULL if the packet's is not known. */
void rs_track_events_take(RsUserEvents *user, RsSequenceState *state, RsWire message,
			  const int64_t *time);

/* export_notes.c */
void rs_export_take_lost(RsUserEvents *user, RsWire lost);

/* samples.c */
void rs_samples_take_symbols(RsIndex *index, RsWire symbols);
void rs_samples_take(RsUserEvents *user, RsSequenceState *state, RsWire sample,
		     const int64_t *time);

/* A bundle is a row of events, each followed by its payload and padded to this. */
static inline size_t rs_user_event_size(size_t payload_size)
{
	return rs_round_up(sizeof(RsEvent), 8) + rs_round_up(payload_size, 8);
}
