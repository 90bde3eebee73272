// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/perfetto.h"

#include <inttypes.h>

#include "base/fail.h"
#include "import/perfetto/bundle_queue.h"
#include "import/perfetto/tracks.h"
#include "import/perfetto/user_events.h"

#define USER_BUFFER "user"

/* It starts with an empty packet at time 0 on sequence 1, which is otherwise the service's own. */
bool rs_perfetto_is_export(const RsFile *file)
{
	RsPacketStore store = { file, file->size, NULL };
	g_auto(RsPacketWalk) walk = { .store = &store, .end = file->size };
	RsPacket packet;

	return rs_packet_walk_next(&walk, &packet) && packet.sequence == 1 && packet.has_time &&
	       !packet.time && packet.clears_state && !packet.kind && !packet.has_defaults &&
	       rs_wire_is_empty(packet.interned);
}

static void free_tail(void *store)
{
	rs_file_free(((RsPacketStore *)store)->tail);
}

static RsPerfetto *new_trace(RsCapture *capture, const RsFile *file)
{
	RsPool *pool = capture->pool;
	RsPerfetto *trace = RS_POOL_NEW(pool, RsPerfetto, 1);

	trace->pool = pool;
	trace->source = rs_capture_add_source(capture, file->path, "perfetto");
	trace->source->named_code = rs_named_code_new(pool);
	trace->store = (RsPacketStore){ file, file->size, NULL };
	rs_pool_add(pool, &trace->store, free_tail);
	trace->is_export = rs_perfetto_is_export(file);
	trace->symbols = RS_POOL_ARRAY(pool, uint64_t);
	trace->extent = (RsWindow){ RS_AFTER_ALL_TIME, RS_BEFORE_ALL_TIME };
	trace->doubts = RS_POOL_ARRAY(pool, RsWindow);
	trace->strays = RS_POOL_ARRAY(pool, RsStray);
	rs_layouts_init(pool, &trace->layouts);
	return trace;
}

static bool bind_types(RsIndex *index, const RsUserLayouts *user, GError **error)
{
	RsPerfetto *trace = index->trace;
	RsSource *source = trace->source;
	const RsLayout *switches = trace->layouts.typed[FTRACE_SCHED_SWITCH];

	if (!rs_layouts_bind(&trace->layouts, source, index->kernel_version, error))
		return false;
	if (index->is_32_bit)
		source->long_size = 4;
	/* The task may have been renamed from another CPU since the switch that gave this name. */
	if (switches && index->has_compact_switches)
		rs_source_type(source, switches->type)->text[0] = (RsField){ 0 };
	if (user->marker) {
		RsEventType *type = rs_source_type(source, user->marker->type);

		type->kind = RS_EVENT_MARKER;
		type->text[0] =
			(RsField){ user->marker->slots[0].offset, 4, RS_FIELD_DATA_LOC, false };
	}
	return true;
}

static void add_counted_types(const RsIndex *index)
{
	RsPerfetto *trace = index->trace;
	const GArray *counts = index->packet_counts;

	trace->counted =
		RS_POOL_NEW(trace->pool, uint64_t, trace->source->types->len + counts->len);
	for (unsigned int i = 0; i < counts->len; i++) {
		const RsPacketCount *packets = &g_array_index(counts, RsPacketCount, i);
		const char *name = rs_perfetto_packet_name(packets->kind);
		g_autofree char *numbered = g_strdup_printf("packet_%u", packets->kind);

		trace->counted[rs_source_add_type(trace->source, "perfetto", name ? name : numbered,
						  RS_EVENT_GENERIC)] = packets->count;
	}
}

static const RsBuffer *add_buffer(RsIndex *index, const char *name)
{
	RsBuffer *buffer = rs_capture_add_buffer(index->capture, index->trace->source, name,
						 rs_clocks_name(&index->clocks));

	/* Whichever clock it is, Perfetto takes it to count nanoseconds. */
	buffer->clock_is_time = true;
	buffer->knows_date = rs_clocks_date_offset(&index->clocks, &buffer->date_offset);
	return buffer;
}

static RsPerfettoStream *new_stream(RsIndex *index, const RsBuffer *buffer, const RsLane *lane)
{
	RsPerfettoStream *stream = g_new0(RsPerfettoStream, 1);

	stream->stream.buffer = buffer;
	stream->stream.stored_size = lane->size;
	stream->trace = index->trace;
	stream->lane = lane;
	stream->is_first = !index->has_stream;
	index->has_stream = true;
	return stream;
}

/* Some kernels from 4.14 to 4.19 report prev_state wrongly, which their first switches show. */
static void detect_state_bug(RsPerfetto *trace, const RsStream *stream)
{
	const RsLayout *layout = trace->layouts.typed[FTRACE_SCHED_SWITCH];
	const RsField *state = &trace->layouts.schema.decoders[layout->type].fields[RS_PREV_STATE];
	RsStateMap *states = &trace->layouts.schema.states;
	g_autofree uint64_t *counts = g_new0(uint64_t, trace->source->types->len);
	RsStreamStats stats = { .type_counts = counts };
	RsStreamOptions options = { .kinds = RS_KIND(RS_EVENT_SWITCH), .block_size = 256 << 10 };
	void *reader = stream->class->open(stream, &options, &stats);
	RsBlock block = { 0 };

	stream->class->fill(reader, &block, NULL);
	for (size_t i = 0; i < block.count && states->encoding == RS_STATES_AS_PRINTED; i++) {
		const RsEvent *event = &rs_block_events(&block)[i];

		if (event->kind == RS_EVENT_SWITCH)
			rs_state_map_detect_bug(states, rs_field_unsigned(state, event->payload),
						!event->change.prev_tid);
	}
	stream->class->close(reader);
	rs_block_clear(&block);
}

/* Each further recorder of ftrace has a kernel buffer of its own, and so is an instance. */
static bool add_ftrace_streams(RsIndex *index, const RsFtraceSequence *ftrace, GError **error)
{
	RsPerfetto *trace = index->trace;
	g_autofree char *name =
		index->has_stream ? g_strdup_printf("sequence-%" PRIu64, ftrace->id) : g_strdup("");
	const RsBuffer *buffer = add_buffer(index, name);
	const RsLane *empty = rs_lane_new(trace->pool);

	for (unsigned int cpu = 0; cpu < index->n_cpus; cpu++) {
		const RsLane *lane = cpu < ftrace->lanes->len ? ftrace->lanes->pdata[cpu] : NULL;
		RsPerfettoStream *stream = new_stream(index, buffer, lane ? lane : empty);

		stream->stream.class = &rs_perfetto_ftrace_class;
		stream->stream.cpu = (uint16_t)cpu;
		stream->sequence = ftrace->id;
		if (!rs_capture_add_stream(index->capture, &stream->stream, error))
			return false;
		if (lane && trace->layouts.typed[FTRACE_SCHED_SWITCH] &&
		    index->kernel_version >= RS_KERNEL_VERSION(4, 14) &&
		    index->kernel_version <= RS_KERNEL_VERSION(4, 20))
			detect_state_bug(trace, &stream->stream);
	}
	return true;
}

static bool add_user_stream(RsIndex *index, const RsUserEvents *user, GError **error)
{
	const RsBuffer *buffer = add_buffer(index, index->has_stream ? USER_BUFFER : "");
	RsPerfettoStream *stream = new_stream(index, buffer, user->lane);
	GPtrArray *streams = index->capture->streams;

	stream->stream.class = &rs_perfetto_user_class;
	stream->sampled_cpus = user->cpus;
	if (!rs_capture_add_shared_stream(index->capture, &stream->stream, error))
		return false;
	for (unsigned int cpu = 0; cpu < index->n_cpus; cpu++)
		((RsStream *)streams->pdata[stream->stream.index + 1 + cpu])->is_empty =
			cpu >= user->cpus->len ||
			!g_array_index(user->cpus, RsSampledCpu, cpu).has_samples;
	return true;
}

static bool add_streams(RsIndex *index, const RsUserEvents *user, GError **error)
{
	index->n_cpus = MAX(MAX(index->n_cpus, user->cpus->len), 1);
	index->trace->source->n_cpus = index->n_cpus;
	if (index->ftrace->len > RS_MAX_INSTANCES)
		return rs_fail(error, RS_ERROR_INPUT,
			       "more than the limit of %d sequences hold ftrace events",
			       RS_MAX_INSTANCES);
	for (unsigned int i = 0; i < index->ftrace->len; i++)
		if (!add_ftrace_streams(index, index->ftrace->pdata[i], error))
			return false;
	return (index->has_stream && !user->has_records && !user->cpus->len) ||
	       add_user_stream(index, user, error);
}

static bool open_file(const RsImport *import, const RsFile *file, GError **error)
{
	const RsCancel *cancel = import->options->cancel;
	RsPerfetto *trace = new_trace(import->capture, file);
	RsUserEvents user;
	RsIndex index;
	g_autoptr(RsPool) pool = rs_pool_new();

	rs_index_init(&index, trace, import->capture, pool);
	if (!rs_index_read(&index, cancel, error))
		return false;
	trace->source->variant = g_strconcat(trace->is_export ? "exported by Ringside" : "protobuf",
					     trace->store.tail ? ", compressed" : "", NULL);
	rs_tracks_name_tasks(&index);
	rs_index_settle_losses(&index);
	rs_cancels_finish(&index);
	rs_strays_finish(&index);
	rs_user_events_init(&user, &index);
	if (!bind_types(&index, &user.layouts, error) ||
	    !rs_user_events_convert(&user, cancel, error))
		return false;
	add_counted_types(&index);
	if (add_streams(&index, &user, error))
		return true;
	g_prefix_error(error, "%s: ", file->path);
	return false;
}

const RsImporterClass rs_perfetto_importer = {
	.probe_file = rs_packets_probe,
	.open_file = open_file,
};
