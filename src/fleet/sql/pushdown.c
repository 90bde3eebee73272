// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/sql/pushdown.h"

#include "base/limits.h"
#include "engine/driver.h"

/*
 * With --time and --cpu, these tables keep every row whose time and `cpu` are selected, unchanged.
 * `activity` does not: it starts calls and counters again at a window's edge, and numbers only the
 * frames that it lists.
 */
static const struct {
	const char *table, *time;
} placed[] = { { "spans", "start_ns" },
	       { "marks", "start_ns" },
	       { "events", "time_ns" },
	       { "counters", "time_ns" },
	       { "logs", "time_ns" } };

static const char *time_column_of(const char *table)
{
	for (size_t i = 0; i < G_N_ELEMENTS(placed); i++)
		if (g_str_equal(placed[i].table, table))
			return placed[i].time;
	return NULL;
}

/* A window that holds these times, as --time spells it. A side that it cannot spell stays open. */
static char *spell_window(RsBounds times, bool is_relative)
{
	const char *sign = is_relative ? "+" : "";
	GString *text = g_string_new(NULL);

	if (times.least > 0 && times.least < RS_MAX_TIME)
		g_string_append_printf(text, "%s%" G_GINT64_FORMAT "ns", sign, times.least);
	g_string_append_c(text, ',');
	if (times.most >= MAX(times.least, 0) && times.most < RS_MAX_TIME - 1)
		g_string_append_printf(text, "%s%" G_GINT64_FORMAT "ns", sign, times.most + 1);
	return g_string_free(text, FALSE);
}

static void narrow_time(RsRequest *request, RsFilter *filter, const RsCapture *capture,
			RsBounds times)
{
	g_autofree char *window = spell_window(times, request->view.relative);
	RsReading *reading;

	if (request->filter.windows || g_str_equal(window, ","))
		return;
	reading = rs_reading_new(capture);
	if (rs_plan_buffers(reading, &request->filter, request->offsets, request->n_offsets,
			    NULL) &&
	    reading->clock_is_time && rs_filter_add_window(filter, window, NULL)) {
		request->filter.windows = filter->windows;
		request->question.sched.keeps_spans_whole = true;
	}
	rs_reading_free(reading);
}

/* CPUs that the trace lacks would bring a note on --cpu, which the user did not give. */
static void narrow_cpus(RsRequest *request, RsFilter *filter, const RsCapture *capture,
			RsBounds cpus)
{
	int64_t first = MAX(cpus.least, 0), last = MIN(cpus.most, RS_MAX_CPUS - 1);

	if (request->filter.cpus || first > last || first >= capture->n_cpus ||
	    rs_is_unbounded(cpus))
		return;
	filter->cpus = g_new0(bool, RS_MAX_CPUS);
	while (first <= last)
		filter->cpus[first++] = true;
	request->filter.cpus = filter->cpus;
}

void rs_push_down_place(RsRequest *request, RsFilter *filter, const RsCapture *capture,
			const RsVirtualTables *needs, const GPtrArray *names,
			const RsEventTables *events)
{
	RsBounds times = RS_NO_VALUES, cpus = RS_NO_VALUES;

	rs_event_tables_widen(events, &times, &cpus);
	for (unsigned int i = 0; i < names->len; i++) {
		const char *name = names->pdata[i], *time = time_column_of(name);

		if (!time)
			return;
		rs_bounds_widen(&times, rs_virtual_bounds(needs, name, time));
		rs_bounds_widen(&cpus, rs_virtual_bounds(needs, name, "cpu"));
	}
	narrow_time(request, filter, capture, times);
	narrow_cpus(request, filter, capture, cpus);
}

void rs_push_down_columns(RsQuestion *question, const RsVirtualTables *needs)
{
	question->events.omits_comm = !rs_virtual_needs_column(needs, "events", "comm");
	question->events.omits_text = !rs_virtual_needs_column(needs, "events", "text");
}

static void plan_sieve(RsSieve *sieve, const RsTable *table)
{
	sieve->table = *table;
	sieve->table.columns = sieve->columns;
	for (size_t i = 0; i < table->n_columns; i++) {
		const char *name = table->columns[i].name;
		RsBounds bounds =
			name ? rs_virtual_bounds(sieve->needs, table->name, name) : RS_UNBOUNDED;

		sieve->columns[i] = table->columns[i];
		/* The first stays, since a row needs a column. */
		if (i && name && !rs_virtual_needs_column(sieve->needs, table->name, name))
			sieve->columns[i].name = NULL;
		if (rs_is_unbounded(bounds))
			continue;
		sieve->tests[sieve->n_tests].column = i;
		sieve->tests[sieve->n_tests++].bounds = bounds;
	}
}

/* A plugin's cell may not have its column's type. */
static void begin(RsSink *sink, const RsTable *table)
{
	RsSieve *sieve = (RsSieve *)sink;

	sieve->n_tests = 0;
	if (table->flows && rs_find_table(NULL, table->name, NULL)) {
		plan_sieve(sieve, table);
		table = &sieve->table;
	}
	sieve->target->begin(sieve->target, table);
	sink->failed = sieve->target->failed;
}

static void row(RsSink *sink, const RsCell *cells)
{
	RsSieve *sieve = (RsSieve *)sink;

	for (size_t i = 0; i < sieve->n_tests; i++)
		if (rs_is_out_of_bounds(&cells[sieve->tests[i].column], sieve->tests[i].bounds))
			return;
	sieve->target->row(sieve->target, cells);
	sink->failed = sieve->target->failed;
}

static void end(RsSink *sink, uint64_t rows_left_out)
{
	RsSieve *sieve = (RsSieve *)sink;

	sieve->target->end(sieve->target, rows_left_out);
	sink->failed = sieve->target->failed;
}

void rs_sieve_init(RsSieve *sieve, const RsVirtualTables *needs, RsSink *target)
{
	*sieve = (RsSieve){ .sink = { begin, row, end, false }, .target = target, .needs = needs };
}
