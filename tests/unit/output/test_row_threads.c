// SPDX-License-Identifier: GPL-2.0-or-later
/* Rows that other threads make or write are the same as without them. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "output/write_behind.h"
#include "support/analyse.h"

#define ROUNDS 2500

/* It has records for templates, for words that they learn, and for libtraceevent alone. */
static RsCapture *busy_capture(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(GRand) random = g_rand_new_with_seed(7);

	trace_define(trace, "test", "word", "int n; int kind; __data_loc char[] note",
		     "\"%d %s %s\", REC->n, __print_symbolic(REC->kind, { 1, \"one\" }), "
		     "__get_str(note)");
	trace_define(trace, "test", "sum", "int a; int b", "\"%d\", REC->a / REC->b");
	for (uint64_t round = 0; round < ROUNDS; round++) {
		uint64_t time = SECONDS + round * 10 * US;
		int prev = trace->running[0], next = 10 + (int)(round % 5);

		emit_entry(trace, 1, time, "outer", 0);
		emit_wakeup(trace, 0, time + 1, next);
		emit_switch(trace, 0, time + 2, prev, round % 3, next);
		trace_record(trace, 0, time + 3, next, "word",
			     VALUES(NUMBER("n", round), NUMBER("kind", g_rand_int(random) % 50),
				    TEXT("note", &"a\t\"b\xff, "[round % 8])));
		trace_record(trace, 0, time + 4, next, "sum",
			     VALUES(NUMBER("a", round), NUMBER("b", g_rand_int(random) % 9)));
		if (g_rand_boolean(random))
			emit_call(trace, 1, time + 5, time + 6, "inner", 1);
		emit_return(trace, 1, time + 7, "outer", 0);
	}
	return import_file(trace_save(trace, "input"));
}

typedef struct {
	const char *tables;
	RsFormat format;
	RsEventForm form;
} Listing;

static const Listing listings[] = {
	{ "events", RS_FORMAT_TEXT, RS_EVENTS_AS_LINES },
	{ "events", RS_FORMAT_JSON, RS_EVENTS_WITH_OBJECT },
	{ "events", RS_FORMAT_CSV, RS_EVENTS_WITH_COLUMNS },
	{ "events", RS_FORMAT_JSON_LINES, RS_EVENTS_PLAIN },
	{ "spans cpus", RS_FORMAT_TEXT, RS_EVENTS_PLAIN },
	{ "spans", RS_FORMAT_HTML, RS_EVENTS_PLAIN },
	{ "activity", RS_FORMAT_CHROME, RS_EVENTS_PLAIN },
	{ "activity", RS_FORMAT_PERFETTO, RS_EVENTS_PLAIN },
};

/* Returns the writer's errno. */
static int list(const RsCapture *capture, const Listing *listing, unsigned int jobs, int fd)
{
	g_autoptr(RsWriter) writer = rs_writer_new(listing->format, &(RsStyle){ .width = 80 }, fd);
	RsWriteBehind *behind = jobs > 1 ? rs_write_behind_new(writer) : NULL;
	bool done = analyse_into(
		capture,
		QUERY(listing->tables,
		      .request = { .jobs = jobs,
				   .question.events = { .form = listing->form, .jobs = jobs } }),
		behind ? rs_write_behind_sink(behind) : &writer->sink, NULL);

	if (behind)
		rs_write_behind_stop(behind);
	expect_int(done, !writer->out.error);
	return done ? rs_writer_finish(writer) : writer->out.error;
}

static GBytes *output_of(const RsCapture *capture, const Listing *listing, unsigned int jobs)
{
	const char *path = scratch_write("output", "", 0);
	int fd = open(path, O_WRONLY);
	char *bytes = NULL;
	gsize size;

	expect_int(list(capture, listing, jobs, fd), 0);
	close(fd);
	g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	return g_bytes_new_take(bytes, size);
}

static void the_output_does_not_depend_on_jobs(void)
{
	g_autoptr(RsCapture) capture = busy_capture();

	for (size_t i = 0; i < G_N_ELEMENTS(listings); i++) {
		g_autoptr(GBytes) alone = output_of(capture, &listings[i], 1);

		set_case("listing %zu", i);
		expect(g_bytes_get_size(alone) > 10 * ROUNDS);
		for (unsigned int jobs = 2; jobs <= 8; jobs *= 4) {
			g_autoptr(GBytes) shared = output_of(capture, &listings[i], jobs);

			expect(g_bytes_equal(shared, alone));
		}
	}
}

static void a_failed_write_fails_the_read(void)
{
	g_autoptr(RsCapture) capture = busy_capture();
	int fd = open("/dev/full", O_WRONLY);

	for (size_t i = 0; i < G_N_ELEMENTS(listings); i++) {
		set_case("listing %zu", i);
		expect_int(list(capture, &listings[i], 8, fd), ENOSPC);
	}
	close(fd);
}

typedef struct {
	RsSink sink;
	pthread_t caller;
	int64_t rows, strays;
} Watcher;

static void ignore_table(G_GNUC_UNUSED RsSink *sink, G_GNUC_UNUSED const RsTable *table)
{
}

static void watch_row(RsSink *sink, G_GNUC_UNUSED const RsCell *cells)
{
	Watcher *watcher = (Watcher *)sink;

	watcher->rows++;
	watcher->strays += !pthread_equal(pthread_self(), watcher->caller);
}

static void ignore_end(G_GNUC_UNUSED RsSink *sink, G_GNUC_UNUSED uint64_t rows_left_out)
{
}

static void a_callers_sink_stays_on_its_thread(void)
{
	g_autoptr(RsCapture) capture = busy_capture();
	Watcher watcher = { { ignore_table, watch_row, ignore_end, false }, pthread_self(), 0, 0 };

	expect(analyse_into(capture, QUERY("events", .request.question.events.jobs = 8),
			    &watcher.sink, NULL));
	expect(watcher.rows > 6 * ROUNDS);
	expect_int(watcher.strays, 0);
}

/* As when a read fails. The cells' own types differ from the column's, as in a result of SQL. */
static void rows_outlive_a_table_that_never_ends(void)
{
	const char *path = scratch_write("output", "", 0);
	int fd = open(path, O_WRONLY);
	g_autoptr(RsWriter) writer = rs_writer_new(RS_FORMAT_JSON_LINES, &(RsStyle){ 0 }, fd);
	RsWriteBehind *behind = rs_write_behind_new(writer);
	RsSink *sink = rs_write_behind_sink(behind);
	g_autoptr(GString) wanted = g_string_new(NULL);
	g_autofree char *got = NULL;
	char name[] = "n", text[16];
	RsColumn column = { name, RS_COLUMN_ID, NULL, RS_KEEP };
	RsTable table = { .name = "t", .columns = &column, .n_columns = 1, .flows = true };

	sink->begin(sink, &table);
	for (int i = 0; i < 20000; i++) {
		g_snprintf(text, sizeof(text), "%d", i);
		RS_ROW(sink, rs_number(i));
		RS_ROW(sink, { true, RS_COLUMN_TEXT, .text = text });
		g_string_append_printf(wanted, "{\"n\": %d}\n{\"n\": \"%d\"}\n", i, i);
	}
	name[0] = '?';
	column = (RsColumn){ 0 };
	table = (RsTable){ 0 };
	rs_write_behind_stop(behind);
	expect_int(rs_writer_finish(writer), 0);
	close(fd);
	g_assert_true(g_file_get_contents(path, &got, NULL, NULL));
	expect(g_str_equal(got, wanted->str));
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(the_output_does_not_depend_on_jobs),
		TEST(a_failed_write_fails_the_read),
		TEST(a_callers_sink_stays_on_its_thread),
		TEST(rows_outlive_a_table_that_never_ends),
	};

	return RUN_TESTS(argc, argv, "row_threads", tests);
}
