// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A follower adds one sort of fact to the history of `why`. The causes list theirs, and history.c
 * lists the rest.
 *
 * If there are checkpoints, the followers also run in the main read, where they only follow and
 * nothing is kept. The second look then resumes from their state. So that state may not depend on
 * the delays, on the question, on ids from the symbols, or on what only the end of the trace shows.
 * A follower remembers the raw fact, and interprets it when an entry is kept.
 */
#pragma once

#include "analysis/pass.h"
#include "analysis/why/cpus_used.h"
#include "analysis/why/history_entry.h"
#include "analysis/why/run_queues.h"

/* A follower's way to the recorder. It lasts until the follower's `end`. */
typedef struct {
	const RsContext *context;
	const RsRunQueues *queues; /* as they were before the event at hand */
	struct RsHistoryRecorder *recorder;
	struct RsHistory *history; /* NULL while only following */
	int64_t until; /* the end of the last delay, or of time if the look reads on past it */
	RsKindSet kinds; /* the follower may add to these when it takes a record */
	uint8_t cause; /* of its intervals */
} RsHistorySink;

/* A wait or a sleep that is about to be kept. */
typedef struct {
	const RsEvent *event;
	RsHistoryEntry entry;
	bool has_whole_stack; /* and not one of traced calls, which a filter may have thinned */
} RsKeptInterval;

typedef struct {
	const char *name; /* of its section in the checkpoints */
	/*
	 * `take` sees these, before the history does. Of the picked records it sees only those that
	 * it subscribed to. To be cheap, a follower starts with few kinds, and adds those of the
	 * scheduler to its sink once the trace turns out to have its own events.
	 */
	RsKindSet kinds;
	void (*subscribe)(RsSubscription *subscription); /* may be NULL */
	void *(*begin)(RsHistorySink *sink); /* returns NULL if the trace has nothing for it */
	void (*take)(void *state, const RsEvent *event); /* NULL if it remembers nothing */
	/* May complete the entry, or add others that end with it. May be NULL. */
	void (*describe)(void *state, RsKeptInterval *kept);
	/* If it has `take` but not this, a look that needs it reads straight through. */
	RsVisitFunc *visit;
	uint64_t (*variant)(const void *state); /* as in rs_carry_add(); may be NULL */
	void (*end)(void *state);
} RsFollower;

/* Whether the trace has records of these types. While only following, it still may. */
static inline bool rs_history_may_have(const RsHistorySink *sink, const char *events)
{
	return !sink->history || rs_reading_has_types(sink->context->reading, events, false);
}

/* Tells the checkpoints that the event at hand says something about the time since `start`. */
void rs_history_note(const RsHistorySink *sink, int64_t start, int64_t end);

/* Notes an entry that ends at the event at hand, and returns whether it should be added. */
bool rs_history_wants(const RsHistorySink *sink, int64_t start, int64_t end);
void rs_history_add(const RsHistorySink *sink, RsHistoryEntry entry);

/* These two add the entry if it is wanted. */
void rs_history_offer(const RsHistorySink *sink, RsHistoryEntry entry);
void rs_history_offer_interval(const RsHistorySink *sink, RsHistoryEntry interval,
			       const char *detail);
