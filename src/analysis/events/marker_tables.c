// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables that the command `events` gives on request: marks, counters, logs and files. */
#include <math.h>

#include "analysis/pass.h"
#include "state/markers.h"

typedef struct {
	const RsContext *context;
	bool wants_marks, wants_values, wants_logs;
} Events;

static const RsColumn mark_columns[] = {
	{ "start_ns", RS_COLUMN_TIME, "Start", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_IF_ROOM },
	{ "tid", RS_COLUMN_ID, "TID", RS_IF_ROOM },
	{ "group", RS_COLUMN_TEXT, "Group", RS_KEEP },
	{ "name", RS_COLUMN_TEXT, "Name", RS_KEEP },
	{ "message", RS_COLUMN_PROSE, "Message", RS_KEEP },
	{ "pid", RS_COLUMN_ID, NULL, RS_KEEP },
};

static const RsColumn counter_columns[] = {
	{ "time_ns", RS_COLUMN_TIME, "Time", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_IF_ROOM },
	{ "tid", RS_COLUMN_ID, "TID", RS_IF_ROOM },
	{ "group", RS_COLUMN_TEXT, "Group", RS_KEEP },
	{ "name", RS_COLUMN_TEXT, "Name", RS_KEEP },
	{ "value", RS_COLUMN_REAL, "Value", RS_KEEP },
	{ "integer", RS_COLUMN_COUNT, NULL, RS_KEEP },
	{ "description", RS_COLUMN_TEXT, "Description", RS_IF_WIDE },
	{ "pid", RS_COLUMN_ID, "PID", RS_IF_ROOM },
};

static const RsColumn log_columns[] = {
	{ "time_ns", RS_COLUMN_TIME, "Time", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_IF_ROOM },
	{ "tid", RS_COLUMN_ID, "TID", RS_IF_ROOM },
	{ "severity", RS_COLUMN_TEXT, "Severity", RS_KEEP },
	{ "domain", RS_COLUMN_TEXT, "Domain", RS_KEEP },
	{ "message", RS_COLUMN_PROSE, "Message", RS_KEEP },
};

static const RsColumn file_columns[] = {
	{ "source", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "path", RS_COLUMN_TEXT, "File", RS_KEEP },
	{ "size", RS_COLUMN_COUNT, "Bytes", RS_KEEP },
	{ "complete", RS_COLUMN_BOOLEAN, "Complete", RS_KEEP },
};

#define LISTING(table, heading, nothing, columns, is_flowing) \
	{ \
		.name = (table), .title = (heading), .when_empty = (nothing), RS_COLUMNS(columns), \
		.limit = RS_LIMIT_ALL, .flows = (is_flowing) \
	}

static const RsTable marks_table = LISTING("marks", "Marks", "No marks.", mark_columns, true);
static const RsTable counters_table =
	LISTING("counters", "Counters", "No counter values.", counter_columns, true);
static const RsTable logs_table = LISTING("logs", "Logs", "No log messages.", log_columns, true);
static const RsTable files_table =
	LISTING("files", "Embedded files", "No embedded files.", file_columns, false);

static bool needs(const void *state, const RsReach *reach)
{
	return rs_reach_is_selected(((const Events *)state)->context, reach,
				    RS_KIND(RS_EVENT_MARK_INTERVAL));
}

/* A task's process can come to light after its first mark, so the rows use an earlier read's. */
static bool subscribe(const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	subscription->kinds |=
		(rs_question_wants(question, &marks_table) ? RS_KINDS_MARK : 0) |
		(rs_question_wants(question, &counters_table) ? RS_KINDS_COUNTER : 0) |
		(rs_question_wants(question, &logs_table) ? RS_KIND(RS_EVENT_LOG) : 0);
	subscription->needs_last_names = subscription->kinds != 0;
	subscription->needs = needs;
	return true;
}

/* The sink for a row of this task and CPU; NULL if they are not selected. */
static RsSink *admit(Events *events, const RsTable *table, RsTaskId task, unsigned int cpu)
{
	const RsContext *context = events->context;

	if (!rs_selection_has_task(context->selection, task) ||
	    !rs_selection_has_cpu(context->selection, cpu))
		return NULL;
	return rs_flow(context, table);
}

static const RsTask *last_task(const Events *events, RsTaskId task)
{
	const RsTasks *tasks = events->context->last_tasks;

	return &tasks->items[task < tasks->count ? task : 0];
}

#define PLACE_CELLS(events, task, cpu) \
	rs_number_if((cpu) != RS_NO_CPU, cpu), \
		rs_number_if((task) != 0, last_task(events, task)->tid)

static RsCell pid_cell(const Events *events, RsTaskId task, RsTaskId process)
{
	int32_t pid = last_task(events, process ? process : task)->pid;

	return rs_number_if(pid != RS_NO_PID, pid);
}

static void flow_mark(Events *events, const RsMark *mark)
{
	const RsSelection *selection = events->context->selection;
	bool in_time = rs_selection_has_time(selection, mark->start) ||
		       (mark->duration > 0 &&
			rs_selection_overlap(selection, mark->start, mark->start + mark->duration));
	RsSink *sink = in_time ? admit(events, &marks_table, mark->task, mark->cpu) : NULL;

	if (sink)
		RS_ROW(sink, rs_number(mark->start),
		       rs_number_if(mark->duration >= 0, mark->duration),
		       PLACE_CELLS(events, mark->task, mark->cpu), rs_text(mark->labels.group),
		       rs_text(mark->labels.name), rs_text(mark->labels.text),
		       pid_cell(events, mark->task, mark->process));
}

static void flow_value(Events *events, const RsCounterValue *value)
{
	double real = value->is_real ? value->real : (double)value->integer;
	RsSink *sink = rs_selection_has_time(events->context->selection, value->time) ?
			       admit(events, &counters_table, value->task, value->cpu) :
			       NULL;

	if (sink)
		RS_ROW(sink, rs_number(value->time), PLACE_CELLS(events, value->task, value->cpu),
		       rs_text(value->labels.group), rs_text(value->labels.name),
		       (RsCell){ .known = isfinite(real), .fraction = real },
		       rs_number_if(!value->is_real, value->integer), rs_text(value->labels.text),
		       pid_cell(events, value->task, value->process));
}

static const char *name_severity(unsigned int flags)
{
	static const char *const names[] = { "error",	"critical", "warning",
					     "message", "info",	    "debug" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (flags & (unsigned int)G_LOG_LEVEL_ERROR << i)
			return names[i];
	return NULL;
}

static void flow_log(Events *events, const RsEvent *event)
{
	RsLabels labels = rs_event_labels(event);
	RsSink *sink = rs_selection_has_time(events->context->selection, event->time) ?
			       admit(events, &logs_table, event->task, event->cpu) :
			       NULL;

	if (sink)
		RS_ROW(sink, rs_number(event->time), PLACE_CELLS(events, event->task, event->cpu),
		       rs_text(name_severity(event->log.severity)), rs_text(labels.group),
		       rs_text(labels.text));
}

static void *begin(const RsContext *context)
{
	Events *events = RS_POOL_NEW(context->pool, Events, 1);

	events->context = context;
	events->wants_logs = rs_question_wants(context->question, &logs_table);
	events->wants_marks = rs_question_wants(context->question, &marks_table);
	events->wants_values = rs_question_wants(context->question, &counters_table);
	return events;
}

static void consume(void *state, const RsBatch *batch)
{
	Events *events = state;

	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (event->kind == RS_EVENT_MARK_INTERVAL && events->wants_marks)
			flow_mark(events, rs_event_mark(event));
		else if (event->kind == RS_EVENT_VALUE && events->wants_values)
			flow_value(events, rs_event_value(event));
		else if (event->kind == RS_EVENT_LOG && events->wants_logs)
			flow_log(events, event);
	}
}

static void emit_files(const RsCapture *capture, RsSink *sink)
{
	sink->begin(sink, &files_table);
	RS_FOR_SOURCES (source, capture) {
		for (unsigned int i = 0; i < source->embedded_files->len; i++) {
			const RsEmbeddedFile *file =
				&g_array_index(source->embedded_files, RsEmbeddedFile, i);

			RS_ROW(sink, rs_text(source->path), rs_text(file->path),
			       rs_count(file->size), rs_number(file->is_whole));
		}
	}
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	const RsContext *context = ((Events *)state)->context;

	if (table->flows)
		rs_flow(context, table);
	else
		emit_files(context->capture, sink);
	sink->end(sink, 0);
}

const RsPassClass rs_marker_tables_pass = {
	.tables = (const RsTable *const[]){ &marks_table, &counters_table, &logs_table,
					    &files_table, NULL },
	.subscribe = subscribe,
	.begin = begin,
	.consume = consume,
	.emit = emit,
};
