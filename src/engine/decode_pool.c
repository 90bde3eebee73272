// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/decode_pool.h"

/* Not GMutex, which ThreadSanitizer cannot see. */
#include <pthread.h>
#include <time.h>

#include "base/limits.h"
#include "engine/window_stream.h"

#define TIME_DOMAIN "ringside-time"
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
	/* The pool's lock guards the rest. These count blocks from the stream's start. */
	uint64_t filled, taken, released;
	int64_t reached; /* the time up to which it is filled */
	bool busy, ended;
} StreamQueue;

struct RsDecodePool {
	pthread_mutex_t lock;
	pthread_cond_t has_room, has_block;
	StreamQueue *queues;
	unsigned int n_lanes, depth;
	unsigned int idle_workers;
	bool taker_waits, is_jumping, stopping;
	bool is_timed;
	double decoding_seconds; /* of CPU time, on all threads */
	GPtrArray *workers;
	RsWorkspace workspace; /* for the thread that takes the blocks */
};

static bool can_fill(const RsDecodePool *pool, const StreamQueue *queue)
{
	return !pool->is_jumping && !queue->busy && !queue->ended &&
	       queue->filled - queue->released < pool->depth;
}

static StreamQueue *most_urgent(const RsDecodePool *pool)
{
	StreamQueue *best = NULL;

	for (StreamQueue *queue = pool->queues; queue < pool->queues + pool->n_lanes; queue++)
		if (can_fill(pool, queue) && (!best || queue->reached < best->reached))
			best = queue;
	return best;
}

static void shift(int64_t *time, int64_t offset)
{
	if (*time != RS_BEFORE_ALL_TIME && *time != RS_AFTER_ALL_TIME)
		*time = CLAMP(*time + offset, 1 - RS_MAX_TIME, RS_MAX_TIME - 1);
}

static void shift_block(const StreamQueue *queue, RsBlock *block)
{
	for (RsEvent *event = rs_block_events(block); event < rs_block_events(block) + block->count;
	     event++) {
		shift(&event->time, queue->offset);
		if (event->kind == RS_EVENT_LOSS)
			shift(&event->loss.until, queue->offset);
	}
	shift(&block->first_time, queue->offset);
	shift(&block->last_time, queue->offset);
	for (unsigned int i = 0; block->is_last && i < queue->n_stats; i++) {
		shift(&queue->stats[i].first_time, queue->offset);
		shift(&queue->stats[i].last_time, queue->offset);
	}
}

/* This is a system call, so it is made only if the debug message is wanted. */
static double thread_seconds(const RsDecodePool *pool)
{
	struct timespec time = { 0 };

	if (pool->is_timed)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Called with the lock, which it lets go of meanwhile. */
static void fill(RsDecodePool *pool, StreamQueue *queue, RsWorkspace *workspace)
{
	RsBlock *block = &queue->blocks[queue->filled % pool->depth];
	double began = thread_seconds(pool);

	queue->busy = true;
	pthread_mutex_unlock(&pool->lock);

	if (block->place) {
		RsSnapshot snapshot = rs_snapshot_to(block->place);

		queue->class->visit(queue->reader, &snapshot);
		/* Whoever saves the place can then tell that it failed. */
		if (snapshot.has_failed)
			g_byte_array_set_size(block->place, 0);
	}
	queue->class->fill(queue->reader, block, workspace);
	rs_scratch_reserve(&block->storage, (block->count + 1) * sizeof(RsEvent));
	block->step_back = queue->stats->longest_step_back;
	if (queue->offset)
		shift_block(queue, block);
	rs_block_events(block)[block->count] =
		(RsEvent){ .time = block->last_time, .kind = RS_EVENT_BLOCK_END };

	pthread_mutex_lock(&pool->lock);
	queue->busy = false;
	queue->filled++;
	queue->reached = block->last_time;
	queue->ended = block->is_last;
	pool->decoding_seconds += thread_seconds(pool) - began;
}

static void *work(void *data)
{
	RsDecodePool *pool = data;
	RsWorkspace workspace = { 0 };

	pthread_mutex_lock(&pool->lock);
	while (!pool->stopping) {
		StreamQueue *queue = most_urgent(pool);

		if (queue) {
			fill(pool, queue, &workspace);
			if (pool->taker_waits)
				pthread_cond_signal(&pool->has_block);
		} else {
			pool->idle_workers++;
			pthread_cond_wait(&pool->has_room, &pool->lock);
			pool->idle_workers--;
		}
	}
	pthread_mutex_unlock(&pool->lock);
	rs_workspace_clear(&workspace);
	return NULL;
}

RsDecodePool *rs_decode_pool_new(RsReading *reading, RsDecoder decoder, unsigned int jobs,
				 bool keeps_places)
{
	RsDecodePool *pool = g_new0(RsDecodePool, 1);
	unsigned int n_lanes = reading->capture->streams->len;
	unsigned int n_active = 0;
	size_t share;

	for (unsigned int i = 0; i < n_lanes; i++)
		n_active += rs_capture_stream(reading->capture, i)->class != NULL;
	share = INPUT_BUDGET / MAX(n_active, 1);

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->has_room, NULL);
	pthread_cond_init(&pool->has_block, NULL);
	pool->is_timed = !g_log_writer_default_would_drop(G_LOG_LEVEL_DEBUG, TIME_DOMAIN);
	pool->n_lanes = n_lanes;
	pool->depth = share >= LARGEST_BLOCK ? MOST_BLOCKS : FEWEST_BLOCKS;
	pool->queues = g_new0(StreamQueue, MAX(n_lanes, 1));
	for (unsigned int i = 0; i < n_lanes; i++) {
		StreamQueue *queue = &pool->queues[i];
		const RsStream *stream = rs_capture_stream(reading->capture, i);
		RsStreamOptions options = { rs_reading_plan(reading, stream)->kinds,
					    decoder,
					    CLAMP(share / pool->depth, SMALLEST_BLOCK,
						  LARGEST_BLOCK),
					    RS_MAX_BLOCKS_SIZE / MAX(n_active, 1) / pool->depth,
					    rs_reading_plan(reading, stream)->picked,
					    jobs > n_active };

		queue->class = stream->buffer->windows ? &rs_clip_class : stream->class;
		queue->offset = rs_reading_plan(reading, stream)->offset;
		queue->stats = &reading->stats[i];
		queue->n_stats = rs_stream_places(stream);
		queue->ended = !stream->class;
		if (stream->class)
			queue->reader = queue->class->open(stream, &options, queue->stats);
		for (unsigned int j = 0; keeps_places && j < pool->depth; j++)
			queue->blocks[j].place = g_byte_array_new();
		queue->reached = RS_BEFORE_ALL_TIME;
	}

	pool->workers = g_ptr_array_new();
	while (pool->workers->len + 1 < jobs && pool->workers->len < n_active) {
		GThread *worker = g_thread_try_new("ringside-decode", work, pool, NULL);

		/* With fewer threads the work is only slower. */
		if (!worker)
			break;
		g_ptr_array_add(pool->workers, worker);
	}
	return pool;
}

void rs_decode_pool_free(RsDecodePool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->has_room);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned int i = 0; i < pool->workers->len; i++)
		g_thread_join(pool->workers->pdata[i]);
	g_ptr_array_unref(pool->workers);
	if (pool->is_timed)
		g_log(TIME_DOMAIN, G_LOG_LEVEL_DEBUG, "decoding took %.0f us of CPU time",
		      pool->decoding_seconds * G_USEC_PER_SEC);

	for (StreamQueue *queue = pool->queues; queue < pool->queues + pool->n_lanes; queue++) {
		if (queue->reader)
			queue->class->close(queue->reader);
		for (unsigned int i = 0; i < pool->depth; i++)
			rs_block_clear(&queue->blocks[i]);
	}
	rs_workspace_clear(&pool->workspace);
	pthread_cond_destroy(&pool->has_room);
	pthread_cond_destroy(&pool->has_block);
	pthread_mutex_destroy(&pool->lock);
	g_free(pool->queues);
	g_free(pool);
}

bool rs_decode_pool_jump(RsDecodePool *pool, RsSnapshot *snapshot)
{
	pthread_mutex_lock(&pool->lock);
	pool->is_jumping = pool->taker_waits = true;
	for (StreamQueue *queue = pool->queues; queue < pool->queues + pool->n_lanes; queue++) {
		while (queue->busy)
			pthread_cond_wait(&pool->has_block, &pool->lock);
		if (queue->reader)
			queue->class->visit(queue->reader, snapshot);
		queue->filled = queue->taken = queue->released = 0;
		queue->reached = RS_BEFORE_ALL_TIME;
		queue->ended = !queue->reader;
	}
	pool->taker_waits = false;
	pool->is_jumping = snapshot->has_failed;
	pthread_cond_broadcast(&pool->has_room);
	pthread_mutex_unlock(&pool->lock);
	return !snapshot->has_failed;
}

RsBlock *rs_decode_pool_next(RsDecodePool *pool, unsigned int stream)
{
	StreamQueue *queue = &pool->queues[stream];
	RsBlock *block;

	pthread_mutex_lock(&pool->lock);
	queue->released = queue->taken;
	/* Waking a thread is costly, so wait until there are several blocks to fill. */
	if (pool->idle_workers && queue->filled - queue->released <= pool->depth / 2)
		pthread_cond_signal(&pool->has_room);
	while (queue->filled == queue->taken) {
		StreamQueue *other = can_fill(pool, queue) ? queue : most_urgent(pool);

		if (other) {
			fill(pool, other, &pool->workspace);
			if (pool->idle_workers)
				pthread_cond_signal(&pool->has_room);
		} else {
			pool->taker_waits = true;
			pthread_cond_wait(&pool->has_block, &pool->lock);
			pool->taker_waits = false;
		}
	}
	block = &queue->blocks[queue->taken++ % pool->depth];
	pthread_mutex_unlock(&pool->lock);
	return block;
}
