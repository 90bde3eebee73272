// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs all the followers of a history, and gives each the events that it wants. */
#pragma once

#include "analysis/why/follower.h"

#define RS_MOST_FOLLOWERS 16

typedef struct {
	const RsFollower *class;
	void *state;
	RsHistorySink sink;
	struct RsFollowers *all;
} RsFollowing;

/* A bit for each follower that has begun. */
typedef uint16_t RsFollowerSet;

typedef struct RsFollowers {
	const RsCapture *capture;
	RsFollowing items[RS_MOST_FOLLOWERS];
	unsigned int count;
	RsKindSet kinds; /* that any of them takes */
	RsFollowerSet by_kind[RS_EVENT_KINDS], describers;
	RsFollowerSet **by_type; /* of picked records, for each source */
} RsFollowers;

void rs_followers_subscribe(RsSubscription *subscription);

/* Each gets a copy of the sink, and adds its section to the context's carry. */
void rs_followers_begin(RsFollowers *followers, const RsHistorySink *sink);
void rs_followers_end(RsFollowers *followers);

/* For an event that is of their `kinds`. */
void rs_followers_take(RsFollowers *followers, const RsEvent *event);

void rs_followers_describe(const RsFollowers *followers, RsKeptInterval *kept);
