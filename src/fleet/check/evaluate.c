// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/check/evaluate.h"

#include "base/text.h"

#define OF_LONGEST "The longest: "
#define MOST_SPELT_OUT 10 /* in a rule's detail; `violations` has all */
/* With a larger part of the events or the cases missing, the worst may well be among them. */
#define MOST_MISSING 0.1

static bool misses(const RsHealth *health, RsBlindness blindness)
{
	for (unsigned int i = 0; i < health->len; i++)
		if (rs_health_note(health, i)->blindness == blindness)
			return true;
	return false;
}

/* As one line, and without the trace's path, which its row has. NULL, or for g_free(). */
static char *describe_lack(const RsTrial *trial, RsRuleMeasure measure)
{
	GString *line;

	if (!trial->lacks[measure])
		return NULL;
	line = g_string_new(rs_without_path(trial->lacks[measure]->message, trial->trace->path));
	g_string_replace(line, ".\n", ". ", 0);
	g_string_replace(line, "\n", ". ", 0);
	return g_string_free(line, FALSE);
}

static void note_unmatched(RsTrial *trial, RsRuleMeasure measure, const char *what)
{
	if (!trial->unmatched)
		trial->unmatched = describe_lack(trial, measure);
	if (!trial->unmatched)
		trial->unmatched = g_strdup_printf("it matches no %s", what);
}

/* Takes the reason, which may be NULL. */
static void note_doubt(RsTrial *trial, char *reason)
{
	if (trial->doubt)
		g_free(reason);
	else
		trial->doubt = reason;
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

static void note_kept(const RsTrial *trial, const RsLimit *limit, const RsLimit *value)
{
	GString *kept = trial->kept;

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

static void note_broken(RsTrial *trial, const RsLimit *limit, const RsLimit *value, const char *key,
			RsCell tid, const char *cause)
{
	bool is_time = limit->metric->subject == RS_OF_LATENCY;
	GString *broken = trial->broken;

	RS_ROW(trial->trace->sink, rs_text(trial->rule->name), rs_text(limit->metric->name),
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
static char *explain(const RsTrial *trial, const RsLimit *limit, RsStatement *row)
{
	g_autofree char *lack = describe_lack(trial, RS_MEASURE_DELAYS);
	g_autofree char *sentence =
		rs_db_text(trial->trace->db,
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

static void judge_latency_limit(RsTrial *trial, const RsLimit *limit)
{
	g_autofree char *expression = expression_of(limit->metric);
	g_autoptr(RsStatement) rows = rs_db_select(
		trial->trace->db,
		"SELECT key, tid, %s AS value, " LONGEST_SQL ", max_at_ns, "
		"unfinished_max_ns > coalesce(max_ns, -1) FROM latency WHERE "
		"coalesce(max_ns, unfinished_max_ns) NOT NULL ORDER BY value DESC, rowid",
		expression);
	RsStatistic statistic = limit->metric->statistic;
	bool misses_short_calls =
		g_str_equal(trial->rule->kind, "function") &&
		misses(trial->health[RS_MEASURE_LATENCIES], RS_MISSES_SHORT_CALLS);
	bool may_be_less =
		misses_short_calls && (statistic == RS_MEAN || statistic == RS_PERCENTILE);

	if (misses_short_calls && statistic == RS_TOTAL)
		note_doubt(trial, rs_doubt_short_calls(limit));
	if (!trial->trace->allows_loss)
		note_doubt(trial, rs_doubt_missing_cases(trial->trace->db, trial->rule, limit,
							 &trial->trace->loss));
	note_doubt(trial, rs_doubt_unfinished_cases(trial->trace->db, limit));
	for (bool is_worst = true; rs_db_next(trial->trace->db, rows); is_worst = false) {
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

int64_t rs_trial_count_culprits(const RsTrial *trial)
{
	const RsBudgetRule *rule = trial->rule;
	int64_t count = 0;

	for (unsigned int i = 0; i < rule->limits->len; i++) {
		const RsLimit *limit = &g_array_index(rule->limits, RsLimit, i);
		g_autofree char *expression = NULL;
		int64_t needed;

		if (limit->metric->subject != RS_OF_LATENCY)
			continue;
		expression = expression_of(limit->metric);
		needed = rs_db_number(
			trial->trace->db,
			"WITH own AS (SELECT " LONGEST_SQL " AS longest, %s AS value "
			"FROM latency WHERE trace = %Q) SELECT count(*) FROM own WHERE "
			"longest >= (SELECT min(longest) FROM own WHERE value > %lld)",
			expression, rule->name, (long long)limit->amount);
		count = MAX(count, needed);
	}
	return count;
}

static void judge_latencies(RsTrial *trial)
{
	const GArray *limits = trial->rule->limits;

	if (!rs_db_number(trial->trace->db,
			  "SELECT count(coalesce(max_ns, unfinished_max_ns)) FROM latency"))
		note_unmatched(trial, RS_MEASURE_LATENCIES, "case that the trace can measure");
	trial->missing =
		rs_db_real(trial->trace->db,
			   "SELECT 1.0 * sum(excluded) / sum(excluded + count) FROM latency");
	for (unsigned int i = 0; i < limits->len && !trial->lacks[RS_MEASURE_LATENCIES]; i++)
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

static void judge_cpu(RsTrial *trial, const RsLimit *limit)
{
	RsDatabase *db = trial->trace->db;
	bool has_holes = misses_cpu_events(trial->health[RS_MEASURE_LATENCIES]) ||
			 misses_cpu_events(trial->health[RS_MEASURE_CPU_TIME]);
	bool shows_every_run = !has_holes && !misses(trial->trace->health, RS_MISSES_ARRIVALS);
	RsLimit value = { .metric = limit->metric };
	g_autoptr(RsStatement) tasks = NULL;
	g_autofree char *cause = NULL;

	if (!rs_db_number(db, "SELECT count(run_ns) FROM tasks WHERE tid")) {
		note_unmatched(trial, RS_MEASURE_CPU_TIME, "task that the trace can measure");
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
		trial->missing =
			MAX(trial->missing,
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

static void judge_samples(RsTrial *trial, const RsLimit *limit)
{
	RsLimit worst = { .metric = limit->metric, .share = -1 };
	g_autoptr(RsStatement) rows = NULL;

	rows = rs_db_select(trial->trace->db,
			    "SELECT function, 1.0 * total / (SELECT sum(self) FROM functions), "
			    "self, total FROM functions ORDER BY total DESC, rowid");
	while (rs_db_next(trial->trace->db, rows)) {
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
		parts = rs_db_select(trial->trace->db,
				     "SELECT name, 1.0 * weight / %lld FROM "
				     "(SELECT 'itself' AS name, %lld AS weight UNION ALL "
				     "SELECT callee, total FROM edges WHERE caller = %Q) "
				     "WHERE weight ORDER BY weight DESC, name LIMIT 3",
				     sqlite3_column_int64(rows, 3), sqlite3_column_int64(rows, 2),
				     function);
		cause = list_largest(trial->trace->db, "Its samples are in", parts);
		note_broken(trial, limit, &value, function, (RsCell){ .known = false }, cause);
	}
	if (worst.share < 0)
		note_unmatched(trial, RS_MEASURE_SAMPLES, "function that has samples");
	else if (worst.share <= limit->share)
		note_kept(trial, limit, &worst);
	if (worst.share >= 0 && !trial->trace->allows_loss)
		note_doubt(trial, rs_doubt_sample_share(worst.share, limit, &trial->trace->loss));
}

static void judge_loss(RsTrial *trial, const RsLimit *limit)
{
	const RsCheckedTrace *trace = trial->trace;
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

void rs_trial_judge(RsTrial *trial)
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
}

/* Why keeping the limits proves nothing, or NULL. For g_free(). */
static char *find_doubt(const RsTrial *trial)
{
	const RsCheckedTrace *trace = trial->trace;
	const RsLimit *loss = rs_rule_limit(trial->rule, RS_OF_LOSS);
	double lost =
		(double)trace->loss.lost / (double)MAX(trace->loss.lost + trace->loss.events, 1);

	if (trace->health->len && rs_health_is_damage(rs_health_note(trace->health, 0)))
		return g_strdup(rs_health_note(trace->health, 0)->detail);
	if (trace->is_strict && trace->loss.has_loss)
		return g_strdup("events were lost, which --strict does not allow");
	if (loss && loss->amount != RS_ANY_LOSS && trace->loss.is_uncounted)
		return g_strdup("the trace does not say how many events it lost in all");
	if (trial->doubt)
		return g_strdup(trial->doubt);
	if (trace->loss.has_loss && trace->allows_loss)
		return NULL;
	if (lost > MOST_MISSING)
		return g_strdup_printf(
			"%.0f%% of the events were lost; a rule with lost_events can allow that",
			100 * lost);
	if (trial->missing > MOST_MISSING)
		return g_strdup_printf("missing events spoil %.0f%% of what it measures",
				       100 * trial->missing);
	return NULL;
}

void rs_trial_emit_verdict(const RsTrial *trial)
{
	g_autofree char *doubt = find_doubt(trial);
	const char *verdict = "pass", *detail = trial->kept->str;
	g_autofree char *both = NULL;

	if (trial->broken->len) {
		verdict = "fail";
		detail = trial->broken->str;
	} else if (doubt) {
		/* What the rule is about may be among the missing events. */
		verdict = "unjudged";
		both = g_strjoin("; ", doubt, trial->unmatched, NULL);
		detail = both;
	} else if (trial->unmatched) {
		verdict = "unmatched";
		detail = trial->unmatched;
	}
	RS_ROW(trial->trace->sink, rs_text(trial->rule->name), rs_text(verdict), rs_text(detail));
}
