// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/text/event_spool.h"

#include "base/fail.h"
#include "base/map.h"
#include "import/common/per_task.h"
#include "import/common/reorder.h"

#define MOST_IN_MEMORY (512 << 10) /* it stays in the cache */
#define READ_SIZE (256 << 10) /* more than any one event takes */

typedef struct {
	uint64_t position;
	RsEvent event;
	bool is_kernels;
} Loss;

/* An event in the spool. Its payload follows, padded. */
typedef struct {
	int64_t time;
	int32_t tid;
	uint32_t size;
	uint16_t type, buffer, cpu;
	uint8_t kind, flags;
	struct {
		int64_t weight;
		int32_t pid;
	} sample[]; /* one, unless it is a record */
} Entry;

struct RsEventSpool {
	RsPool *pool;
	const char *path;
	RsFile *file; /* the older events, or NULL */
	uint8_t *newest;
	size_t used;
	uint64_t count;
	int64_t latest, disorder; /* the most that an event lies before an earlier one */
	GArray *losses;
	RsMap current_tids; /* by CPU: the tid plus one */
	GError *error;
};

static size_t head_size(const Entry *entry)
{
	return sizeof(*entry) + (entry->kind != RS_EVENT_GENERIC) * sizeof(*entry->sample);
}

static size_t room_for(const Entry *entry)
{
	return rs_round_up(head_size(entry) + entry->size, 8);
}

RsEventSpool *rs_event_spool_new(RsPool *pool, const char *path)
{
	RsEventSpool *spool = RS_POOL_NEW(pool, RsEventSpool, 1);

	*spool = (RsEventSpool){ .pool = pool,
				 .path = path,
				 .newest = rs_pool_add(pool, g_malloc(MOST_IN_MEMORY), g_free),
				 .losses = RS_POOL_ARRAY(pool, Loss) };
	rs_pool_init_map(pool, &spool->current_tids);
	RS_POOL_ADD(pool, &spool->error, g_clear_error);
	return spool;
}

static void write_out(RsEventSpool *spool)
{
	if (!spool->file && !spool->error)
		spool->file =
			RS_POOL_ADD(spool->pool, rs_file_new_temporary(spool->path, &spool->error),
				    rs_file_free);
	if (!spool->error)
		rs_file_append(spool->file, spool->newest, spool->used, &spool->error);
	spool->used = 0;
}

void *rs_event_spool_add(RsEventSpool *spool, const RsEvent *event)
{
	Entry head = { event->time,   event->tid, event->size, event->type,
		       event->stream, event->cpu, event->kind, event->flags };
	size_t size = room_for(&head);
	Entry *entry;

	g_assert(size <= READ_SIZE);
	if (G_UNLIKELY(spool->used + size > MOST_IN_MEMORY))
		write_out(spool);
	entry = (Entry *)(void *)(spool->newest + spool->used);
	spool->used += size;
	spool->count++;
	spool->latest = MAX(spool->latest, event->time);
	spool->disorder = MAX(spool->disorder, spool->latest - event->time);
	*entry = head;
	if (event->kind != RS_EVENT_GENERIC) {
		entry->sample->weight = event->sample.weight;
		entry->sample->pid = event->sample.pid;
	}
	return (uint8_t *)entry + head_size(entry);
}

uint64_t rs_event_spool_count(const RsEventSpool *spool)
{
	return spool->count;
}

bool rs_event_spool_is_sorted(const RsEventSpool *spool, int64_t *latest)
{
	*latest = spool->latest;
	return !spool->disorder;
}

void rs_event_spool_add_loss(RsEventSpool *spool, const RsEvent *loss, uint64_t position,
			     bool is_kernels)
{
	g_array_append_vals(spool->losses, &(Loss){ position, *loss, is_kernels }, 1);
}

void rs_event_spool_name_current(RsEventSpool *spool, unsigned int cpu, int32_t tid)
{
	if (!rs_map_find(&spool->current_tids, cpu))
		rs_map_add(&spool->current_tids, cpu, (uint32_t)tid + 1);
}

bool rs_event_spool_is_whole(const RsEventSpool *spool, GError **error)
{
	return !spool->error || rs_fail(error, RS_ERROR_INPUT, "%s\nTMPDIR names another place",
					spool->error->message);
}

RS_DEFINE_ORDER(compare_positions, Loss, position)

void rs_event_spool_close(RsEventSpool *spool)
{
	g_array_sort(spool->losses, compare_positions);
}

uint64_t rs_event_spool_size(const RsEventSpool *spool)
{
	return (spool->file ? spool->file->size : 0) + spool->used;
}

typedef struct {
	const RsEventSpoolStream *stream;
	RsStreamOptions options;
	RsStreamStats *stats;
	RsReorder *reorder;
	RsMap have_left; /* the tids of followed tasks */
	uint8_t *page;
	uint64_t offset, position, reported;
	unsigned int next_loss;
	int64_t latest;
} Reader;

static void set_stream(const Reader *reader, RsEvent *event)
{
	event->stream = (uint16_t)(reader->stream->stream.index +
				   (event->cpu == RS_NO_CPU ? 0 : 1 + event->cpu));
}

static void send_losses(Reader *reader)
{
	const GArray *losses = reader->stream->spool->losses;

	for (; reader->next_loss < losses->len; reader->next_loss++) {
		const Loss *loss = &g_array_index(losses, Loss, reader->next_loss);
		RsEvent event = loss->event;

		if (loss->position > reader->position)
			return;
		if (event.stream != reader->stream->buffer_number)
			continue;
		/* A wrapped buffer's first gap is counted once, for the whole stream. */
		if (loss->is_kernels &&
		    (loss->position || event.loss.count || !reader->stream->overwritten))
			rs_stats_note_loss(&reader->stats[1 + event.cpu], event.loss.count);
		set_stream(reader, &event);
		rs_reorder_add(reader->reorder, &event);
	}
}

/* Returns false if the event is not wanted. */
static bool decode(Reader *reader, RsEvent *event)
{
	const RsSchema *schema = reader->stream->schema;
	const RsEventDecoder *decoder = &schema->decoders[event->type];
	RsRecordResult result;

	rs_stats_note_size(reader->stats, event->type, event->size);
	if (event->tid == RS_NO_TID)
		event->tid =
			(int32_t)rs_map_find(&reader->stream->spool->current_tids, event->cpu) - 1;
	event->kind = rs_decoder_wanted_kind(decoder, event->type, &reader->options);
	if (event->kind == RS_EVENT_KINDS || event->kind == RS_EVENT_GENERIC)
		return false;
	result = rs_decoder_decode(decoder, &schema->states, event);
	if (result == RS_RECORD_IMPOSSIBLE)
		rs_stats_note_damage(reader->stats, RS_IMPOSSIBLE_RECORD);
	else if (event->kind == RS_EVENT_SWITCH && reader->stream->stream.buffer->follows_tasks)
		rs_keep_to_followed(event, &reader->have_left, reader->stream->has_arrivals);
	return result == RS_RECORD_DECODED;
}

static void count(Reader *reader, const RsEvent *event)
{
	RsStreamStats *stats = &reader->stats[event->stream - reader->stream->stream.index];

	reader->stats->samples += event->kind != RS_EVENT_GENERIC && event->kind != RS_EVENT_SWITCH;
	if (event->kind == RS_EVENT_TRACEPOINT_SAMPLE)
		return;
	rs_reorder_note_time(reader->reorder, event->time);
	reader->stats->type_counts[event->type]++;
	stats->records++;
	rs_stats_note_writer(stats, event->tid);
	stats->has_many_writers |= reader->stream->stream.buffer->follows_tasks;
	if (stats == reader->stats)
		return;
	stats->first_time = MIN(stats->first_time, event->time);
	stats->last_time = MAX(stats->last_time, event->time);
}

static void send(Reader *reader, const Entry *entry)
{
	const uint8_t *payload = (const uint8_t *)entry + head_size(entry);
	bool is_wanted = reader->options.kinds & RS_KIND(entry->kind);
	RsEvent event = { .time = entry->time,
			  .payload = payload,
			  .size = entry->size,
			  .tid = entry->tid,
			  .type = entry->type,
			  .cpu = entry->cpu,
			  .kind = entry->kind,
			  .flags = entry->flags };

	if (event.kind == RS_EVENT_SWITCH) {
		RsTaskState state = (RsTaskState)entry->sample->weight;

		rs_set_bare_switch(&event, state == RS_STATE_UNKNOWN ? RS_NO_TID : event.tid,
				   state == RS_STATE_UNKNOWN ? event.tid : RS_NO_TID, state);
	} else if (event.kind != RS_EVENT_GENERIC) {
		event.sample.weight = entry->sample->weight;
		event.sample.pid = entry->sample->pid;
	}
	if (event.kind == RS_EVENT_SAMPLE || event.kind == RS_EVENT_SWITCH)
		event.type += reader->stream->first_sample_type;
	set_stream(reader, &event);
	count(reader, &event);
	if (event.kind == RS_EVENT_GENERIC ? decode(reader, &event) : is_wanted)
		memcpy(rs_reorder_add(reader->reorder, &event), payload, event.size);
	else if (reader->options.kinds & RS_KIND(RS_EVENT_WRITER))
		rs_reorder_add_writer(reader->reorder, &event);
}

static size_t fetch(Reader *reader, const uint8_t **bytes)
{
	const RsEventSpool *spool = reader->stream->spool;
	uint64_t on_disk = spool->file ? spool->file->size : 0;

	if (reader->offset >= on_disk) {
		*bytes = spool->newest + (reader->offset - on_disk);
		return MIN(spool->used - (size_t)(reader->offset - on_disk), READ_SIZE);
	}
	reader->page = reader->page ? reader->page : g_malloc(READ_SIZE);
	*bytes = reader->page;
	return rs_file_read(spool->file, reader->offset, reader->page, READ_SIZE);
}

static bool read_more(void *data)
{
	Reader *reader = data;
	const RsEventSpool *spool = reader->stream->spool;
	const uint8_t *bytes = NULL;
	size_t size = reader->position < spool->count ? fetch(reader, &bytes) : 0, at = 0;

	for (send_losses(reader); size - at >= sizeof(Entry); send_losses(reader)) {
		const Entry *entry = (const void *)(bytes + at);

		if (room_for(entry) > size - at)
			break;
		if (entry->buffer == reader->stream->buffer_number)
			send(reader, entry);
		reader->latest = MAX(reader->latest, entry->time);
		reader->position++;
		at += room_for(entry);
	}
	reader->offset += at;
	reader->stats->truncated = !at && reader->position < spool->count;
	/* The spool's disorder was measured, so no record can break this promise. */
	rs_reorder_settle(reader->reorder, reader->latest - spool->disorder - 1);
	if (at)
		rs_reorder_end_piece(reader->reorder, RS_AFTER_ALL_TIME, reader->latest, at);
	return at;
}

RS_SNAPSHOT_KNOWS(sizeof(Reader) - sizeof(RsStreamOptions), 88);

static void visit_between_pieces(void *data, RsSnapshot *snapshot)
{
	Reader *reader = data;

	RS_SNAPSHOT_STRUCT(snapshot, reader, RS_EXCEPT(reader->stream), RS_EXCEPT(reader->options),
			   RS_EXCEPT(reader->stats), RS_EXCEPT(reader->reorder),
			   RS_EXCEPT(reader->have_left), RS_EXCEPT(reader->page));
	rs_map_visit(&reader->have_left, snapshot);
	rs_snapshot_expect(snapshot, reader->offset <= rs_event_spool_size(reader->stream->spool) &&
					     reader->offset % 8 == 0 && reader->latest >= 0);
}

static void *open_reader(const RsStream *stream, const RsStreamOptions *options,
			 RsStreamStats *stats)
{
	Reader *reader = g_new(Reader, 1);

	*reader = (Reader){ .stream = (const RsEventSpoolStream *)stream,
			    .options = *options,
			    .stats = stats,
			    .reorder = rs_reorder_new(stats, read_more, reader) };
	rs_map_init(&reader->have_left);
	rs_reorder_allow_places(reader->reorder, stream, visit_between_pieces);
	stats->lost_events = reader->stream->overwritten;
	stats->gaps = stats->lost_events > 0;
	return reader;
}

static void fill_block(void *data, RsBlock *block, G_GNUC_UNUSED RsWorkspace *workspace)
{
	Reader *reader = data;

	rs_reorder_fill(reader->reorder, block, reader->options.block_size);
	block->stored_size = reader->offset - reader->reported;
	reader->reported = reader->offset;
}

static void close_reader(void *data)
{
	Reader *reader = data;

	rs_reorder_free(reader->reorder);
	rs_map_clear(&reader->have_left);
	g_free(reader->page);
	g_free(reader);
}

static void visit_reader(void *reader, RsSnapshot *snapshot)
{
	rs_reorder_visit(((Reader *)reader)->reorder, snapshot);
}

const RsStreamClass rs_event_spool_stream_class = { open_reader, fill_block, close_reader,
						    visit_reader };
