// SPDX-License-Identifier: GPL-2.0-or-later
/* Records that ftrace's pages lack without a flag that says so. */
#include "support/kernel_events.h"
#include "support/store.h"

/* The statistics are those of the last CPU. */
static Result *analyse_with_stats(Trace *trace, const char *stats, const char *tables)
{
	unsigned int cpu = trace->config.cpus - 1;
	g_autofree char *option = g_strdup_printf("CPU: %u\n%s", cpu, stats);
	g_autofree char *file = g_strdup_printf("input/per_cpu/cpu%u/stats", cpu);
	const char *path;

	scratch_remove("input");
	trace_add_text_option(trace, OPTION_CPUSTAT, option);
	path = trace_save(trace, "input");
	if (trace->config.container == AS_DIRECTORY)
		scratch_write(file, stats, strlen(stats));
	return analyse_and_store(path, QUERY(tables));
}

static void trimmed_cpu_is_unknown_before_its_first_record(void)
{
	static const struct {
		const char *stats, *idle_and_unknown, *note;
	} cases[] = {
		{ "entries: 0\nread events: 2\n", "300 0", "" },
		{ "entries: 9\nread events: 0\n", "300 0", "" },
		{ "entries: 9\nread events: 2\n", "300 0", "" },
		{ "entries: 0\nread events: 9\n", "0 300", "1 7" },
	};

	for (Container container = AS_DAT_V6; container <= AS_DIRECTORY; container++) {
		for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
			g_autoptr(Trace) trace = TRACE(.container = container, .cpus = 2);
			g_autoptr(Result) result = NULL;

			set_case("container %d, case %zu", container, i);
			emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
			emit_switch(trace, 1, 400, IDLE, RUNNABLE, 20);
			emit_switch(trace, 1, 500, 20, ASLEEP, IDLE);
			result = analyse_with_stats(trace, cases[i].stats, "cpus");
			expect_rows(result, "cpus cpu=1", "idle_ns unknown_ns",
				    cases[i].idle_and_unknown);
			expect_rows(result, "health cpu=1", "cpu count", cases[i].note);
		}
	}
}

/* Its first record is so soon after the other CPU's that only its size gives it away. */
static void large_trimmed_cpu(void)
{
	for (int is_trimmed = 0; is_trimmed <= 1; is_trimmed++) {
		g_autoptr(Trace) trace = TRACE(.cpus = 2);
		g_autoptr(Result) result = NULL;

		emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
		for (uint64_t i = 0; i < 20000; i++) {
			emit_switch(trace, 1, 400 + 2 * i, IDLE, RUNNABLE, 20);
			emit_switch(trace, 1, 401 + 2 * i, 20, ASLEEP, IDLE);
		}
		result = analyse_with_stats(
			trace, is_trimmed ? "read events: 90000\n" : "read events: 40000\n",
			"cpus");
		expect_rows(result, "cpus cpu=1", "unknown_ns", is_trimmed ? "300" : "0");
	}
}

static void cpu_that_was_trimmed_to_nothing_hides_runs(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, 10, PREEMPTED, 20);
	emit_switch(trace, 0, 900, 20, ASLEEP, 10);
	result = analyse_with_stats(trace, "read events: 5\n", "tasks");
	expect_rows(result, "tasks tid=10", "unknown_ns", "800");
}

/* Task 10 waits from the end of a full page to the start of the next. Returns the records. */
static unsigned int wait_across_pages(Trace *trace)
{
	const Ring *ring = trace_ring(trace, 0);

	emit_switch(trace, 0, 100, 10, ASLEEP, 20);
	emit_waking(trace, 0, 200, 11);
	emit_switch(trace, 0, 230, 20, ASLEEP, 11);
	while (ring->used < ring->layout.page_size - 100)
		emit_tick(trace, 0, 300);
	emit_waking(trace, 0, 400, 10);
	ring_open_page(trace_ring(trace, 0), 9000);
	emit_switch(trace, 0, 9000, 11, ASLEEP, 10);
	return ring->records->len;
}

static void drops_are_wherever_they_can_have_been(void)
{
	for (Container container = AS_DAT_V6; container <= AS_DIRECTORY; container++) {
		/* Unless a reader made room, the buffer stayed full from the first drop on. */
		for (int was_read = 0; was_read <= 1; was_read++) {
			g_autoptr(Trace) trace = TRACE(.container = container, .cpus = 1);
			g_autofree char *stats = g_strdup_printf(
				"%s: %u\ndropped events: 40\n",
				was_read ? "read events" : "entries", wait_across_pages(trace));
			g_autoptr(Result) result = analyse_with_stats(trace, stats, "totals");

			set_case("container %d, read %d", container, was_read);
			expect_rows(result, "totals", "count excluded max_ns",
				    was_read ? "1 1 30" : "2 0 8600");
			expect_rows(result, "health", "kind count", "lost_events 40");
		}
	}
}

static void page_of_zeros_is_a_gap_wherever_it_is(void)
{
	for (size_t page = 0; page < 3; page++) {
		g_autoptr(Trace) trace = TRACE(.cpus = 2);
		Ring *ring = trace_ring(trace, 1);
		g_autoptr(Result) result = NULL;

		set_case("page %zu", page);
		emit_switch(trace, 0, 1000, IDLE, RUNNABLE, 10);
		emit_tick(trace, 0, 5000);
		for (int i = 0; i < 3; i++) {
			ring_open_page(ring, 2000 + 1000 * i);
			emit_switch(trace, 1, 2000 + 1000 * i, 20 + i, ASLEEP, 21 + i);
		}
		memset(ring->pages.array->data + page * ring->layout.page_size, 0,
		       ring->layout.page_size);
		result = analyse_and_store(trace_save(trace, "input"), QUERY("cpus"));
		expect_rows(result, "cpus cpu=1", "unknown_ns", "2000");
		expect_rows(result, "health kind=damaged", "cpu", "1");
	}
}

static void short_record_of_a_pair_is_a_gap(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE();
	g_autoptr(Result) result = NULL;
	uint16_t stump[4] = { GUINT16_TO_LE(trace_format(trace, "irq_handler_exit")->id) };
	Query query = { .tables = "totals", .request.question.latency.kinds = "irq" };

	enter_irq(trace, 0, 100, 7, "disk");
	leave_irq(trace, 0, 130, 7);
	enter_irq(trace, 0, 200, 7, "disk");
	ring_record(trace_ring(trace, 0), 210, stump, sizeof(stump));
	leave_irq(trace, 0, 9000, 7);
	result = analyse_and_store(trace_save(trace, "input"), &query);
	expect_rows(result, "totals", "count max_ns", "1 30");
	expect_rows(result, "health", "kind cpu", "damaged 0");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(trimmed_cpu_is_unknown_before_its_first_record),
		TEST(large_trimmed_cpu),
		TEST(cpu_that_was_trimmed_to_nothing_hides_runs),
		TEST(drops_are_wherever_they_can_have_been),
		TEST(page_of_zeros_is_a_gap_wherever_it_is),
		TEST(short_record_of_a_pair_is_a_gap),
	};

	return RUN_TESTS(argc, argv, "missing_records", tests);
}
