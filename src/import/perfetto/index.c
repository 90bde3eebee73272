// SPDX-License-Identifier: GPL-2.0-or-later
/* The first walk through a trace, which hands each packet to whatever learns from it. */
#include "import/perfetto/index.h"

#include "base/fail.h"
#include "import/perfetto/tracks.h"
#include "import/perfetto/user_events.h"

#define MOST_PACKET_KINDS 1024

void rs_index_init(RsIndex *index, RsPerfetto *trace, RsCapture *capture, RsPool *pool)
{
	*index = (RsIndex){
		.trace = trace,
		.capture = capture,
		.pool = pool,
		.sequences = rs_pool_table(pool, g_int64_hash, g_int64_equal, g_free, g_free),
		.ftrace = rs_pool_pointers(pool, NULL),
		.tracks = RS_POOL_ARRAY(pool, RsTrack),
		.texts = rs_pool_names(pool),
		.packet_counts = RS_POOL_ARRAY(pool, RsPacketCount),
		.cancels = RS_POOL_ARRAY(pool, RsCancelled),
		.armings = RS_POOL_ARRAY(pool, RsArming),
		.overruns = RS_POOL_ARRAY(pool, RsOverruns),
	};
	rs_clocks_init(pool, &index->clocks);
	RS_POOL_ADD(pool, &index->scratch, rs_content_clear);
	rs_pool_init_map(pool, &index->marker_writers);
	rs_pool_init_map(pool, &index->kernel_timers);
	rs_pool_init_map(pool, &index->last_armings);
	rs_pool_init_map(pool, &index->outer_tids);
	rs_pool_init_map(pool, &index->track_ids);
	rs_pool_init_map(pool, &index->late_names);
	rs_pool_init_map(pool, &index->packet_ids);
}

RsSequence *rs_index_sequence(RsIndex *index, const RsPacket *packet)
{
	RsSequence *sequence = g_hash_table_lookup(index->sequences, &packet->sequence);

	if (sequence)
		return sequence;
	sequence = g_new0(RsSequence, 1);
	sequence->lacks_start = !packet->is_first;
	/* A sequence's first packet always claims to follow a drop. */
	sequence->drops = packet->follows_drop ? UINT64_MAX : 0;
	g_hash_table_insert(index->sequences,
			    g_memdup2(&packet->sequence, sizeof(packet->sequence)), sequence);
	rs_index_spend(index, 4 * sizeof(*sequence));
	return sequence;
}

bool rs_index_may_go_on(const RsIndex *index, const RsCancel *cancel, GError **error)
{
	if (rs_cancel_triggered(cancel))
		return rs_fail_cancelled(error);
	return index->size < RS_MAX_PERFETTO_INDEX ||
	       rs_fail(error, RS_ERROR_INPUT,
		       "%s: its bundles, tracks and interned data need more than "
		       "the limit of %d MiB",
		       index->trace->source->path, RS_MAX_PERFETTO_INDEX >> 20);
}

static void count_packet(RsIndex *index, uint32_t kind)
{
	uint32_t id;

	if (index->packet_ids.count == MOST_PACKET_KINDS && !rs_map_find(&index->packet_ids, kind))
		return;
	id = rs_map_number(&index->packet_ids, kind);
	if (id > index->packet_counts->len)
		g_array_append_vals(index->packet_counts, &(RsPacketCount){ kind, 0 }, 1);
	g_array_index(index->packet_counts, RsPacketCount, id - 1).count++;
}

static void take_content(RsIndex *index, RsSequence *sequence, const RsPacket *packet)
{
	RsWire content = packet->content;

	switch (packet->kind) {
	case PACKET_FTRACE_EVENTS:
		rs_index_take_bundle(index, sequence, packet);
		break;
	case PACKET_TRACK_EVENT:
	case RS_PACKET_LOST:
		index->has_track_events = true;
		break;
	case PACKET_PERF_SAMPLE:
		index->has_samples = true;
		break;
	case PACKET_TRACK_DESCRIPTOR:
		rs_tracks_describe(index, packet);
		break;
	case PACKET_MODULE_SYMBOLS:
		rs_samples_take_symbols(index, content);
		break;
	case PACKET_PROCESS_TREE:
		rs_index_take_process_tree(index, content);
		break;
	case PACKET_SYSTEM_INFO:
		rs_index_take_system_info(index, content);
		break;
	case PACKET_CLOCK_SNAPSHOT:
		rs_index_spend(index, rs_clocks_take_snapshot(&index->clocks, content));
		break;
	case PACKET_FTRACE_STATS:
		rs_index_take_ftrace_stats(index, content);
		break;
	case PACKET_TRACE_STATS:
		rs_index_take_trace_stats(index, content);
		break;
	case PACKET_SERVICE_EVENT:
		if (rs_wire_number(content, SERVICE_TRACING_STARTED) && !index->started &&
		    rs_is_valid_time(packet->time))
			index->started = (int64_t)packet->time;
		break;
	case PACKET_TRACE_CONFIG:
		index->has_config = true;
		break;
	case PACKET_DEFLATED:
	case PACKET_ZSTD:
		rs_index_note_damage(index, "compressed packets lie inside compressed packets");
		break;
	case 0:
	case RS_PACKET_CONTENTS:
	case PACKET_SYNC_MARKER:
	case PACKET_TRACE_UUID:
	case PACKET_PROVENANCE:
		break;
	default:
		count_packet(index, packet->kind);
	}
}

static void take_packet(RsIndex *index, const RsPacket *packet)
{
	RsSequence *sequence;

	if (packet->damage) {
		rs_index_note_damage(index, packet->damage);
		return;
	}
	/* Another machine has its own CPUs, tids and clocks. */
	if (packet->machine) {
		index->foreign_packets++;
		return;
	}
	sequence = rs_index_sequence(index, packet);
	sequence->drops += packet->follows_drop;
	if (sequence->ftrace && packet->kind != PACKET_FTRACE_EVENTS)
		rs_index_take_symbols(index, sequence->ftrace, packet);
	take_content(index, sequence, packet);
}

bool rs_index_read(RsIndex *index, const RsCancel *cancel, GError **error)
{
	RsPerfetto *trace = index->trace;
	g_auto(RsPacketWalk) walk = { .store = &trace->store, .end = trace->store.split };
	RsPacket packet;

	while (rs_packet_walk_next(&walk, &packet)) {
		uint64_t next = walk.at;

		if ((packet.kind == PACKET_DEFLATED || packet.kind == PACKET_ZSTD) &&
		    !trace->store.tail) {
			if (!rs_packet_walk_unpack(&walk, cancel, error))
				return false;
			continue;
		}
		take_packet(index, &packet);
		if (rs_export_skip_contents(index, &walk, &packet))
			rs_export_take_contents(index, &packet, next);
		if (!rs_index_may_go_on(index, cancel, error))
			return false;
	}
	index->is_cut = walk.is_cut;
	trace->packets_end = walk.end;
	rs_clocks_finish(&index->clocks);
	return true;
}
