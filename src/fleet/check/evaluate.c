// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/check/evaluate.h"

#include "base/text.h"
#include "fleet/sql/table_sink.h"
#include "import/common/per_task.h"
#include "state/tracing_thresh.h"

#define OF_LONGEST "The longest: "
#define MOST_EXPLAINED 1000 /* keys of one rule */
#define MOST_SPELT_OUT 10 /* in a rule's detail; `violations` has all */

typedef struct {
	const RsEvaluator *evaluator;
	const RsBudgetRule *rule;
	RsDatabase *db;
	RsSink *violations;
	RsEvaluation *evaluation;
	unsigned int n_broken;
	bool misses_cpu_events, misses_short_calls;
} Trial;

static bool tells_of(const RsHealth *health, const char *phrase)
{
	for (unsigned int i = 0; i < health->len; i++)
		if (rs_health_note(health, i)->kind == RS_HEALTH_NOT_RECORDED &&
		    strstr(rs_health_note(health, i)->detail, phrase))
			return true;
	return false;
}

/* Without the trace's path, which its row has. For g_free(). */
static char *as_one_line(const char *message, const char *path)
{
	GString *line = g_string_new(rs_without_path(message, path));

	g_string_replace(line, ".\n", ". ", 0);
	g_string_replace(line, "\n", ". ", 0);
	return g_string_free(line, FALSE);
}

/* Computes tables for the rule's task. Lacking the events is no error, and sets `lack`. */
static bool compute(Trial *trial, const char *const *tables, const RsQuestion *question,
		    char **lack, GError **error)
{
	g_autoptr(GArray) health = rs_health_new();
	g_auto(RsFilter) task = { 0 };
	RsRequest request = *trial->evaluator->request;
	g_autoptr(GError) failure = NULL;
	g_auto(RsTableSink) loader = { 0 };

	if (trial->rule && trial->rule->task)
		rs_filter_add_task(&task, trial->rule->task);
	request.filter.tasks = task.tasks;
	request.tables = tables;
	request.question = *question;
	request.skip_unanswerable = false;
	for (; *tables; tables++)
		rs_db_provide_table(trial->db, rs_find_table(NULL, *tables, NULL), false);
	rs_table_sink_init(&loader, trial->db, NULL);
	if (!rs_analyse(trial->evaluator->capture, &request, &loader.sink, health, &failure) &&
	    failure->code != RS_ERROR_MISSING) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	for (unsigned int i = 0; i < health->len; i++)
		trial->misses_cpu_events |=
			rs_health_note(health, i)->kind == RS_HEALTH_INCONSISTENT ||
			(rs_health_note(health, i)->kind == RS_HEALTH_NOT_RECORDED &&
			 rs_health_note(health, i)->cpu != RS_ANY_CPU);
	trial->misses_short_calls |= !g_strcmp0(question->latency.kinds, "function") &&
				     tells_of(health, RS_SHORT_CALLS_ARE_MISSING);
	if (failure && !*lack)
		*lack = as_one_line(failure->message,
				    rs_capture_source(trial->evaluator->capture, 0)->path);
	return rs_db_is_sound(trial->db, error);
}

#define TABLES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void note_unmatched(const Trial *trial, const char *what)
{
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

	RS_ROW(trial->violations, rs_text(trial->rule->name), rs_text(limit->metric->name),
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
static char *explain(const Trial *trial, const RsLimit *limit, RsStatement *row, const char *lack)
{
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

static void judge_latency_limit(Trial *trial, const RsLimit *limit, const char *lack)
{
	g_autofree char *expression = expression_of(limit->metric);
	g_autoptr(RsStatement) rows = rs_db_select(
		trial->db,
		"SELECT key, tid, %s AS value, " LONGEST_SQL ", max_at_ns, "
		"unfinished_max_ns > coalesce(max_ns, -1) FROM latency WHERE "
		"coalesce(max_ns, unfinished_max_ns) NOT NULL ORDER BY value DESC, rowid",
		expression);
	RsStatistic statistic = limit->metric->statistic;
	bool may_be_less =
		trial->misses_short_calls && (statistic == RS_MEAN || statistic == RS_PERCENTILE);

	if (trial->misses_short_calls && statistic == RS_TOTAL)
		note_doubt(trial, rs_doubt_short_calls(limit));
	if (!trial->evaluator->allows_loss)
		note_doubt(trial, rs_doubt_missing_cases(trial->db, trial->rule, limit,
							 &trial->evaluator->loss));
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
		cause = explain(trial, limit, rows, lack);
		note_broken(trial, limit, &value, rs_db_column(rows, KEY),
			    rs_db_cell(rows, TID, RS_COLUMN_ID), cause);
	}
}

static bool judge_latencies(Trial *trial, GError **error)
{
	const RsBudgetRule *rule = trial->rule;
	const RsLimit *limits = (const RsLimit *)(void *)rule->limits->data;
	RsQuestion question = trial->evaluator->request->question;
	const char *keys[] = { rule->key, NULL };
	g_autofree char *lack = NULL;
	int64_t shortest = INT64_MAX;

	question.latency.kinds = rule->kind;
	question.latency.wants_every_kind = false;
	question.latency.keys = rule->key ? keys : NULL;
	if (!compute(trial, TABLES("latency", "blind_spots"), &question,
		     &trial->evaluation->unmatched, error))
		return false;
	if (!rs_db_number(trial->db,
			  "SELECT count(coalesce(max_ns, unfinished_max_ns)) FROM latency"))
		note_unmatched(trial, "case that the trace can measure");
	trial->evaluation->missing = rs_db_real(
		trial->db, "SELECT 1.0 * sum(excluded) / sum(excluded + count) FROM latency");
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
	question.why.worst_of_each = question.latency.has_over = true;
	question.latency.over = shortest - 1;
	question.why.delays = MOST_EXPLAINED;
	if (shortest < INT64_MAX && !compute(trial, TABLES("delays"), &question, &lack, error))
		return false;
	for (const RsLimit *limit = limits; limit < limits + rule->limits->len; limit++)
		if (limit->metric->subject == RS_OF_LATENCY)
			judge_latency_limit(trial, limit, lack);
	return true;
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

static bool shows_every_run(const Trial *trial)
{
	return !trial->misses_cpu_events &&
	       !tells_of(trial->evaluator->health, RS_ARRIVALS_ARE_MISSING);
}

static bool judge_cpu(Trial *trial, const RsLimit *limit, GError **error)
{
	RsDatabase *db = trial->db;
	RsQuestion question = trial->evaluator->request->question;
	RsLimit value = { .metric = limit->metric };
	g_autoptr(RsStatement) tasks = NULL;
	g_autofree char *cause = NULL;

	question.latency.kinds = "wakeup";
	if (!compute(trial, TABLES("cpus", "tasks", "blind_spots"), &question,
		     &trial->evaluation->unmatched, error))
		return false;
	if (!rs_db_number(db, "SELECT count(run_ns) FROM tasks WHERE tid")) {
		note_unmatched(trial, "task that the trace can measure");
		return true;
	}
	/* Where loss is allowed, the time that is known stands for all of it. */
	if (trial->rule->task)
		value.share = rs_db_real(db, "SELECT total(run_ns) / (SELECT max(busy_ns + idle_ns "
					     "+ unknown_ns) FROM cpus) FROM tasks WHERE tid");
	else
		value.share = rs_db_real(
			db, "SELECT total(busy_ns) / total(busy_ns + idle_ns + %s) FROM cpus",
			trial->evaluator->allows_loss ? "0" : "unknown_ns");
	if (!trial->evaluator->allows_loss)
		note_doubt(trial,
			   rs_doubt_cpu_share(db, limit, trial->rule->task, shows_every_run(trial),
					      &trial->evaluator->loss));
	if (trial->evaluator->loss.has_loss || trial->misses_cpu_events)
		trial->evaluation->missing =
			MAX(trial->evaluation->missing,
			    rs_db_real(db, "SELECT 1.0 * sum(unknown_ns) / sum(busy_ns + idle_ns + "
					   "unknown_ns) FROM cpus"));
	if (value.share <= limit->share) {
		note_kept(trial, limit, &value);
		return true;
	}
	tasks = rs_db_select(db, "SELECT coalesce(comm, tid), 1.0 * sum(run_ns) / (SELECT "
				 "sum(run_ns) FROM tasks WHERE tid) AS share "
				 "FROM tasks WHERE tid GROUP BY 1 ORDER BY share DESC, 1 LIMIT 3");
	cause = list_largest(db, "The time went to", tasks);
	note_broken(trial, limit, &value, trial->rule->task, (RsCell){ .known = false }, cause);
	return true;
}

static bool judge_samples(Trial *trial, const RsLimit *limit, GError **error)
{
	RsQuestion question = trial->evaluator->request->question;
	RsLimit worst = { .metric = limit->metric, .share = -1 };
	g_autoptr(RsStatement) rows = NULL;

	question.callgraph.source = RS_STACKS_FROM_SAMPLES;
	if (!compute(trial, TABLES("functions", "edges"), &question, &trial->evaluation->unmatched,
		     error))
		return false;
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
		note_unmatched(trial, "function that has samples");
	else if (worst.share <= limit->share)
		note_kept(trial, limit, &worst);
	if (worst.share >= 0 && !trial->evaluator->allows_loss)
		note_doubt(trial,
			   rs_doubt_sample_share(worst.share, limit, &trial->evaluator->loss));
	return true;
}

static void judge_loss(Trial *trial, const RsLimit *limit)
{
	const RsEvaluator *evaluator = trial->evaluator;
	RsLimit value = { .metric = limit->metric, .amount = evaluator->loss.lost };
	const RsHealthNote *largest = NULL;
	g_autofree char *cause = NULL;

	for (unsigned int i = 0; i < evaluator->health->len; i++) {
		const RsHealthNote *note = rs_health_note(evaluator->health, i);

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

bool rs_evaluator_init(RsEvaluator *evaluator, const RsCapture *capture, const RsRequest *request,
		       const RsHealth *health, const GPtrArray *rules, GError **error)
{
	g_autoptr(RsDatabase) db = NULL;
	g_autofree char *lack = NULL;

	*evaluator = (RsEvaluator){ .capture = capture, .request = request, .health = health };
	for (unsigned int i = 0; i < rules->len; i++) {
		const RsLimit *limit = rs_rule_limit(rules->pdata[i], RS_OF_LOSS);

		evaluator->allows_loss |= limit && limit->amount;
	}
	for (unsigned int i = 0; i < health->len; i++) {
		const RsHealthNote *note = rs_health_note(health, i);

		if (note->kind != RS_HEALTH_LOST_EVENTS)
			continue;
		evaluator->loss.has_loss = true;
		evaluator->loss.is_uncounted |= note->count == RS_NO_COUNT || note->may_be_more;
		evaluator->loss.lost += CLAMP(note->count, 1, INT64_MAX / 2 - evaluator->loss.lost);
	}
	if (!evaluator->loss.has_loss)
		return true;
	db = rs_db_open(NULL, true);
	if (!compute(&(Trial){ .evaluator = evaluator, .db = db }, TABLES("sources"),
		     &request->question, &lack, error))
		return false;
	evaluator->loss.events = rs_db_number(db, "SELECT sum(events) FROM sources");
	return true;
}

bool rs_evaluate_rule(const RsEvaluator *evaluator, const RsBudgetRule *rule, RsSink *violations,
		      RsEvaluation *evaluation, GError **error)
{
	const RsLimit *cpu = rs_rule_limit(rule, RS_OF_CPU),
		      *samples = rs_rule_limit(rule, RS_OF_SAMPLES);
	g_autoptr(RsDatabase) db = rs_db_open(NULL, true);
	Trial trial = { evaluator, rule, db, violations, evaluation, 0, false, false };

	*evaluation = (RsEvaluation){ .kept = g_string_new(NULL), .broken = g_string_new(NULL) };
	rs_db_run(db, "BEGIN");
	if ((rs_rule_limit(rule, RS_OF_LATENCY) && !judge_latencies(&trial, error)) ||
	    (cpu && !judge_cpu(&trial, cpu, error)) ||
	    (samples && !judge_samples(&trial, samples, error)))
		return false;
	if (rs_rule_limit(rule, RS_OF_LOSS))
		judge_loss(&trial, rs_rule_limit(rule, RS_OF_LOSS));
	return rs_db_is_sound(db, error);
}

void rs_evaluation_clear(RsEvaluation *evaluation)
{
	if (!evaluation->kept)
		return;
	g_string_free(evaluation->kept, TRUE);
	g_string_free(evaluation->broken, TRUE);
	g_free(evaluation->unmatched);
	g_free(evaluation->doubt);
}
