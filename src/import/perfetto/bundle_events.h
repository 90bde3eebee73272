// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the events of an FtraceEventBundle, plain and compact. */
#pragma once

#include "import/perfetto/private.h"
#include "model/export_hints.h"

typedef enum {
	RS_ENTRY_PLAIN,
	RS_ENTRY_WAKING,
	RS_ENTRY_SWITCH,
} RsEntryForm;

typedef struct {
	int64_t time;
	uint32_t at; /* a plain event's offset in the bundle, or a compact one's index */
	uint32_t size : 30, form : 2;
} RsEntry;

#define RS_NO_FLAGS (-1)

/* A compact switch, or a compact waking. */
typedef struct {
	uint32_t name_at, name_size;
	int32_t pid, prio;
	int32_t value; /* prev_state, or target_cpu */
	int32_t flags;
} RsCompact;

/* This many zeros follow a bundle's bytes, so that usual_events.h can check its bounds just once.
 */
#define RS_BUNDLE_PADDING 256

/* A bundle in memory. Start it zeroed; its arrays are reused. */
typedef struct {
	RsScratch bytes;
	RsEntry *entries;
	RsCompact *compacts;
	uint32_t n_entries, entry_capacity, n_compacts, compact_capacity;
} RsContent;

void rs_content_clear(RsContent *content);

static inline void rs_content_add(RsContent *content, RsEntry entry)
{
	RS_RESERVE(content->entries, content->entry_capacity, content->n_entries + 1);
	content->entries[content->n_entries++] = entry;
}

/* Appends the events of a CompactSched in the bundle that starts at `base`. False if malformed. */
bool rs_content_add_compact(RsContent *content, const uint8_t *base, RsWire compact);

/* An RsListFunc for ftrace's bundles. */
bool rs_content_list_ftrace(RsContent *content, RsWire bundle);

RS_HOT_INLINE bool rs_is_plain_event(const RsProtoField *field)
{
	return field->number == BUNDLE_EVENT || field->number == RS_BUNDLE_HIDDEN_EVENT;
}

typedef struct {
	uint64_t time, delay; /* it happened this long before its place in the order */
	uint64_t hint; /* RsExportHint */
	int32_t tid, flags;
	uint32_t number; /* of the payload's field, or 0 */
	RsWire payload;
} RsPlainEvent;

RS_HOT_INLINE bool rs_plain_event_read(RsWire message, RsPlainEvent *event)
{
	RsProtoField field;

	*event = (RsPlainEvent){ .time = UINT64_MAX, .flags = RS_NO_FLAGS };
	while (rs_wire_field(&message, &field)) {
		if (field.type == RS_WIRE_BYTES) {
			event->number = field.number;
			event->payload = field.bytes;
		} else if (field.number == FTRACE_TIMESTAMP) {
			event->time = field.value;
		} else if (field.number == FTRACE_PID) {
			event->tid = rs_as_tid(field.value);
		} else if (field.number == FTRACE_FLAGS) {
			event->flags = (uint8_t)field.value;
		} else if (field.number == RS_FTRACE_DELAY) {
			event->delay = field.value;
		} else if (field.number == RS_FTRACE_HINT) {
			event->hint = field.value;
		}
	}
	return rs_wire_is_empty(message) && rs_is_valid_time(event->time) &&
	       event->delay <= event->time;
}
