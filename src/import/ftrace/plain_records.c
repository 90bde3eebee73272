// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/plain_records.h"

#include "import/ftrace/comm_ids.h"

#define N_RECIPES 64

/* The frequent kinds have decoders of their own for the usual sizes, which take one load a field.
 */
typedef enum {
	ONLY_COUNT,
	USUAL_CALL,
	USUAL_WAKE,
	USUAL_SWITCH,
	NO_FIELDS,
	ANY_FIELDS,
} Method;

/* All that is needed of a type, one load away from its id, so that a wrong guess of it ends soon.
 */
typedef struct {
	uint16_t id;
	uint8_t method;
	uint32_t size; /* no plain record is shorter */
	uint16_t type, stream, cpu;
	uint8_t kind;
	uint64_t *count;
	uint16_t at[RS_DECODER_FIELDS], comms_at[2];
} Recipe;

struct RsPlainDecoder {
	Recipe recipes[N_RECIPES]; /* for the latest id with each remainder */
	const RsStream *stream;
	const RsSchema *schema;
	RsKnownTypes known;
	bool wants_writers;
	uint8_t running; /* the id of the last switch's next_comm, and so of the likely prev_comm */
	RsCommIds comms;
};

/* Nearly every kernel has these. */
static const RsCommonFields usual = { .type = { 0, 2, RS_FIELD_INLINE, false },
				      .pid = { 4, 4, RS_FIELD_INLINE, false },
				      .size = 8,
				      .flags_at = 2,
				      .context_bits = RS_KERNEL_CONTEXT_BITS };

RS_HOT_INLINE RsField int_at(uint16_t offset)
{
	return (RsField){ offset, sizeof(int), RS_FIELD_INLINE, false };
}

RS_HOT_INLINE RsField long_at(uint16_t offset)
{
	return (RsField){ offset, sizeof(long), RS_FIELD_INLINE, false };
}

static bool is_same_field(RsField a, RsField b)
{
	return a.offset == b.offset && a.size == b.size && a.storage == b.storage &&
	       a.swap == b.swap;
}

RsPlainDecoder *rs_plain_decoder_new(const RsStream *stream, const RsSchema *schema,
				     RsKnownTypes known, bool wants_writers)
{
	const RsCommonFields *own = &schema->common;
	RsPlainDecoder *plain;

	if (!is_same_field(own->type, usual.type) || !is_same_field(own->pid, usual.pid) ||
	    own->size != usual.size || own->flags_at != usual.flags_at ||
	    own->context_bits != usual.context_bits)
		return NULL;
	plain = g_new0(RsPlainDecoder, 1);
	plain->stream = stream;
	plain->schema = schema;
	plain->known = known;
	plain->wants_writers = wants_writers;
	rs_plain_decoder_forget(plain);
	return plain;
}

void rs_plain_decoder_forget(RsPlainDecoder *plain)
{
	for (size_t i = 0; i < N_RECIPES; i++)
		plain->recipes[i].size = UINT32_MAX;
}

/* The offset 0 stands for a field that is absent. */
static bool is_int(RsField field)
{
	return field.offset && is_same_field(field, int_at(field.offset));
}

static bool is_long(RsField field)
{
	return is_same_field(field, long_at(field.offset));
}

static bool is_comm(RsField field)
{
	return field.storage == RS_FIELD_INLINE && field.size == RS_COMM_SIZE;
}

static Method choose_method(RsEventKind kind, const RsField *fields, const RsField *texts)
{
	if (kind == RS_EVENT_KINDS)
		return ONLY_COUNT;
	if (kind == RS_EVENT_GENERIC || kind == RS_EVENT_PICKED)
		return NO_FIELDS;
	if ((RS_KIND(kind) & RS_KINDS_CALL) && is_long(fields[RS_CALL_FUNCTION]) &&
	    is_int(fields[RS_CALL_DEPTH]))
		return USUAL_CALL;
	if ((RS_KIND(kind) & RS_KINDS_WAKE) && is_int(fields[RS_WAKE_PID]) &&
	    is_int(fields[RS_WAKE_CPU]) &&
	    (is_int(fields[RS_WAKE_SUCCESS]) || !rs_field_exists(&fields[RS_WAKE_SUCCESS])))
		return USUAL_WAKE;
	if (kind == RS_EVENT_SWITCH && is_int(fields[RS_PREV_PID]) && is_int(fields[RS_NEXT_PID]) &&
	    is_long(fields[RS_PREV_STATE]) && is_int(fields[RS_PREV_PRIO]) &&
	    is_int(fields[RS_NEXT_PRIO]) && is_comm(texts[0]) && is_comm(texts[1]))
		return USUAL_SWITCH;
	return ANY_FIELDS;
}

/* Returns whether a record of this id and size is plain. */
static G_GNUC_NO_INLINE bool write_recipe(const RsPlainDecoder *plain, Recipe *recipe, uint64_t id,
					  uint32_t size)
{
	const RsField *fields, *texts;
	unsigned int type;
	RsEventKind kind;

	if (id > RS_MAX_EVENT_ID || !plain->schema->types_by_id[id])
		return false;
	type = plain->schema->types_by_id[id] - 1U;
	kind = plain->known.kinds[type];
	fields = plain->schema->decoders[type].fields;
	texts = rs_source_type(plain->stream->buffer->source, type)->text;
	*recipe = (Recipe){ .id = (uint16_t)id,
			    .method = choose_method(kind, fields, texts),
			    .size = plain->known.sizes[type],
			    .type = (uint16_t)type,
			    .stream = plain->stream->index,
			    .cpu = plain->stream->cpu,
			    .kind = kind == RS_EVENT_KINDS ? RS_EVENT_WRITER : kind,
			    .count = &plain->known.counts[type],
			    .comms_at = { texts[0].offset, texts[1].offset } };
	for (size_t i = 0; i < RS_DECODER_FIELDS; i++)
		recipe->at[i] = fields[i].offset;
	return size >= recipe->size;
}

RS_HOT_INLINE RsRecordResult decode_call(const uint16_t *at, RsEvent *event)
{
	const RsField fields[] = { [RS_CALL_FUNCTION] = long_at(at[RS_CALL_FUNCTION]),
				   [RS_CALL_DEPTH] = int_at(at[RS_CALL_DEPTH]) };

	return rs_decode_call(fields, event);
}

RS_HOT_INLINE RsRecordResult decode_wake(const uint16_t *at, RsEvent *event)
{
	RsField fields[] = { [RS_WAKE_PID] = int_at(at[RS_WAKE_PID]),
			     [RS_WAKE_CPU] = int_at(at[RS_WAKE_CPU]),
			     [RS_WAKE_SUCCESS] = int_at(at[RS_WAKE_SUCCESS]) };

	if (!at[RS_WAKE_SUCCESS])
		fields[RS_WAKE_SUCCESS].storage = RS_FIELD_ABSENT;
	return rs_decode_wake(fields, event);
}

RS_HOT_INLINE RsRecordResult decode_switch(RsPlainDecoder *plain, const Recipe *recipe,
					   RsEvent *event)
{
	const RsField fields[] = { [RS_PREV_PID] = int_at(recipe->at[RS_PREV_PID]),
				   [RS_NEXT_PID] = int_at(recipe->at[RS_NEXT_PID]),
				   [RS_PREV_STATE] = long_at(recipe->at[RS_PREV_STATE]),
				   [RS_PREV_PRIO] = int_at(recipe->at[RS_PREV_PRIO]),
				   [RS_NEXT_PRIO] = int_at(recipe->at[RS_NEXT_PRIO]) };
	const uint8_t *prev = event->payload + recipe->comms_at[0];
	const uint8_t *next = event->payload + recipe->comms_at[1];
	RsRecordResult result = rs_decode_switch(fields, &plain->schema->states, event);

	event->change.comms[0] = G_LIKELY(rs_comm_has_id(&plain->comms, prev, plain->running)) ?
					 plain->running :
					 rs_comm_id(&plain->comms, prev);
	event->change.comms[1] = plain->running = rs_comm_id(&plain->comms, next);
	return result;
}

static G_GNUC_NO_INLINE RsRecordResult decode_any(const RsSchema *schema, RsEvent *event)
{
	return rs_decoder_decode(&schema->decoders[event->type], &schema->states, event);
}

size_t rs_decode_plain_records(RsPlainDecoder *plain, const uint8_t *bytes, const RsPage *page,
			       int32_t *last_writer, RsEvent **events)
{
	const RsPageRecord *record = page->records, *end = record + page->count;
	RsEvent *next = *events;
	int32_t writer = *last_writer;
	uint64_t time = record->time;

	for (; record < end; record++) {
		const uint8_t *payload = bytes + record->offset;
		const uint32_t size = record->size;
		RsRecordResult result = RS_RECORD_DECODED;
		Recipe *recipe;
		Method method;
		uint64_t id;
		int32_t tid;

		if (G_UNLIKELY(record->time < time || record->time >= RS_MAX_TIME ||
			       size < usual.size))
			break;
		time = record->time;
		id = rs_field_unsigned(&usual.type, payload);
		recipe = &plain->recipes[id % N_RECIPES];
		if (G_UNLIKELY(recipe->id != id || size < recipe->size) &&
		    !write_recipe(plain, recipe, id, size))
			break;
		method = recipe->method;
		tid = rs_read_tid(&usual.pid, payload);
		if (method == ONLY_COUNT && G_LIKELY(tid == writer || !plain->wants_writers)) {
			++*recipe->count;
			continue;
		}
		next->time = (int64_t)time;
		next->payload = payload;
		next->size = size;
		next->tid = tid;
		next->type = recipe->type;
		next->stream = recipe->stream;
		next->cpu = recipe->cpu;
		next->kind = recipe->kind;
		next->flags = rs_read_context(&usual, payload);
		if (method == USUAL_CALL) {
			result = decode_call(recipe->at, next);
		} else if (method == USUAL_WAKE) {
			result = decode_wake(recipe->at, next);
		} else if (method == USUAL_SWITCH) {
			result = decode_switch(plain, recipe, next);
			tid = next->change.next_tid;
		} else if (method == ANY_FIELDS) {
			result = decode_any(plain->schema, next);
			tid = next->kind == RS_EVENT_SWITCH ? next->change.next_tid : tid;
		}
		if (G_UNLIKELY(result != RS_RECORD_DECODED))
			break;
		++*recipe->count;
		writer = tid;
		next++;
	}
	*last_writer = writer;
	*events = next;
	return (size_t)(record - page->records);
}
