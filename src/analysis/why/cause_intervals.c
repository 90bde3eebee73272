// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/cause_intervals.h"

#include "analysis/latency/event_pairs.h"

typedef struct {
	const RsFollower *follower;
	void *state;
	RsIntervalSink sink;
} Following;

/* Each cause is paired as a kind of latency with the same index. */
struct RsCauseIntervals {
	RsLatencyKind by_cause[RS_MAX_CAUSES];
	RsLatencyKinds kinds;
	RsKeySet keys[RS_MAX_CAUSES];
	RsProbes last_records;
	RsPairs *pairs;
	const RsEvent *record; /* the one that is being paired */
	const RsContext *context;
	const RsCpusUsed *cpus_used;
	RsCauseIntervalFunc *take;
	void *data;
	Following following[RS_MAX_CAUSES];
	unsigned int n_following;
};

static void bind(RsCauseIntervals *intervals, const RsCapture *capture)
{
	rs_probes_init(&intervals->last_records, capture);
	for (unsigned int kind = 0; kind < rs_n_causes; kind++) {
		intervals->by_cause[kind].rules = rs_causes[kind]->pairs;
		intervals->kinds.items[intervals->kinds.count++] = &intervals->by_cause[kind];
		if (rs_causes[kind]->keep)
			rs_probes_add(&intervals->last_records, &rs_causes[kind]->last_record,
				      (int)kind, NULL);
	}
}

void rs_cause_intervals_subscribe(RsSubscription *subscription)
{
	g_autofree RsCauseIntervals *intervals = g_new0(RsCauseIntervals, 1);

	bind(intervals, subscription->capture);
	rs_pairs_subscribe(&intervals->kinds, subscription);
	rs_probes_subscribe(&intervals->last_records, subscription);
	rs_probes_clear(&intervals->last_records);
	for (unsigned int kind = 0; kind < rs_n_causes; kind++) {
		const RsFollower *follower = rs_causes[kind]->follower;

		if (follower)
			subscription->kinds |= follower->kinds & ~RS_KIND(RS_EVENT_PICKED);
		if (follower && follower->subscribe)
			follower->subscribe(subscription);
	}
}

static void start_follower(RsCauseIntervals *intervals, unsigned int kind)
{
	Following *next = &intervals->following[intervals->n_following];

	next->follower = rs_causes[kind]->follower;
	next->sink = (RsIntervalSink){ intervals->take, intervals->data, (uint8_t)kind,
				       intervals->cpus_used };
	next->state = next->follower->begin(intervals->context, &next->sink);
	intervals->n_following += next->state != NULL;
}

RsKindSet rs_cause_intervals_followed(const RsCauseIntervals *intervals)
{
	RsKindSet kinds = 0;

	for (unsigned int i = 0; i < intervals->n_following; i++)
		kinds |= intervals->following[i].follower->kinds;
	return kinds;
}

void rs_cause_intervals_follow(RsCauseIntervals *intervals, const RsEvent *event)
{
	for (unsigned int i = 0; i < intervals->n_following; i++) {
		const Following *each = &intervals->following[i];

		if (each->follower->kinds & RS_KIND(event->kind))
			each->follower->take(each->state, event);
	}
}

static void take_pair(void *data, const RsCase *pair)
{
	RsCauseIntervals *intervals = data;
	const RsCauseClass *cause = rs_causes[pair->kind];
	const RsHook *hook = rs_probes_find(&intervals->last_records, intervals->record);
	RsHistoryEntry interval = { .type = RS_HISTORY_INTERVAL,
				    .cause = pair->kind,
				    .start = pair->start,
				    .end = pair->end,
				    .task = pair->task,
				    .cpu = pair->cpu,
				    .disk = -1 };

	while (hook && hook->role != pair->kind)
		hook = hook->next;
	if (pair->status == RS_CASE_WHOLE &&
	    (!cause->keep ||
	     (hook && cause->keep(intervals->context, &interval, hook, intervals->record))))
		intervals->take(intervals->data, interval,
				rs_names_get(intervals->keys[pair->kind].names, pair->key));
}

RsCauseIntervals *rs_cause_intervals_new(const RsContext *context, const RsCpusUsed *cpus_used,
					 RsCauseIntervalFunc *take, void *data)
{
	RsCauseIntervals *intervals = g_new(RsCauseIntervals, 1);

	*intervals = (RsCauseIntervals){
		.context = context, .cpus_used = cpus_used, .take = take, .data = data
	};
	bind(intervals, context->capture);
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		rs_key_set_init(&intervals->keys[kind], &intervals->by_cause[kind],
				rs_causes[kind]->keys);
	intervals->pairs =
		rs_pairs_new(context, &intervals->kinds, intervals->keys, take_pair, intervals);
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		if (rs_causes[kind]->follower)
			start_follower(intervals, kind);
	return intervals;
}

void rs_cause_intervals_free(RsCauseIntervals *intervals)
{
	for (unsigned int i = 0; i < intervals->n_following; i++)
		intervals->following[i].follower->end(intervals->following[i].state);
	rs_pairs_free(intervals->pairs);
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		rs_key_set_clear(&intervals->keys[kind]);
	rs_probes_clear(&intervals->last_records);
	g_free(intervals);
}

void rs_cause_intervals_take(RsCauseIntervals *intervals, const RsEvent *record)
{
	intervals->record = record;
	rs_pairs_take(intervals->pairs, record);
	if (record->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&intervals->last_records, record);
}
