// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `activity`, and its rows as a struct, for the pass that fills it and its writers. */
#pragma once

#include "model/event.h"
#include "model/table.h"

typedef enum {
	RS_ACTIVITY_SPAN,
	RS_ACTIVITY_WAIT,
	RS_ACTIVITY_OFF_CPU,
	RS_ACTIVITY_INTERRUPT,
	RS_ACTIVITY_LOSS,
	RS_ACTIVITY_UNKNOWN, /* time on a CPU that no span covers */
	RS_ACTIVITY_CALL_START, /* these nest, so each start is announced, outermost first */
	RS_ACTIVITY_CALL,
	RS_ACTIVITY_MARKER_START,
	RS_ACTIVITY_MARKER,
	RS_ACTIVITY_MARK, /* it may overlap others in any way */
	RS_ACTIVITY_INSTANT,
	RS_ACTIVITY_COUNTER,
	RS_ACTIVITY_FREQUENCY,
	RS_ACTIVITY_IDLE_STATE,
	RS_ACTIVITY_FRAME, /* it comes before any row that names it */
	RS_ACTIVITY_SAMPLE,
	RS_ACTIVITY_HANDLER, /* an interrupt from entry to exit. This and the next are not drawn */
	RS_ACTIVITY_LOST, /* a CPU's lost events in all */
	RS_ACTIVITY_KINDS
} RsActivityKind;

/* The value of an IDLE_STATE when the CPU leaves one. */
#define RS_NOT_IDLE (-1)

/* The texts are valid UTF-8, or NULL. */
typedef struct {
	RsActivityKind kind;
	int64_t start, duration;
	bool is_partial;
	uint16_t cpu;
	RsTaskId task; /* the next three are known only if this is not 0 */
	int32_t tid, pid;
	const char *comm;
	const char *group, *name, *detail;
	int16_t prio; /* SPAN and WAIT */
	RsTaskState state; /* SPAN: how it ended. OFF_CPU: how it was spent */
	bool has_value;
	double value;
	bool has_waker; /* WAIT; `name` then says who or what it was */
	uint16_t waker_cpu;
	int32_t waker_tid; /* RS_NO_TID for an interrupt */
	uint32_t frame, caller; /* SAMPLE: its innermost frame. FRAME: itself, and the next out */
} RsActivity;

extern const RsTable rs_activity_table;

void rs_activity_write(const RsActivity *activity, RsSink *sink);

/* It borrows the cells' texts. */
RsActivity rs_activity_read(const RsCell *cells);

static inline int64_t rs_activity_end(const RsActivity *activity)
{
	return activity->start + activity->duration;
}

/* Whether the row has a task other than a CPU's idle task. */
static inline bool rs_activity_has_thread(const RsActivity *activity)
{
	return activity->task && activity->tid > 0;
}

/* Viewers want every thread in a process, so one whose process is not known becomes its own. */
static inline int32_t rs_activity_process(const RsActivity *activity)
{
	return activity->pid > 0 ? activity->pid : activity->tid;
}
