// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `events`: each tracepoint's record, with its text. */
#include "analysis/event_text.h"

typedef struct {
	const RsContext *context;
	RsRecordFeed *feed;
	RsEventText **printers; /* for each source; NULL until its first record */
	bool flowing;
} EventList;

static const RsColumn columns[] = {
	{ "time_ns", RS_COLUMN_TIME, "Time", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "tid", RS_COLUMN_ID, "TID", RS_KEEP },
	{ "comm", RS_COLUMN_TEXT, "Task", RS_IF_ROOM },
	{ "system", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "name", RS_COLUMN_TEXT, "Event", RS_KEEP },
	{ "text", RS_COLUMN_PROSE, "Text", RS_KEEP },
};

static const RsTable events_table = { .name = "events",
				      .title = "Events",
				      .when_empty = "No tracepoint records.",
				      RS_COLUMNS(columns),
				      .limit = RS_LIMIT_ALL,
				      .flows = true };

static bool subscribe(G_GNUC_UNUSED const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	rs_subscribe_to_records(subscription, NULL);
	/* perf's maps say where the kernel was loaded. */
	subscription->kinds |= RS_KIND(RS_EVENT_MAP);
	return true;
}

static bool flow_record(const RsRecord *record, void *data)
{
	EventList *list = data;
	RsSink *sink = list->context->flow;
	unsigned int source = record->source->index, cpu = rs_record_cpu(record);
	const char *comm = rs_record_comm(record);
	int32_t tid = rs_record_tid(record);

	if (!list->printers[source])
		list->printers[source] =
			rs_event_text_new(record->source, list->context->symbols->kernels[source]);
	if (!list->flowing)
		sink->begin(sink, &events_table);
	list->flowing = true;
	RS_ROW(sink, rs_number(rs_record_time(record)), rs_number_if(cpu != RS_NO_CPU, cpu),
	       rs_number_if(tid != RS_NO_TID, tid), rs_text(comm), rs_text(record->type->system),
	       rs_text(record->type->name), rs_text(rs_event_text(list->printers[source], record)));
	return !sink->failed;
}

static void *begin(const RsContext *context)
{
	EventList *list = g_new(EventList, 1);

	*list = (EventList){ context, rs_record_feed_new(context, NULL, flow_record, list),
			     g_new0(RsEventText *, context->capture->sources->len), false };
	return list;
}

static void destroy(void *state)
{
	EventList *list = state;

	for (unsigned int i = 0; i < list->context->capture->sources->len; i++)
		rs_event_text_free(list->printers[i]);
	g_free(list->printers);
	rs_record_feed_free(list->feed);
	g_free(list);
}

static void consume(void *state, const RsBatch *batch)
{
	rs_record_feed_consume(((EventList *)state)->feed, batch);
}

static void finish(void *state)
{
	const EventList *list = state;

	for (unsigned int i = 0; i < list->context->capture->sources->len; i++)
		if (list->printers[i])
			rs_event_text_add_health(list->printers[i], list->context->health);
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	if (!((const EventList *)state)->flowing)
		sink->begin(sink, table);
	sink->end(sink, 0);
}

const RsPassClass rs_event_list_pass = {
	.tables = (const RsTable *const[]){ &events_table, NULL },
	.subscribe = subscribe,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
	.destroy = destroy,
};
