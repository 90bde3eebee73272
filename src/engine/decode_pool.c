// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/decode_pool.h"

/* Not GMutex, which ThreadSanitizer cannot see. */
#include <pthread.h>

#include "base/limits.h"
#include "engine/stage_time.h"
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
	/* The pool's lock guards the rest. These count blocks from the stream's start. */
	RsTally filled;
	uint64_t taken, moved_to;
	int64_t reached; /* the time up to which it is filled */
	bool busy, ended;
} StreamQueue;

/* A thread that waits for a tally. */
typedef struct Waiter {
	const RsTally *tally;
	uint64_t needed, ample;
	StreamQueue *first_choice; /* to fill meanwhile, or NULL */
	RsWorkspace *workspace;
	bool is_worker; /* no other thread waits for it to do more than decode */
	pthread_cond_t wake_up;
	bool is_asleep;
	struct Waiter *next;
} Waiter;

struct RsDecodePool {
	pthread_mutex_t lock;
	StreamQueue *queues;
	unsigned int n_lanes, depth;
	int64_t horizon;
	Waiter *sleepers; /* the latest first */
	RsTally closings; /* ends the workers */
	bool is_jumping;
	bool is_timed;
	double seconds;
	GPtrArray *workers;
};

/* The block that the last stage has moved to is still in use, and so are all after it. */
static bool can_fill(const RsDecodePool *pool, const StreamQueue *queue)
{
	return !pool->is_jumping && !queue->busy && !queue->ended &&
	       queue->filled + (queue->moved_to > 0) - queue->moved_to < pool->depth;
}

static bool is_worth_filling(const RsDecodePool *pool, const StreamQueue *queue)
{
	return can_fill(pool, queue) && queue->reached <= pool->horizon;
}

static StreamQueue *most_urgent(const RsDecodePool *pool)
{
	StreamQueue *best = NULL;

	for (StreamQueue *queue = pool->queues; queue < pool->queues + pool->n_lanes; queue++)
		if (is_worth_filling(pool, queue) && (!best || queue->reached < best->reached))
			best = queue;
	return best;
}

/* Takes the sleeper that `link` points to out of the list. */
static void wake(Waiter **link)
{
	Waiter *sleeper = *link;

	*link = sleeper->next;
	sleeper->is_asleep = false;
	pthread_cond_signal(&sleeper->wake_up);
}

static bool has_ample(const RsDecodePool *pool, const Waiter *waiter)
{
	return *waiter->tally >= waiter->ample ||
	       (waiter->first_choice && can_fill(pool, waiter->first_choice));
}

static bool has_enough(G_GNUC_UNUSED const RsDecodePool *pool, const Waiter *waiter)
{
	return *waiter->tally >= waiter->needed;
}

static void wake_if(RsDecodePool *pool, bool (*is_due)(const RsDecodePool *, const Waiter *))
{
	for (Waiter **link = &pool->sleepers; *link;) {
		if (is_due(pool, *link))
			wake(link);
		else
			link = &(*link)->next;
	}
}

/* Waking a thread is costly, so wait until the stream's blocks run low. */
static void ask_for_help(RsDecodePool *pool, const StreamQueue *queue)
{
	if (pool->sleepers && is_worth_filling(pool, queue) &&
	    queue->filled - queue->taken < pool->depth / 2)
		wake(&pool->sleepers);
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

/* Called with the lock, which it lets go of meanwhile. */
static void fill(RsDecodePool *pool, StreamQueue *queue, RsWorkspace *workspace)
{
	RsBlock *block = &queue->blocks[queue->filled % pool->depth];
	double began = rs_stage_clock(pool->is_timed);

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
	if (pool->is_timed)
		pool->seconds += rs_stage_clock(true) - began;
	wake_if(pool, has_ample);
}

static void fall_asleep(RsDecodePool *pool, Waiter *waiter)
{
	pthread_cond_init(&waiter->wake_up, NULL);
	waiter->is_asleep = true;
	waiter->next = pool->sleepers;
	pool->sleepers = waiter;
	while (waiter->is_asleep)
		pthread_cond_wait(&waiter->wake_up, &pool->lock);
	pthread_cond_destroy(&waiter->wake_up);
}

/* Called with the lock. A stage that waits wakes the other if that can go on, so neither is stuck.
 */
static void await(RsDecodePool *pool, Waiter *waiter)
{
	StreamQueue *choice = waiter->first_choice, *queue = NULL;

	while (!has_enough(pool, waiter)) {
		if (!waiter->is_worker)
			wake_if(pool, has_enough);
		queue = choice && can_fill(pool, choice) ? choice : most_urgent(pool);
		if (queue)
			fill(pool, queue, waiter->workspace);
		else
			fall_asleep(pool, waiter);
	}
	if (queue)
		ask_for_help(pool, queue);
}

void rs_decode_pool_await(RsDecodePool *pool, RsWorkspace *workspace, const RsTally *tally,
			  uint64_t needed, uint64_t ample)
{
	pthread_mutex_lock(&pool->lock);
	await(pool, &(Waiter){ tally, needed, ample, .workspace = workspace });
	pthread_mutex_unlock(&pool->lock);
}

void rs_decode_pool_count(RsDecodePool *pool, RsTally *tally)
{
	pthread_mutex_lock(&pool->lock);
	++*tally;
	wake_if(pool, has_ample);
	pthread_mutex_unlock(&pool->lock);
}

static void *work(void *data)
{
	RsDecodePool *pool = data;
	RsWorkspace workspace = { 0 };

	pthread_mutex_lock(&pool->lock);
	await(pool, &(Waiter){ &pool->closings, 1, 1, .workspace = &workspace, .is_worker = true });
	pthread_mutex_unlock(&pool->lock);
	rs_workspace_clear(&workspace);
	return NULL;
}

RsDecodePool *rs_decode_pool_new(RsReading *reading, RsDecoder decoder, unsigned int jobs,
				 unsigned int n_stages, bool keeps_places)
{
	RsDecodePool *pool = g_new0(RsDecodePool, 1);
	unsigned int n_lanes = reading->capture->streams->len;
	unsigned int n_active = 0;
	size_t share;

	for (unsigned int i = 0; i < n_lanes; i++)
		n_active += rs_capture_stream(reading->capture, i)->class != NULL;
	share = INPUT_BUDGET / MAX(n_active, 1);

	pthread_mutex_init(&pool->lock, NULL);
	pool->is_timed = jobs == 1 && rs_stages_are_timed();
	pool->horizon = RS_BEFORE_ALL_TIME;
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
	while (pool->workers->len + n_stages < jobs && pool->workers->len < n_active) {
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
	rs_decode_pool_count(pool, &pool->closings);
	for (unsigned int i = 0; i < pool->workers->len; i++)
		g_thread_join(pool->workers->pdata[i]);
	g_ptr_array_unref(pool->workers);

	for (StreamQueue *queue = pool->queues; queue < pool->queues + pool->n_lanes; queue++) {
		if (queue->reader)
			queue->class->close(queue->reader);
		for (unsigned int i = 0; i < pool->depth; i++)
			rs_block_clear(&queue->blocks[i]);
	}
	pthread_mutex_destroy(&pool->lock);
	g_free(pool->queues);
	g_free(pool);
}

double rs_decode_pool_seconds(const RsDecodePool *pool)
{
	return pool->seconds;
}

static void wake_all(RsDecodePool *pool)
{
	while (pool->sleepers)
		wake(&pool->sleepers);
}

void rs_decode_pool_set_horizon(RsDecodePool *pool, int64_t horizon)
{
	pthread_mutex_lock(&pool->lock);
	pool->horizon = horizon;
	if (most_urgent(pool))
		wake_all(pool);
	pthread_mutex_unlock(&pool->lock);
}

bool rs_decode_pool_jump(RsDecodePool *pool, RsSnapshot *snapshot)
{
	pthread_mutex_lock(&pool->lock);
	pool->is_jumping = true;
	for (StreamQueue *queue = pool->queues; queue < pool->queues + pool->n_lanes; queue++) {
		uint64_t begun = queue->filled + queue->busy;

		await(pool, &(Waiter){ &queue->filled, begun, begun, .workspace = NULL });
		if (queue->reader)
			queue->class->visit(queue->reader, snapshot);
		queue->filled = queue->taken = queue->moved_to = 0;
		queue->reached = RS_BEFORE_ALL_TIME;
		queue->ended = !queue->reader;
	}
	pool->is_jumping = snapshot->has_failed;
	wake_all(pool);
	pthread_mutex_unlock(&pool->lock);
	return !snapshot->has_failed;
}

RsBlock *rs_decode_pool_next(RsDecodePool *pool, RsWorkspace *workspace, unsigned int stream)
{
	StreamQueue *queue = &pool->queues[stream];
	uint64_t index;

	pthread_mutex_lock(&pool->lock);
	index = queue->taken;
	await(pool,
	      &(Waiter){ &queue->filled, index + 1, index + 1, queue, .workspace = workspace });
	queue->taken++;
	ask_for_help(pool, queue);
	pthread_mutex_unlock(&pool->lock);
	return &queue->blocks[index % pool->depth];
}

void rs_decode_pool_move_on(RsDecodePool *pool, unsigned int stream)
{
	StreamQueue *queue = &pool->queues[stream];

	pthread_mutex_lock(&pool->lock);
	queue->moved_to++;
	wake_if(pool, has_ample);
	ask_for_help(pool, queue);
	pthread_mutex_unlock(&pool->lock);
}
