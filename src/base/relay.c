// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/relay.h"

#include <glib.h>
/* Not GMutex, which ThreadSanitizer cannot see. */
#include <pthread.h>
#include <stdint.h>
#include <time.h>

#define TIME_DOMAIN "ringside-time"
/* The owner fills and collects every chunk, and cannot keep more threads than this busy. */
#define MOST_WORKERS 7
/* These let the owner run ahead of a worker that is slow to wake. */
#define SPARE_CHUNKS 5
#define MOST_CHUNKS (MOST_WORKERS + SPARE_CHUNKS)

struct RsRelay {
	const RsRelayClass *class;
	void *data;
	void *chunks[MOST_CHUNKS]; /* each is NULL until it is needed */
	pthread_t workers[MOST_WORKERS];
	unsigned int depth, n_workers, most_workers;
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_result;
	/* The lock guards the rest. These count chunks from the start. */
	uint64_t passed, begun, collected;
	bool is_done[MOST_CHUNKS];
	unsigned int working, idle_workers;
	bool stopping, is_timed;
	double seconds; /* of CPU time in `work`, on all threads */
};

RsRelay *rs_relay_new(const RsRelayClass *class, void *data, unsigned int jobs)
{
	RsRelay *relay = g_new0(RsRelay, 1);

	relay->class = class;
	relay->data = data;
	relay->most_workers = MIN(MAX(jobs, 1) - 1, class->is_serial ? 1U : MOST_WORKERS);
	relay->depth = relay->most_workers ? relay->most_workers + SPARE_CHUNKS : 1;
	relay->is_timed = !g_log_writer_default_would_drop(G_LOG_LEVEL_DEBUG, TIME_DOMAIN);
	pthread_mutex_init(&relay->lock, NULL);
	pthread_cond_init(&relay->has_work, NULL);
	pthread_cond_init(&relay->has_result, NULL);
	return relay;
}

void rs_relay_free(RsRelay *relay)
{
	pthread_mutex_lock(&relay->lock);
	relay->stopping = true;
	pthread_cond_broadcast(&relay->has_work);
	pthread_mutex_unlock(&relay->lock);
	for (unsigned int i = 0; i < relay->n_workers; i++)
		pthread_join(relay->workers[i], NULL);
	if (relay->is_timed)
		g_log(TIME_DOMAIN, G_LOG_LEVEL_DEBUG, "%s took %.0f us of CPU time",
		      relay->class->name, relay->seconds * G_USEC_PER_SEC);
	for (unsigned int i = 0; i < relay->depth; i++)
		if (relay->chunks[i])
			relay->class->free_chunk(relay->chunks[i]);
	pthread_cond_destroy(&relay->has_work);
	pthread_cond_destroy(&relay->has_result);
	pthread_mutex_destroy(&relay->lock);
	g_free(relay);
}

void *rs_relay_chunk(RsRelay *relay)
{
	void **chunk = &relay->chunks[relay->passed % relay->depth];

	if (!*chunk)
		*chunk = relay->class->new_chunk(relay->data);
	return *chunk;
}

static bool can_begin(const RsRelay *relay)
{
	return relay->begun < relay->passed && !(relay->class->is_serial && relay->working);
}

/* This is a system call, so it is made only if the debug message is wanted. */
static double thread_seconds(const RsRelay *relay)
{
	struct timespec time = { 0 };

	if (relay->is_timed)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Called with the lock, which it lets go of meanwhile. */
static void work_on_next(RsRelay *relay)
{
	size_t slot = (size_t)(relay->begun++ % relay->depth);
	double began = thread_seconds(relay);

	relay->working++;
	pthread_mutex_unlock(&relay->lock);
	relay->class->work(relay->data, relay->chunks[slot]);
	pthread_mutex_lock(&relay->lock);
	relay->working--;
	relay->seconds += thread_seconds(relay) - began;
	relay->is_done[slot] = true;
}

static void *work(void *data)
{
	RsRelay *relay = data;

	pthread_mutex_lock(&relay->lock);
	while (!relay->stopping) {
		if (can_begin(relay)) {
			work_on_next(relay);
			pthread_cond_signal(&relay->has_result);
		} else {
			relay->idle_workers++;
			pthread_cond_wait(&relay->has_work, &relay->lock);
			relay->idle_workers--;
		}
	}
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

/* Collects what is done, and goes on until no more than `most` chunks are out. Needs the lock. */
static void collect_down_to(RsRelay *relay, unsigned int most)
{
	for (;;) {
		size_t slot = (size_t)(relay->collected % relay->depth);

		if (relay->is_done[slot]) {
			relay->is_done[slot] = false;
			relay->collected++;
			pthread_mutex_unlock(&relay->lock);
			relay->class->collect(relay->data, relay->chunks[slot]);
			pthread_mutex_lock(&relay->lock);
		} else if (relay->passed - relay->collected <= most) {
			return;
		} else if (can_begin(relay)) {
			work_on_next(relay);
			if (can_begin(relay))
				pthread_cond_signal(&relay->has_work);
		} else {
			pthread_cond_wait(&relay->has_result, &relay->lock);
		}
	}
}

static void start_worker(RsRelay *relay)
{
	/* With fewer threads the work is only slower. */
	if (pthread_create(&relay->workers[relay->n_workers], NULL, work, relay))
		relay->most_workers = relay->n_workers;
	else
		relay->n_workers++;
}

void rs_relay_pass(RsRelay *relay)
{
	rs_relay_chunk(relay);
	pthread_mutex_lock(&relay->lock);
	relay->passed++;
	if (relay->idle_workers)
		pthread_cond_signal(&relay->has_work);
	else if (relay->n_workers < relay->most_workers)
		start_worker(relay);
	collect_down_to(relay, relay->depth - 1);
	pthread_mutex_unlock(&relay->lock);
}

void rs_relay_poll(RsRelay *relay)
{
	pthread_mutex_lock(&relay->lock);
	collect_down_to(relay, relay->depth - 1);
	pthread_mutex_unlock(&relay->lock);
}

void rs_relay_drain(RsRelay *relay)
{
	rs_relay_chunk(relay);
	pthread_mutex_lock(&relay->lock);
	relay->passed++;
	collect_down_to(relay, 0);
	pthread_mutex_unlock(&relay->lock);
}
