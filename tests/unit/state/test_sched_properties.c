// SPDX-License-Identifier: GPL-2.0-or-later
/* Random schedules, held against what the generator knows to have happened. */
#include <inttypes.h>

#include "support/analyse.h"
#include "support/schedule.h"

#define SEEDS 40
#define STEPS 1000
#define EVERYTHING QUERY(SCHED_TABLES, .request.question.latency.worst_cases = STEPS)

typedef void (*Check)(const Trace *trace, const Schedule *schedule, Result *result);

static void for_each_seed(bool loses_events, Check check)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(Trace) trace =
			TRACE(.cpus = 1 + seed % 4, .layout.big_endian = seed % 3 == 0);
		g_autoptr(Schedule) schedule = schedule_play(trace, seed, STEPS, loses_events);
		g_autoptr(Result) result = analyse(trace, EVERYTHING);

		set_case("seed %u", seed);
		check(trace, schedule, result);
	}
}

static GArray *intervals_of(Result *result, const char *table)
{
	g_autoptr(GArray) tids = result_numbers(result, table, "tid");
	g_autoptr(GArray) cpus = result_numbers(result, table, "cpu");
	g_autoptr(GArray) starts = result_numbers(result, table, "start_ns");
	g_autoptr(GArray) lengths = result_numbers(result, table, "dur_ns");
	GArray *intervals = g_array_new(FALSE, FALSE, sizeof(Interval));

	for (unsigned int i = 0; i < tids->len; i++) {
		int64_t start = g_array_index(starts, int64_t, i);
		Interval interval = { (int)g_array_index(tids, int64_t, i),
				      g_array_index(cpus, int64_t, i), start,
				      start + g_array_index(lengths, int64_t, i) };

		g_array_append_val(intervals, interval);
	}
	return intervals;
}

static const Interval *find_enclosing(const GArray *truths, const Interval *part)
{
	for (unsigned int i = 0; i < truths->len; i++) {
		const Interval *truth = &g_array_index(truths, Interval, i);

		if (truth->tid == part->tid && truth->cpu == part->cpu &&
		    truth->start <= part->start && part->end <= truth->end)
			return truth;
	}
	return NULL;
}

/* Spans are true and do not overlap, and with the unknown time they fill each CPU. */
static void check_tiling(const Trace *trace, const Schedule *schedule, Result *result)
{
	g_autoptr(GArray) spans = intervals_of(result, "spans");
	int64_t reached[TRACE_MAX_CPUS] = { 0 }, busy[TRACE_MAX_CPUS] = { 0 },
		idle[TRACE_MAX_CPUS] = { 0 };

	for (unsigned int i = 0; i < spans->len; i++) {
		const Interval *span = &g_array_index(spans, Interval, i);

		expect(find_enclosing(schedule->spans, span));
		expect(span->start >= reached[span->cpu]);
		reached[span->cpu] = span->end;
		(span->tid ? busy : idle)[span->cpu] += span->end - span->start;
	}
	for (unsigned int cpu = 0; cpu < trace->config.cpus; cpu++) {
		g_autofree char *row = g_strdup_printf("cpus cpu=%u", cpu);

		expect_int(result_sum(result, row, "busy_ns"), busy[cpu]);
		expect_int(result_sum(result, row, "idle_ns"), idle[cpu]);
		expect_int(result_sum(result, row, "unknown_ns"),
			   schedule->end - SCHEDULE_START - busy[cpu] - idle[cpu]);
	}
	expect_int(result_sum(result, "tasks", "run_ns"), result_sum(result, "spans", "dur_ns"));
}

static void check_whole_tiling(const Trace *trace, const Schedule *schedule, Result *result)
{
	check_tiling(trace, schedule, result);
	expect_int(result_count(result, "spans"), schedule->spans->len);
	expect_int(result_sum(result, "cpus", "unknown_ns"), 0);
	/* A schedule may end in the middle of its longest wait, which gets a note. */
	expect_int(result_count(result, "health"),
		   result_count(result, "health kind=not_recorded"));
}

static void spans_tile_time(void)
{
	for_each_seed(false, check_whole_tiling);
}

static void check_tiling_with_gaps(const Trace *trace, const Schedule *schedule, Result *result)
{
	check_tiling(trace, schedule, result);
	expect(result_sum(result, "cpus", "unknown_ns") > 0);
	expect(result_count(result, "spans") > schedule->spans->len / 2);
	expect_rows(result, "health kind=inconsistent", "detail", "");
}

static void spans_tile_time_around_loss(void)
{
	for_each_seed(true, check_tiling_with_gaps);
}

static void check_totals(G_GNUC_UNUSED const Trace *trace, const Schedule *schedule, Result *result)
{
	static const char *const columns[N_ACTIVITIES] = { "run_ns", "runnable_ns", "sleep_ns",
							   "blocked_ns" };

	for (int tid = 1; tid <= SCHEDULE_TASKS; tid++) {
		const TaskModel *task = &schedule->tasks[tid];
		g_autofree char *totals = g_strdup_printf("tasks tid=%d", tid);
		g_autofree char *waits = g_strdup_printf("latency tid=%d", tid);

		for (Activity activity = RUNS; activity < N_ACTIVITIES; activity++)
			expect_int(result_sum(result, totals, columns[activity]),
				   task->time_in[activity]);
		expect_int(result_sum(result, totals, "switches"), task->switches);
		expect_int(result_sum(result, totals, "preemptions"), task->preemptions);
		expect_int(result_sum(result, waits, "count"), task->wakeups);
		expect_int(result_sum(result, waits, "max_ns"), task->longest_wakeup);
	}
	expect_int(result_sum(result, "totals", "count"), schedule->wakeups->len);
}

static void task_totals_match_the_model(void)
{
	for_each_seed(false, check_totals);
}

static void check_wakeups(G_GNUC_UNUSED const Trace *trace, const Schedule *schedule,
			  Result *result)
{
	g_autoptr(GArray) waits = intervals_of(result, "worst");

	expect(waits->len > 0);
	for (unsigned int i = 0; i < waits->len; i++) {
		const Interval *wait = &g_array_index(waits, Interval, i);
		const Interval *truth = find_enclosing(schedule->wakeups, wait);

		expect_int(truth ? truth->start : 0, wait->start);
		expect_int(truth ? truth->end : 0, wait->end);
	}
}

static void loss_invents_no_wakeup(void)
{
	for_each_seed(true, check_wakeups);
}

static void check_windows(const Trace *trace, const Schedule *schedule, Result *whole)
{
	static const char *const sums[][2] = {
		{ "cpus", "busy_ns" },	 { "cpus", "idle_ns" },	    { "cpus", "unknown_ns" },
		{ "cpus", "switches" },	 { "tasks", "run_ns" },	    { "tasks", "runnable_ns" },
		{ "tasks", "sleep_ns" }, { "tasks", "blocked_ns" }, { "tasks", "migrations" },
		{ "totals", "count" },	 { "totals", "excluded" },
	};
	/* One cut falls exactly on a switch. */
	int64_t first = g_array_index(schedule->spans, Interval, 50).end,
		second = schedule->end / 2;
	g_autofree char *outer_times =
		g_strdup_printf(",%" PRId64 "ns %" PRId64 "ns,", first, second);
	g_autofree char *inner_times =
		g_strdup_printf("%" PRId64 "ns,%" PRId64 "ns", first, second);
	g_autoptr(Result) outer = analyse(trace, QUERY(SCHED_TABLES, .times = outer_times));
	g_autoptr(Result) inner = analyse(trace, QUERY(SCHED_TABLES, .times = inner_times));

	expect(result_sum(inner, "cpus", "busy_ns") > 0 &&
	       result_sum(outer, "cpus", "busy_ns") > 0);
	for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
		expect_at(G_STRLOC, sums[i][1],
			  result_sum(outer, sums[i][0], sums[i][1]) +
				  result_sum(inner, sums[i][0], sums[i][1]),
			  result_sum(whole, sums[i][0], sums[i][1]));
}

static void time_windows_add_up(void)
{
	for_each_seed(true, check_windows);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(spans_tile_time),
		TEST(spans_tile_time_around_loss),
		TEST(task_totals_match_the_model),
		TEST(loss_invents_no_wakeup),
		TEST(time_windows_add_up),
	};

	return RUN_TESTS(argc, argv, "sched_properties", tests);
}
