// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/decode_pool.h"

/* Not GMutex, which ThreadSanitizer cannot see. */
#include <pthread.h>

#include "base/limits.h"
#include "engine/window_stream.h"

#define MOST_BLOCKS 4
#define FEWEST_BLOCKS 2
#define LARGEST_BLOCK (128 << 10)
#define SMALLEST_BLOCK (4 << 10)
/* For all blocks together. Their events take about as much again. */
#define INPUT_BUDGET (12 << 20)

typedef struct {
	const RsStreamClass *class;
	void *reader;
	int64_t offset;
	RsStreamStats *stats;
	unsigned int n_stats;
	RsBlock blocks[MOST_BLOCKS];
	/* The rest is under the feeder's lock. These count blocks from the stream's start. */
	uint64_t filled, taken, released;
	int64_t reached; /* the time up to which it is filled */
	bool busy, ended;
} Lane;

struct RsFeeder {
	pthread_mutex_t lock;
	pthread_cond_t has_room, has_block;
	Lane *lanes;
	unsigned int n_lanes, depth;
	unsigned int idle_workers;
	bool taker_waits, stopping;
	GPtrArray *workers;
	RsWorkspace workspace; /* the taker's */
};

static bool can_fill(const RsFeeder *feeder, const Lane *lane)
{
	return !lane->busy && !lane->ended && lane->filled - lane->released < feeder->depth;
}

static Lane *most_urgent(const RsFeeder *feeder)
{
	Lane *best = NULL;

	for (Lane *lane = feeder->lanes; lane < feeder->lanes + feeder->n_lanes; lane++)
		if (can_fill(feeder, lane) && (!best || lane->reached < best->reached))
			best = lane;
	return best;
}

static void shift(int64_t *time, int64_t offset)
{
	if (*time != RS_BEFORE_ALL_TIME && *time != RS_AFTER_ALL_TIME)
		*time = CLAMP(*time + offset, 1 - RS_MAX_TIME, RS_MAX_TIME - 1);
}

static void shift_block(const Lane *lane, RsBlock *block)
{
	for (RsEvent *event = rs_block_events(block); event < rs_block_events(block) + block->count;
	     event++) {
		shift(&event->time, lane->offset);
		if (event->kind == RS_EVENT_LOSS)
			shift(&event->loss.until, lane->offset);
	}
	shift(&block->first_time, lane->offset);
	shift(&block->last_time, lane->offset);
	for (unsigned int i = 0; block->is_last && i < lane->n_stats; i++) {
		shift(&lane->stats[i].first_time, lane->offset);
		shift(&lane->stats[i].last_time, lane->offset);
	}
}

/* Called with the lock, which it lets go of meanwhile. */
static void fill(RsFeeder *feeder, Lane *lane, RsWorkspace *workspace)
{
	RsBlock *block = &lane->blocks[lane->filled % feeder->depth];

	lane->busy = true;
	pthread_mutex_unlock(&feeder->lock);

	lane->class->fill(lane->reader, block, workspace);
	rs_scratch_reserve(&block->storage, (block->count + 1) * sizeof(RsEvent));
	if (lane->offset)
		shift_block(lane, block);
	rs_block_events(block)[block->count] =
		(RsEvent){ .time = block->last_time, .kind = RS_EVENT_BLOCK_END };

	pthread_mutex_lock(&feeder->lock);
	lane->busy = false;
	lane->filled++;
	lane->reached = block->last_time;
	lane->ended = block->is_last;
}

static void *work(void *data)
{
	RsFeeder *feeder = data;
	RsWorkspace workspace = { 0 };

	pthread_mutex_lock(&feeder->lock);
	while (!feeder->stopping) {
		Lane *lane = most_urgent(feeder);

		if (lane) {
			fill(feeder, lane, &workspace);
			if (feeder->taker_waits)
				pthread_cond_signal(&feeder->has_block);
		} else {
			feeder->idle_workers++;
			pthread_cond_wait(&feeder->has_room, &feeder->lock);
			feeder->idle_workers--;
		}
	}
	pthread_mutex_unlock(&feeder->lock);
	rs_workspace_clear(&workspace);
	return NULL;
}

RsFeeder *rs_feeder_new(RsReading *reading, RsDecoder decoder, unsigned int jobs)
{
	RsFeeder *feeder = g_new0(RsFeeder, 1);
	unsigned int n_lanes = reading->capture->streams->len;
	unsigned int n_active = 0;
	size_t share;

	for (unsigned int i = 0; i < n_lanes; i++)
		n_active += rs_capture_stream(reading->capture, i)->class != NULL;
	share = INPUT_BUDGET / MAX(n_active, 1);

	pthread_mutex_init(&feeder->lock, NULL);
	pthread_cond_init(&feeder->has_room, NULL);
	pthread_cond_init(&feeder->has_block, NULL);
	feeder->n_lanes = n_lanes;
	feeder->depth = share >= LARGEST_BLOCK ? MOST_BLOCKS : FEWEST_BLOCKS;
	feeder->lanes = g_new0(Lane, MAX(n_lanes, 1));
	for (unsigned int i = 0; i < n_lanes; i++) {
		Lane *lane = &feeder->lanes[i];
		const RsStream *stream = rs_capture_stream(reading->capture, i);
		RsStreamOptions options = { rs_reading_plan(reading, stream)->kinds,
					    decoder,
					    CLAMP(share / feeder->depth, SMALLEST_BLOCK,
						  LARGEST_BLOCK),
					    RS_MAX_BLOCKS_SIZE / MAX(n_active, 1) / feeder->depth,
					    rs_reading_plan(reading, stream)->picked,
					    jobs > n_active };

		lane->class = stream->buffer->windows ? &rs_clip_class : stream->class;
		lane->offset = rs_reading_plan(reading, stream)->offset;
		lane->stats = &reading->stats[i];
		lane->n_stats = rs_stream_places(stream);
		lane->ended = !stream->class;
		if (stream->class)
			lane->reader = lane->class->open(stream, &options, lane->stats);
		lane->reached = RS_BEFORE_ALL_TIME;
	}

	feeder->workers = g_ptr_array_new();
	while (feeder->workers->len + 1 < jobs && feeder->workers->len < n_active) {
		GThread *worker = g_thread_try_new("ringside-decode", work, feeder, NULL);

		/* With fewer threads the work is only slower. */
		if (!worker)
			break;
		g_ptr_array_add(feeder->workers, worker);
	}
	return feeder;
}

void rs_feeder_free(RsFeeder *feeder)
{
	pthread_mutex_lock(&feeder->lock);
	feeder->stopping = true;
	pthread_cond_broadcast(&feeder->has_room);
	pthread_mutex_unlock(&feeder->lock);
	for (unsigned int i = 0; i < feeder->workers->len; i++)
		g_thread_join(feeder->workers->pdata[i]);
	g_ptr_array_unref(feeder->workers);

	for (Lane *lane = feeder->lanes; lane < feeder->lanes + feeder->n_lanes; lane++) {
		if (lane->reader)
			lane->class->close(lane->reader);
		for (unsigned int i = 0; i < feeder->depth; i++)
			rs_block_clear(&lane->blocks[i]);
	}
	rs_workspace_clear(&feeder->workspace);
	pthread_cond_destroy(&feeder->has_room);
	pthread_cond_destroy(&feeder->has_block);
	pthread_mutex_destroy(&feeder->lock);
	g_free(feeder->lanes);
	g_free(feeder);
}

RsBlock *rs_feeder_next(RsFeeder *feeder, unsigned int stream)
{
	Lane *lane = &feeder->lanes[stream];
	RsBlock *block;

	pthread_mutex_lock(&feeder->lock);
	lane->released = lane->taken;
	/* Waking a thread is dear, so it waits until there are several blocks to fill. */
	if (feeder->idle_workers && lane->filled - lane->released <= feeder->depth / 2)
		pthread_cond_signal(&feeder->has_room);
	while (lane->filled == lane->taken) {
		Lane *other = can_fill(feeder, lane) ? lane : most_urgent(feeder);

		if (other) {
			fill(feeder, other, &feeder->workspace);
			if (feeder->idle_workers)
				pthread_cond_signal(&feeder->has_room);
		} else {
			feeder->taker_waits = true;
			pthread_cond_wait(&feeder->has_block, &feeder->lock);
			feeder->taker_waits = false;
		}
	}
	block = &lane->blocks[lane->taken++ % feeder->depth];
	pthread_mutex_unlock(&feeder->lock);
	return block;
}
