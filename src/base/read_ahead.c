// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/read_ahead.h"

/* ThreadSanitizer cannot see GLib's locks, which rules out GMutex and GAsyncQueue. */
#include <pthread.h>
#include <stdint.h>

#define DEPTH 32

struct RsReadAhead {
	RsMakeItemFunc *make;
	void *data;
	GThread *thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	/* The rest is under the lock. */
	void *items[DEPTH];
	uint64_t made, taken;
	bool ended, stopping;
};

static void *work(void *data)
{
	RsReadAhead *ahead = data;

	pthread_mutex_lock(&ahead->lock);
	while (!ahead->stopping && !ahead->ended) {
		void *item;

		if (ahead->made - ahead->taken == DEPTH) {
			pthread_cond_wait(&ahead->changed, &ahead->lock);
			continue;
		}
		pthread_mutex_unlock(&ahead->lock);
		item = ahead->make(ahead->data);
		pthread_mutex_lock(&ahead->lock);
		if (item)
			ahead->items[ahead->made++ % DEPTH] = item;
		ahead->ended = !item;
		pthread_cond_signal(&ahead->changed);
	}
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

RsReadAhead *rs_read_ahead_new(RsMakeItemFunc *make, void *data, bool has_thread)
{
	RsReadAhead *ahead = g_new(RsReadAhead, 1);

	*ahead = (RsReadAhead){ .make = make, .data = data };
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->changed, NULL);
	if (has_thread)
		ahead->thread = g_thread_try_new("ringside-read", work, ahead, NULL);
	return ahead;
}

void rs_read_ahead_free(RsReadAhead *ahead, GDestroyNotify free_item)
{
	pthread_mutex_lock(&ahead->lock);
	ahead->stopping = true;
	pthread_cond_signal(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	if (ahead->thread)
		g_thread_join(ahead->thread);
	while (ahead->taken < ahead->made)
		free_item(ahead->items[ahead->taken++ % DEPTH]);
	pthread_cond_destroy(&ahead->changed);
	pthread_mutex_destroy(&ahead->lock);
	g_free(ahead);
}

void *rs_read_ahead_next(RsReadAhead *ahead)
{
	void *item = NULL;

	if (!ahead->thread)
		return ahead->make(ahead->data);
	pthread_mutex_lock(&ahead->lock);
	while (ahead->made == ahead->taken && !ahead->ended)
		pthread_cond_wait(&ahead->changed, &ahead->lock);
	if (ahead->taken < ahead->made)
		item = ahead->items[ahead->taken++ % DEPTH];
	pthread_cond_signal(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	return item;
}
