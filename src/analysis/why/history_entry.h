// SPDX-License-Identifier: GPL-2.0-or-later
/* An entry of the history that `why` keeps. Each is written when it ends. */
#pragma once

#include "model/event.h"

typedef enum {
	RS_HISTORY_NONE,
	/* These are a task's. Where it has none of them, its state is unknown. */
	RS_HISTORY_RUN, /* also its CPU's; `detail` is the idle task's last idle state */
	RS_HISTORY_WAIT, /* on `cpu` since `moved` */
	RS_HISTORY_SLEEP, /* `cpu` is where the wake-up happened */
	RS_HISTORY_MOVE, /* its wait goes on elsewhere; it was on `cpu` since `moved` */
	/* These are a CPU's. */
	RS_HISTORY_INTERRUPT,
	RS_HISTORY_CALL, /* the task was in this traced call */
	RS_HISTORY_STACK, /* a sample or a stack record, inside the interrupt `detail` if any */
	RS_HISTORY_INTERVAL, /* a pair of the events that `cause` names */
	RS_HISTORY_LATE_STACK, /* a tracer wrote it afterwards, for the task's run since `start` */
	/* These come after the sleep that they say more about. */
	RS_HISTORY_REASON, /* sched_blocked_reason, for the task's sleep that began at `start` */
	RS_HISTORY_HANDLES, /* the task had `count` in the transaction that `waker` has committed */
} RsHistoryEntryType;

/* How a sleep ended, or a wait began. The first are those of RsWakerKind. */
typedef enum {
	RS_ENDED_BY_TASK,
	RS_ENDED_BY_TIMER,
	RS_ENDED_BY_INTERRUPT,
	RS_ENDED_FROM_AFAR,
	RS_ENDED_UNRECORDED,
	RS_ENDED_BY_PREEMPTION,
	RS_NOT_ENDED, /* a sleep that goes on when the trace ends */
	RS_MEASURED, /* only a tracer's figure shows this run or wait */
	RS_STALLED, /* the same, and the tracer would have seen any task or interrupt in it */
} RsEnding;

/* Where priorities are not known: how the task on a CPU ranks against the one that waits. */
typedef enum {
	RS_STANDS_UNKNOWN,
	RS_STANDS_ABOVE, /* or level with it */
	RS_STANDS_BELOW,
} RsStanding;

#define RS_DISK_DETAIL "disk " /* starts the detail of a sleep that a disk ended */

/* What the trace shows of a D sleep. */
typedef enum {
	RS_MAY_BE_IO,
	RS_IS_IO,
	RS_NOT_IO
} RsIoSign;

/* Where a cause's stack comes from, best first. */
typedef enum {
	RS_STACK_SAMPLED,
	RS_STACK_TRACED, /* this and the next are weighed by time, the others by count */
	RS_STACK_AT_REST,
	RS_STACK_INTERRUPTED, /* the code under an interrupt that recorded a stack */
	RS_STACK_RECORDED,
} RsStackOrigin;

typedef struct {
	int64_t start, end;
	int64_t before; /* the end of the task's previous run, wait or sleep */
	union {
		int64_t moved;
		int64_t disk; /* SLEEP: the device whose interrupt ended it, or -1 */
		int64_t raised_at; /* SLEEP with a `waker` and a `host`: when the host took over */
		int64_t count;
	};
	RsTaskId task, waker;
	union {
		/*
		 * SLEEP: the task that ran the softirq which ended it, if `waker` raised that or
		 * the trace does not show who did; else 0.
		 */
		RsTaskId host;
		uint32_t function; /* in a piece of a D sleep: where it stopped, as a detail */
	};
	uint32_t detail; /* a name in the history's details, or 0 */
	uint32_t stack;
	uint16_t cpu;
	union {
		/* WAIT: its CPU before a move without a record, at or after `moved`; or RS_NO_CPU.
		 */
		uint16_t first_cpu;
		struct {
			uint8_t site; /* an RsSiteId */
			uint8_t io; /* an RsIoSign */
		}; /* SLEEP and REASON */
	};
	int16_t prio;
	uint8_t type;
	union {
		uint8_t ending;
		uint8_t standing; /* RUN */
		uint8_t origin; /* STACK and LATE_STACK */
		uint8_t cause; /* INTERVAL */
	};
	union {
		uint8_t state;
		uint8_t level; /* INTERRUPT and STACK */
	};
} RsHistoryEntry;

/* For an entry that ends at or after `time`, as each does that a backward read has met. */
static inline bool rs_entry_covers(const RsHistoryEntry *entry, int64_t time)
{
	return entry->type && entry->start < time;
}
