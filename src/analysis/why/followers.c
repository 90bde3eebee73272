// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/followers.h"

#include "analysis/why/cause_pairs.h"
#include "analysis/why/causes.h"
#include "analysis/why/history_stacks.h"
#include "analysis/why/journal_users.h"
#include "analysis/why/sleep_clues.h"
#include "analysis/why/tracer_history.h"

/* These come after the causes' own. A sleep's clues are read from its stack. */
static const RsFollower *const others[] = {
	&rs_tracer_history_follower, &rs_history_stacks_follower, &rs_cause_pairs_follower,
	&rs_sleep_clues_follower,    &rs_journal_users_follower,
};

#define N_PLACES (rs_n_causes + G_N_ELEMENTS(others))

/* May be NULL. */
static const RsFollower *follower_at(unsigned int place)
{
	return place < rs_n_causes ? rs_causes[place]->follower : others[place - rs_n_causes];
}

void rs_followers_subscribe(RsSubscription *subscription)
{
	for (unsigned int place = 0; place < N_PLACES; place++) {
		const RsFollower *class = follower_at(place);

		if (class)
			subscription->kinds |= class->kinds & ~RS_KIND(RS_EVENT_PICKED);
		if (class && class->subscribe)
			class->subscribe(subscription);
	}
}

static RsFollowerSet bit_of(const RsFollowing *each)
{
	return (RsFollowerSet)(1U << (each - each->all->items));
}

static void index_kinds(const RsFollowing *each)
{
	RsFollowers *all = each->all;

	all->kinds |= each->sink.kinds;
	for (unsigned int kind = 0; kind < RS_EVENT_KINDS; kind++)
		if (each->sink.kinds & RS_KIND(kind))
			all->by_kind[kind] |= bit_of(each);
}

static void index_types(const RsFollowing *each)
{
	const RsCapture *capture = each->all->capture;
	g_auto(RsSubscription) own = { 0 };

	rs_subscription_init(&own, capture, false);
	if (each->class->subscribe)
		each->class->subscribe(&own);
	for (unsigned int i = 0; i < capture->sources->len; i++)
		for (unsigned int type = 0; type < rs_capture_source(capture, i)->types->len;
		     type++)
			each->all->by_type[i][type] |= own.picked[i][type] ? bit_of(each) : 0;
}

/* Kinds are only ever added, so a later state has all those of an earlier one. */
static void visit_following(void *data, RsSnapshot *snapshot)
{
	RsFollowing *each = data;

	RS_SNAPSHOT_VALUE(snapshot, each->sink.kinds);
	index_kinds(each);
	each->class->visit(each->state, snapshot);
}

static void begin_one(RsFollowers *all, const RsFollower *class, const RsHistorySink *sink,
		      unsigned int place)
{
	RsFollowing *each = &all->items[all->count];

	g_assert(all->count < RS_MOST_FOLLOWERS);
	*each = (RsFollowing){ class, NULL, *sink, all };
	each->sink.cause = (uint8_t)place;
	each->sink.kinds = class->kinds;
	each->state = class->begin(&each->sink);
	if (!each->state)
		return;
	all->count++;
	all->describers |= class->describe ? bit_of(each) : 0;
	if (!class->take)
		return;
	index_kinds(each);
	index_types(each);
	rs_carry_add(sink->context->carry, class->name,
		     class->variant ? class->variant(each->state) : 0,
		     class->visit ? visit_following : NULL, each);
}

void rs_followers_begin(RsFollowers *followers, const RsHistorySink *sink)
{
	const RsCapture *capture = sink->context->capture;

	*followers =
		(RsFollowers){ capture, .by_type = g_new(RsFollowerSet *, capture->sources->len) };
	for (unsigned int i = 0; i < capture->sources->len; i++)
		followers->by_type[i] =
			g_new0(RsFollowerSet, rs_capture_source(capture, i)->types->len);
	for (unsigned int place = 0; place < N_PLACES; place++) {
		const RsFollower *class = follower_at(place);

		if (class && (sink->history || class->visit))
			begin_one(followers, class, sink, place);
	}
}

void rs_followers_end(RsFollowers *followers)
{
	for (unsigned int i = 0; i < followers->count; i++)
		followers->items[i].class->end(followers->items[i].state);
	for (unsigned int i = 0; i < followers->capture->sources->len; i++)
		g_free(followers->by_type[i]);
	g_free(followers->by_type);
}

void rs_followers_take(RsFollowers *followers, const RsEvent *event)
{
	unsigned int takers = followers->by_kind[event->kind];

	if (event->kind == RS_EVENT_PICKED)
		takers &= followers->by_type[rs_event_source(followers->capture, event)->index]
					    [event->type];
	for (; takers; takers &= takers - 1) {
		RsFollowing *each = &followers->items[__builtin_ctz(takers)];
		RsKindSet kinds = each->sink.kinds;

		each->class->take(each->state, event);
		if (G_UNLIKELY(each->sink.kinds != kinds))
			index_kinds(each);
	}
}

void rs_followers_describe(const RsFollowers *followers, RsKeptInterval *kept)
{
	for (unsigned int left = followers->describers; left; left &= left - 1) {
		const RsFollowing *each = &followers->items[__builtin_ctz(left)];

		each->class->describe(each->state, kept);
	}
}
