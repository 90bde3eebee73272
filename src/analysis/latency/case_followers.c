// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/case_followers.h"

void rs_case_followers_subscribe(const RsLatencyKinds *kinds, RsSubscription *subscription)
{
	for (unsigned int i = 0; i < kinds->count; i++) {
		const RsCaseFollower *class = kinds->items[i]->follower;

		if (class && class->subscribe)
			class->subscribe(subscription);
		else if (class)
			subscription->kinds |= class->kinds;
	}
}

RsKindSet rs_case_followers_kinds(const RsCaseFollowers *followers)
{
	RsKindSet followed = 0;

	for (unsigned int i = 0; i < followers->count; i++)
		followed |= followers->items[i].class->kinds;
	return followed;
}

void rs_case_followers_init(RsCaseFollowers *followers, const RsContext *context,
			    const RsLatencyKinds *kinds, RsKeySet *keys, RsCaseFunc *take,
			    void *data)
{
	followers->count = 0;
	for (unsigned int i = 0; i < kinds->count; i++) {
		const RsCaseFollower *class = kinds->items[i]->follower;
		RsCaseSink *sink = &followers->items[followers->count].sink;

		if (!class)
			continue;
		*sink = (RsCaseSink){ context,
				      &keys[i],
				      take,
				      data,
				      (uint8_t)i,
				      rs_kind_tag(kinds->items[i]),
				      !kinds->is_optional };
		rs_key_set_add_section(&keys[i], context->carry);
		followers->items[followers->count].class = class;
		followers->items[followers->count].state = class->begin(sink);
		followers->count += followers->items[followers->count].state != NULL;
	}
}

void rs_case_followers_clear(RsCaseFollowers *followers)
{
	for (unsigned int i = 0; i < followers->count; i++)
		followers->items[i].class->destroy(followers->items[i].state);
}

void rs_case_followers_take(RsCaseFollowers *followers, const RsEvent *event)
{
	for (unsigned int i = 0; i < followers->count; i++)
		if (followers->items[i].class->kinds & RS_KIND(event->kind))
			followers->items[i].class->take(followers->items[i].state, event);
}

void rs_case_followers_finish(RsCaseFollowers *followers)
{
	for (unsigned int i = 0; i < followers->count; i++)
		if (followers->items[i].class->finish)
			followers->items[i].class->finish(followers->items[i].state);
}

void rs_case_followers_add_health(const RsCaseFollowers *followers, RsHealth *health)
{
	for (unsigned int i = 0; i < followers->count; i++)
		if (followers->items[i].class->add_health)
			followers->items[i].class->add_health(followers->items[i].state, health);
}
