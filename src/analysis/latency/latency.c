// SPDX-License-Identifier: GPL-2.0-or-later
/* The pass behind `latency`: it adds up the cases of each kind. */
#include "analysis/latency/tables.h"

#define DEFAULT_WORST_CASES 100
#define MOST_PERIODS 40

static const char *default_kinds(const RsQuestion *question)
{
	return question->latency.wants_every_kind ? "all" : "wakeup";
}

static bool needs(const void *state, const RsReach *reach)
{
	const RsLatencies *latencies = state;

	return rs_case_finder_needs(latencies->cases, reach);
}

static bool subscribe(const RsQuestion *question, RsSubscription *subscription, GError **error)
{
	g_auto(RsLatencyKinds) kinds = { 0 };

	if (!rs_kinds_choose(&kinds, question, default_kinds(question), error))
		return false;
	rs_case_finder_subscribe(&kinds, question, false, subscription);
	subscription->needs = needs;
	return true;
}

static bool can_answer(const RsQuestion *question, const RsReading *reading, GError **error)
{
	g_auto(RsLatencyKinds) kinds = { 0 };

	return rs_kinds_choose(&kinds, question, default_kinds(question), error) &&
	       rs_kinds_are_answered(&kinds, question, reading, error);
}

static void take_cases(void *data, const RsCase *cases, size_t count)
{
	RsLatencies *latencies = data;

	for (size_t i = 0; i < count; i++)
		rs_distribution_add(&latencies->distributions[cases[i].kind], &cases[i]);
}

static uint64_t worst_wanted(const RsQuestion *question)
{
	if (!rs_question_wants(question, &rs_worst_table))
		return 1;
	return question->latency.worst_cases ? question->latency.worst_cases : DEFAULT_WORST_CASES;
}

static void *begin(const RsContext *context)
{
	const RsQuestion *question = context->question;
	RsLatencies *latencies = g_new0(RsLatencies, 1);

	latencies->context = context;
	rs_kinds_choose(&latencies->kinds, question, default_kinds(question), NULL);
	latencies->distributions = g_new0(RsDistribution, latencies->kinds.count);
	latencies->cases =
		rs_case_finder_new(context, &latencies->kinds, false, take_cases, latencies);
	for (unsigned int i = 0; i < latencies->kinds.count; i++) {
		rs_distribution_init(&latencies->distributions[i], worst_wanted(question));
		if (rs_question_wants(question, &rs_over_time_table))
			rs_distribution_follow_time(&latencies->distributions[i],
						    rs_selected_time(context).from);
	}
	return latencies;
}

static void destroy(void *state)
{
	RsLatencies *latencies = state;

	for (unsigned int i = 0; i < latencies->kinds.count; i++)
		rs_distribution_clear(&latencies->distributions[i]);
	g_free(latencies->distributions);
	rs_case_finder_free(latencies->cases);
	rs_kinds_clear(&latencies->kinds);
	g_free(latencies);
}

static void consume(void *state, const RsBatch *batch)
{
	rs_case_finder_consume(((RsLatencies *)state)->cases, batch);
}

static void finish(void *state)
{
	RsLatencies *latencies = state;
	const RsContext *context = latencies->context;
	const RsLatencyKinds *kinds = &latencies->kinds;
	bool any = false;

	rs_case_finder_finish(latencies->cases);
	rs_case_finder_add_health(latencies->cases, context->health);
	for (unsigned int i = 0; i < kinds->count; i++) {
		RsDistribution *distribution = &latencies->distributions[i];

		rs_distribution_finish(distribution, context->reading->end);
		any |= distribution->all.is_used;
		latencies->is_shown[i] = !kinds->is_optional ||
					 (distribution->all.is_used &&
					  rs_kind_is_answered(kinds->items[i], context->question,
							      context->reading, NULL));
		if (distribution->periods && distribution->all.histogram.count)
			latencies->n_periods[i] = rs_distribution_fit_periods(
				distribution, rs_selected_time(context).to, MOST_PERIODS);
	}
	if (!any)
		rs_case_finder_note_none(latencies->cases);
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	rs_latencies_emit(state, table, sink);
}

const RsPassClass rs_latency_pass = {
	.tables = (const RsTable *const[]){ &rs_latency_table, &rs_totals_table,
					    &rs_histogram_table, &rs_worst_table,
					    &rs_over_time_table, &rs_buckets_table, NULL },
	.subscribe = subscribe,
	.can_answer = can_answer,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
	.destroy = destroy,
};
