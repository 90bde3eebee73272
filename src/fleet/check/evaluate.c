// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/check/evaluate.h"

#include "base/text.h"
#include "fleet/check/check.h"
#include "fleet/sql/table_sink.h"

#define OF_LONGEST "The longest: "
#define MOST_EXPLAINED 1000 /* keys of one rule */
#define MOST_SPELT_OUT 10 /* in a rule's detail; `violations` has all */

#define TABLES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The queries that a rule may need. Their tables all go to the rule's own database. */
typedef enum {
	LATENCIES,
	CPU_TIME,
	SAMPLES,
	DELAYS,
	EVENT_COUNT,
	MEASURES
} Measure;

static const char *const *const tables_of[MEASURES] = {
	[LATENCIES] = TABLES("latency", "blind_spots"),
	[CPU_TIME] = TABLES("cpus", "tasks", "blind_spots"),
	[SAMPLES] = TABLES("functions", "edges"),
	[DELAYS] = TABLES("delays"),
	[EVENT_COUNT] = TABLES("sources"),
};

/* One rule, on one trace. */
typedef struct {
	const RsQuery *base;
	const char *path;
	const RsTraceLoss *trace;
	const RsBudgetRule *rule;
	RsEvaluation *evaluation;
	RsFilter task;
	const char *keys[2];
	RsDatabase *db;
	RsTableSink loader;
	RsHealth *health[MEASURES];
	GError *lacks[MEASURES]; /* set where the trace lacks the events */
	unsigned int n_broken;
} Trial;

static void init_trial(Trial *trial)
{
	if (trial->rule->task)
		rs_filter_add_task(&trial->task, trial->rule->task);
	trial->keys[0] = trial->rule->key;
	trial->db = rs_db_open(NULL, true);
	rs_db_run(trial->db, "BEGIN");
	rs_table_sink_init(&trial->loader, trial->db, NULL);
	for (Measure measure = 0; measure < MEASURES; measure++)
		trial->health[measure] = rs_health_new();
	trial->evaluation->kept = g_string_new(NULL);
	trial->evaluation->broken = g_string_new(NULL);
}

static void clear_trial(Trial *trial)
{
	for (Measure measure = 0; measure < MEASURES; measure++) {
		g_array_unref(trial->health[measure]);
		g_clear_error(&trial->lacks[measure]);
	}
	rs_table_sink_clear(&trial->loader);
	rs_db_close(trial->db);
	rs_filter_clear(&trial->task);
}

/* Adds a query about the rule's task, and returns its options for the caller to complete. */
static RsQuestion *ask(GArray *queries, Trial *trial, Measure measure)
{
	RsQuery query = { trial->base->request, &trial->loader.sink, trial->health[measure],
			  &trial->lacks[measure] };

	query.request.filter.tasks = trial->task.tasks;
	query.request.tables = tables_of[measure];
	query.request.skip_unanswerable = false;
	for (const char *const *table = tables_of[measure]; *table; table++)
		rs_db_provide_table(trial->db, rs_find_table(NULL, *table, NULL), false);
	g_array_append_val(queries, query);
	return &g_array_index(queries, RsQuery, queries->len - 1).request.question;
}

static RsQuestion *ask_about_cases(GArray *queries, Trial *trial, Measure measure)
{
	RsQuestion *question = ask(queries, trial, measure);

	question->latency.kinds = trial->rule->kind;
	question->latency.wants_every_kind = false;
	question->latency.keys = trial->rule->key ? trial->keys : NULL;
	return question;
}

static bool misses(const RsHealth *health, RsBlindness blindness)
{
	for (unsigned int i = 0; i < health->len; i++)
		if (rs_health_note(health, i)->blindness == blindness)
			return true;
	return false;
}

/* As one line, and without the trace's path, which its row has. NULL, or for g_free(). */
static char *describe_lack(const Trial *trial, Measure measure)
{
	GString *line;

	if (!trial->lacks[measure])
		return NULL;
	line = g_string_new(rs_without_path(trial->lacks[measure]->message, trial->path));
	g_string_replace(line, ".\n", ". ", 0);
	g_string_replace(line, "\n", ". ", 0);
	return g_string_free(line, FALSE);
}

static void note_unmatched(const Trial *trial, Measure measure, const char *what)
{
	if (!trial->evaluation->unmatched)
		trial->evaluation->unmatched = describe_lack(trial, measure);
	if (!trial->evaluation->unmatched)
		trial->evaluation->unmatched = g_strdup_printf("it matches no %s", what);
}

/* Takes the reason, which may be NULL. */
static void note_doubt(const Trial *trial, char *reason)
{
	if (trial->evaluation->doubt)
		g_free(reason);
	else
		trial->evaluation->doubt = reason;
}

static void append_value(GString *out, const RsLimit *limit)
{
	if (limit->metric->subject == RS_OF_LATENCY)
		rs_append_duration(out, limit->amount);
	else if (limit->amount == RS_ANY_LOSS)
		g_string_append(out, "any");
	else if (limit->metric->subject == RS_OF_LOSS)
		rs_append_count(out, limit->amount);
	else
		g_string_append_printf(out, "%.3g%%", 100 * limit->share);
}

static void note_kept(const Trial *trial, const RsLimit *limit, const RsLimit *value)
{
	GString *kept = trial->evaluation->kept;

	g_string_append_printf(kept, "%s%s ", kept->len ? "; " : "", limit->metric->name);
	append_value(kept, value);
	append_value(g_string_append(kept, " of "), limit);
}

static RsCell as_number(const RsLimit *limit)
{
	return rs_real_if(limit->metric->subject != RS_OF_LATENCY,
			  limit->metric->subject == RS_OF_LOSS ? (double)limit->amount :
								 limit->share);
}

static void note_broken(Trial *trial, const RsLimit *limit, const RsLimit *value, const char *key,
			RsCell tid, const char *cause)
{
	bool is_time = limit->metric->subject == RS_OF_LATENCY;
	GString *broken = trial->evaluation->broken;

	RS_ROW(trial->base->sink, rs_text(trial->rule->name), rs_text(limit->metric->name),
	       rs_text(key), tid, rs_number_if(is_time, limit->amount),
	       rs_number_if(is_time, value->amount), as_number(limit), as_number(value),
	       rs_text(cause));
	if (trial->n_broken == MOST_SPELT_OUT)
		g_string_append(broken, "\nThe table violations has more.");
	if (trial->n_broken++ >= MOST_SPELT_OUT)
		return;
	g_string_append_printf(broken, "%s%s%s%s is ", broken->len ? "\n" : "", limit->metric->name,
			       key ? " of " : "", key ? key : "");
	append_value(broken, value);
	append_value(g_string_append(broken, ", over "), limit);
	g_string_append_c(broken, '.');
	if (!strstr(broken->str,
		    g_str_has_prefix(cause, OF_LONGEST) ? cause + strlen(OF_LONGEST) : cause))
		g_string_append_printf(broken, " %s", cause);
}

#define LONGEST_SQL "max(coalesce(max_ns, 0), coalesce(unfinished_max_ns, 0))"
#define TOTAL_SQL "(coalesce(sum_ns, 0) + coalesce(unfinished_sum_ns, 0))"

/* The least that the figure is, with each unfinished case as long as it was seen. For g_free(). */
static char *expression_of(const RsMetric *metric)
{
	switch (metric->statistic) {
	case RS_TOTAL:
		return g_strdup(TOTAL_SQL);
	case RS_MEAN:
		return g_strdup("max(coalesce(mean_ns, 0), " TOTAL_SQL " / (count + unfinished))");
	default:
		/* Among few cases, a percentile is the longest. */
		return g_strdup_printf(
			"CASE WHEN (count + unfinished) * %u < 1000 THEN " LONGEST_SQL
			" ELSE coalesce(%s_ns, 0) END",
			metric->tail, metric->name);
	}
}

enum {
	KEY,
	TID,
	VALUE,
	LONGEST,
	LONGEST_AT,
	IS_UNFINISHED
};

/* For g_free(). */
static char *explain(const Trial *trial, const RsLimit *limit, RsStatement *row)
{
	g_autofree char *lack = describe_lack(trial, DELAYS);
	g_autofree char *sentence =
		rs_db_text(trial->db,
			   "SELECT summary FROM delays WHERE key IS %Q AND dur_ns = %lld ORDER BY "
			   "start_ns = %lld DESC",
			   rs_db_column(row, KEY), sqlite3_column_int64(row, LONGEST),
			   sqlite3_column_int64(row, LONGEST_AT));
	bool is_unfinished = sqlite3_column_int(row, IS_UNFINISHED);
	GString *text;

	if (sentence)
		return g_strconcat(limit->metric->statistic == RS_MAXIMUM ? "" : OF_LONGEST,
				   sentence, NULL);
	text = g_string_new(is_unfinished ?
				    "The longest was still under way when the trace ended, after " :
				    "The longest took ");
	rs_append_duration(text, sqlite3_column_int64(row, LONGEST));
	if (!is_unfinished)
		rs_append_seconds(g_string_append(text, " from "),
				  sqlite3_column_int64(row, LONGEST_AT));
	g_string_append_printf(text, "%s%s", lack ? "; its cause is unknown: " : ".",
			       lack ? lack : "");
	return g_string_free(text, FALSE);
}

static void judge_latency_limit(Trial *trial, const RsLimit *limit)
{
	g_autofree char *expression = expression_of(limit->metric);
	g_autoptr(RsStatement) rows = rs_db_select(
		trial->db,
		"SELECT key, tid, %s AS value, " LONGEST_SQL ", max_at_ns, "
		"unfinished_max_ns > coalesce(max_ns, -1) FROM latency WHERE "
		"coalesce(max_ns, unfinished_max_ns) NOT NULL ORDER BY value DESC, rowid",
		expression);
	RsStatistic statistic = limit->metric->statistic;
	bool misses_short_calls = g_str_equal(trial->rule->kind, "function") &&
				  misses(trial->health[LATENCIES], RS_MISSES_SHORT_CALLS);
	bool may_be_less =
		misses_short_calls && (statistic == RS_MEAN || statistic == RS_PERCENTILE);

	if (misses_short_calls && statistic == RS_TOTAL)
		note_doubt(trial, rs_doubt_short_calls(limit));
	if (!trial->trace->allows_loss)
		note_doubt(trial, rs_doubt_missing_cases(trial->db, trial->rule, limit,
							 &trial->trace->loss));
	note_doubt(trial, rs_doubt_unfinished_cases(trial->db, limit));
	for (bool is_worst = true; rs_db_next(trial->db, rows); is_worst = false) {
		RsLimit value = { .metric = limit->metric,
				  .amount = sqlite3_column_int64(rows, VALUE) };
		g_autofree char *cause = NULL;

		if (value.amount <= limit->amount) {
			if (is_worst)
				note_kept(trial, limit, &value);
			return;
		}
		if (may_be_less) {
			note_doubt(trial, rs_doubt_short_calls(limit));
			return;
		}
		cause = explain(trial, limit, rows);
		note_broken(trial, limit, &value, rs_db_column(rows, KEY),
			    rs_db_cell(rows, TID, RS_COLUMN_ID), cause);
	}
}

/* Asks why the longest case of each key that breaks a limit took so long. */
static void ask_for_causes(GArray *queries, Trial *trial)
{
	const RsBudgetRule *rule = trial->rule;
	const RsLimit *limits = (const RsLimit *)(void *)rule->limits->data;
	int64_t shortest = INT64_MAX;
	RsQuestion *question;

	for (const RsLimit *limit = limits; limit < limits + rule->limits->len; limit++) {
		g_autofree char *expression = NULL;
		int64_t least;

		if (limit->metric->subject != RS_OF_LATENCY)
			continue;
		expression = expression_of(limit->metric);
		least = rs_db_number(trial->db,
				     "SELECT min(" LONGEST_SQL ") FROM latency WHERE %s > %lld",
				     expression, (long long)limit->amount);
		shortest = least ? MIN(shortest, least) : shortest;
	}
	if (shortest == INT64_MAX)
		return;
	question = ask_about_cases(queries, trial, DELAYS);
	question->why.worst_of_each = question->latency.has_over = true;
	question->latency.over = shortest - 1;
	question->why.delays = MOST_EXPLAINED;
}

static void judge_latencies(Trial *trial)
{
	const GArray *limits = trial->rule->limits;

	if (!rs_db_number(trial->db,
			  "SELECT count(coalesce(max_ns, unfinished_max_ns)) FROM latency"))
		note_unmatched(trial, LATENCIES, "case that the trace can measure");
	trial->evaluation->missing = rs_db_real(
		trial->db, "SELECT 1.0 * sum(excluded) / sum(excluded + count) FROM latency");
	for (unsigned int i = 0; i < limits->len && !trial->lacks[LATENCIES]; i++)
		if (g_array_index(limits, RsLimit, i).metric->subject == RS_OF_LATENCY)
			judge_latency_limit(trial, &g_array_index(limits, RsLimit, i));
}

/* "NAME 40%, NAME 30%." from rows of a name and a share. For g_free(). */
static char *list_largest(RsDatabase *db, const char *lead, RsStatement *rows)
{
	GString *text = g_string_new(lead);

	for (bool is_first = true; rs_db_next(db, rows); is_first = false)
		g_string_append_printf(text, "%s %s (%.0f%%)", is_first ? "" : ",",
				       rs_db_column(rows, 0), 100 * sqlite3_column_double(rows, 1));
	return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static bool misses_cpu_events(const RsHealth *health)
{
	for (unsigned int i = 0; i < health->len; i++) {
		const RsHealthNote *note = rs_health_note(health, i);

		if (note->kind == RS_HEALTH_INCONSISTENT ||
		    (note->kind == RS_HEALTH_NOT_RECORDED && note->cpu != RS_ANY_CPU))
			return true;
	}
	return false;
}

static void judge_cpu(Trial *trial, const RsLimit *limit)
{
	RsDatabase *db = trial->db;
	bool has_holes = misses_cpu_events(trial->health[LATENCIES]) ||
			 misses_cpu_events(trial->health[CPU_TIME]);
	bool shows_every_run = !has_holes && !misses(trial->trace->health, RS_MISSES_ARRIVALS);
	RsLimit value = { .metric = limit->metric };
	g_autoptr(RsStatement) tasks = NULL;
	g_autofree char *cause = NULL;

	if (!rs_db_number(db, "SELECT count(run_ns) FROM tasks WHERE tid")) {
		note_unmatched(trial, CPU_TIME, "task that the trace can measure");
		return;
	}
	/* Where loss is allowed, the time that is known stands for all of it. */
	if (trial->rule->task)
		value.share = rs_db_real(db, "SELECT total(run_ns) / (SELECT max(busy_ns + idle_ns "
					     "+ unknown_ns) FROM cpus) FROM tasks WHERE tid");
	else
		value.share = rs_db_real(
			db, "SELECT total(busy_ns) / total(busy_ns + idle_ns + %s) FROM cpus",
			trial->trace->allows_loss ? "0" : "unknown_ns");
	if (!trial->trace->allows_loss)
		note_doubt(trial, rs_doubt_cpu_share(db, limit, trial->rule->task, shows_every_run,
						     &trial->trace->loss));
	if (trial->trace->loss.has_loss || has_holes)
		trial->evaluation->missing =
			MAX(trial->evaluation->missing,
			    rs_db_real(db, "SELECT 1.0 * sum(unknown_ns) / sum(busy_ns + idle_ns + "
					   "unknown_ns) FROM cpus"));
	if (value.share <= limit->share) {
		note_kept(trial, limit, &value);
		return;
	}
	tasks = rs_db_select(db, "SELECT coalesce(comm, tid), 1.0 * sum(run_ns) / (SELECT "
				 "sum(run_ns) FROM tasks WHERE tid) AS share "
				 "FROM tasks WHERE tid GROUP BY 1 ORDER BY share DESC, 1 LIMIT 3");
	cause = list_largest(db, "The time went to", tasks);
	note_broken(trial, limit, &value, trial->rule->task, (RsCell){ .known = false }, cause);
}

static void judge_samples(Trial *trial, const RsLimit *limit)
{
	RsLimit worst = { .metric = limit->metric, .share = -1 };
	g_autoptr(RsStatement) rows = NULL;

	rows = rs_db_select(trial->db,
			    "SELECT function, 1.0 * total / (SELECT sum(self) FROM functions), "
			    "self, total FROM functions ORDER BY total DESC, rowid");
	while (rs_db_next(trial->db, rows)) {
		RsLimit value = { .metric = limit->metric,
				  .share = sqlite3_column_double(rows, 1) };
		const char *function = rs_db_column(rows, 0);
		g_autoptr(RsStatement) parts = NULL;
		g_autofree char *cause = NULL;

		if (!rs_name_matches(trial->rule->key, function))
			continue;
		worst.share = MAX(worst.share, value.share);
		if (value.share <= limit->share)
			break;
		parts = rs_db_select(trial->db,
				     "SELECT name, 1.0 * weight / %lld FROM "
				     "(SELECT 'itself' AS name, %lld AS weight UNION ALL "
				     "SELECT callee, total FROM edges WHERE caller = %Q) "
				     "WHERE weight ORDER BY weight DESC, name LIMIT 3",
				     sqlite3_column_int64(rows, 3), sqlite3_column_int64(rows, 2),
				     function);
		cause = list_largest(trial->db, "Its samples are in", parts);
		note_broken(trial, limit, &value, function, (RsCell){ .known = false }, cause);
	}
	if (worst.share < 0)
		note_unmatched(trial, SAMPLES, "function that has samples");
	else if (worst.share <= limit->share)
		note_kept(trial, limit, &worst);
	if (worst.share >= 0 && !trial->trace->allows_loss)
		note_doubt(trial, rs_doubt_sample_share(worst.share, limit, &trial->trace->loss));
}

static void judge_loss(Trial *trial, const RsLimit *limit)
{
	const RsTraceLoss *trace = trial->trace;
	RsLimit value = { .metric = limit->metric, .amount = trace->loss.lost };
	const RsHealthNote *largest = NULL;
	g_autofree char *cause = NULL;

	for (unsigned int i = 0; i < trace->health->len; i++) {
		const RsHealthNote *note = rs_health_note(trace->health, i);

		if (note->kind == RS_HEALTH_LOST_EVENTS &&
		    (!largest || note->count > largest->count))
			largest = note;
	}
	if (!largest || value.amount <= limit->amount) {
		note_kept(trial, limit, &value);
		return;
	}
	cause = largest->cpu == RS_ANY_CPU ?
			g_strconcat(largest->detail, ".", NULL) :
			g_strdup_printf("CPU %d: %s.", largest->cpu, largest->detail);
	note_broken(trial, limit, &value, NULL, (RsCell){ .known = false }, cause);
}

static void sum_loss(RsTraceLoss *trace, const GPtrArray *rules)
{
	const RsHealth *health = trace->health;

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

static void ask_for_measures(GArray *queries, Trial *trial)
{
	if (rs_rule_limit(trial->rule, RS_OF_LATENCY))
		ask_about_cases(queries, trial, LATENCIES);
	if (rs_rule_limit(trial->rule, RS_OF_CPU))
		ask(queries, trial, CPU_TIME)->latency.kinds = "wakeup";
	if (rs_rule_limit(trial->rule, RS_OF_SAMPLES))
		ask(queries, trial, SAMPLES)->callgraph.source = RS_STACKS_FROM_SAMPLES;
}

static bool judge(Trial *trial, GError **error)
{
	const RsLimit *cpu = rs_rule_limit(trial->rule, RS_OF_CPU);
	const RsLimit *samples = rs_rule_limit(trial->rule, RS_OF_SAMPLES);
	const RsLimit *loss = rs_rule_limit(trial->rule, RS_OF_LOSS);

	if (rs_rule_limit(trial->rule, RS_OF_LATENCY))
		judge_latencies(trial);
	if (cpu)
		judge_cpu(trial, cpu);
	if (samples)
		judge_samples(trial, samples);
	if (loss)
		judge_loss(trial, loss);
	return rs_db_is_sound(trial->db, error);
}

static bool measure_all(const RsCapture *capture, Trial *trials, unsigned int count, GError **error)
{
	g_autoptr(GArray) first = g_array_new(FALSE, FALSE, sizeof(RsQuery));
	g_autoptr(GArray) second = g_array_new(FALSE, FALSE, sizeof(RsQuery));
	RsQuery inventory = *trials->base;

	inventory.request.tables = TABLES("sources", "health");
	g_array_append_val(first, inventory);
	for (unsigned int i = 0; i < count; i++)
		ask_for_measures(first, &trials[i]);
	ask(first, trials, EVENT_COUNT);
	if (!rs_analyse_queries(capture, (RsQuery *)(void *)first->data, first->len, error))
		return false;
	for (unsigned int i = 0; i < count; i++)
		ask_for_causes(second, &trials[i]);
	return !second->len ||
	       rs_analyse_queries(capture, (RsQuery *)(void *)second->data, second->len, error);
}

bool rs_evaluate_rules(const RsQuery *base, const RsCapture *capture, const GPtrArray *rules,
		       RsTraceLoss *trace, RsEvaluation *evaluations, GError **error)
{
	g_autofree Trial *trials = g_new(Trial, rules->len);
	bool done;

	for (unsigned int i = 0; i < rules->len; i++) {
		trials[i] = (Trial){ .base = base,
				     .path = rs_capture_source(capture, 0)->path,
				     .trace = trace,
				     .rule = rules->pdata[i],
				     .evaluation = &evaluations[i] };
		init_trial(&trials[i]);
	}
	done = measure_all(capture, trials, rules->len, error);
	if (done) {
		sum_loss(trace, rules);
		trace->loss.events = rs_db_number(trials->db, "SELECT sum(events) FROM sources");
		base->sink->begin(base->sink, &rs_violations_table);
		for (unsigned int i = 0; done && i < rules->len; i++)
			done = judge(&trials[i], error);
		base->sink->end(base->sink, 0);
	}
	for (unsigned int i = 0; i < rules->len; i++)
		clear_trial(&trials[i]);
	return done;
}

void rs_evaluation_clear(RsEvaluation *evaluation)
{
	g_string_free(evaluation->kept, TRUE);
	g_string_free(evaluation->broken, TRUE);
	g_free(evaluation->unmatched);
	g_free(evaluation->doubt);
}
