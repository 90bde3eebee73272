// SPDX-License-Identifier: GPL-2.0-or-later
/* What test_library.py cannot reach through the samples. It is built against the installed copy. */
#include <ringside/plugin.h>
#include <ringside/ringside.h>
#include <stddef.h>
#include <stdio.h>

/* Programs and plugins that are built already have these in them. */
#define WORDS(count) ((count) * sizeof(void *))
G_STATIC_ASSERT(sizeof(RsCancel) == 4 && sizeof(RsSink) == WORDS(4));
G_STATIC_ASSERT(sizeof(RsPassClass) == WORDS(13) && offsetof(RsPassClass, destroy) == WORDS(7));
G_STATIC_ASSERT(sizeof(RsPairKind) == WORDS(9) && sizeof(RsPlugin) == WORDS(7));
G_STATIC_ASSERT(sizeof(RsProbe) == WORDS(7) && sizeof(RsColumn) == WORDS(4));
G_STATIC_ASSERT(sizeof(RsCell) == 16 && offsetof(RsCell, number) == 8);
G_STATIC_ASSERT(offsetof(RsTable, limit) == WORDS(6) && sizeof(RsTable) == WORDS(10) + 16);
G_STATIC_ASSERT(RS_COLUMN_ID == 1 && RS_COLUMN_BAR == 10 && RS_COLUMN_NODE == 70);
G_STATIC_ASSERT(RS_IF_WIDE == 3 && RS_LIMIT_ALL == 2 && RS_ERROR_CANCELLED == 4);

typedef struct {
	RsSink sink;
	RsCancel cancel;
	int seen, stop_at, cancel_at; /* records or rows */
} Counter;

static bool count(Counter *counter)
{
	if (++counter->seen == counter->cancel_at)
		rs_cancel_trigger(&counter->cancel);
	return counter->seen != counter->stop_at;
}

static bool take(const RsRecord *record, void *data)
{
	g_assert_false(rs_record_field(record, "no_such_field").known);
	return count(data);
}

static void begin(G_GNUC_UNUSED RsSink *sink, G_GNUC_UNUSED const RsTable *table)
{
}

static void row(RsSink *sink, G_GNUC_UNUSED const RsCell *cells)
{
	sink->failed |= !count((Counter *)sink);
}

static void end(G_GNUC_UNUSED RsSink *sink, G_GNUC_UNUSED uint64_t rows_left_out)
{
}

static void tell(const char *step, bool done, int seen, GError **error)
{
	static const char *const codes[] = { "usage", "input", "missing", "output", "cancelled" };

	g_assert_true(done ? !*error : *error && (*error)->domain == RS_ERROR);
	printf("%s\t%s\t%d\n", step, done ? "done" : codes[(*error)->code], seen);
	g_clear_error(error);
}

static void read_records(const char *step, const RsTrace *trace, const RsOptions *options,
			 Counter counter)
{
	GError *error = NULL;
	bool done = rs_trace_read(trace, options, take, &counter, &counter.cancel, &error);

	tell(step, done, counter.seen, &error);
}

static void run(const char *step, const RsTrace *trace, const char *table, Counter counter)
{
	GError *error = NULL;
	bool done;

	counter.sink = (RsSink){ begin, row, end, false };
	done = rs_trace_run(trace, NULL, (const char *const[]){ table, NULL }, &counter.sink,
			    &counter.cancel, &error);
	tell(step, done, counter.seen, &error);
}

static void open_trace(const char *step, const char *path)
{
	GError *error = NULL;
	g_autoptr(RsTrace) trace = rs_trace_open((const char *const[]){ path, NULL }, NULL, &error);

	tell(step, trace, 0, &error);
}

static bool print_comm(const RsRecord *record, G_GNUC_UNUSED void *data)
{
	printf("comm\t%s\t%d\n", rs_record_comm(record), rs_record_tid(record));
	return false;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
	g_autoptr(RsTrace) trace = rs_trace_open((const char *const *)argv + 1, NULL, NULL);
	g_autoptr(RsOptions) options = rs_options_new();
	Counter cancelled = { .seen = 0 };

	rs_cancel_trigger(&cancelled.cancel);
	open_trace("open nothing", NULL);
	open_trace("open no trace", argv[0]);
	read_records("read stopped", trace, NULL, (Counter){ .stop_at = 3 });
	read_records("read cancelled", trace, NULL, (Counter){ .cancel_at = 5 });
	read_records("read cancelled before", trace, NULL, cancelled);
	read_records("read", trace, NULL, (Counter){ .seen = 0 });
	run("run cancelled", trace, "spans", (Counter){ .cancel_at = 1 });
	run("run cancelled before", trace, "cpus", cancelled);
	run("run sink fails", trace, "tasks", (Counter){ .stop_at = 1 });
	run("run unknown", trace, "nonsense", (Counter){ .seen = 0 });
	run("run unanswerable", trace, "functions", (Counter){ .seen = 0 });
	run("run nothing", trace, NULL, (Counter){ .seen = 0 });
	run("run", trace, "cpus", (Counter){ .seen = 0 });

	g_assert_false(rs_options_set(options, "cpu", "1,x", NULL));
	g_assert_false(rs_options_set(options, "pid", "1,x", NULL));
	read_records("read after refusals", trace, options, (Counter){ .seen = 0 });

	/* Its first record comes before it takes this name. */
	g_assert_true(rs_options_set(options, "task", "rt-hog", NULL));
	return !rs_trace_read(trace, options, print_comm, NULL, NULL, NULL);
}
