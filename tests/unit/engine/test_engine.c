// SPDX-License-Identifier: GPL-2.0-or-later
/* Threads: equal results for any number of them, and every way of stopping early. */
#include <pthread.h>

#include "support/analyse.h"
#include "support/schedule.h"

#define CPUS 6
#define STEPS 80000
#define STACK_FRAMES 200
#define STEPS_PER_STACK 20
#define TABLES "spans cpus tasks latency totals worst buffers functions"

static const unsigned int job_counts[] = { 1, 2, 8 };

/* Long stack records make many blocks cheaply. They come at equal times on all CPUs. */
static Bytes build_large_trace(const char *compression)
{
	g_autoptr(Trace) trace =
		TRACE(.container = AS_DAT_V7, .compression = compression, .cpus = CPUS);
	uint64_t frames[STACK_FRAMES] = { inside(trace, "f"), inside(trace, "g"), UINT64_MAX };

	schedule_free(schedule_play(trace, 1, STEPS, true));
	trace_add_instance(trace, "stacks", "local");
	for (uint64_t i = 0; i < STEPS / STEPS_PER_STACK; i++)
		emit_stack(trace, i % CPUS, SCHEDULE_START + i / CPUS * 100 * US, frames,
			   STACK_FRAMES);
	return trace_as_dat(trace);
}

static RsCapture *import_large_trace(bool compressed)
{
	static Bytes files[2];
	Bytes *file = &files[compressed];

	if (!file->array)
		*file = build_large_trace(compressed ? "zstd" : "none");
	return import_file(
		scratch_write(compressed ? "zstd" : "plain", file->array->data, file->array->len));
}

static char *dump_tables(const RsCapture *capture, unsigned int jobs)
{
	g_autoptr(Result) result = analyse_capture(capture, QUERY(TABLES, .request.jobs = jobs));

	g_assert_no_error(result->error);
	g_assert_cmpuint(result->rows, >, STEPS / 4);
	return result_dump(result);
}

static void results_do_not_depend_on_the_jobs(void)
{
	for (int compressed = 0; compressed < 2; compressed++) {
		g_autoptr(RsCapture) capture = import_large_trace(compressed);
		g_autofree char *alone = dump_tables(capture, job_counts[0]);

		for (size_t i = 1; i < G_N_ELEMENTS(job_counts); i++) {
			g_autofree char *together = dump_tables(capture, job_counts[i]);

			set_case("compressed %d, %u jobs", compressed, job_counts[i]);
			expect(g_str_equal(alone, together));
		}
	}
}

typedef struct {
	RsCancel cancel;
	GThread *caller;
	void (*halfway)(RsCancel *cancel); /* may be NULL */
	double last, last_before_end;
	unsigned int calls;
} Progress;

static void on_progress(void *data, double fraction)
{
	Progress *progress = data;

	expect(g_thread_self() == progress->caller);
	expect(fraction >= progress->last && fraction <= 1);
	if (progress->halfway && progress->last < 0.5 && fraction >= 0.5)
		progress->halfway(&progress->cancel);
	progress->last = fraction;
	progress->last_before_end = fraction < 1 ? fraction : progress->last_before_end;
	progress->calls++;
}

static Query watched(const char *tables, unsigned int jobs, Progress *progress)
{
	progress->caller = g_thread_self();
	return (Query){ .tables = tables,
			.request = { .jobs = jobs,
				     .cancel = &progress->cancel,
				     .progress = on_progress,
				     .progress_data = progress } };
}

static void progress_rises_to_one(void)
{
	g_autoptr(RsCapture) capture = import_large_trace(false);
	Progress progress = { 0 };
	Query query = watched("cpus", 2, &progress);
	g_autoptr(Result) result = analyse_capture(capture, &query);

	expect(!result->error && progress.last == 1);
	/* The other tests rely on many chances to stop. */
	expect(progress.calls > 3 * capture->streams->len);
}

static void check_cancelling(void (*halfway)(RsCancel *cancel))
{
	g_autoptr(RsCapture) capture = import_large_trace(false);

	for (size_t i = 0; i < G_N_ELEMENTS(job_counts); i++) {
		Progress progress = { .halfway = halfway };
		Query query = watched("cpus tasks", job_counts[i], &progress);
		g_autoptr(Result) result = NULL;

		set_case("%u jobs", job_counts[i]);
		if (!halfway)
			rs_cancel_trigger(&progress.cancel);
		result = analyse_capture(capture, &query);
		expect_error(result, RS_ERROR_CANCELLED, "cancel");
		expect_int(result->tables->len, 0);
		expect(progress.last_before_end < 0.75);
	}
}

static void cancelled_before_the_start(void)
{
	check_cancelling(NULL);
}

static void cancelled_by_the_progress_callback(void)
{
	check_cancelling(rs_cancel_trigger);
}

static void *trigger(void *cancel)
{
	rs_cancel_trigger(cancel);
	return NULL;
}

/* It polls before joining, so that the flag is read while the other thread writes it. */
static void trigger_in_another_thread(RsCancel *cancel)
{
	GThread *thread = g_thread_new("canceller", trigger, cancel);

	while (!rs_cancel_triggered(cancel))
		g_thread_yield();
	g_thread_join(thread);
}

static void cancelled_by_another_thread(void)
{
	check_cancelling(trigger_in_another_thread);
}

static void failing_sink_stops_the_work(void)
{
	g_autoptr(RsCapture) capture = import_large_trace(false);

	for (size_t i = 0; i < G_N_ELEMENTS(job_counts); i++) {
		Progress progress = { 0 };
		Query query = watched("spans cpus", job_counts[i], &progress);
		g_autoptr(Result) result = result_new();

		set_case("%u jobs", job_counts[i]);
		result->fail_at_row = 10;
		expect(!analyse_into(capture, &query, &result->sink, &result->error));
		expect_error(result, RS_ERROR_OUTPUT, "output");
		expect_int(result->tables->len, 1);
		expect(progress.last_before_end < 0.75);
	}
}

typedef struct {
	const RsCapture *capture;
	char *dump;
} Job;

static void *run_job(void *data)
{
	Job *job = data;

	job->dump = dump_tables(job->capture, 2);
	return NULL;
}

/* ThreadSanitizer sees what pthreads hand over, but not what GLib's own locks do. */
static void two_analyses_of_one_capture_at_once(void)
{
	g_autoptr(RsCapture) capture = import_large_trace(true);
	Job jobs[] = { { capture, NULL }, { capture, NULL } };
	g_autofree char *alone = NULL;
	pthread_t threads[G_N_ELEMENTS(jobs)];

	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
		g_assert_cmpint(pthread_create(&threads[i], NULL, run_job, &jobs[i]), ==, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
		pthread_join(threads[i], NULL);
	alone = dump_tables(capture, 1);
	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
		expect(g_str_equal(jobs[i].dump, alone));
		g_free(jobs[i].dump);
	}
}

static void unknown_table_is_wrong_usage(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = analyse(trace, QUERY("nonesuch"));

	expect_error(result, RS_ERROR_USAGE, "nonesuch");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(results_do_not_depend_on_the_jobs),   TEST(progress_rises_to_one),
		TEST(cancelled_before_the_start),	   TEST(cancelled_by_the_progress_callback),
		TEST(cancelled_by_another_thread),	   TEST(failing_sink_stops_the_work),
		TEST(two_analyses_of_one_capture_at_once), TEST(unknown_table_is_wrong_usage),
	};

	return RUN_TESTS(argc, argv, "engine", tests);
}
