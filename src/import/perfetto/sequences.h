// SPDX-License-Identifier: GPL-2.0-or-later
/* What a sequence's packets leave for later ones: interned data, defaults and clocks. */
#pragma once

#include "import/perfetto/index.h"

#define RS_OWN_CLOCKS 4

typedef struct {
	uint32_t id, base_clock;
	uint64_t unit, origin, now; /* the last two are in its units */
	uint64_t base_time; /* on the base clock, when this one showed `origin` */
	bool is_incremental;
} RsOwnClock;

typedef struct RsSequenceState {
	uint64_t id;
	RsMap interned; /* from a field and an iid to an offset in `entries`, plus one */
	GByteArray *entries;
	RsMap totals; /* from a track, a frame or a CPU to a place in `values` */
	GArray *values;
	RsOwnClock clocks[RS_OWN_CLOCKS];
	uint32_t default_clock;
	uint64_t default_track;
	GByteArray *timebase; /* of its samples */
	int sample_type; /* for that timebase, or -1 until it has a sample */
	uint64_t period; /* or 0 if the counts give it */
	bool is_valid; /* packets that need the state are skipped while it is not valid */
	bool follows_loss; /* since its last track event */
	int64_t last_event; /* the time of that, or RS_BEFORE_ALL_TIME */
	uint64_t damage_seen;
} RsSequenceState;

/* Brings the sequence's state up to this packet. `n_damaged` counts the damaged packets so far. */
RsSequenceState *rs_sequence_take(RsIndex *index, const RsPacket *packet, uint64_t n_damaged);

/* The packet's time on the trace's clock. Call it once for each packet that has a time. */
bool rs_sequence_time(RsIndex *index, RsSequenceState *state, const RsPacket *packet,
		      int64_t *time);

/* An interned message, which is empty if there is none. */
RsWire rs_sequence_find(const RsSequenceState *state, uint32_t field, uint64_t iid);

static inline RsWire rs_sequence_text(const RsSequenceState *state, uint32_t field, uint64_t iid)
{
	return rs_wire_bytes(rs_sequence_find(state, field, iid), ENTRY_TEXT);
}

/* A running total, which starts at 0 whenever the state is cleared. */
uint64_t *rs_sequence_total(RsIndex *index, RsSequenceState *state, uint64_t key);
