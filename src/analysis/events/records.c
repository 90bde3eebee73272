// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/records.h"

#include <inttypes.h>

#include "state/tracker.h"
#include "tracepoint/fields.h"
#include "tracepoint/match.h"
#include "tracepoint/print/rewrite.h"

struct RsRecordFeed {
	const RsContext *context;
	GArray ***fields; /* for each source and type; NULL unless it is picked */
	GStringChunk *texts;
};

/* The pass that hands records to the library's caller. */
typedef struct {
	RsRecordFeed *feed;
	bool tells_of_loss, is_stopped;
} Records;

static const RsTable records_table = { .name = RS_RECORDS_TABLE };
static const RsTable nameless_table = { .name = RS_NAMELESS_RECORDS_TABLE };
static const RsTable losses_table = { .name = RS_LOSSES_TABLE };

GArray *rs_list_own_fields(const RsSource *source, const RsEventType *type)
{
	GArray *fields = rs_list_printable_fields(source, type);

	for (unsigned int i = fields->len; i-- > 0;)
		if (g_str_has_prefix(g_array_index(fields, RsNamedField, i).name, "common_"))
			g_array_remove_index(fields, i);
	return fields;
}

static bool is_picked(const char *types, const RsEventType *type)
{
	return type->format && (!types || rs_type_matches(type, types));
}

void rs_subscribe_to_type(RsSubscription *subscription, const RsSource *source, unsigned int type)
{
	rs_subscription_pick(subscription, source, type, 0);
	/* These kinds are always decoded, so they do not come as RS_EVENT_PICKED. */
	subscription->kinds |= RS_KIND(RS_EVENT_PICKED) |
			       (RS_KIND(rs_source_type(source, type)->kind) & RS_KINDS_TRACKED);
}

RsRecordFeed *rs_record_feed_new(const RsContext *context, const char *types)
{
	RsRecordFeed *feed = RS_POOL_NEW(context->pool, RsRecordFeed, 1);

	*feed = (RsRecordFeed){ .context = context,
				.fields = RS_POOL_NEW(context->pool, GArray **,
						      context->capture->sources->len),
				.texts = rs_pool_chunk(context->pool) };
	RS_FOR_SOURCES (source, context->capture) {
		feed->fields[source->index] =
			RS_POOL_NEW(context->pool, GArray *, source->types->len);
		for (unsigned int type = 0; type < source->types->len; type++)
			if (is_picked(types, rs_source_type(source, type)))
				feed->fields[source->index][type] = RS_POOL_ADD(
					context->pool,
					rs_list_own_fields(source, rs_source_type(source, type)),
					g_array_unref);
	}
	return feed;
}

bool rs_record_feed_read(const RsRecordFeed *feed, const RsEvent *event, RsRecord *record)
{
	const RsContext *context = feed->context;
	const RsStream *stream;

	if (event->kind == RS_EVENT_GENERIC || event->kind >= RS_EVENT_LOSS)
		return false;
	stream = rs_capture_stream(context->capture, event->stream);
	*record = (RsRecord){ context, event, stream->buffer->source, .texts = feed->texts };
	record->type = rs_source_type(record->source, event->type);
	record->fields = feed->fields[record->source->index][event->type];
	return record->fields &&
	       (event->kind == RS_EVENT_PICKED || event->kind == record->type->kind) &&
	       rs_reading_plan(context->reading, stream)->selected;
}

void rs_record_feed_drop_texts(RsRecordFeed *feed)
{
	g_string_chunk_clear(feed->texts);
}

static bool needs(const void *state, const RsReach *reach)
{
	return rs_reach_is_selected(((const Records *)state)->feed->context, reach,
				    RS_KINDS_UNDERIVED);
}

static bool subscribe(const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	subscription->needs = needs;
	RS_FOR_SOURCES (source, subscription->capture)
		for (unsigned int type = 0; type < source->types->len; type++)
			if (is_picked(question->records.types, rs_source_type(source, type)))
				rs_subscribe_to_type(subscription, source, type);
	subscription->needs_last_names = rs_question_wants(question, &records_table);
	if (rs_question_wants(question, &losses_table))
		subscription->kinds |= RS_KIND(RS_EVENT_LOSS);
	return true;
}

static void *begin(const RsContext *context)
{
	Records *records = RS_POOL_NEW(context->pool, Records, 1);

	records->feed = rs_record_feed_new(context, context->question->records.types);
	records->tells_of_loss = rs_question_wants(context->question, &losses_table);
	return records;
}

static bool touches_windows(const RsSelection *selection, const RsEvent *loss)
{
	const RsWindow *window = rs_selection_window_from(selection, loss->time);

	return !selection->has_windows || (window && window->from <= loss->loss.until);
}

static void consume(void *state, const RsBatch *batch)
{
	Records *records = state;
	const RsContext *context = records->feed->context;
	const RsQuestion *question = context->question;

	for (size_t i = 0; i < batch->count && !records->is_stopped; i++) {
		const RsEvent *event = batch->events[i];
		RsRecord record;

		if (event->kind == RS_EVENT_LOSS && records->tells_of_loss &&
		    touches_windows(context->selection, event))
			question->records.take(NULL, question->records.data);
		else if (rs_record_feed_read(records->feed, event, &record) &&
			 rs_selection_has(context->selection, event, event->time))
			records->is_stopped =
				!question->records.take(&record, question->records.data);
	}
	rs_record_feed_drop_texts(records->feed);
}

static void emit(G_GNUC_UNUSED void *state, G_GNUC_UNUSED const RsTable *table,
		 G_GNUC_UNUSED RsSink *sink)
{
}

const RsPassClass rs_records_pass = {
	.tables = (const RsTable *const[]){ &records_table, &nameless_table, &losses_table, NULL },
	.subscribe = subscribe,
	.begin = begin,
	.consume = consume,
	.emit = emit,
};

const char *rs_record_system(const RsRecord *record)
{
	return record->type->system;
}

const char *rs_record_name(const RsRecord *record)
{
	return record->type->name;
}

int64_t rs_record_time(const RsRecord *record)
{
	return record->event->time;
}

unsigned int rs_record_cpu(const RsRecord *record)
{
	return record->event->cpu;
}

int32_t rs_record_tid(const RsRecord *record)
{
	return record->event->task ? record->context->tasks->items[record->event->task].tid :
				     RS_NO_TID;
}

const char *rs_record_comm(const RsRecord *record)
{
	const RsTasks *tasks = record->context->last_tasks;

	return tasks && record->event->task && record->event->task < tasks->count ?
		       rs_task_name(tasks, record->event->task) :
		       NULL;
}

const char *rs_record_field_name(const RsRecord *record, size_t index)
{
	return index < record->fields->len ?
		       g_array_index(record->fields, RsNamedField, index).name :
		       NULL;
}

static int64_t read_number(const RsField *field, bool is_signed, const uint8_t *bytes)
{
	return is_signed ? rs_field_signed(field, bytes) : (int64_t)rs_field_unsigned(field, bytes);
}

static char *spell_array(const RsNamedField *named, const uint8_t *bytes, size_t size)
{
	RsField item = { 0, named->item_size, RS_FIELD_INLINE, named->field.swap };
	GString *text = g_string_new("[");

	for (size_t at = 0; at + item.size <= size; at += item.size)
		g_string_append_printf(text, named->is_signed ? "%s%" PRId64 : "%s%" PRIu64,
				       at ? "," : "",
				       read_number(&item, named->is_signed, bytes + at));
	return g_string_free(g_string_append_c(text, ']'), FALSE);
}

RsCell rs_record_value(const RsRecord *record, const RsNamedField *named)
{
	const RsEvent *event = record->event;
	RsField field = named->field;
	g_autofree char *text = NULL;
	const char *bytes;
	size_t size;

	/* An array at the end may be shorter than it is declared, or longer, as a stack is. */
	if (named->is_text && field.storage == RS_FIELD_INLINE && field.offset <= event->size &&
	    (field.offset + field.size > event->size ||
	     (record->type->kind == RS_EVENT_STACK && named->item_size)))
		field = (RsField){ field.offset, 0, RS_FIELD_REST, field.swap };
	if ((uint32_t)field.offset + field.size > event->size)
		return (RsCell){ .known = false };
	if (!named->is_text)
		return (RsCell){ true, RS_COLUMN_ID,
				 .number = read_number(&field, named->is_signed, event->payload) };
	bytes = rs_field_text(&field, event->payload, event->size, &size);
	if (!bytes)
		return (RsCell){ .known = false };
	if (!named->item_size) {
		size = strnlen(bytes, size);
		if (g_utf8_validate_len(bytes, size, NULL))
			return (RsCell){ true, RS_COLUMN_TEXT,
					 .text = g_string_chunk_insert_len(record->texts, bytes,
									   (gssize)size) };
	}
	text = named->item_size ? spell_array(named, (const uint8_t *)bytes, size) :
				  g_utf8_make_valid(bytes, (gssize)size);
	return (RsCell){ true, RS_COLUMN_TEXT, .text = g_string_chunk_insert(record->texts, text) };
}

RsCell rs_record_field(const RsRecord *record, const char *name)
{
	const RsNamedField *named = rs_find_named_field(record->fields, name);

	return named ? rs_record_value(record, named) : (RsCell){ .known = false };
}
