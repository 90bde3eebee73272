// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/merge.h"

#include "engine/tournament.h"

#define PREFETCH_DISTANCE 20
/* Where many streams take turns, events fetched too early push one another out of the cache. */
#define PREFETCHED_IN_ALL 192
#define SHORTEST_PREFETCH 3
#define LONG_STREAK 8 /* of one stream's events, after which many more are likely */

typedef struct RsMerge {
	RsReading *reading;
	const RsMergeOptions *options;
	RsDecodePool *pool;
	unsigned int *streams; /* the capture's index for each that is read by itself */
	size_t n_streams;
	RsBlock **blocks;
	RsEvent **cursors;
	bool *is_open; /* for each stream: it is on the timeline, and has not ended */
	RsTournament next_times;
	unsigned int *open_streams; /* for each buffer */
	int64_t *buffer_ends;
	int64_t limit; /* no event from this time on is taken */
	int64_t step_back;
	size_t largest_batch;
	bool is_stopped; /* while it was being restored */
	RsBatch batch;
} Merge;

/* Takes the winner's events for as long as they need no tournament. Returns the batch's count. */
static size_t drain(Merge *merge, size_t stream, size_t count)
{
	int64_t limit = MIN(rs_tournament_lead(&merge->next_times), merge->limit);
	const size_t most = merge->largest_batch;
	RsEvent *event = merge->cursors[stream];

	while (count < most && event->time < limit && event->kind != RS_EVENT_BLOCK_END) {
		__builtin_prefetch(event + PREFETCH_DISTANCE, 1);
		merge->batch.events[count++] = event++;
	}
	merge->cursors[stream] = event;
	return count;
}

/* Merges until the batch is full, the winner's block is used up, or the limit is reached. */
static void gather(Merge *merge)
{
	RsEvent **cursors = merge->cursors, **events = merge->batch.events;
	size_t stream = rs_tournament_winner(&merge->next_times), count = 0;
	size_t ahead =
		CLAMP(PREFETCHED_IN_ALL / merge->n_streams, SHORTEST_PREFETCH, PREFETCH_DISTANCE);
	const size_t most = merge->largest_batch;
	const int64_t limit = merge->limit;
	/* No store in the loop can change a copy, so it stays in registers. */
	RsTournament next_times = merge->next_times;

	while (count < most) {
		RsEvent *event = cursors[stream];

		if (G_UNLIKELY(event->kind == RS_EVENT_BLOCK_END || event->time >= limit))
			break;
		cursors[stream] = event + 1;
		/* Another core wrote these. */
		__builtin_prefetch(event + ahead, 1);
		events[count++] = event;
		if (G_UNLIKELY(rs_batch_ends_with_run(&merge->batch, count, LONG_STREAK))) {
			merge->next_times = next_times;
			count = drain(merge, stream, count);
			event = cursors[stream] - 1;
		}
		stream = rs_tournament_set(&next_times, stream, event[1].time);
	}
	merge->next_times = next_times;
	merge->batch.count = count;
}

static const RsStream *stream_at(const Merge *merge, size_t stream)
{
	return rs_capture_stream(merge->reading->capture, merge->streams[stream]);
}

static bool take_block(Merge *merge, size_t stream)
{
	RsBlock *block;
	bool goes_on =
		rs_pipeline_next_block(merge->options->pipeline, merge->streams[stream], &block);

	merge->blocks[stream] = block;
	merge->cursors[stream] = rs_block_events(block);
	merge->step_back = MAX(merge->step_back, block->step_back);
	return merge->options->advance(merge->options->data, block->stored_size) && goes_on;
}

/* Finds the stream's first record. One on another clock is read to its end, only to be counted. */
static bool prime(Merge *merge, size_t stream)
{
	RsReading *reading = merge->reading;
	unsigned int buffer = stream_at(merge, stream)->buffer->index;
	bool on_timeline = rs_reading_plan(reading, stream_at(merge, stream))->on_timeline;
	int64_t *buffer_start = &reading->buffer_starts[buffer];
	const RsBlock *block;

	do {
		if (!take_block(merge, stream))
			return false;
		block = merge->blocks[stream];
	} while (!block->is_last && (!on_timeline || block->first_time == RS_AFTER_ALL_TIME));

	if (on_timeline) {
		*buffer_start = MIN(*buffer_start, block->first_time);
		reading->start = MIN(reading->start, block->first_time);
		merge->is_open[stream] = true;
		merge->open_streams[buffer]++;
		rs_tournament_set(&merge->next_times, stream, merge->cursors[stream]->time);
	}
	return true;
}

static void end_stream(Merge *merge, size_t stream)
{
	unsigned int index = merge->streams[stream],
		     buffer = stream_at(merge, stream)->buffer->index;
	/* Its last block has been handed over, so no worker touches its statistics any more. */
	int64_t end = MAX(merge->buffer_ends[buffer], merge->reading->stats[index].last_time);
	RsEvent event = { .time = end, .stream = (uint16_t)index, .kind = RS_EVENT_BUFFER_END };

	merge->is_open[stream] = false;
	merge->buffer_ends[buffer] = end;
	merge->reading->end = MAX(merge->reading->end, end);
	rs_tournament_set(&merge->next_times, stream, RS_AFTER_ALL_TIME);
	if (--merge->open_streams[buffer] == 0) {
		merge->batch.events[0] = &event;
		merge->batch.count = 1;
		merge->options->consume(merge->options->data, &merge->batch);
		merge->batch.events[0] = NULL;
	}
}

static int64_t next_time(const Merge *merge)
{
	return merge->next_times.times[rs_tournament_winner(&merge->next_times)];
}

bool rs_merge_is_over(const Merge *merge)
{
	return next_time(merge) == RS_AFTER_ALL_TIME;
}

/* Delivers a batch, and then takes the winner's next block if it needs one. */
static bool step(Merge *merge)
{
	size_t stream;

	gather(merge);
	if (merge->batch.count)
		merge->options->consume(merge->options->data, &merge->batch);
	stream = rs_tournament_winner(&merge->next_times);
	if (merge->cursors[stream]->kind != RS_EVENT_BLOCK_END || next_time(merge) >= merge->limit)
		return true;
	if (merge->blocks[stream]->is_last)
		end_stream(merge, stream);
	else if (take_block(merge, stream))
		rs_tournament_set(&merge->next_times, stream, merge->cursors[stream]->time);
	else
		return false;
	return true;
}

bool rs_merge_step(Merge *merge)
{
	merge->limit = RS_AFTER_ALL_TIME;
	return !merge->is_stopped && step(merge);
}

bool rs_merge_until(Merge *merge, int64_t cut)
{
	merge->limit = cut;
	while (!merge->is_stopped && next_time(merge) < cut)
		if (!step(merge))
			return false;
	return !merge->is_stopped;
}

/* The winner's stream has reached the time of every event that was taken, or has stepped back. */
int64_t rs_merge_next_cut(const Merge *merge)
{
	int64_t cut = MAX(next_time(merge), merge->reading->start);

	return __builtin_add_overflow(cut, merge->step_back, &cut) || cut >= RS_MAX_TIME ?
		       RS_AFTER_ALL_TIME :
		       cut + 1;
}

int64_t rs_merge_step_back(const Merge *merge)
{
	return merge->step_back;
}

static void save_places(const Merge *merge, RsSnapshot *snapshot)
{
	for (size_t stream = 0; stream < merge->n_streams; stream++) {
		GByteArray *place = merge->blocks[stream]->place;

		if (rs_snapshot_expect(snapshot, place && place->len))
			rs_snapshot_bytes(snapshot, place->data, place->len);
	}
}

/* A stream that sorts starts again some blocks earlier. One that had ended is read to its end. */
static void pass_over(Merge *merge, size_t stream)
{
	RsEvent **cursor = &merge->cursors[stream];

	do {
		merge->is_stopped |= !take_block(merge, stream);
		while ((*cursor)->kind != RS_EVENT_BLOCK_END && (*cursor)->time < merge->limit)
			++*cursor;
	} while (!merge->is_stopped && !merge->blocks[stream]->is_last &&
		 (!merge->is_open[stream] || (*cursor)->time < merge->limit));
}

/* The decode pool is at each stream's saved place again. */
static void find_cut(Merge *merge)
{
	memset(merge->open_streams, 0,
	       merge->reading->capture->buffers->len * sizeof(*merge->open_streams));
	for (size_t stream = 0; stream < merge->n_streams; stream++) {
		pass_over(merge, stream);
		merge->open_streams[stream_at(merge, stream)->buffer->index] +=
			merge->is_open[stream];
		rs_tournament_set(&merge->next_times, stream,
				  merge->is_open[stream] ? merge->cursors[stream]->time :
							   RS_AFTER_ALL_TIME);
	}
}

/* A stream's place is the start of its present block. Every read finds the same starts itself. */
void rs_merge_visit(Merge *merge, RsSnapshot *snapshot)
{
	RsReading *reading = merge->reading;

	RS_SNAPSHOT_VALUE(snapshot, merge->limit);
	RS_SNAPSHOT_VALUE(snapshot, merge->step_back);
	RS_SNAPSHOT_VALUE(snapshot, reading->end);
	RS_SNAPSHOT_ITEMS(snapshot, merge->buffer_ends, reading->capture->buffers->len);
	for (size_t stream = 0; stream < merge->n_streams; stream++)
		rs_snapshot_flag(snapshot, &merge->is_open[stream]);
	if (!rs_snapshot_expect(snapshot, reading->end < RS_MAX_TIME && merge->step_back >= 0))
		return;
	if (!rs_snapshot_restores(snapshot))
		save_places(merge, snapshot);
	else if (rs_decode_pool_jump(merge->pool, snapshot))
		find_cut(merge);
}

void rs_merge_free(Merge *merge)
{
	rs_pipeline_close(merge->options->pipeline);
	g_free(merge->is_open);
	g_free(merge->buffer_ends);
	g_free(merge->open_streams);
	g_free(merge->cursors);
	g_free(merge->blocks);
	rs_tournament_clear(&merge->next_times);
	g_free(merge->streams);
	g_free(merge);
}

Merge *rs_merge_begin(const RsMergeOptions *options)
{
	RsReading *reading = rs_pipeline_reading(options->pipeline);
	const RsCapture *capture = reading->capture;
	Merge *merge = g_new0(Merge, 1);

	merge->reading = reading;
	merge->options = options;
	merge->largest_batch =
		options->largest_batch ? MIN(options->largest_batch, RS_BATCH_SIZE) : RS_BATCH_SIZE;
	merge->streams = g_new(unsigned int, capture->streams->len);
	for (unsigned int i = 0; i < capture->streams->len; i++)
		if (rs_capture_stream(capture, i)->class)
			merge->streams[merge->n_streams++] = i;
	rs_tournament_init(&merge->next_times, merge->n_streams);
	merge->blocks = g_new0(RsBlock *, merge->n_streams);
	merge->cursors = g_new0(RsEvent *, merge->n_streams);
	merge->open_streams = g_new0(unsigned int, capture->buffers->len);
	merge->buffer_ends = g_new(int64_t, capture->buffers->len);
	for (unsigned int i = 0; i < capture->buffers->len; i++)
		merge->buffer_ends[i] = RS_BEFORE_ALL_TIME;
	merge->is_open = g_new0(bool, merge->n_streams);
	merge->pool = rs_pipeline_open(options->pipeline, options->keeps_places);

	for (size_t stream = 0; stream < merge->n_streams; stream++) {
		if (!prime(merge, stream)) {
			rs_merge_free(merge);
			return NULL;
		}
	}
	if (reading->start == RS_AFTER_ALL_TIME)
		reading->start = reading->end = 0;
	rs_pipeline_catch_up(options->pipeline);
	return merge;
}

void rs_merge_set_horizon(Merge *merge, int64_t horizon)
{
	rs_decode_pool_set_horizon(merge->pool, horizon);
}

static bool merge_to_limit(void *data)
{
	Merge *merge = data;

	return rs_merge_until(merge, merge->limit);
}

bool rs_merge_run(Merge *merge, int64_t cut)
{
	merge->limit = cut;
	return rs_pipeline_run(merge->options->pipeline, merge_to_limit, merge);
}
