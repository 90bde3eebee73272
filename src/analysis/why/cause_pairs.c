// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/cause_pairs.h"

#include "analysis/latency/event_pairs.h"
#include "analysis/why/causes.h"

/* Each cause is paired as a kind of latency with the same index. */
typedef struct {
	RsLatencyKind by_cause[RS_MAX_CAUSES];
	RsLatencyKinds kinds;
	RsKeySet keys[RS_MAX_CAUSES];
	RsProbes last_records;
	RsPairs *pairs;
	const RsEvent *record; /* the one that is being paired */
	RsHistorySink *sink;
} CausePairs;

static void bind(CausePairs *intervals, const RsCapture *capture)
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

static void subscribe(RsSubscription *subscription)
{
	g_autofree CausePairs *intervals = g_new0(CausePairs, 1);

	bind(intervals, subscription->capture);
	rs_pairs_subscribe(&intervals->kinds, subscription);
	rs_probes_subscribe(&intervals->last_records, subscription);
	rs_probes_clear(&intervals->last_records);
}

static void take_pair(void *data, const RsCase *pair)
{
	CausePairs *intervals = data;
	const RsCauseClass *cause = rs_causes[pair->kind];
	const RsHook *hook = rs_probes_find(&intervals->last_records, intervals->record);
	RsHistoryEntry interval = { .start = pair->start,
				    .end = pair->end,
				    .task = pair->task,
				    .cpu = pair->cpu,
				    .disk = -1 };

	while (hook && hook->role != pair->kind)
		hook = hook->next;
	intervals->sink->cause = pair->kind;
	if (pair->status == RS_CASE_WHOLE &&
	    (!cause->keep ||
	     (hook && cause->keep(intervals->sink->context, &interval, hook, intervals->record))))
		rs_history_offer_interval(
			intervals->sink, interval,
			rs_names_get(intervals->keys[pair->kind].names, pair->key));
}

static void *begin(RsHistorySink *sink)
{
	const RsContext *context = sink->context;
	CausePairs *intervals = g_new0(CausePairs, 1);

	intervals->sink = sink;
	bind(intervals, context->capture);
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		rs_key_set_init(&intervals->keys[kind], &intervals->by_cause[kind],
				rs_causes[kind]->keys);
	intervals->pairs =
		rs_pairs_new(context, &intervals->kinds, intervals->keys, take_pair, intervals);
	return intervals;
}

/* The pairs have a section of their own. */
static void visit(void *state, RsSnapshot *snapshot)
{
	rs_probes_visit(&((CausePairs *)state)->last_records, snapshot);
}

static void end(void *state)
{
	CausePairs *intervals = state;

	rs_pairs_free(intervals->pairs);
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		rs_key_set_clear(&intervals->keys[kind]);
	rs_probes_clear(&intervals->last_records);
	g_free(intervals);
}

static void take(void *state, const RsEvent *record)
{
	CausePairs *intervals = state;

	intervals->record = record;
	rs_pairs_take(intervals->pairs, record);
	if (record->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&intervals->last_records, record);
}

const RsFollower rs_cause_pairs_follower = {
	.name = "pairs of causes",
	.kinds = RS_KIND(RS_EVENT_PICKED) | RS_KINDS_BREAK,
	.subscribe = subscribe,
	.begin = begin,
	.take = take,
	.visit = visit,
	.end = end,
};
