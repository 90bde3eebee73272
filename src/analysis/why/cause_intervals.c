// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/cause_intervals.h"

#include "analysis/latency/event_pairs.h"

/* Each cause is paired as a kind of latency with the same index. */
struct RsCauseIntervals {
	RsLatencyKind by_cause[RS_MAX_CAUSES];
	RsLatencyKinds kinds;
	RsKeySet keys[RS_MAX_CAUSES];
	RsProbes last_records;
	RsPairs *pairs;
	const RsEvent *record; /* the one that is being paired */
	const RsContext *context;
	RsCauseIntervalFunc *take;
	void *data;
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

RsCauseIntervals *rs_cause_intervals_new(const RsContext *context, RsCauseIntervalFunc *take,
					 void *data)
{
	RsCauseIntervals *intervals = g_new(RsCauseIntervals, 1);

	*intervals = (RsCauseIntervals){ .context = context, .take = take, .data = data };
	bind(intervals, context->capture);
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		rs_key_set_init(&intervals->keys[kind], &intervals->by_cause[kind],
				rs_causes[kind]->keys);
	intervals->pairs =
		rs_pairs_new(context, &intervals->kinds, intervals->keys, take_pair, intervals);
	return intervals;
}

void rs_cause_intervals_free(RsCauseIntervals *intervals)
{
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
