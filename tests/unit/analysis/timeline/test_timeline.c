// SPDX-License-Identifier: GPL-2.0-or-later
/* The table behind `export`: what gaps, missing records and windows leave of each kind of row. */
#include "support/analyse.h"
#include "support/kernel_events.h"

#define PIECES "name start_ns dur_ns partial"

static void lose_records(Trace *trace, unsigned int cpu)
{
	ring_lose(trace_ring(trace, cpu), 5);
}

static void no_span_or_wait_crosses_a_gap(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_waking(trace, 0, 150, 20);
	lose_records(trace, 0);
	emit_switch(trace, 0, 400, 10, ASLEEP, 20);
	emit_waking(trace, 0, 450, 10);
	emit_switch(trace, 0, 500, 20, ASLEEP, 10);
	result = analyse(trace, QUERY("activity"));
	expect_rows(result, "activity kind=span", PIECES,
		    "task10 100 50 1; task10 400 0 1; task10 500 0 1; task20 400 100 0");
	expect_rows(result, "activity kind=loss", "cpu start_ns dur_ns", "0 150 250");
	expect_rows(result, "activity kind=unknown", "cpu start_ns dur_ns", "0 150 250");
	expect_rows(result, "activity kind=wait", "tid start_ns dur_ns waker_tid", "10 450 50 20");
}

static void calls_and_markers_end_where_a_gap_begins(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE();
	g_autoptr(Result) result = NULL;

	trace->running[0] = 10;
	emit_marker(trace, 0, 90, "B|10|frame");
	emit_entry(trace, 0, 100, "outer", 0);
	emit_call(trace, 0, 110, 130, "inner", 1);
	lose_records(trace, 0);
	emit_call(trace, 0, 400, 420, "inner", 1);
	emit_return(trace, 0, 450, "outer", 0);
	emit_marker(trace, 0, 460, "E|10");
	emit_marker(trace, 0, 470, "B|10|next");
	emit_tick(trace, 0, 500);
	result = analyse(trace, QUERY("activity"));
	expect_rows(result, "activity kind=call", PIECES,
		    "inner 110 20 0; inner 400 20 0; outer 100 30 1; outer 450 0 1");
	expect_rows(result, "activity kind=marker", PIECES, "frame 90 40 1; next 470 30 1");
}

static void marker_begun_in_another_cpus_gap_has_no_length(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	trace->running[0] = 10;
	emit_tick(trace, 1, 100);
	lose_records(trace, 1);
	emit_tick(trace, 1, 300);
	emit_marker(trace, 0, 200, "B|10|frame");
	emit_tick(trace, 0, 500);
	result = analyse(trace, QUERY("activity"));
	expect_rows(result, "activity kind=marker", PIECES, "frame 200 0 1");
}

static void marker_ends_with_its_input_unless_another_goes_on(void)
{
	g_autoptr(Trace) first = KERNEL_TRACE();
	g_autoptr(Trace) beside = TRACE();
	g_autoptr(Trace) later = TRACE();
	g_autoptr(Result) result = NULL;

	first->running[0] = 10;
	emit_marker(first, 0, 100, "B|10|frame");
	emit_tick(first, 0, 300);
	emit_tick(beside, 0, 150);
	emit_tick(beside, 0, 200);
	emit_tick(later, 0, 900);
	result = analyse_files(PATHS(trace_save(first, "first"), trace_save(beside, "beside"),
				     trace_save(later, "later")),
			       QUERY("activity"));
	expect_rows(result, "activity kind=marker", PIECES, "frame 100 200 1");
}

static void report_and_export_agree_on_open_markers(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE();
	g_autoptr(Result) report = NULL;
	g_autoptr(Result) export = NULL;

	trace->running[0] = 10;
	emit_marker(trace, 0, 100, "B|10|frame");
	emit_marker(trace, 0, 110, "S|10|load|1");
	emit_tick(trace, 0, 150);
	lose_records(trace, 0);
	emit_marker(trace, 0, 400, "S|10|save|2");
	emit_tick(trace, 0, 500);
	export = analyse(trace, QUERY("activity"));
	expect_rows(export, "activity kind=marker", PIECES, "frame 100 50 1");
	expect_rows(export, "activity kind=mark", PIECES, "load 110 40 1; save 400 100 1");
	report = analyse(trace, QUERY("segments"));
	expect_rows(report, "segments cut_end=unseen", "name start_ns dur_ns",
		    "frame 100 50; load 110 40; save 400 100");
}

static void flags_of_calls_show_an_interrupt(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	trace->running[0] = 10;
	emit_entry(trace, 0, 100, "outer", 0);
	trace->flags = IN_HARDIRQ;
	emit_call(trace, 0, 120, 150, "inner", 1);
	trace->flags = 0;
	emit_return(trace, 0, 200, "outer", 0);
	result = analyse(trace, QUERY("activity"));
	expect_rows(result, "activity kind=interrupt", PIECES, "hardirq 120 30 0");
}

static void report_labels_a_wake_up_from_another_cpu(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_switch(trace, 0, 200, 10, ASLEEP, IDLE);
	emit_wakeup(trace, 0, 300, 10);
	emit_switch(trace, 0, 350, IDLE, RUNNABLE, 10);
	result = analyse(trace, QUERY("segments"));
	expect_rows(result, "segments start_ns=300", "dur_ns name cpu", "50 another CPU -");
}

static void call_without_an_exit_ends_at_its_last_record(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	trace->running[0] = 10;
	emit_entry(trace, 0, 100, "outer", 0);
	emit_entry(trace, 0, 110, "middle", 1);
	emit_call(trace, 0, 120, 130, "inner", 2);
	emit_return(trace, 0, 200, "outer", 0);
	result = analyse(trace, QUERY("activity"));
	expect_rows(result, "activity kind=call", PIECES,
		    "inner 120 10 0; middle 110 20 1; outer 100 100 0");
}

static void frequency_holds_into_a_window(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	trace_define(trace, "power", "cpu_frequency", "unsigned int state;unsigned int cpu_id",
		     NULL);
	EMIT(trace, 0, 100, "cpu_frequency", NUMBER("state", 800000), NUMBER("cpu_id", 1));
	EMIT(trace, 0, 200, "cpu_frequency", NUMBER("state", 900000), NUMBER("cpu_id", 1));
	EMIT(trace, 0, 400, "cpu_frequency", NUMBER("state", 950000), NUMBER("cpu_id", 1));
	EMIT(trace, 0, 600, "cpu_frequency", NUMBER("state", 700000), NUMBER("cpu_id", 1));
	result = analyse(trace, QUERY("activity", .times = "+200ns,+400ns"));
	expect_rows(result, "activity kind=frequency", "cpu start_ns value",
		    "1 300 900000; 1 400 950000");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(no_span_or_wait_crosses_a_gap),
		TEST(calls_and_markers_end_where_a_gap_begins),
		TEST(marker_begun_in_another_cpus_gap_has_no_length),
		TEST(marker_ends_with_its_input_unless_another_goes_on),
		TEST(report_and_export_agree_on_open_markers),
		TEST(flags_of_calls_show_an_interrupt),
		TEST(report_labels_a_wake_up_from_another_cpu),
		TEST(call_without_an_exit_ends_at_its_last_record),
		TEST(frequency_holds_into_a_window),
	};

	return RUN_TESTS(argc, argv, "activity", tests);
}
