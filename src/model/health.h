// SPDX-License-Identifier: GPL-2.0-or-later
/* Notes on lost events, damage, and anything else that limits the results. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "model/table.h"

/* The most serious kind comes first. */
typedef enum {
	RS_HEALTH_TRUNCATED,
	RS_HEALTH_DAMAGED,
	RS_HEALTH_LOST_EVENTS,
	RS_HEALTH_INCONSISTENT,
	RS_HEALTH_CLOCK,
	RS_HEALTH_DUPLICATE,
	RS_HEALTH_UNKNOWN_EVENTS,
	RS_HEALTH_UNRESOLVED,
	RS_HEALTH_NOT_RECORDED,
	RS_HEALTH_UNSUPPORTED,
	RS_HEALTH_FILTER,
} RsHealthKind;

/* What a note says that the trace cannot show, where a verdict of `check` depends on it. */
typedef enum {
	RS_MISSES_ARRIVALS = 1, /* the switches to the tasks that perf followed */
	RS_MISSES_SHORT_CALLS, /* those under tracing_thresh */
} RsBlindness;

#define RS_ANY_CPU (-1)
#define RS_NO_COUNT (-1)

typedef struct {
	RsHealthKind kind;
	int cpu;
	int64_t count;
	char *detail;
	bool may_be_more; /* `count` is only a lower bound */
	RsBlindness blindness;
} RsHealthNote;

/* RsHealthNote items, sorted by kind, and within a kind in the order added. */
typedef GArray RsHealth;

extern const RsTable rs_health_table;

RsHealth *rs_health_new(void);
/* The returned pointer is valid until the next note is added. */
RsHealthNote *rs_health_add(RsHealth *health, RsHealthKind kind, int cpu, int64_t count,
			    const char *format, ...) G_GNUC_PRINTF(5, 6);
/* For a note that has no CPU and no count. */
#define rs_health_remark(health, kind, ...) \
	rs_health_add(health, kind, RS_ANY_CPU, RS_NO_COUNT, __VA_ARGS__)

void rs_health_add_all(RsHealth *health, const RsHealth *from);

/* With `is_brief`, only the few most serious notes are emitted. */
void rs_health_emit(const RsHealth *health, bool is_brief, RsSink *sink);

static inline bool rs_health_is_damage(const RsHealthNote *note)
{
	return note->kind == RS_HEALTH_TRUNCATED || note->kind == RS_HEALTH_DAMAGED;
}

static inline const RsHealthNote *rs_health_note(const RsHealth *health, unsigned int index)
{
	return &g_array_index(health, RsHealthNote, index);
}
