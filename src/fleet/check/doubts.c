// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/check/doubts.h"

#include <math.h>

#include "base/text.h"

#define OF_UNKNOWN_LENGTH "events are missing for a time of unknown length"

/* Cases that were not measured, at their worst. Any of these may be infinite. */
typedef struct {
	double count, longest, sum;
} Unmeasured;

enum {
	KEY,
	COUNT,
	SUM,
	MOST_OVER,
	OTHERS,
	OTHERS_LONGEST,
	OTHERS_SUM
};

/* `others` is the start of three columns' names. The percentiles bound the cases over the limit. */
static RsStatement *select_keys(RsDatabase *db, const RsLimit *limit, const char *others)
{
	return rs_db_select(
		db,
		"SELECT key, count + unfinished, coalesce(sum_ns, 0) + coalesce(unfinished_sum_ns, "
		"0), CASE WHEN coalesce(max_ns, 0) <= l THEN 0 WHEN p999_ns <= l THEN count / 1000 "
		"WHEN p99_ns <= l THEN count / 100 WHEN p90_ns <= l THEN count / 10 ELSE count / 2 "
		"END + CASE WHEN unfinished_max_ns > l THEN unfinished ELSE 0 END, %s, %s_max_ns, "
		"%s_sum_ns FROM latency, (SELECT %lld AS l) ORDER BY 6 DESC, latency.rowid",
		others, others, others, (long long)limit->amount);
}

static bool has_room_for(const RsLimit *limit, double cases, double over)
{
	return over <= floor(cases * limit->metric->tail / 1000);
}

static bool may_break(const RsLimit *limit, RsStatement *row, const Unmeasured *more)
{
	double most = (double)limit->amount, count = sqlite3_column_double(row, COUNT),
	       sum = sqlite3_column_double(row, SUM) + more->sum;
	/* Each case over the limit uses up that much of the missing time. */
	double over = fmin(more->count, floor(more->sum / fmax(most, 1)));

	if (limit->metric->statistic == RS_TOTAL)
		return sum > most;
	if (more->longest <= most)
		return false;
	if (limit->metric->statistic == RS_MEAN)
		return sum > most * (count + 1);
	return isinf(over) ||
	       !has_room_for(limit, count + over, sqlite3_column_double(row, MOST_OVER) + over);
}

/* A gap at either end of the trace has no known length, and neither has loss without a time. */
static bool is_unbounded(RsDatabase *db, const RsLoss *loss)
{
	return loss->has_loss && rs_db_number(db, "SELECT open_ended OR NOT gaps FROM blind_spots");
}

static Unmeasured find_hidden(RsDatabase *db, const RsLoss *loss)
{
	g_autoptr(RsStatement) row = rs_db_select(db, "SELECT max_ns, sum_ns FROM blind_spots");
	double count = loss->has_loss && !loss->is_uncounted ? (double)loss->lost : INFINITY;

	if (is_unbounded(db, loss))
		return (Unmeasured){ count, INFINITY, INFINITY };
	if (!rs_db_next(db, row) || !sqlite3_column_int64(row, 0))
		return (Unmeasured){ 0 };
	return (Unmeasured){ count, sqlite3_column_double(row, 0),
			     sqlite3_column_type(row, 1) == SQLITE_NULL ?
				     INFINITY :
				     sqlite3_column_double(row, 1) };
}

static char *blame_gaps(const RsLimit *limit, const Unmeasured *hidden)
{
	GString *text = g_string_new(NULL);

	if (isinf(hidden->longest)) {
		g_string_assign(text, OF_UNKNOWN_LENGTH);
	} else {
		g_string_assign(text, "missing events may hide a case of up to ");
		rs_append_duration(text, (int64_t)hidden->longest);
	}
	g_string_append_printf(text, ", which could break %s", limit->metric->name);
	return g_string_free(text, FALSE);
}

static char *blame_case(const RsLimit *limit, RsStatement *row, const char *what)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "a case of %s %s ", rs_db_column(row, KEY), what);
	rs_append_duration(text, sqlite3_column_int64(row, OTHERS_LONGEST));
	g_string_append_printf(text, ", which could break %s", limit->metric->name);
	return g_string_free(text, FALSE);
}

static bool names_one(const char *pattern)
{
	return pattern && !strpbrk(pattern, "*?");
}

char *rs_doubt_missing_cases(RsDatabase *db, const RsBudgetRule *rule, const RsLimit *limit,
			     const RsLoss *loss)
{
	g_autoptr(RsStatement) rows = select_keys(db, limit, "excluded");
	Unmeasured hidden = find_hidden(db, loss);
	bool has_key = false;

	while (rs_db_next(db, rows)) {
		double excluded = sqlite3_column_double(rows, OTHERS_LONGEST);
		Unmeasured all = { hidden.count + sqlite3_column_double(rows, OTHERS),
				   fmax(hidden.longest, excluded),
				   hidden.sum + sqlite3_column_double(rows, OTHERS_SUM) };

		has_key = names_one(rule->task) || names_one(rule->key);
		if (may_break(limit, rows, &all))
			return excluded > hidden.longest ?
				       blame_case(limit, rows, "is excluded, and may have lasted") :
				       blame_gaps(limit, &hidden);
	}
	/* A hidden case may be the only one of its key, and is then its every statistic. */
	return !has_key && hidden.longest > (double)limit->amount ? blame_gaps(limit, &hidden) :
								    NULL;
}

/* The table says how long the longest of them is, but not how many are over the limit. */
char *rs_doubt_unfinished_cases(RsDatabase *db, const RsLimit *limit)
{
	g_autoptr(RsStatement) rows = select_keys(db, limit, "unfinished");

	while (limit->metric->statistic == RS_PERCENTILE && rs_db_next(db, rows))
		if (sqlite3_column_int64(rows, OTHERS_LONGEST) > limit->amount &&
		    !has_room_for(limit, sqlite3_column_double(rows, COUNT),
				  sqlite3_column_double(rows, MOST_OVER)))
			return blame_case(limit, rows, "was still under way at the end, after");
	return NULL;
}

char *rs_doubt_short_calls(const RsLimit *limit)
{
	return g_strdup_printf("tracing_thresh left out the shorter calls, which could %s %s",
			       limit->metric->statistic == RS_TOTAL ? "break" : "lower",
			       limit->metric->name);
}

static char *doubt_share(const char *cause, double most, const RsLimit *limit)
{
	if (most <= limit->share)
		return NULL;
	return g_strdup_printf("%s could lift %s to %.3g%%", cause, limit->metric->name,
			       100 * most);
}

char *rs_doubt_cpu_share(RsDatabase *db, const RsLimit *limit, bool of_tasks, bool shows_every_run,
			 const RsLoss *loss)
{
	int64_t length = rs_db_number(db, "SELECT max(busy_ns + idle_ns + unknown_ns) FROM cpus");
	double unknown = rs_db_real(db, "SELECT total(unknown_ns) FROM cpus");
	double n_cpus = rs_db_real(db, "SELECT count(*) FROM cpus");
	double used = rs_db_real(db, of_tasks ? "SELECT total(run_ns) FROM tasks WHERE tid" :
						"SELECT total(busy_ns) FROM cpus");

	if (limit->share >= (of_tasks ? n_cpus : 1))
		return NULL;
	if (is_unbounded(db, loss))
		return g_strdup(OF_UNKNOWN_LENGTH ", which could break cpu_share");
	/*
	 * Without a gap, a task that has been seen to switch ran only where its spans say. The
	 * unknown time is then its own only while its state is unknown too. If none of its runs
	 * can be missing, it was off its CPU from each switch to the next, asleep or not.
	 */
	if (of_tasks && !rs_db_number(db, "SELECT gaps FROM blind_spots"))
		unknown = fmin(
			unknown,
			rs_db_real(db,
				   "SELECT total(%lld - run_ns - coalesce(runnable_ns, 0) - "
				   "coalesce(sleep_ns, 0) - coalesce(blocked_ns, 0) - CASE WHEN %d "
				   "AND switches THEN unknown_ns ELSE 0 END) FROM tasks WHERE tid",
				   (long long)length, shows_every_run));
	return doubt_share("time in which a CPU's task is unknown",
			   (used + unknown) / fmax((double)length * (of_tasks ? 1 : n_cpus), 1),
			   limit);
}

char *rs_doubt_sample_share(double share, const RsLimit *limit, const RsLoss *loss)
{
	double lost = (double)loss->lost / (double)MAX(loss->lost + loss->events, 1);

	return doubt_share("lost samples", loss->is_uncounted ? 1 : share * (1 - lost) + lost,
			   limit);
}
