// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `events`: each tracepoint's record, with its text. */
#include "analysis/events/field_columns.h"
#include "analysis/events/report_lines.h"

typedef struct {
	RsEventRows rows;
	RsRecordFeed *feed;
	RsEventChoice *choice;
	RsEventFields *fields; /* a form uses at most one of this and the next */
	RsEventLines *lines;
} EventList;

static void carry(void *state, RsSnapshot *snapshot)
{
	rs_event_choice_visit(((EventList *)state)->choice, snapshot);
}

static bool subscribe(const RsQuestion *question, RsSubscription *subscription, GError **error)
{
	/* perf's maps say where the kernel was loaded. */
	subscription->kinds |= RS_KIND(RS_EVENT_MAP);
	if (question->events.form == RS_EVENTS_AS_LINES)
		subscription->kinds |= RS_KIND(RS_EVENT_LOSS);
	subscription->windowed = RS_KINDS_UNDERIVED;
	subscription->carry = question->names_tasks ? carry : NULL;
	return rs_event_choice_subscribe(question, subscription, error);
}

static void *begin(const RsContext *context)
{
	static const RsColumn lines = { NULL, RS_COLUMN_LINES, "", RS_KEEP };
	RsEventForm form = context->question->events.form;
	EventList *list = RS_POOL_NEW(context->pool, EventList, 1);

	rs_event_rows_init(&list->rows, context);
	list->feed = rs_record_feed_new(context, NULL);
	list->choice = rs_event_choice_new(context);
	if (form == RS_EVENTS_AS_LINES) {
		list->rows.columns[list->rows.table.n_columns++] = lines;
		list->lines = rs_event_lines_new(&list->rows);
	} else if (form != RS_EVENTS_PLAIN) {
		list->fields = rs_event_fields_new(&list->rows, list->choice,
						   form == RS_EVENTS_WITH_COLUMNS);
	}
	return list;
}

static void send_row(EventList *list, const RsRecord *record)
{
	RsCell cells[RS_MAX_COLUMNS];

	rs_event_rows_describe(record, cells);
	/* The function plugin indents by what it printed before, which filters would change. */
	cells[RS_EVENT_TEXT_COLUMN] = rs_text(g_strchug(rs_event_rows_text(&list->rows, record)));
	if (list->fields)
		rs_event_fields_fill(list->fields, record, cells);
	rs_event_rows_send(&list->rows, cells);
}

static void take_record(EventList *list, const RsRecord *record)
{
	bool is_chosen = rs_event_choice_take(list->choice, record);

	if (list->lines && is_chosen)
		rs_event_lines_add(list->lines, record);
	else if (list->lines)
		rs_event_lines_skip(list->lines, record);
	else if (is_chosen && rs_event_rows_admit(&list->rows))
		send_row(list, record);
}

static void consume(void *state, const RsBatch *batch)
{
	EventList *list = state;

	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];
		RsRecord record;

		/* A checkpoint carries this, so it must go on after the output has failed. */
		rs_event_choice_follow(list->choice, event);
		if (list->rows.context->flow->sink->failed)
			continue;
		if (event->kind == RS_EVENT_LOSS && list->lines)
			rs_event_lines_lose(list->lines, event);
		else if (rs_record_feed_read(list->feed, event, &record))
			take_record(list, &record);
	}
	rs_record_feed_drop_texts(list->feed);
}

static void finish(void *state)
{
	EventList *list = state;

	if (list->lines)
		rs_event_lines_finish(list->lines);
	rs_event_choice_add_health(list->choice);
	rs_event_rows_add_health(&list->rows);
}

static void emit(void *state, G_GNUC_UNUSED const RsTable *table, RsSink *sink)
{
	RsEventRows *rows = &((EventList *)state)->rows;

	rs_flow(rows->context, &rows->table)->end(sink, rows->left_out);
}

const RsPassClass rs_events_pass = {
	.tables = (const RsTable *const[]){ &rs_event_rows_table, NULL },
	.subscribe = subscribe,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
};
