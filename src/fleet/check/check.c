// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/check/check.h"

#include "fleet/check/evaluate.h"
#include "fleet/sql/table_sink.h"

/* With a larger part of the events or the cases missing, the worst may well be among them. */
#define MOST_MISSING 0.1

static const RsColumn violation_columns[] = {
	{ "rule", RS_COLUMN_TEXT, "Rule", RS_KEEP },
	{ "metric", RS_COLUMN_TEXT, "Metric", RS_KEEP },
	{ "key", RS_COLUMN_TEXT, "Key", RS_KEEP },
	{ "tid", RS_COLUMN_ID, "TID", RS_IF_WIDE },
	{ "limit_ns", RS_COLUMN_DURATION, "Limit", RS_KEEP },
	{ "value_ns", RS_COLUMN_DURATION, "Value", RS_KEEP },
	{ "limit_number", RS_COLUMN_REAL, "Limit", RS_KEEP },
	{ "value_number", RS_COLUMN_REAL, "Value", RS_KEEP },
	{ "summary", RS_COLUMN_PROSE, "Cause", RS_KEEP },
};

const RsTable rs_violations_table = {
	.name = "violations",
	.title = "Violations",
	RS_COLUMNS(violation_columns),
};

static const RsColumn rule_columns[] = {
	{ "rule", RS_COLUMN_TEXT, "Rule", RS_KEEP },
	{ "verdict", RS_COLUMN_TEXT, "Verdict", RS_KEEP },
	{ "detail", RS_COLUMN_PROSE, "Detail", RS_KEEP },
};

const RsTable rs_rules_table = {
	.name = "rules",
	.title = "Rules",
	RS_COLUMNS(rule_columns),
};

typedef struct {
	const GPtrArray *rules;
	bool is_strict;
} Budget;

/* Why keeping the limits proves nothing, or NULL. For g_free(). */
static char *find_doubt(const Budget *budget, const RsBudgetRule *rule, const RsTraceLoss *trace,
			const RsEvaluation *evaluation)
{
	const RsLimit *loss = rs_rule_limit(rule, RS_OF_LOSS);
	double lost =
		(double)trace->loss.lost / (double)MAX(trace->loss.lost + trace->loss.events, 1);

	if (trace->health->len && rs_health_is_damage(rs_health_note(trace->health, 0)))
		return g_strdup(rs_health_note(trace->health, 0)->detail);
	if (budget->is_strict && trace->loss.has_loss)
		return g_strdup("events were lost, which --strict does not allow");
	if (loss && loss->amount != RS_ANY_LOSS && trace->loss.is_uncounted)
		return g_strdup("the trace does not say how many events it lost in all");
	if (evaluation->doubt)
		return g_strdup(evaluation->doubt);
	if (trace->loss.has_loss && trace->allows_loss)
		return NULL;
	if (lost > MOST_MISSING)
		return g_strdup_printf(
			"%.0f%% of the events were lost; a rule with lost_events can allow that",
			100 * lost);
	if (evaluation->missing > MOST_MISSING)
		return g_strdup_printf("missing events spoil %.0f%% of what it measures",
				       100 * evaluation->missing);
	return NULL;
}

static void emit_verdict(const Budget *budget, const RsBudgetRule *rule, const RsTraceLoss *trace,
			 const RsEvaluation *evaluation, RsSink *sink)
{
	g_autofree char *doubt = find_doubt(budget, rule, trace, evaluation);
	const char *verdict = "pass", *detail = evaluation->kept->str;
	g_autofree char *both = NULL;

	if (evaluation->broken->len) {
		verdict = "fail";
		detail = evaluation->broken->str;
	} else if (doubt) {
		/* What the rule is about may be among the missing events. */
		verdict = "unjudged";
		both = g_strjoin("; ", doubt, evaluation->unmatched, NULL);
		detail = both;
	} else if (evaluation->unmatched) {
		verdict = "unmatched";
		detail = evaluation->unmatched;
	}
	RS_ROW(sink, rs_text(rule->name), rs_text(verdict), rs_text(detail));
}

static bool check_trace(const RsCapture *capture, const RsRequest *request, RsSink *sink,
			RsHealth *health, void *data, GError **error)
{
	const Budget *budget = data;
	g_autofree RsEvaluation *evaluations = g_new0(RsEvaluation, budget->rules->len);
	RsTraceLoss trace = { .health = health };
	bool done = rs_evaluate_rules(&(RsQuery){ *request, sink, health, NULL }, capture,
				      budget->rules, &trace, evaluations, error);

	sink->begin(sink, &rs_rules_table);
	for (unsigned int i = 0; i < budget->rules->len; i++) {
		if (done)
			emit_verdict(budget, budget->rules->pdata[i], &trace, &evaluations[i],
				     sink);
		rs_evaluation_clear(&evaluations[i]);
	}
	sink->end(sink, 0);
	return done;
}

bool rs_check_traces(RsDatabase *store, RsBatchOrder order, const GPtrArray *rules,
		     const GPtrArray *traces, bool is_strict, RsBatchCounts *counts, GError **error)
{
	RsRequest request = *order.workers.request;
	Budget budget = { rules, is_strict };

	request.tables = (const char *const[]){ "sources", "health", "violations", "rules", NULL };
	order.workers.request = &request;
	order.workers.work = check_trace;
	order.workers.work_data = &budget;
	rs_db_provide_table(store, &rs_rules_table, true);
	if (!rs_batch_run(store, &order, traces, counts, error))
		return false;
	for (unsigned int i = 0; i < rules->len; i++)
		rs_db_run(store,
			  "INSERT INTO rules SELECT path, %Q, 'unjudged', error FROM traces WHERE "
			  "status = 'failed'",
			  ((const RsBudgetRule *)rules->pdata[i])->name);
	return rs_db_is_sound(store, error);
}
