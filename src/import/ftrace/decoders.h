// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A decoder turns one type of record into an event. It finds its fields once, by name, in the
 * file's own format; decoding then needs no allocation, lock or look-up.
 */
#pragma once

#include "base/limits.h"
#include "import/ftrace/prev_state.h"
#include "model/capture.h"

#define RS_DECODER_FIELDS 5
#define RS_CLONE_THREAD 0x10000

/* The indexes into `fields`, for each kind. */
enum {
	RS_PREV_PID,
	RS_NEXT_PID,
	RS_PREV_STATE,
	RS_PREV_PRIO,
	RS_NEXT_PRIO
};
enum {
	RS_WAKE_PID,
	RS_WAKE_CPU,
	RS_WAKE_SUCCESS
};
enum {
	RS_MIGRATE_PID,
	RS_MIGRATE_TO,
	RS_MIGRATE_FROM
};
enum {
	RS_LIFE_PID,
	RS_LIFE_OLD_PID,
	RS_LIFE_CLONE_FLAGS
};
enum {
	RS_CALL_FUNCTION,
	RS_CALL_DEPTH
};
enum {
	RS_HIT_IP,
	RS_HIT_PARENT_IP
};
enum {
	RS_FREQUENCY_KHZ,
	RS_FREQUENCY_CPU
};
enum {
	RS_SUSPEND_START,
	RS_SUSPEND_ACTION
};
enum {
	RS_STACK_FIRST,
	RS_STACK_SIZE,
	RS_STACK_PID
};

typedef struct {
	uint32_t min_size; /* of a record that holds every field */
	uint8_t kind;
	RsField fields[RS_DECODER_FIELDS];
} RsEventDecoder;

/* The fields that every record starts with. */
typedef struct {
	RsField type, pid;
	uint32_t size;
	uint16_t flags_at;
	uint8_t context_bits; /* of the flags; 0 if there are none */
} RsCommonFields;

#define RS_KERNEL_CONTEXT_BITS 0x18 /* hardirq, which an NMI sets too, and softirq */

RS_HOT_INLINE uint8_t rs_read_context(const RsCommonFields *common, const uint8_t *record)
{
	return (uint8_t)((record[common->flags_at] & common->context_bits) << 3);
}

_Static_assert(RS_KERNEL_CONTEXT_BITS << 3 == (RS_EVENT_IN_HARDIRQ | RS_EVENT_IN_SOFTIRQ),
	       "the kernel's bits become ours by a shift");

/* Returns NULL, or else a description of the problem, for g_free(). */
char *rs_common_fields_bind(RsCommonFields *common, const RsEventType *type, bool swap);

/*
 * Completes both structs, if this type needs more than the generic decoder. On failure the decoder
 * stays generic and `type->problem` says why.
 */
void rs_decoder_bind(RsEventDecoder *decoder, RsEventType *type, unsigned int long_size, bool swap);

/* Returns the kind of event that a type becomes, or RS_EVENT_KINDS if it is not wanted. */
static inline RsEventKind rs_decoder_wanted_kind(const RsEventDecoder *decoder, unsigned int type,
						 const RsStreamOptions *options)
{
	if (decoder->kind != RS_EVENT_GENERIC && (options->kinds & RS_KIND(decoder->kind)))
		return decoder->kind;
	if (options->picked && options->picked[type])
		return RS_EVENT_PICKED;
	return options->kinds & RS_KIND(RS_EVENT_GENERIC) ? RS_EVENT_GENERIC : RS_EVENT_KINDS;
}

/* Returns the size of a record that has every field that this read needs. */
static inline uint32_t rs_decoder_needed_size(const RsEventDecoder *decoder, unsigned int type,
					      const RsStreamOptions *options)
{
	return MAX(decoder->min_size, options->picked ? options->picked[type] : 0);
}

typedef enum {
	RS_RECORD_DECODED,
	RS_RECORD_IGNORED,
	RS_RECORD_IMPOSSIBLE,
} RsRecordResult;

RS_HOT_INLINE int32_t rs_read_tid(const RsField *field, const uint8_t *record)
{
	return rs_as_tid(rs_field_unsigned(field, record));
}

RS_HOT_INLINE int16_t rs_read_prio(const RsField *field, const uint8_t *record)
{
	return (int16_t)(rs_field_exists(field) ? rs_field_signed(field, record) : RS_NO_PRIO);
}

RS_HOT_INLINE RsRecordResult rs_possible_if(bool possible)
{
	return G_LIKELY(possible) ? RS_RECORD_DECODED : RS_RECORD_IMPOSSIBLE;
}

RS_HOT_INLINE RsRecordResult rs_decode_switch(const RsField *fields, const RsStateMap *states,
					      RsEvent *event)
{
	const uint8_t *record = event->payload;

	event->change.prev_tid = rs_read_tid(&fields[RS_PREV_PID], record);
	event->change.next_tid = rs_read_tid(&fields[RS_NEXT_PID], record);
	event->change.prev_prio = rs_read_prio(&fields[RS_PREV_PRIO], record);
	event->change.next_prio = rs_read_prio(&fields[RS_NEXT_PRIO], record);
	event->change.prev_state =
		rs_state_map_lookup(states, rs_field_unsigned(&fields[RS_PREV_STATE], record));
	event->change.comms[0] = event->change.comms[1] = 0;
	return rs_possible_if((event->change.prev_tid | event->change.next_tid) >= 0);
}

RS_HOT_INLINE RsRecordResult rs_decode_wake(const RsField *fields, RsEvent *event)
{
	const uint8_t *record = event->payload;
	uint64_t cpu = rs_field_exists(&fields[RS_WAKE_CPU]) ?
			       rs_field_unsigned(&fields[RS_WAKE_CPU], record) :
			       RS_NO_CPU;

	if (rs_field_exists(&fields[RS_WAKE_SUCCESS]) &&
	    !rs_field_unsigned(&fields[RS_WAKE_SUCCESS], record))
		return RS_RECORD_IGNORED;
	event->wake.tid = rs_read_tid(&fields[RS_WAKE_PID], record);
	event->wake.target_cpu = (uint16_t)MIN(cpu, RS_NO_CPU);
	return rs_possible_if(event->wake.tid >= 0);
}

RS_HOT_INLINE RsRecordResult rs_decode_call(const RsField *fields, RsEvent *event)
{
	uint64_t depth = rs_field_unsigned(&fields[RS_CALL_DEPTH], event->payload);

	event->call.address = rs_field_unsigned(&fields[RS_CALL_FUNCTION], event->payload);
	event->call.depth = (uint32_t)depth;
	event->call.kept = 0;
	event->call.is_user = false;
	return rs_possible_if(depth < RS_MAX_DEPTH && event->tid >= 0);
}

RsRecordResult rs_decode_other(const RsEventDecoder *decoder, RsEvent *event);

/* Fills the part of an event that depends on its kind, from its payload. */
RS_HOT_INLINE RsRecordResult rs_decoder_decode(const RsEventDecoder *decoder,
					       const RsStateMap *states, RsEvent *event)
{
	RsKindSet kind = RS_KIND(event->kind);

	if (kind & RS_KINDS_CALL)
		return rs_decode_call(decoder->fields, event);
	if (kind & RS_KINDS_WAKE)
		return rs_decode_wake(decoder->fields, event);
	if (event->kind == RS_EVENT_SWITCH)
		return rs_decode_switch(decoder->fields, states, event);
	return rs_decode_other(decoder, event);
}
