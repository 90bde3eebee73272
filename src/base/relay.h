// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Hands chunks of work to other threads, and takes them back in order. A few chunks are used again
 * and again, so memory is bounded. A thread starts only when a full chunk finds none idle, so a
 * small job has none. The owner works on chunks itself rather than wait.
 *
 * One thread at a time may call these functions. It is the owner meant below.
 */
#pragma once

#include <stdbool.h>

typedef struct RsRelay RsRelay;

typedef struct {
	const char *name; /* of the work, in a debug message on its time */
	void *(*new_chunk)(void *data);
	void (*free_chunk)(void *chunk);
	void (*work)(void *data, void *chunk); /* on any thread */
	void (*collect)(void *data, void *chunk); /* then on the owner's; it empties the chunk */
	bool is_serial; /* `work` takes one chunk at a time, in order */
} RsRelayClass;

/* `jobs` counts the owner's thread too. With 0 or 1, each chunk is finished as it is passed. */
RsRelay *rs_relay_new(const RsRelayClass *class, void *data, unsigned int jobs);

/* Waits for the work that has begun, and drops all chunks that have not been collected. */
void rs_relay_free(RsRelay *relay);

/* The chunk to fill. It changes with each pass or drain. */
void *rs_relay_chunk(RsRelay *relay);

/* Passes that chunk on. */
void rs_relay_pass(RsRelay *relay);

/* Collects the chunks whose turn has come, without waiting. */
void rs_relay_poll(RsRelay *relay);

/* Finishes all chunks, with the one that is being filled. */
void rs_relay_drain(RsRelay *relay);
