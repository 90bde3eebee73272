// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/user_events.h"

#define BUNDLE_SIZE (32 << 10)

static const RsPerfettoEvent marker = { 0,	 "perfetto",	   "track_event",
					"buf:s", RS_PLAYS_NO_PART, "\"%s\", __get_str(buf)" };

void rs_user_events_init(RsUserEvents *user, RsIndex *index)
{
	RsPerfetto *trace = index->trace;
	RsLayouts *layouts = &trace->layouts;

	*user = (RsUserEvents){
		.index = index,
		.lane = rs_lane_new(trace->pool),
		.bundle = RS_POOL_ADD(index->pool, g_byte_array_new(), g_byte_array_unref),
		.times = { RS_AFTER_ALL_TIME, RS_BEFORE_ALL_TIME },
		.text = rs_pool_string(index->pool),
		.counter_type = -1,
		.cpus = RS_POOL_ARRAY(trace->pool, RsSampledCpu),
	};
	rs_pool_init_map(index->pool, &user->sample_types);
	if (!index->has_track_events)
		return;
	user->layouts.marker = rs_layouts_add(layouts, &marker);
	if (trace->is_export) {
		user->layouts.entry =
			rs_layouts_meet(layouts, 0, FTRACE_FUNCGRAPH_ENTRY, (RsWire){ 0 });
		user->layouts.exit =
			rs_layouts_meet(layouts, 0, FTRACE_FUNCGRAPH_EXIT, (RsWire){ 0 });
	}
}

void rs_user_events_add(RsUserEvents *user, const RsEvent *event, const void *payload)
{
	size_t at = user->bundle->len, size = rs_user_event_size(event->size);
	uint8_t *stored = g_byte_array_set_size(user->bundle, (unsigned int)(at + size))->data + at;

	memset(stored, 0, size);
	memcpy(stored, event, sizeof(*event));
	if (payload)
		memcpy(stored + rs_user_event_size(0), payload, event->size);
	user->has_records |= event->kind != RS_EVENT_LOSS;
	user->times.from = MIN(user->times.from, event->time);
	user->times.to = MAX(user->times.to, event->time);
}

/* A gap needs a CPU. This buffer has no switches, so it does the scheduler no harm. */
void rs_user_events_add_gap(RsUserEvents *user, int64_t from, int64_t until)
{
	RsEvent loss = rs_loss_event(1, 0, from, MAX(from, until), 0);

	rs_user_events_add(user, &loss, NULL);
}

static bool store_bundle(RsUserEvents *user, GError **error)
{
	RsPacketStore *store = &user->index->trace->store;
	RsBundle bundle = { user->times.from,
			    user->times.to,
			    rs_packet_store_size(store),
			    user->bundle->len,
			    0,
			    0 };

	if (!bundle.size)
		return true;
	if (!rs_packet_store_append(store, user->bundle->data, bundle.size, error))
		return false;
	rs_lane_add_bundle(user->lane, &bundle, user->times);
	rs_index_spend(user->index, 2 * sizeof(bundle));
	g_byte_array_set_size(user->bundle, 0);
	user->times = (RsWindow){ RS_AFTER_ALL_TIME, RS_BEFORE_ALL_TIME };
	return true;
}

static void take_packet(RsUserEvents *user, const RsPacket *packet, uint64_t n_damaged)
{
	RsSequenceState *state = rs_sequence_take(user->index, packet, n_damaged);
	bool is_usable = state->is_valid || !packet->needs_state;
	int64_t time;
	/* Any packet's time moves an incremental clock. */
	bool has_time = is_usable && packet->has_time &&
			(packet->kind == PACKET_TRACK_EVENT || packet->kind == PACKET_PERF_SAMPLE ||
			 MAX(packet->clock, state->default_clock) >= FIRST_OWN_CLOCK) &&
			packet->kind != PACKET_CLOCK_SNAPSHOT &&
			rs_sequence_time(user->index, state, packet, &time);

	if (packet->kind == PACKET_PERF_SAMPLE) {
		rs_samples_take(user, state, packet->content, has_time ? &time : NULL);
	} else if (packet->kind == PACKET_TRACK_EVENT && is_usable) {
		rs_track_events_take(user, state, packet->content, has_time ? &time : NULL);
	} else if (packet->kind == PACKET_TRACK_EVENT) {
		state->follows_loss = true;
		user->skipped_events++;
	} else if (packet->kind == RS_PACKET_LOST && user->index->trace->is_export) {
		rs_export_take_lost(user, packet->content);
	}
}

/* A sequence that ends in a gap may have ended its open slices there. */
static void end_sequences(RsUserEvents *user, uint64_t n_damaged)
{
	GHashTableIter iter;
	void *value;

	g_hash_table_iter_init(&iter, user->index->sequences);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		const RsSequenceState *state = ((RsSequence *)value)->state;

		if (state && state->last_event != RS_BEFORE_ALL_TIME &&
		    (state->follows_loss || state->damage_seen != n_damaged)) {
			rs_user_events_add_gap(user, state->last_event, state->last_event + 1);
			user->lost_places += state->follows_loss;
		}
	}
}

static void add_notes(const RsUserEvents *user)
{
	const struct {
		RsHealthKind kind;
		uint64_t count;
		const char *detail;
	} notes[] = {
		{ RS_HEALTH_LOST_EVENTS, user->index->damaged_places ? 0 : user->lost_places,
		  "Perfetto's own buffer dropped track events; no marker is measured across those "
		  "places" },
		{ RS_HEALTH_NOT_RECORDED, user->skipped_events,
		  "track events were left out, because earlier packets that they need are missing, "
		  "or they are of a legacy form" },
		{ RS_HEALTH_NOT_RECORDED, user->skipped_samples,
		  "samples were left out, because the profiler skipped them, or earlier packets "
		  "that they need are missing" },
		{ RS_HEALTH_UNRESOLVED, user->unnamed_frames,
		  "frames of samples have no names; append the output of `traceconv symbolize` to "
		  "the file" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
		if (notes[i].count)
			rs_health_add(user->index->capture->health, notes[i].kind, RS_ANY_CPU,
				      notes[i].kind == RS_HEALTH_LOST_EVENTS ?
					      RS_NO_COUNT :
					      (int64_t)notes[i].count,
				      "%s: %s", user->index->trace->source->path, notes[i].detail);
}

bool rs_user_events_convert(RsUserEvents *user, const RsCancel *cancel, GError **error)
{
	RsIndex *index = user->index;
	g_auto(RsPacketWalk) walk = { .store = &index->trace->store,
				      .end = index->trace->packets_end };
	uint64_t n_damaged = 0;
	RsPacket packet;

	if (!index->has_track_events && !index->has_samples)
		return true;
	while (rs_packet_walk_next(&walk, &packet)) {
		n_damaged += packet.damage != NULL;
		if (!packet.damage && !packet.machine && packet.kind != PACKET_FTRACE_EVENTS)
			take_packet(user, &packet, n_damaged);
		rs_export_skip_contents(index, &walk, &packet);
		if (!rs_index_may_go_on(index, cancel, error) ||
		    (user->bundle->len >= BUNDLE_SIZE && !store_bundle(user, error)))
			return false;
	}
	end_sequences(user, n_damaged + (index->is_cut || index->was_full));
	add_notes(user);
	if (!store_bundle(user, error))
		return false;
	rs_lane_sort(user->lane);
	return true;
}
