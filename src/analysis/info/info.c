// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The `info` pass lists what the inputs hold, and which commands they can answer.
 *
 * Nearly everything comes from the capture and from the counts that every read keeps, so the pass
 * subscribes to few events. It looks at each record only to count events under a filter, and at
 * samples and maps only to list missing binaries. A command counts as answerable if its requirement
 * is met, which is the test that the command itself makes. next_steps.c suggests commands from what
 * `why` found.
 */
#include "analysis/info/next_steps.h"
#include "analysis/latency/kinds.h"
#include "analysis/pass.h"

typedef struct {
	const RsContext *context;
	uint64_t **filtered_counts; /* for each source and type; NULL if nothing is filtered out */
	const RsWhy *why; /* or NULL */
} Inventory;

static const RsColumn source_columns[] = {
	{ "path", RS_COLUMN_TEXT, "Input", RS_KEEP },
	{ "format", RS_COLUMN_TEXT, "Format", RS_IF_ROOM },
	{ "clock", RS_COLUMN_TEXT, "Clock", RS_KEEP },
	{ "cpus", RS_COLUMN_COUNT, "CPUs", RS_KEEP },
	{ "events", RS_COLUMN_COUNT, "Events", RS_KEEP },
	{ "start_ns", RS_COLUMN_TIME, "Start", RS_KEEP },
	{ "end_ns", RS_COLUMN_TIME, "End", RS_IF_WIDE },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	{ "samples", RS_COLUMN_COUNT, "Samples", RS_UNLESS_ZERO },
};

static const RsColumn property_columns[] = {
	{ "path", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "property", RS_COLUMN_TEXT, "Property", RS_KEEP },
	{ "value", RS_COLUMN_PROSE, "Value", RS_KEEP },
};

static const RsColumn buffer_columns[] = {
	{ "path", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "instance", RS_COLUMN_TEXT, "Instance", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "clock", RS_COLUMN_TEXT, "Clock", RS_IF_ROOM },
	{ "events", RS_COLUMN_COUNT, "Events", RS_KEEP },
	{ "lost", RS_COLUMN_COUNT, "Lost", RS_UNLESS_ZERO },
	{ "gaps", RS_COLUMN_COUNT, "Gaps", RS_UNLESS_ZERO },
	{ "start_ns", RS_COLUMN_TIME, "First", RS_KEEP },
	{ "end_ns", RS_COLUMN_TIME, "Last", RS_KEEP },
};

static const RsColumn count_columns[] = {
	{ "system", RS_COLUMN_TEXT, "System", RS_KEEP },
	{ "name", RS_COLUMN_TEXT, "Event", RS_KEEP },
	{ "count", RS_COLUMN_COUNT, "Count", RS_KEEP },
	{ NULL, RS_COLUMN_SHARE, "Share", RS_KEEP },
	{ NULL, RS_COLUMN_BAR, "", RS_KEEP },
};

static const RsColumn command_columns[] = {
	{ "command", RS_COLUMN_TEXT, "Command", RS_KEEP },
	{ "available", RS_COLUMN_BOOLEAN, "Works", RS_KEEP },
	{ "detail", RS_COLUMN_PROSE, "", RS_KEEP },
};

static const RsColumn binary_columns[] = {
	{ "path", RS_COLUMN_TEXT, "Binary", RS_KEEP },
	{ "build_id", RS_COLUMN_TEXT, "Build id", RS_KEEP },
	{ "problem", RS_COLUMN_WARNING, "Problem", RS_KEEP },
	{ "samples", RS_COLUMN_COUNT, "Samples", RS_IF_ROOM },
	{ "all_samples", RS_COLUMN_COUNT, NULL, RS_KEEP },
	{ NULL, RS_COLUMN_SHARE, "Share", RS_KEEP },
};

static const RsTable binaries_table = {
	.name = "missing_binaries",
	.title = "Binaries that could not be used",
	.when_empty = "None.",
	RS_COLUMNS(binary_columns),
	.ranked_by = "samples",
	.limit = RS_LIMIT_ALL,
};

static const RsTable sources_table = {
	.name = "sources",
	.title = "Trace",
	RS_COLUMNS(source_columns),
};

static const RsTable properties_table = {
	.name = "properties",
	.title = "Recording",
	RS_COLUMNS(property_columns),
	.fixed_order = true,
};

static const RsTable buffers_table = {
	.name = "buffers",
	.title = "Buffers",
	.when_empty = "None holds data.",
	RS_COLUMNS(buffer_columns),
	.limit = RS_LIMIT_TEXT,
};

static const RsTable counts_table = {
	.name = "event_counts",
	.title = "Events",
	.when_empty = "No events.",
	RS_COLUMNS(count_columns),
	.ranked_by = "count",
	.limit = RS_LIMIT_ALL,
};

static const RsTable commands_table = {
	.name = "commands",
	.title = "What to run next",
	RS_COLUMNS(command_columns),
	.fixed_order = true,
};

/* The decoders count every record anyway, so records are counted here only under a filter. */
static bool counts_each(const RsQuestion *question, bool filtered)
{
	return filtered && rs_question_wants(question, &counts_table);
}

static bool needs_reach(const void *state, const RsReach *reach)
{
	const Inventory *inventory = state;

	return inventory->filtered_counts && rs_reach_is_selected(inventory->context, reach, 0);
}

static bool subscribe(const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	subscription->kinds |=
		(counts_each(question, subscription->filtered) ? RS_KIND(RS_EVENT_GENERIC) : 0) |
		(rs_question_wants(question, &binaries_table) ?
			 RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_ALLOCATION) | RS_KIND(RS_EVENT_MAP) :
			 0);
	if (!rs_question_wants(question, &binaries_table))
		subscription->needs = needs_reach;
	return true;
}

static void *begin(const RsContext *context)
{
	const RsCapture *capture = context->capture;
	Inventory *inventory = RS_POOL_NEW(context->pool, Inventory, 1);

	inventory->context = context;
	if (counts_each(context->question, rs_selection_filters(context->selection))) {
		inventory->filtered_counts =
			RS_POOL_NEW(context->pool, uint64_t *, capture->sources->len);
		RS_FOR_SOURCES (source, capture)
			inventory->filtered_counts[source->index] =
				RS_POOL_NEW(context->pool, uint64_t, source->types->len);
	}
	return inventory;
}

static void consume(void *state, const RsBatch *batch)
{
	Inventory *inventory = state;
	const RsContext *context = inventory->context;

	for (size_t i = 0; inventory->filtered_counts && i < batch->count; i++) {
		const RsEvent *event = batch->events[i];
		const RsStream *stream;

		if (event->kind >= RS_EVENT_LOSS || (event->flags & RS_EVENT_SECOND) ||
		    !rs_selection_has(context->selection, event, event->time))
			continue;
		stream = rs_capture_stream(context->capture, event->stream);
		if (rs_reading_plan(context->reading, stream)->selected)
			inventory->filtered_counts[stream->buffer->source->index][event->type]++;
	}
}

/* `info` names no function, but loads the symbols so that it can report their problems. */
static void finish(void *state)
{
	const RsContext *context = ((Inventory *)state)->context;

	for (unsigned int i = 0; rs_question_wants(context->question, &properties_table) &&
				 i < context->capture->sources->len;
	     i++)
		rs_kernel_count_symbols(context->symbols->kernels[i]);
}

static bool take_delays(void *state, const void *why, G_GNUC_UNUSED const RsWindows **windows)
{
	((Inventory *)state)->why = why;
	return false;
}

static bool has_times(const RsContext *context, unsigned int stream)
{
	return context->reading->stats[stream].first_time != RS_AFTER_ALL_TIME &&
	       rs_reading_plan(context->reading, rs_capture_stream(context->capture, stream))
		       ->on_timeline;
}

static const char *clock_of(const RsContext *context, const RsSource *source)
{
	const char *clock = NULL;

	for (unsigned int i = 0; i < context->capture->buffers->len; i++) {
		const RsBuffer *buffer = rs_capture_buffer(context->capture, i);

		if (buffer->source == source && context->reading->plans[i].on_timeline)
			return buffer->clock;
		if (buffer->source == source && !clock)
			clock = buffer->clock;
	}
	return clock;
}

static void emit_source(const RsContext *context, const RsSource *source, RsSink *sink)
{
	int64_t start = RS_AFTER_ALL_TIME, end = RS_BEFORE_ALL_TIME;
	bool timed = false;
	uint64_t events = 0, samples = 0;

	for (unsigned int i = 0; i < context->capture->streams->len; i++) {
		if (rs_capture_stream(context->capture, i)->buffer->source != source)
			continue;
		events += context->reading->stats[i].records;
		samples += context->reading->stats[i].samples;
		if (!has_times(context, i))
			continue;
		timed = true;
		start = MIN(start, context->reading->stats[i].first_time);
		end = MAX(end, context->reading->stats[i].last_time);
	}
	RS_ROW(sink, rs_text(source->path), rs_text(source->format),
	       rs_text(clock_of(context, source)), rs_number(source->n_cpus), rs_count(events),
	       rs_number_if(timed, start), rs_number_if(timed, end),
	       rs_number_if(timed, timed ? end - start : 0), rs_count(samples));
}

static void emit_properties(const RsContext *context, const RsSource *source, RsSink *sink)
{
	g_autofree char *format = g_strdup_printf("%s: %s", source->format, source->variant);
	g_autofree char *tables =
		g_strdup_printf("%u event types, %zu kernel symbols", source->types->len,
				rs_kernel_count_symbols(context->symbols->kernels[source->index]));
	const char *rows[][2] = {
		{ "input", context->capture->sources->len > 1 ? source->path : NULL },
		{ "format", format },
		{ "kernel", source->kernel },
		{ "holds", tables },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		if (rows[i][1])
			RS_ROW(sink, rs_text(source->path), rs_text(rows[i][0]),
			       rs_text(rows[i][1]));
}

static void emit_buffers(const RsContext *context, RsSink *sink)
{
	for (unsigned int i = 0; i < context->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(context->capture, i);
		const RsStreamStats *stats = &context->reading->stats[i];

		if (rs_reading_plan(context->reading, stream)->selected &&
		    (stream->cpu != RS_NO_CPU || stats->records) &&
		    (stream->class || stats->records || stats->gaps) &&
		    rs_selection_has_cpu(context->selection, stream->cpu))
			RS_ROW(sink, rs_text(stream->buffer->source->path),
			       rs_text(stream->buffer->name),
			       rs_number_if(stream->cpu != RS_NO_CPU, stream->cpu),
			       rs_text(stream->buffer->clock), rs_count(stats->records),
			       rs_number_if(stats->lost_events || !stats->gaps, stats->lost_events),
			       rs_count(stats->gaps),
			       rs_number_if(has_times(context, i), stats->first_time),
			       rs_number_if(has_times(context, i), stats->last_time));
	}
}

typedef struct {
	const RsEventType *type;
	int64_t count;
} TypeCount;

static int compare_types(const void *a, const void *b)
{
	const RsEventType *first = ((const TypeCount *)a)->type,
			  *second = ((const TypeCount *)b)->type;
	int order = strcmp(first->system, second->system);

	return order ? order : strcmp(first->name, second->name);
}

static void collect_counts(GArray *counts, const RsSource *source, const uint64_t *by_type)
{
	for (unsigned int i = 0; i < source->types->len; i++) {
		TypeCount item = { rs_source_type(source, i), (int64_t)by_type[i] };

		if (item.count)
			g_array_append_val(counts, item);
	}
}

static void emit_counts(const Inventory *inventory, RsSink *sink)
{
	const RsContext *context = inventory->context;
	const RsCapture *capture = context->capture;
	g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(TypeCount));
	int64_t total = 0, count = 0;
	const TypeCount *items;

	for (unsigned int i = 0; inventory->filtered_counts && i < capture->sources->len; i++)
		collect_counts(counts, rs_capture_source(capture, i),
			       inventory->filtered_counts[i]);
	for (unsigned int i = 0; !inventory->filtered_counts && i < capture->streams->len; i++)
		if (rs_reading_plan(context->reading, rs_capture_stream(capture, i))->selected)
			collect_counts(counts, rs_capture_stream(capture, i)->buffer->source,
				       context->reading->stats[i].type_counts);
	g_array_sort(counts, compare_types);

	items = (const TypeCount *)(void *)counts->data;
	for (unsigned int i = 0; i < counts->len; i++)
		total += items[i].count;
	for (unsigned int i = 0; i < counts->len; i++) {
		count += items[i].count;
		if (i + 1 < counts->len && !compare_types(&items[i], &items[i + 1]))
			continue;
		RS_ROW(sink, rs_text(items[i].type->system), rs_text(items[i].type->name),
		       rs_number(count), rs_share(count, total), rs_share(count, total));
		count = 0;
	}
}

static void emit_binaries(const RsContext *context, RsSink *sink)
{
	const GPtrArray *modules = rs_processes_modules(context->symbols->processes);

	for (unsigned int i = 0; i < modules->len; i++) {
		const RsModule *module = modules->pdata[i];
		g_autofree char *build_id = rs_build_id_to_hex(&module->build_id);

		if (module->searched && rs_module_problem(module))
			RS_ROW(sink, rs_text(module->path), rs_text(*build_id ? build_id : NULL),
			       rs_text(rs_module_problem(module)), rs_count(module->samples),
			       rs_count(context->symbols->samples),
			       rs_share((int64_t)module->samples,
					(int64_t)context->symbols->samples));
	}
}

static void emit_commands(const RsContext *context, RsSink *sink)
{
	static const RsNeed *const needs[] = { &rs_need_sched, &rs_need_latency, &rs_need_why,
					       &rs_need_callgraph };
	g_autofree char *kinds = rs_kinds_list_answered(context->question, context->reading);
	g_autofree char *latencies = g_strconcat("distributions, by --kind: ", kinds, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
		bool is_latency = needs[i] == &rs_need_latency;
		bool met = is_latency ? *kinds : rs_need_is_met(needs[i], context->reading, NULL);
		const char *answers = is_latency ? latencies : needs[i]->answers;
		g_autofree char *advice = g_strconcat(
			"needs ",
			rs_find_flawed_source(context->reading->capture) ? needs[i]->events :
									   needs[i]->record,
			NULL);

		RS_ROW(sink, rs_text(needs[i]->command), rs_number(met),
		       rs_text(met ? answers : advice));
	}
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	const Inventory *inventory = state;
	const RsContext *context = inventory->context;

	if (table == &binaries_table && context->question->info.binaries_need_samples &&
	    !context->symbols->samples)
		return;
	if (table == &rs_advice_table) {
		rs_advice_emit(inventory->why, context->question, context->reading, sink);
		return;
	}
	sink->begin(sink, table);
	RS_FOR_SOURCES (source, context->capture) {
		if (table == &sources_table)
			emit_source(context, source, sink);
		else if (table == &properties_table)
			emit_properties(context, source, sink);
	}
	if (table == &buffers_table)
		emit_buffers(context, sink);
	else if (table == &counts_table)
		emit_counts(inventory, sink);
	else if (table == &binaries_table)
		emit_binaries(context, sink);
	else if (table == &commands_table)
		emit_commands(context, sink);
	sink->end(sink, 0);
}

const RsPassClass rs_info_pass = {
	.tables = (const RsTable *const[]){ &sources_table, &properties_table, &buffers_table,
					    &counts_table, &binaries_table, &commands_table,
					    &rs_advice_table, NULL },
	.subscribe = subscribe,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.second_look = &(const RsSecondLook){ .reads = &rs_why_pass, .begin = take_delays },
	.emit = emit,
};
