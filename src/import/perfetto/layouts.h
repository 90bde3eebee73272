// SPDX-License-Identifier: GPL-2.0-or-later
/* The records that ftrace events become, and the formats that describe them. */
#pragma once

#include "import/ftrace/schema.h"
#include "import/perfetto/event_table.h"
#include "import/perfetto/wire.h"

#define RS_MAX_PERFETTO_TYPES 8192
#define RS_MAX_SLOTS 64 /* fields of one event */
#define RS_MAX_RECORD (16 << 10) /* longer texts are cut */
#define RS_COMM_BYTES 16
#define RS_TYPED_EVENTS 1024 /* their numbers are lower */

/* Every record starts as the kernel's do. */
typedef struct {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t tid;
} RsRecordHead;

typedef struct {
	char *name;
	char letter; /* as in RsPerfettoEvent */
	bool is_plain32; /* a 32-bit number that is stored as it comes */
	uint16_t offset;
} RsSlot;

/* The fields that context.c and timers.c read. */
typedef enum {
	RS_AT_TIMER,
	RS_AT_FUNCTION,
	RS_AT_NOW,
	RS_AT_EXPIRES,
	RS_AT_SOFTEXPIRES,
	RS_AT_MODE,
	RS_AT_PID,
	RS_AT_OLD_PID,
	RS_AT_NEWCOMM,
	RS_AT_VECTOR,
	RS_N_PLACES
} RsPlace;

typedef struct {
	uint16_t type;
	char *system, *name;
	const RsPerfettoEvent *known; /* or NULL */
	RsPart part;
	bool has_named_fields; /* the old form of generic events */
	uint16_t size; /* without the texts that follow */
	unsigned int n_slots;
	RsSlot slots[RS_MAX_SLOTS];
	uint8_t by_number[RS_MAX_SLOTS + 1]; /* a field's slot plus one, or 0 */
	uint16_t places[RS_N_PLACES]; /* offsets, or 0 */
	uint16_t tid_places[2]; /* of the fields that default to the running task */
	GByteArray *blank; /* a record whose fields are all missing */
} RsLayout;

typedef struct {
	GPtrArray *all; /* by type */
	RsLayout *typed[RS_TYPED_EVENTS];
	RsMap others; /* from a generic event's key to its type plus one */
	RsSchema schema;
	bool has_old_states;
} RsLayouts;

void rs_layouts_init(RsPool *pool, RsLayouts *layouts);

RsLayout *rs_layouts_find_other(const RsLayouts *layouts, uint64_t sequence, uint32_t number,
				RsWire payload);

/* The layout of an event's payload, which has this field number. NULL if it was never added. */
RS_HOT_INLINE RsLayout *rs_layouts_find(const RsLayouts *layouts, uint64_t sequence,
					uint32_t number, RsWire payload)
{
	if (G_LIKELY(number < RS_TYPED_EVENTS && layouts->typed[number]))
		return layouts->typed[number];
	return rs_layouts_find_other(layouts, sequence, number, payload);
}

/* Like rs_layouts_find(), but adds what is new. These return NULL past the limit on types. */
RsLayout *rs_layouts_meet(RsLayouts *layouts, uint64_t sequence, uint32_t number, RsWire payload);
RsLayout *rs_layouts_add(RsLayouts *layouts, const RsPerfettoEvent *event);

/* Takes an entry from a bundle's list of descriptors. */
void rs_layouts_describe(RsLayouts *layouts, uint64_t sequence, RsWire entry);

/* `expected` is the likeliest slot. NULL if the layout has no such field. */
const RsSlot *rs_layout_find_slot(const RsLayout *layout, RsWire name, unsigned int expected);

/* formats.c. Gives the source a type for each layout. `version` is as in rs_kernel_version(). */
bool rs_layouts_bind(RsLayouts *layouts, RsSource *source, unsigned int version, GError **error);

#define RS_KERNEL_VERSION(major, minor) ((major) << 16 | (minor))
