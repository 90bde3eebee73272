// SPDX-License-Identifier: GPL-2.0-or-later
/* The stream of a perf.data: it reads the chunks in turn, and sorts their events. */
#include "import/perf/records.h"

#define LEAST_FOR_THREAD (4 << 20)
#define MOST_FOR_BLOCK (4 << 20) /* of input, so that progress shows and cancelling is quick */

static void note_end(PerfReader *reader, bool truncated, const char *damage)
{
	reader->stats->truncated |= truncated;
	if (damage)
		rs_stats_note_damage(reader->stats, damage);
	/* The CPUs' buffers are written in turn, so some stop earlier than others. */
	if (truncated || damage || reader->perf->is_unfinished)
		rs_perf_add_gaps(reader, RS_AFTER_ALL_TIME);
}

/* A damaged record's gap ends at the next timed record, or the latest time if that steps back. */
static bool end_gaps_at(PerfReader *reader, const PerfRecord *next)
{
	PerfStamp stamp = rs_perf_read_stamp(reader->perf, next);

	if (stamp.timing != PERF_TIMED || !perf_stamp_is_possible(&stamp, reader->n_cpus))
		return false;
	rs_perf_add_gaps(reader, (int64_t)stamp.time < reader->progress.reached ?
					 reader->progress.latest :
					 (int64_t)stamp.time);
	return true;
}

static void read_chunk(PerfReader *reader, const PerfChunk *chunk)
{
	PerfCursor *cursor = &reader->cursor;
	int64_t latest = chunk->earliest;
	bool is_in_gap = false;
	PerfRecord record;

	reader->progress = chunk->before;
	reader->stored_size += chunk->stored_size;
	rs_reorder_set_rank(reader->reorder, chunk->rank);
	rs_perf_cursor_move(cursor, &chunk->extent, chunk->unpacked);
	while (rs_perf_cursor_next(cursor, &record)) {
		is_in_gap = is_in_gap && !end_gaps_at(reader, &record);
		if (record.type >= PERF_KERNEL_TYPES) {
			reader->stats->unknown_records += record.type < PERF_ATTR;
		} else if (!rs_perf_take_record(reader, &record)) {
			rs_stats_note_damage(reader->stats, RS_IMPOSSIBLE_RECORD);
			is_in_gap = true;
		}
		latest = MAX(latest, reader->progress.reached);
	}
	if (is_in_gap)
		rs_perf_add_gaps(reader, reader->progress.latest);
	reader->has_changed = cursor->truncated || cursor->damage;
	if (reader->has_changed)
		note_end(reader, cursor->truncated, cursor->damage);
	else if (chunk->is_last)
		note_end(reader, chunk->truncated, chunk->damage);
	if (reader->has_changed || !rs_perf_queue_is_in_order(reader->queue))
		rs_reorder_forbid_places(reader->reorder);
	rs_reorder_end_piece(reader->reorder, chunk->earliest, latest, perf_chunk_size(chunk));
}

static void finish(PerfReader *reader)
{
	uint64_t unplaced = reader->lost_in_all - MIN(reader->lost_in_records, reader->lost_in_all);

	rs_perf_deferred_give_up(reader->deferred);
	/* Losses beyond the sum of the LOST records came after the last sample. */
	if (unplaced)
		rs_perf_add_gaps(reader, RS_AFTER_ALL_TIME);
	unplaced += reader->lost_in_records ? 0 : reader->lost_samples;
	if (unplaced)
		rs_stats_note_loss(reader->stats, unplaced);
}

/* By default each CPU has a file. Where the number fits none, any CPU's records may be missing. */
static void note_missing_files(PerfReader *reader)
{
	const GArray *missing = reader->perf->missing_files;

	if (missing->len + reader->perf->extents->len - 1 != reader->n_cpus && missing->len) {
		rs_perf_add_gaps(reader, RS_AFTER_ALL_TIME);
		return;
	}
	for (unsigned int i = 0; i < missing->len; i++)
		rs_perf_add_gap(reader, g_array_index(missing, unsigned int, i), RS_AFTER_ALL_TIME);
}

static bool read_more(void *data)
{
	PerfReader *reader = data;
	PerfChunk *chunk;
	int64_t settled;

	if (!reader->has_begun)
		note_missing_files(reader);
	reader->has_begun = true;
	if (!rs_perf_queue_prepare(reader->queue)) {
		rs_reorder_pause(reader->reorder);
		return true;
	}
	chunk = reader->has_changed ? NULL : rs_perf_queue_take(reader->queue, &settled);
	if (!chunk) {
		finish(reader);
		return false;
	}
	/* A sample that waits for its user frames gets as long as the rounds allow. */
	if (rs_perf_deferred_holds_any(reader->deferred))
		settled = MIN(settled, chunk->before.promised);
	rs_reorder_settle(reader->reorder, settled);
	read_chunk(reader, chunk);
	rs_perf_chunk_free(chunk);
	if (reader->stored_size >= MOST_FOR_BLOCK)
		rs_reorder_pause(reader->reorder);
	return true;
}

RS_SNAPSHOT_KNOWS(sizeof(PerfReader) + sizeof(PerfCpu) - sizeof(RsStreamOptions) -
			  sizeof(PerfCursor),
		  184);

/* The cursor and the progress are set anew for each chunk. */
static void visit_between_chunks(void *data, RsSnapshot *snapshot)
{
	PerfReader *reader = data;

	RS_SNAPSHOT_STRUCT(
		snapshot, reader, RS_EXCEPT(reader->pool), RS_EXCEPT(reader->perf),
		RS_EXCEPT(reader->stream), RS_EXCEPT(reader->options), RS_EXCEPT(reader->stats),
		RS_EXCEPT(reader->reorder), RS_EXCEPT(reader->deferred), RS_EXCEPT(reader->queue),
		RS_EXCEPT(reader->cursor), RS_EXCEPT(reader->fast_path), RS_EXCEPT(reader->cpus),
		RS_EXCEPT(reader->n_cpus), RS_EXCEPT(reader->have_left));
	RS_SNAPSHOT_ITEMS(snapshot, reader->cpus, reader->n_cpus);
	rs_map_visit(&reader->have_left, snapshot);
	rs_perf_queue_visit(reader->queue, snapshot);
}

static void *open_reader(const RsStream *stream, const RsStreamOptions *options,
			 RsStreamStats *stats)
{
	const Perf *perf = ((const PerfStream *)stream)->perf;
	bool has_thread = options->has_spare_thread && stream->stored_size >= LEAST_FOR_THREAD;
	RsPool *pool = rs_pool_new();
	PerfReader *reader = RS_POOL_NEW(pool, PerfReader, 1);

	*reader =
		(PerfReader){ .pool = pool,
			      .perf = perf,
			      .stream = stream,
			      .options = *options,
			      .stats = stats,
			      .reorder = RS_POOL_ADD(pool, rs_reorder_new(stats, read_more, reader),
						     rs_reorder_free),
			      .queue = rs_perf_queue_new(pool, perf, has_thread),
			      .fast_path = rs_pool_add(pool, rs_perf_fast_path_new(perf, options),
						       g_free),
			      .cpus = RS_POOL_NEW(pool, PerfCpu, stream->buffer->source->n_cpus),
			      .n_cpus = stream->buffer->source->n_cpus };
	reader->deferred = rs_perf_deferred_new(pool, reader->reorder);
	reader->cursor = rs_perf_cursor_of(&(PerfExtent){ 0 }, perf->swap, false);
	RS_POOL_ADD(pool, &reader->cursor, rs_perf_cursor_clear);
	for (unsigned int cpu = 0; cpu < reader->n_cpus; cpu++) {
		reader->cpus[cpu] = (PerfCpu){ RS_BEFORE_ALL_TIME, RS_NO_TID, false, RS_NO_TID };
		/* Tasks that perf does not follow write nothing. */
		stats[1 + cpu].has_many_writers = perf->follows_tasks;
	}
	rs_pool_init_map(pool, &reader->have_left);
	rs_reorder_allow_places(reader->reorder, stream, visit_between_chunks);
	return reader;
}

static void fill_block(void *data, RsBlock *block, G_GNUC_UNUSED RsWorkspace *workspace)
{
	PerfReader *reader = data;

	reader->stored_size = 0;
	rs_reorder_fill(reader->reorder, block, reader->options.block_size);
	block->stored_size = reader->stored_size;
}

static void close_reader(void *reader)
{
	rs_pool_free(((PerfReader *)reader)->pool);
}

static void visit_reader(void *reader, RsSnapshot *snapshot)
{
	rs_reorder_visit(((PerfReader *)reader)->reorder, snapshot);
}

const RsStreamClass rs_perf_stream_class = { open_reader, fill_block, close_reader, visit_reader };

/* The compressed records are one zstd stream, which cannot be entered in the middle. */
const RsStreamClass rs_compressed_perf_stream_class = { open_reader, fill_block, close_reader,
							NULL };
