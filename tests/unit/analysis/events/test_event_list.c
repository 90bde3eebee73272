// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `events`: calls as lines, loss, the tasks that records name, and typed fields. */
#include "support/analyse.h"

typedef struct {
	RsSink sink;
	size_t last;
	GString *text;
	const GRegex *noise;
} LastColumn;

static void begin(RsSink *sink, const RsTable *table)
{
	((LastColumn *)sink)->last = table->n_columns - 1;
}

static void row(RsSink *sink, const RsCell *cells)
{
	LastColumn *column = (LastColumn *)sink;
	g_autofree char *text = g_regex_replace_literal(column->noise, cells[column->last].text, -1,
							0, "", 0, NULL);

	g_string_append_printf(column->text, "%s\n", text);
}

static void end(G_GNUC_UNUSED RsSink *sink, G_GNUC_UNUSED uint64_t rows_left_out)
{
}

/* Each row's last cell on a line, without the headings of events and with single blanks. */
static char *last_column(const Trace *trace, RsEventForm form, const char *filter)
{
	g_autoptr(GRegex) noise = g_regex_new("(?m)^.*\\d: \\w+: +| (?= )", 0, 0, NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(RsCapture) capture = import_file(trace_save(trace, "input"));
	LastColumn column = { { begin, row, end, false }, 0, text, noise };

	expect(analyse_into(capture,
			    QUERY("events", .request.question = { .events.form = form,
								  .events.filter = filter }),
			    &column.sink, NULL));
	return g_strdup(text->str);
}

static Trace *trace_of_calls(void)
{
	Trace *trace = TRACE(.cpus = 2);

	trace->running[0] = 10;
	trace->running[1] = 11;
	return trace;
}

static void emit_timed_return(Trace *trace, unsigned int cpu, uint64_t from, uint64_t to,
			      const char *function)
{
	trace_record(trace, cpu, to, trace->running[cpu], "funcgraph_exit",
		     VALUES(NUMBER("func", trace_address(trace, function)), NUMBER("depth", 0),
			    NUMBER("calltime", from), NUMBER("rettime", to)));
}

static void a_leaf_is_folded_across_other_cpus_lines(void)
{
	g_autoptr(Trace) trace = trace_of_calls();
	g_autofree char *text = NULL;

	emit_entry(trace, 0, 1 * US, "slow", 0);
	emit_entry(trace, 1, 2 * US, "fast", 0);
	emit_timed_return(trace, 1, 2 * US, 3 * US, "fast");
	emit_timed_return(trace, 0, 1 * US, 21 * US, "slow");
	emit_entry(trace, 0, 30 * US, "unfinished", 0);
	text = last_column(trace, RS_EVENTS_AS_LINES, NULL);
	expect_text(text, "+ 20.000 us | slow();\n1.000 us | fast();\n| unfinished() {\n");
}

static void loss_and_other_tasks_are_not_bridged(void)
{
	g_autoptr(Trace) trace = trace_of_calls();
	g_autofree char *text = NULL;

	emit_entry(trace, 0, 1 * US, "f", 0);
	ring_lose(trace_ring(trace, 0), 7);
	emit_timed_return(trace, 0, 4 * US, 5 * US, "f");
	emit_entry(trace, 0, 6 * US, "f", 0);
	trace->running[0] = 12;
	emit_timed_return(trace, 0, 5 * US, 7 * US, "f");
	text = last_column(trace, RS_EVENTS_AS_LINES, NULL);
	expect_text(text,
		    "| f() {\nCPU:0 [7 EVENTS DROPPED]\n1.000 us | }\n| f() {\n2.000 us | }\n");
}

static void two_calls_are_not_folded_into_one(void)
{
	g_autoptr(Trace) trace = trace_of_calls();
	g_autofree char *text = NULL;

	emit_entry(trace, 0, 1 * US, "f", 0);
	emit_timed_return(trace, 0, 1 * US, 2 * US, "f");
	emit_entry(trace, 0, 3 * US, "f", 0);
	emit_timed_return(trace, 0, 3 * US, 5 * US, "f");
	text = last_column(trace, RS_EVENTS_AS_LINES, "!(rettime - calltime == 1000)");
	expect_text(text, "| f() {\n2.000 us | f();\n");
}

static void a_silent_cpu_does_not_hold_up_the_others(void)
{
	g_autoptr(Trace) trace = trace_of_calls();
	g_autoptr(GString) expected = g_string_new("| slow() {\n");
	g_autofree char *text = NULL;

	emit_entry(trace, 0, 1 * US, "slow", 0);
	for (uint64_t time = 2 * US; time < 80 * MS; time += 2 * US) {
		emit_entry(trace, 1, time, "fast", 0);
		emit_timed_return(trace, 1, time, time + US, "fast");
		g_string_append(expected, "1.000 us | fast();\n");
	}
	emit_timed_return(trace, 0, 1 * US, 90 * MS, "slow");
	text = last_column(trace, RS_EVENTS_AS_LINES, NULL);
	expect_text(text, g_string_append(expected, "# 89999.000 us | }\n")->str);
}

static void a_named_tid_means_its_owner_at_the_time(void)
{
	g_autoptr(Trace) trace = trace_of_calls();

	trace_define(trace, "test", "mention", "int pid", "\"%d\", REC->pid");
	for (uint64_t life = 0; life < 2; life++) {
		uint64_t start = 1000 + 1000 * life;

		trace_set_name(trace, 20, life ? "second" : "first");
		emit_fork(trace, 0, start, 20);
		trace_record(trace, 1, start + 10, 11, "mention", VALUES(NUMBER("pid", 20)));
		emit_switch(trace, 0, start + 20, 10, ASLEEP, 20);
		emit_exit(trace, 0, start + 30);
		emit_switch(trace, 0, start + 40, 20, DEAD, 10);
	}
	for (int life = 0; life < 2; life++) {
		g_autoptr(Result) result =
			analyse(trace, QUERY("events", .task = life ? "second" : "first"));

		expect_text(result_rows(result, "events name=mention", "time_ns"),
			    life ? "2010" : "1010");
	}
}

static void fields_keep_their_sign_and_width(void)
{
	for (int is_big = 0; is_big < 2; is_big++) {
		g_autoptr(Trace) trace = TRACE(.layout.big_endian = is_big);
		g_autofree char *text = NULL;

		trace_define(trace, "test", "probe",
			     "int low; unsigned int high; unsigned long wide; char word[8]; "
			     "unsigned long pair[2]",
			     "\"\"");
		trace_record(trace, 0, 100, 10, "probe",
			     VALUES(NUMBER("low", -2), NUMBER("high", -2), NUMBER("wide", -2),
				    TEXT("word", "a\"\n"),
				    LONGS("pair", ((const uint64_t[]){ 1, UINT64_MAX }), 2)));
		text = last_column(trace, RS_EVENTS_WITH_OBJECT, "low < 0 && high > 0 && wide > 0");
		expect_text(text,
			    "{\"low\": -2, \"high\": 4294967294, \"wide\": 18446744073709551614, "
			    "\"word\": \"a\\\"\\u000a\", \"pair\": [1,18446744073709551615]}\n");
	}
}

static void a_field_outside_its_record_is_null_and_matches_nothing(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 1);
	g_autofree char *all = NULL, *matching = NULL;

	trace_define(trace, "test", "probe", "int near; int far", "\"\"");
	trace_edit_format(trace, "probe", "offset:12", "offset:4000");
	trace_record(trace, 0, 100, 10, "probe", VALUES(NUMBER("near", 1)));
	all = last_column(trace, RS_EVENTS_WITH_OBJECT, NULL);
	matching = last_column(trace, RS_EVENTS_WITH_OBJECT, "far == 0 || far != 0 || far ~ '*'");
	expect_text(all, "{\"near\": 1, \"far\": null}\n");
	expect_text(matching, "");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(a_leaf_is_folded_across_other_cpus_lines),
		TEST(loss_and_other_tasks_are_not_bridged),
		TEST(two_calls_are_not_folded_into_one),
		TEST(a_silent_cpu_does_not_hold_up_the_others),
		TEST(a_named_tid_means_its_owner_at_the_time),
		TEST(fields_keep_their_sign_and_width),
		TEST(a_field_outside_its_record_is_null_and_matches_nothing),
	};

	return RUN_TESTS(argc, argv, "event_list", tests);
}
