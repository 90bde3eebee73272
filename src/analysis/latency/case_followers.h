// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the cases of the kinds for which pairs of records are not enough. */
#pragma once

#include "analysis/latency/interval.h"
#include "analysis/latency/key_set.h"
#include "analysis/pass.h"

/* Where a follower's cases go. Each must end at the time of the event that is being handled. */
typedef struct {
	const RsContext *context;
	RsKeySet *keys;
	RsCaseFunc *take;
	void *data;
	uint8_t kind, tag;
	bool is_named; /* the question asks for this kind, and not for whatever the trace has */
} RsCaseSink;

/* A case whose key is 0 is not selected. */
static inline void rs_case_sink_add(const RsCaseSink *sink, RsCase found)
{
	found.kind = sink->kind;
	if (!found.key)
		return;
	rs_case_note_at_end(sink->context->carry, &found, sink->tag);
	sink->take(sink->data, &found);
}

typedef struct RsCaseFollower {
	RsKindSet kinds; /* `take` sees each event of these kinds */
	void (*subscribe)(RsSubscription *subscription); /* NULL subscribes to all of those */
	/*
	 * Returns NULL if the trace has nothing for it. The sink lasts until `destroy`. It adds a
	 * section for its own state; the keys have one already.
	 */
	void *(*begin)(const RsCaseSink *sink);
	void (*take)(void *state, const RsEvent *event);
	void (*finish)(void *state); /* hands on the cases that are still open; may be NULL */
	void (*add_health)(const void *state, RsHealth *health); /* may be NULL */
	void (*destroy)(void *state);
} RsCaseFollower;

extern const RsCaseFollower rs_irqs_off_follower, rs_preempt_off_follower;
extern const RsCaseFollower rs_process_follower, rs_suspend_phase_follower;

/* The followers of the chosen kinds. It must not be moved. */
typedef struct {
	struct {
		const RsCaseFollower *class;
		void *state;
		RsCaseSink sink;
	} items[RS_MAX_KINDS];
	unsigned int count;
} RsCaseFollowers;

void rs_case_followers_subscribe(const RsLatencyKinds *kinds, RsSubscription *subscription);
RsKindSet rs_case_followers_kinds(const RsCaseFollowers *followers);

/* `keys` has a set for each kind. */
void rs_case_followers_init(RsCaseFollowers *followers, const RsContext *context,
			    const RsLatencyKinds *kinds, RsKeySet *keys, RsCaseFunc *take,
			    void *data);
void rs_case_followers_clear(RsCaseFollowers *followers);

void rs_case_followers_take(RsCaseFollowers *followers, const RsEvent *event);
void rs_case_followers_finish(RsCaseFollowers *followers);
void rs_case_followers_add_health(const RsCaseFollowers *followers, RsHealth *health);
