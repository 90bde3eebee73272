// SPDX-License-Identifier: GPL-2.0-or-later
/* The stream of the events that user_events.c has stored. All CPUs share it. */
#include "import/perfetto/bundle_queue.h"
#include "import/perfetto/user_events.h"

typedef struct {
	const RsPerfettoStream *stream;
	RsStreamOptions options;
	RsStreamStats *stats;
	RsBundleQueue queue;
	int64_t last_time;
} Reader;

static bool list_events(RsContent *content, RsWire bundle)
{
	for (size_t at = 0; at < rs_wire_size(bundle);) {
		RsEvent event;

		memcpy(&event, bundle.at + at, sizeof(event));
		rs_content_add(content, (RsEntry){ .time = event.time, .at = (uint32_t)at });
		at += rs_user_event_size(event.size);
	}
	return true;
}

static void *open_reader(const RsStream *base, const RsStreamOptions *options, RsStreamStats *stats)
{
	const RsPerfettoStream *stream = (const RsPerfettoStream *)base;
	Reader *reader = g_new0(Reader, 1);

	*reader = (Reader){ stream, *options, stats, .last_time = RS_BEFORE_ALL_TIME };
	rs_bundle_queue_init(&reader->queue, stream, list_events);
	rs_perfetto_begin_stats(stream, stats);
	for (unsigned int cpu = 0; cpu < stream->sampled_cpus->len; cpu++) {
		const RsSampledCpu *sampled =
			&g_array_index(stream->sampled_cpus, RsSampledCpu, cpu);

		stats[1 + cpu].gaps = sampled->gaps;
		stats[1 + cpu].lost_events = sampled->lost;
	}
	return reader;
}

static void close_reader(void *data)
{
	rs_bundle_queue_clear(&((Reader *)data)->queue);
	g_free(data);
}

/* Counts the event, and says whether it is wanted. */
static bool admit(const Reader *reader, RsEvent *event)
{
	RsStreamStats *stats = &reader->stats[event->stream];
	RsKindSet wanted = reader->options.kinds;

	event->stream += reader->stream->stream.index;
	if (event->kind == RS_EVENT_LOSS)
		return true;
	stats->records++;
	stats->type_counts[event->type]++;
	stats->samples += event->kind == RS_EVENT_SAMPLE;
	stats->first_time = MIN(stats->first_time, event->time);
	stats->last_time = MAX(stats->last_time, event->time);
	if (wanted & RS_KIND(event->kind))
		return true;
	event->kind = RS_EVENT_GENERIC;
	return wanted & RS_KIND(RS_EVENT_GENERIC);
}

static void fill_block(void *data, RsBlock *block, G_GNUC_UNUSED RsWorkspace *workspace)
{
	Reader *reader = data;
	size_t block_size = reader->options.block_size, size = 0;
	uint8_t *payloads = rs_scratch_reserve(&block->data, block_size + RS_MAX_RECORD);
	RsEvent *events = rs_scratch_reserve(&block->storage, block_size + sizeof(RsEvent));
	uint64_t used = reader->queue.used;
	RsRun run;

	block->count = 0;
	block->is_last = false;
	while (size < block_size &&
	       !(block->is_last = !rs_bundle_queue_peek(&reader->queue, &run))) {
		if (reader->queue.damage)
			rs_stats_note_damage(reader->stats, g_steal_pointer(&reader->queue.damage));
		for (; run.next != run.end && size < block_size; run.next++) {
			const uint8_t *stored = run.content->bytes.bytes + run.next->at;
			RsEvent *event = memcpy(&events[block->count], stored, sizeof(*event));

			event->payload = memcpy(payloads + size, stored + rs_user_event_size(0),
						event->size);
			size += rs_user_event_size(event->size);
			reader->last_time = event->time;
			block->count += admit(reader, event);
		}
		rs_bundle_queue_advance(&reader->queue, &run);
	}
	block->stored_size = reader->queue.used - used;
	block->first_time = reader->stats->first_time;
	block->last_time = reader->last_time;
}

const RsStreamClass rs_perfetto_user_class = { open_reader, fill_block, close_reader, NULL };
