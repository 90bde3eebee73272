// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/sequences.h"

#define SLOT_COST (4 * sizeof(RsMapSlot))

static void free_state(void *data)
{
	RsSequenceState *state = data;

	rs_map_clear(&state->interned);
	rs_map_clear(&state->totals);
	g_byte_array_unref(state->entries);
	g_byte_array_unref(state->timebase);
	g_array_unref(state->values);
	g_free(state);
}

static RsSequenceState *new_state(RsIndex *index)
{
	RsSequenceState *state = rs_pool_add(index->pool, g_new0(RsSequenceState, 1), free_state);

	rs_map_init(&state->interned);
	rs_map_init(&state->totals);
	state->entries = g_byte_array_new();
	state->timebase = g_byte_array_new();
	state->values = g_array_new(FALSE, TRUE, sizeof(uint64_t));
	state->sample_type = -1;
	state->last_event = RS_BEFORE_ALL_TIME;
	rs_index_spend(index, 8 * sizeof(*state));
	return state;
}

static void empty_map(RsMap *map)
{
	if (!map->count)
		return;
	rs_map_clear(map);
	rs_map_init(map);
}

static void clear_state(RsIndex *index, RsSequenceState *state)
{
	index->size -= MIN(index->size, state->entries->len + state->interned.count * SLOT_COST +
						state->totals.count * SLOT_COST);
	empty_map(&state->interned);
	empty_map(&state->totals);
	g_byte_array_unref(state->entries);
	state->entries = g_byte_array_new();
	g_array_set_size(state->values, 0);
	state->default_clock = 0;
	state->default_track = 0;
}

static uint64_t key_of(uint32_t field, uint64_t iid)
{
	return rs_digest_add(field, iid);
}

static bool is_used(uint32_t field)
{
	return field == INTERNED_EVENT_NAMES || field == INTERNED_FUNCTION_NAMES ||
	       field == INTERNED_FRAMES || field == INTERNED_CALLSTACKS ||
	       field == INTERNED_MAPPING_PATHS || field == INTERNED_MAPPINGS;
}

/* Each entry is stored after its size. */
static void intern(RsIndex *index, RsSequenceState *state, RsWire interned)
{
	RsProtoField field;

	while (rs_wire_field(&interned, &field)) {
		uint32_t size = (uint32_t)rs_wire_size(field.bytes);
		uint64_t key = key_of(field.number, rs_wire_number(field.bytes, ENTRY_IID));
		RsMapSlot *slot = rs_map_slot(&state->interned, key);

		if (!is_used(field.number) ||
		    !rs_index_spend(index, sizeof(size) + size + (slot->id ? 0 : SLOT_COST)))
			continue;
		if (slot->id)
			slot->id = state->entries->len + 1;
		else
			rs_map_add(&state->interned, key, state->entries->len + 1);
		g_byte_array_append(state->entries, (const uint8_t *)&size, sizeof(size));
		g_byte_array_append(state->entries, field.bytes.at, size);
	}
}

RsWire rs_sequence_find(const RsSequenceState *state, uint32_t field, uint64_t iid)
{
	uint32_t id = rs_map_find(&state->interned, key_of(field, iid));
	const uint8_t *entry;

	if (!id)
		return (RsWire){ 0 };
	entry = state->entries->data + id - 1;
	return (RsWire){ entry + sizeof(id), entry + sizeof(id) + rs_load32(entry, false) };
}

uint64_t *rs_sequence_total(RsIndex *index, RsSequenceState *state, uint64_t key)
{
	uint32_t id = rs_map_number(&state->totals, key);

	if (id > state->values->len) {
		g_array_set_size(state->values, id);
		rs_index_spend(index, SLOT_COST);
	}
	return &g_array_index(state->values, uint64_t, id - 1);
}

static void take_defaults(RsIndex *index, RsSequenceState *state, RsWire defaults)
{
	RsWire timebase = rs_wire_bytes(rs_wire_bytes(defaults, DEFAULTS_PERF_SAMPLE),
					SAMPLE_DEFAULTS_TIMEBASE);

	state->default_clock = (uint32_t)rs_wire_number(defaults, PACKET_CLOCK);
	state->default_track =
		rs_wire_number(rs_wire_bytes(defaults, DEFAULTS_TRACK_EVENT), EVENT_TRACK);
	if (rs_wire_size(timebase) > state->timebase->len)
		rs_index_spend(index, rs_wire_size(timebase));
	g_byte_array_append(g_byte_array_set_size(state->timebase, 0), timebase.at,
			    (unsigned int)rs_wire_size(timebase));
	state->sample_type = -1;
}

static RsOwnClock *find_clock(RsSequenceState *state, uint32_t id)
{
	for (size_t i = 0; i < RS_OWN_CLOCKS; i++)
		if (state->clocks[i].id == id)
			return &state->clocks[i];
	return NULL;
}

static void take_snapshot(RsSequenceState *state, RsWire snapshot)
{
	RsWire rest = snapshot, clock;
	RsOwnClock base = { 0 };

	while (rs_wire_each(&rest, SNAPSHOT_CLOCK, &clock)) {
		uint64_t id = rs_wire_number(clock, CLOCK_ID);

		if (id < FIRST_OWN_CLOCK && (!base.base_clock || id == BOOT_CLOCK)) {
			base.base_clock = (uint32_t)id;
			base.base_time = rs_wire_number(clock, CLOCK_TIME);
		}
	}
	while (base.base_clock && rs_wire_each(&snapshot, SNAPSHOT_CLOCK, &clock)) {
		uint32_t id = (uint32_t)rs_wire_number(clock, CLOCK_ID);
		RsOwnClock *own = find_clock(state, id);

		own = own ? own : find_clock(state, 0);
		if (id < FIRST_OWN_CLOCK || !own)
			continue;
		*own = base;
		own->id = id;
		own->unit = MAX(rs_wire_number(clock, CLOCK_UNIT), 1);
		own->origin = own->now = rs_wire_number(clock, CLOCK_TIME);
		own->is_incremental = rs_wire_number(clock, CLOCK_IS_INCREMENTAL);
	}
}

RsSequenceState *rs_sequence_take(RsIndex *index, const RsPacket *packet, uint64_t n_damaged)
{
	RsSequence *sequence = rs_index_sequence(index, packet);
	RsSequenceState *state = sequence->state;

	if (!state)
		state = sequence->state = new_state(index);
	else if (packet->follows_drop || state->damage_seen != n_damaged)
		state->follows_loss = true;
	/* An incremental clock is wrong after a lost packet, until its next snapshot. */
	if (packet->follows_drop || state->damage_seen != n_damaged) {
		state->is_valid = false;
		for (size_t i = 0; i < RS_OWN_CLOCKS; i++)
			if (state->clocks[i].is_incremental)
				state->clocks[i] = (RsOwnClock){ 0 };
		clear_state(index, state);
	}
	state->id = packet->sequence;
	state->damage_seen = n_damaged;
	if (packet->clears_state) {
		clear_state(index, state);
		state->is_valid = true;
	}
	if (packet->has_defaults)
		take_defaults(index, state, packet->defaults);
	intern(index, state, packet->interned);
	if (packet->kind == PACKET_CLOCK_SNAPSHOT)
		take_snapshot(state, packet->content);
	return state;
}

bool rs_sequence_time(RsIndex *index, RsSequenceState *state, const RsPacket *packet, int64_t *time)
{
	uint32_t clock = packet->clock ? packet->clock : state->default_clock;
	RsOwnClock *own = clock >= FIRST_OWN_CLOCK ? find_clock(state, clock) : NULL;

	if (!own)
		return rs_clocks_convert(&index->clocks, clock ? clock : BOOT_CLOCK, packet->time,
					 time);
	own->now = packet->time + (own->is_incremental ? own->now : 0);
	return rs_clocks_convert(&index->clocks, own->base_clock,
				 own->base_time + (own->now - own->origin) * own->unit, time);
}
