// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/rows.h"

static const RsColumn columns[RS_EVENT_COLUMNS] = {
	{ "time_ns", RS_COLUMN_TIME, "Time", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "tid", RS_COLUMN_ID, "TID", RS_KEEP },
	{ "comm", RS_COLUMN_TEXT, "Task", RS_IF_ROOM },
	{ "system", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "name", RS_COLUMN_TEXT, "Event", RS_KEEP },
	{ "text", RS_COLUMN_PROSE, "Text", RS_KEEP },
};

const RsTable rs_event_rows_table = { .name = "events",
				      .title = "Events",
				      .when_empty = "No tracepoint records.",
				      RS_COLUMNS(columns),
				      .limit = RS_LIMIT_ALL,
				      .flows = true };

void rs_event_rows_init(RsEventRows *rows, const RsContext *context)
{
	*rows = (RsEventRows){ .context = context,
			       .table = rs_event_rows_table,
			       .printers = RS_POOL_NEW(context->pool, RsEventText *,
						       context->capture->sources->len) };
	rows->table.columns = memcpy(rows->columns, columns, sizeof(columns));
	if (context->question->events.names || context->question->events.filter ||
	    rs_selection_filters(context->selection))
		rows->table.when_empty = "No tracepoint record is selected.";
}

bool rs_event_rows_admit(RsEventRows *rows)
{
	uint64_t most = rows->context->question->events.most_rows;
	bool is_wanted = !most || rows->admitted < most;

	rows->admitted += is_wanted;
	rows->left_out += !is_wanted;
	return is_wanted;
}

void rs_event_rows_describe(const RsRecord *record, RsCell *cells)
{
	unsigned int cpu = rs_record_cpu(record);
	int32_t tid = rs_record_tid(record);

	*cells++ = rs_number(rs_record_time(record));
	*cells++ = rs_number_if(cpu != RS_NO_CPU, cpu);
	*cells++ = rs_number_if(tid != RS_NO_TID, tid);
	*cells++ = rs_text(rs_record_comm(record));
	*cells++ = rs_text(record->type->system);
	*cells = rs_text(record->type->name);
}

char *rs_event_rows_text(RsEventRows *rows, const RsRecord *record)
{
	unsigned int source = record->source->index;

	if (!rows->printers[source])
		rows->printers[source] = rs_event_text_new(record);
	return rs_event_text(rows->printers[source], record);
}

void rs_event_rows_send(RsEventRows *rows, const RsCell *cells)
{
	RsSink *sink = rs_flow(rows->context, &rows->table);

	sink->row(sink, cells);
}

void rs_event_rows_add_health(const RsEventRows *rows)
{
	for (unsigned int i = 0; i < rows->context->capture->sources->len; i++)
		if (rows->printers[i])
			rs_event_text_add_health(rows->printers[i], rows->context->health);
}
