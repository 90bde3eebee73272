// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/check/check.h"

#include "fleet/check/evaluate.h"

#define MOST_EXPLAINED 1000 /* keys of one rule */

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

static const char *const *const tables_of[RS_MEASURES] = {
	[RS_MEASURE_LATENCIES] = RS_WORDS("latency", "blind_spots"),
	[RS_MEASURE_CPU_TIME] = RS_WORDS("cpus", "tasks", "blind_spots"),
	[RS_MEASURE_SAMPLES] = RS_WORDS("functions", "edges"),
	[RS_MEASURE_DELAYS] = RS_WORDS("delays"),
};

static void init_trial(RsTrial *trial, const RsCheckedTrace *trace, const RsBudgetRule *rule)
{
	*trial = (RsTrial){ trace, rule, .keys = { rule->key }, .kept = g_string_new(NULL),
			    .broken = g_string_new(NULL) };
	if (rule->task)
		rs_filter_add_task(&trial->task, rule->task);
	rs_table_sink_init(&trial->loader, trace->db, rule->name);
	for (RsRuleMeasure measure = 0; measure < RS_MEASURES; measure++)
		trial->health[measure] = rs_health_new();
}

static void clear_trial(RsTrial *trial)
{
	for (RsRuleMeasure measure = 0; measure < RS_MEASURES; measure++) {
		g_array_unref(trial->health[measure]);
		g_clear_error(&trial->lacks[measure]);
	}
	rs_table_sink_clear(&trial->loader);
	rs_filter_clear(&trial->task);
	g_string_free(trial->kept, TRUE);
	g_string_free(trial->broken, TRUE);
	g_free(trial->unmatched);
	g_free(trial->doubt);
}

static bool explain_culprits(void *trial, RsQuestion *question)
{
	int64_t count = rs_trial_count_culprits(trial);

	question->why.delays = (uint64_t)MIN(count, MOST_EXPLAINED);
	return count;
}

/* A key that breaks a limit has a case longer than this. Only a total can do without one. */
static int64_t harmless_length(const RsBudgetRule *rule)
{
	int64_t length = INT64_MAX;

	for (unsigned int i = 0; i < rule->limits->len; i++) {
		const RsLimit *limit = &g_array_index(rule->limits, RsLimit, i);

		if (limit->metric->subject == RS_OF_LATENCY)
			length = MIN(length,
				     limit->metric->statistic == RS_TOTAL ? 0 : limit->amount);
	}
	return length;
}

/* Adds the query, if the rule has a limit that needs it. */
static void ask(GArray *queries, const RsRequest *request, RsTrial *trial, RsRuleMeasure measure)
{
	static const RsSubject subjects[RS_MEASURES] = { RS_OF_LATENCY, RS_OF_CPU, RS_OF_SAMPLES,
							 RS_OF_LATENCY };
	RsQuery query = { *request, &trial->loader.sink, trial->health[measure],
			  .lack = &trial->lacks[measure], .data = trial };
	RsQuestion *question = &query.request.question;
	bool is_of_cases = subjects[measure] == RS_OF_LATENCY;

	if (!rs_rule_limit(trial->rule, subjects[measure]))
		return;
	query.request.tables = tables_of[measure];
	query.request.filter.tasks = trial->task.tasks;
	query.request.skip_unanswerable = false;
	question->latency.kinds = is_of_cases ? trial->rule->kind : "wakeup";
	question->latency.keys = is_of_cases && trial->rule->key ? trial->keys : NULL;
	question->latency.wants_every_kind = false;
	question->callgraph.source = RS_STACKS_FROM_SAMPLES;
	if (measure == RS_MEASURE_DELAYS) {
		query.follow_up = explain_culprits;
		question->why.worst_of_each = question->latency.has_over = true;
		question->why.only_words = true;
		question->latency.over = harmless_length(trial->rule);
		question->why.delays = MOST_EXPLAINED;
	}
	g_array_append_val(queries, query);
}

static bool measure_all(const RsCapture *capture, const RsRequest *request, RsTrial *trials,
			unsigned int count, GError **error)
{
	g_autoptr(GArray) queries = g_array_new(FALSE, FALSE, sizeof(RsQuery));
	g_autoptr(GArray) repeated = rs_health_new();
	RsQuery for_store = { *request, trials->trace->sink, .health = trials->trace->health };
	RsQuery for_loss = { *request, &trials->loader.sink, .health = repeated };

	for_store.request.tables = RS_WORDS("sources", "health");
	for_loss.request.tables = RS_WORDS("sources");
	g_array_append_val(queries, for_store);
	for (RsRuleMeasure measure = 0; measure < RS_MEASURES; measure++) {
		if (measure == RS_MEASURE_DELAYS)
			g_array_append_val(queries, for_loss);
		for (const char *const *name = tables_of[measure]; *name; name++)
			rs_db_provide_table(trials->trace->db, rs_find_table(NULL, *name, NULL),
					    true);
		for (unsigned int i = 0; i < count; i++)
			ask(queries, request, &trials[i], measure);
	}
	return rs_analyse_queries(capture, (RsQuery *)(void *)queries->data, queries->len, error);
}

static void sum_loss(RsCheckedTrace *trace, const GPtrArray *rules)
{
	const RsHealth *health = trace->health;

	trace->loss.events = rs_db_number(trace->db, "SELECT sum(events) FROM sources");
	for (unsigned int i = 0; i < rules->len; i++) {
		const RsLimit *limit = rs_rule_limit(rules->pdata[i], RS_OF_LOSS);

		trace->allows_loss |= limit && limit->amount;
	}
	for (unsigned int i = 0; i < health->len; i++) {
		const RsHealthNote *note = rs_health_note(health, i);

		if (note->kind != RS_HEALTH_LOST_EVENTS)
			continue;
		trace->loss.has_loss = true;
		trace->loss.is_uncounted |= note->count == RS_NO_COUNT || note->may_be_more;
		trace->loss.lost += CLAMP(note->count, 1, INT64_MAX / 2 - trace->loss.lost);
	}
}

/* Hides each table behind a view of the same name, with the rows of the rule in `judged`. */
static void hide_other_rules(RsDatabase *db)
{
	rs_db_run(db, "CREATE TEMP TABLE judged AS SELECT '' AS rule");
	for (RsRuleMeasure measure = 0; measure < RS_MEASURES; measure++)
		for (const char *const *name = tables_of[measure]; *name; name++)
			rs_db_run(db,
				  "CREATE TEMP VIEW IF NOT EXISTS %s AS SELECT rowid AS rowid, * "
				  "FROM main.%s WHERE trace = (SELECT rule FROM judged)",
				  *name, *name);
}

static void judge_all(const RsCheckedTrace *trace, RsTrial *trials, unsigned int count)
{
	RsSink *sink = trace->sink;

	hide_other_rules(trace->db);
	sink->begin(sink, &rs_violations_table);
	for (unsigned int i = 0; i < count; i++) {
		rs_db_run(trace->db, "UPDATE judged SET rule = %Q", trials[i].rule->name);
		rs_trial_judge(&trials[i]);
	}
	sink->end(sink, 0);
	sink->begin(sink, &rs_rules_table);
	for (unsigned int i = 0; i < count; i++)
		rs_trial_emit_verdict(&trials[i]);
	sink->end(sink, 0);
}

static bool check_trace(const RsCapture *capture, const RsRequest *request, RsSpool *spool,
			RsHealth *health, void *data, GError **error)
{
	const Budget *budget = data;
	unsigned int count = budget->rules->len;
	g_autoptr(RsDatabase) db = rs_db_open(NULL, true);
	g_autofree RsTrial *trials = g_new(RsTrial, count);
	RsCheckedTrace trace = { rs_capture_source(capture, 0)->path, db, &spool->sink, health,
				 .is_strict = budget->is_strict };
	bool done;

	rs_db_run(db, "BEGIN");
	for (unsigned int i = 0; i < count; i++)
		init_trial(&trials[i], &trace, budget->rules->pdata[i]);
	done = measure_all(capture, request, trials, count, error);
	if (done) {
		sum_loss(&trace, budget->rules);
		judge_all(&trace, trials, count);
	}
	for (unsigned int i = 0; i < count; i++)
		clear_trial(&trials[i]);
	return done && rs_db_is_sound(db, error);
}

bool rs_check_traces(RsDatabase *store, RsBatchOrder order, const GPtrArray *rules,
		     const GPtrArray *traces, bool is_strict, RsBatchCounts *counts, GError **error)
{
	Budget budget = { rules, is_strict };

	order.request.tables = RS_WORDS("sources", "health", "violations", "rules");
	order.work = check_trace;
	order.work_data = &budget;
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
