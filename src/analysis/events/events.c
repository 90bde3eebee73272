// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `events`: each tracepoint's record, with its text. */
#include "analysis/events/report_lines.h"

typedef struct {
	const RsContext *context;
	RsEventRows *rows;
	RsRecordFeed *feed;
	RsEventChoice *choice;
	RsEventLines *lines; /* NULL in the other forms */
} EventList;

static bool needs(const void *state, const RsReach *reach)
{
	return rs_reach_is_selected(((const EventList *)state)->context, reach, RS_KINDS_UNDERIVED);
}

static bool subscribe(const RsQuestion *question, RsSubscription *subscription, GError **error)
{
	/* perf's maps say where the kernel was loaded. */
	subscription->kinds |= RS_KIND(RS_EVENT_MAP);
	if (question->events.form == RS_EVENTS_AS_LINES)
		subscription->kinds |= RS_KIND(RS_EVENT_LOSS);
	subscription->needs = needs;
	return rs_event_choice_subscribe(question, subscription, error);
}

static void *begin(const RsContext *context)
{
	EventList *list = RS_POOL_NEW(context->pool, EventList, 1);

	list->context = context;
	list->feed = rs_record_feed_new(context, NULL);
	list->choice = rs_event_choice_new(context);
	list->rows = rs_event_rows_new(context, list->choice);
	if (context->question->events.form == RS_EVENTS_AS_LINES)
		list->lines = rs_event_lines_new(context, list->rows);
	return list;
}

static void add_row(EventList *list, const RsRecord *record)
{
	RsDraft draft;

	rs_event_rows_draft(list->rows, record, !list->context->question->events.omits_text,
			    &draft);
	rs_event_rows_add(list->rows, &draft);
}

static void take_record(EventList *list, const RsRecord *record)
{
	bool is_chosen = rs_event_choice_take(list->choice, record);

	if (list->lines && is_chosen)
		rs_event_lines_add(list->lines, record);
	else if (list->lines)
		rs_event_lines_skip(list->lines, record);
	else if (is_chosen && rs_event_rows_admit(list->rows))
		add_row(list, record);
}

static void consume(void *state, const RsBatch *batch)
{
	EventList *list = state;

	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];
		RsRecord record;

		/* A checkpoint carries this, so it must go on after the output has failed. */
		rs_event_choice_follow(list->choice, event);
		if (list->context->flow->sink->failed)
			continue;
		if (event->kind == RS_EVENT_LOSS && list->lines)
			rs_event_lines_lose(list->lines, event);
		else if (rs_record_feed_read(list->feed, event, &record))
			take_record(list, &record);
	}
	rs_record_feed_drop_texts(list->feed);
	rs_event_rows_end_batch(list->rows);
}

static void finish(void *state)
{
	EventList *list = state;

	if (list->lines)
		rs_event_lines_finish(list->lines);
	rs_event_choice_add_health(list->choice);
	rs_event_rows_finish(list->rows);
}

static void emit(void *state, G_GNUC_UNUSED const RsTable *table, G_GNUC_UNUSED RsSink *sink)
{
	rs_event_rows_end(((EventList *)state)->rows);
}

static void destroy(void *state)
{
	rs_event_rows_stop(((EventList *)state)->rows);
}

const RsPassClass rs_events_pass = {
	.tables = (const RsTable *const[]){ &rs_event_rows_table, NULL },
	.subscribe = subscribe,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
	.destroy = destroy,
};
