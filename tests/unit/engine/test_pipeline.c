// SPDX-License-Identifier: GPL-2.0-or-later
/* With the tracker on a thread ahead of them, the passes see what they see on one thread. */
#include "base/map.h"
#include "engine/driver.h"
#include "support/analyse.h"
#include "support/kernel_events.h"

#define SEEDS 4
#define CPUS 3
#define MANY_INSTANCES 7 /* with all CPUs, they leave each stream only two blocks */
#define TIDS 300
#define STEPS 16000 /* enough for several blocks on each CPU, and to go round the ring */
#define SPACING 700

static const unsigned int job_counts[] = { 2, 3, 8 };

/* A tid that runs nowhere. */
static int pick_tid(const Trace *trace, GRand *random)
{
	int tid = g_rand_int_range(random, 1, TIDS);

	for (unsigned int cpu = 0; cpu < CPUS; cpu++)
		if (trace->running[cpu] == tid)
			return pick_tid(trace, random);
	return tid;
}

static void play_step(Trace *trace, GRand *random, uint64_t time)
{
	unsigned int cpu = (unsigned int)g_rand_int_range(random, 0, CPUS);
	int choice = g_rand_int_range(random, 0, 1000), tid = pick_tid(trace, random);
	int current = trace->running[cpu];
	g_autofree char *name = g_strdup_printf("name%d", g_rand_int_range(random, 0, 2000));

	if (choice < 500) {
		wake_for(trace, cpu, time, tid, cpu);
		emit_switch(trace, cpu, time + US, current, choice % 3 ? ASLEEP : PREEMPTED, tid);
	} else if (choice < 600) {
		emit_rename(trace, cpu, time, name);
	} else if (choice < 680) {
		emit_fork(trace, cpu, time, tid);
		emit_wake(trace, cpu, time, "sched_wakeup_new", tid);
	} else if (choice < 720) {
		emit_exec(trace, cpu, time, tid);
	} else if (choice < 780) {
		emit_exit(trace, cpu, time);
		emit_switch(trace, cpu, time, current, current ? DEAD : RUNNABLE, tid);
	} else if (choice < 900) {
		g_autofree char *begin = g_strconcat("B|3|", name, NULL);

		emit_marker(trace, cpu, time, choice % 2 ? begin : "E|3");
	} else if (choice < 998) {
		emit_tick(trace, cpu, time);
	} else {
		ring_lose(trace_ring(trace, cpu), 7);
	}
}

/* With an odd seed, one buffer ends long before the other. */
static RsCapture *import_random_trace(unsigned int seed)
{
	bool is_crowded = seed % 4 == 2;
	unsigned int cpus = is_crowded ? TRACE_MAX_CPUS : CPUS;
	g_autoptr(Trace) trace =
		kernel_trace_new(&(TraceConfig){ .container = AS_DAT_V7, .cpus = cpus });
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autofree char *name = g_strdup_printf("trace%u", seed);

	for (unsigned int i = 0; i < STEPS; i++) {
		if (seed % 2 && i == STEPS / 2)
			trace_add_instance(trace, "late", trace->instance->clock);
		play_step(trace, random, SECONDS + i * 10 * US);
	}
	for (unsigned int i = 0; is_crowded && i < MANY_INSTANCES; i++) {
		static const char *const names[MANY_INSTANCES] = {
			"a", "b", "c", "d", "e", "f", "g"
		};

		trace_add_instance(trace, names[i], trace->instance->clock);
		for (unsigned int cpu = 0; cpu < cpus; cpu++)
			emit_tick(trace, cpu, SECONDS + i * MS);
	}
	return import_file(trace_save(trace, name));
}

/* Sums up all that a pass can see at each batch. */
typedef struct {
	const RsRead *read;
	GThread *caller;
	uint64_t digest;
	unsigned int batches;
} Witness;

static void note(Witness *witness, uint64_t number, const char *text)
{
	witness->digest = rs_digest_add(witness->digest, number);
	if (text)
		witness->digest = rs_digest_add_text(witness->digest, text, strlen(text));
}

static void witness_batch(void *data, const RsBatch *batch)
{
	Witness *witness = data;
	const RsTasks *tasks = witness->read->tasks;

	expect(g_thread_self() == witness->caller);
	witness->batches++;
	note(witness, (uint64_t)witness->read->reading->end, NULL);
	for (RsTaskId id = 0; id < tasks->count; id++) {
		note(witness, (uint64_t)tasks->items[id].tid, rs_task_name(tasks, id));
		note(witness, (uint64_t)tasks->items[id].pid, NULL);
		note(witness, (uint64_t)rs_task_death(tasks, id).time, NULL);
	}
	for (size_t i = 0; i < batch->count; i++) {
		note(witness, (uint64_t)batch->events[i]->time + batch->events[i]->kind, NULL);
		note(witness, batch->events[i]->task, NULL);
	}
}

static bool can_write(G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
	return true;
}

static Witness witness_read(const RsCapture *capture, unsigned int jobs)
{
	RsRequest request = { .jobs = jobs, .always_pipelines = true };
	g_auto(RsRead) read = { 0 };
	Witness witness = { &read, g_thread_self(), 0, 0 };
	RsLook look = { .kinds = RS_KINDS_INTERVAL | RS_KINDS_BREAK | RS_KINDS_LIFETIME,
			.consume = witness_batch,
			.data = &witness };
	RsDriver driver;

	rs_driver_init(&driver, capture, &request, can_write, NULL);
	expect(rs_driver_read(&driver, &read, &look, false, NULL));
	rs_driver_clear(&driver);
	witness.read = NULL;
	return witness;
}

static void each_batch_comes_with_the_same_tasks(void)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(RsCapture) capture = import_random_trace(seed);
		Witness alone = witness_read(capture, 1);

		expect(alone.batches > 64);
		for (size_t i = 0; i < G_N_ELEMENTS(job_counts); i++) {
			set_case("seed %u, %u jobs", seed, job_counts[i]);
			expect(witness_read(capture, job_counts[i]).digest == alone.digest);
		}
	}
}

typedef struct {
	double cancel_at; /* a share of the progress, or 0 */
	uint64_t fail_at_row;
	unsigned int spacing;
} Ordeal;

typedef struct {
	RsCancel cancel;
	double cancel_at;
	GThread *caller;
} Watch;

static void on_progress(void *data, double fraction)
{
	Watch *watch = data;

	expect(g_thread_self() == watch->caller);
	if (watch->cancel_at > 0 && fraction >= watch->cancel_at)
		rs_cancel_trigger(&watch->cancel);
}

static char *answer(const RsCapture *capture, Query query, Ordeal ordeal, unsigned int jobs)
{
	g_autoptr(Result) result = result_new();
	Watch watch = { .cancel_at = ordeal.cancel_at, .caller = g_thread_self() };

	query.request.jobs = jobs;
	query.request.always_pipelines = true;
	query.request.seek =
		(RsSeekOptions){ .least_input = ordeal.spacing > 0, .spacing = ordeal.spacing };
	query.request.cancel = &watch.cancel;
	query.request.progress = on_progress;
	query.request.progress_data = &watch;
	result->fail_at_row = ordeal.fail_at_row;
	analyse_into(capture, &query, &result->sink, &result->error);
	if (ordeal.cancel_at > 0)
		expect_error(result, RS_ERROR_CANCELLED, "cancel");
	else if (ordeal.fail_at_row)
		expect_error(result, RS_ERROR_OUTPUT, "output");
	else
		g_assert_no_error(result->error);
	expect(result->rows > 0);
	return result_dump(result);
}

static void expect_same(const Query *query, Ordeal ordeal)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(RsCapture) capture = import_random_trace(seed);
		g_autofree char *alone = answer(capture, *query, ordeal, 1);

		for (size_t i = 0; i < G_N_ELEMENTS(job_counts); i++) {
			g_autofree char *together = NULL;

			set_case("seed %u, %u jobs", seed, job_counts[i]);
			together = answer(capture, *query, ordeal, job_counts[i]);
			expect(g_str_equal(together, alone));
		}
	}
}

static void tables_are_the_same(void)
{
	expect_same(QUERY("marks tasks latency worst delays causes",
			  .request.question.latency.kinds = "all"),
		    (Ordeal){ 0 });
}

static void tables_are_the_same_with_checkpoints(void)
{
	expect_same(QUERY("spans tasks latency worst delays causes", .task = "*",
			  .times = "+20ms,+30ms +100ms,+101ms"),
		    (Ordeal){ .spacing = SPACING });
}

static void a_cancelled_read_stops_at_the_same_row(void)
{
	expect_same(QUERY("spans"), (Ordeal){ .cancel_at = 0.7 });
	expect_same(QUERY("spans", .task = "*", .times = "+1ms,+150ms"),
		    (Ordeal){ .cancel_at = 0.85, .spacing = SPACING });
}

static void a_failed_output_stops_at_the_same_row(void)
{
	expect_same(QUERY("spans"), (Ordeal){ .fail_at_row = 1000 });
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(each_batch_comes_with_the_same_tasks),
		TEST(tables_are_the_same),
		TEST(tables_are_the_same_with_checkpoints),
		TEST(a_cancelled_read_stops_at_the_same_row),
		TEST(a_failed_output_stops_at_the_same_row),
	};

	return RUN_TESTS(argc, argv, "pipeline", tests);
}
