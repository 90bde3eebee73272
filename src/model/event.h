// SPDX-License-Identifier: GPL-2.0-or-later
/* The one event type: what importers yield, what the tracker derives, and what passes consume. */
#pragma once

#include <ringside/plugin.h>

#include "base/limits.h"
#include "base/numbers.h"

typedef enum {
	/* Records, from importers. */
	RS_EVENT_GENERIC, /* as a subscription: every record, whatever its kind */
	RS_EVENT_SWITCH,
	RS_EVENT_WAKING,
	RS_EVENT_WAKEUP,
	RS_EVENT_WAKEUP_NEW,
	RS_EVENT_FORK,
	RS_EVENT_EXEC,
	RS_EVENT_EXIT,
	RS_EVENT_RENAME,
	RS_EVENT_CALL_ENTRY,
	RS_EVENT_CALL_EXIT,
	RS_EVENT_CALL_HIT, /* a call with no exit or depth: the plain function tracer */
	RS_EVENT_STACK, /* ftrace's kernel_stack or user_stack */
	RS_EVENT_SAMPLE,
	/* A perf tracepoint's stack; the record also comes as its kind. */
	RS_EVENT_TRACEPOINT_SAMPLE,
	RS_EVENT_ALLOCATION,
	RS_EVENT_MAP,
	RS_EVENT_MARK, /* timed at its start; this and the next three have an RsLabels payload */
	RS_EVENT_SLICE, /* a mark that says who held a CPU, repeated at its end */
	RS_EVENT_COUNTER,
	RS_EVENT_LOG,
	RS_EVENT_MARKER, /* text written to trace_marker, in the type's first `text` field */
	RS_EVENT_FREQUENCY, /* a counter in kHz, whose id is a CPU */
	RS_EVENT_MIGRATE,
	RS_EVENT_SUSPEND, /* a step of suspend or resume begins or ends */
	RS_EVENT_PICKED, /* a record whose type has no kind, but which a pass asked for */
	/*
	 * A record that is only counted, whose tid may be new to the tracker, which alone sees
	 * this. It lets tasks get the same ids, whichever records a read decodes.
	 */
	RS_EVENT_WRITER,

	/* Boundaries and gaps in the streams. The tracker gets these without subscribing. */
	RS_EVENT_LOSS,
	RS_EVENT_BLOCK_END, /* for the merge alone */
	RS_EVENT_BUFFER_END,

	/* Intervals, from the tracker. Each is sent at its end. */
	RS_EVENT_SPAN, /* a task held a CPU */
	RS_EVENT_WAIT, /* from a wake-up to the switch-in */
	RS_EVENT_OFF_CPU, /* any other time between a switch-out and a switch-in */

	/* The tracker works these out only for a read that subscribes to them. */
	RS_EVENT_WAKER, /* only a subscription: waits and sleeps then carry their `waker` */
	RS_EVENT_FIRST_SLEEP, /* from the trace's start to the first wake-up of a task */
	RS_EVENT_INTERRUPT, /* an interval in which one interrupt was the innermost on its CPU */
	RS_EVENT_FLAGGED_INTERRUPT, /* the same, where only the flags of traced calls show it */
	RS_EVENT_IRQ_CONTEXT, /* precedes each sample and stack, and names the interrupt it was in
			       */
	RS_EVENT_MARKER_START, /* of a nested marker. This and the next have an RsMark payload */
	RS_EVENT_MARK_INTERVAL, /* a pair of markers, an instant, or a capture's own mark */
	RS_EVENT_VALUE, /* of any counter; the payload is an RsCounterValue */
	RS_EVENT_CPU_UNKNOWN, /* time on a CPU that no span covers; subscribe to this and the next
			       */
	RS_EVENT_CPU_SUSPENDED, /* the same, while the machine was suspended */

	RS_EVENT_KINDS
} RsEventKind;

typedef uint64_t RsKindSet;

_Static_assert(RS_EVENT_KINDS < 8 * sizeof(RsKindSet), "each kind needs a bit");

#define RS_KIND(kind) ((RsKindSet)1 << (kind))
#define RS_KINDS_WAKE \
	(RS_KIND(RS_EVENT_WAKING) | RS_KIND(RS_EVENT_WAKEUP) | RS_KIND(RS_EVENT_WAKEUP_NEW))
#define RS_KINDS_SCHEDULER (RS_KIND(RS_EVENT_SWITCH) | RS_KINDS_WAKE)
#define RS_KINDS_LIFETIME \
	(RS_KIND(RS_EVENT_FORK) | RS_KIND(RS_EVENT_EXEC) | RS_KIND(RS_EVENT_EXIT) | \
	 RS_KIND(RS_EVENT_RENAME))
#define RS_KINDS_CALL (RS_KIND(RS_EVENT_CALL_ENTRY) | RS_KIND(RS_EVENT_CALL_EXIT))

/* Records and breaks. The other kinds are derived, and have no bearing on the tasks' ids. */
#define RS_KINDS_UNDERIVED (RS_KIND(RS_EVENT_BUFFER_END + 1) - 1)
#define RS_KINDS_BREAK (RS_KIND(RS_EVENT_LOSS) | RS_KIND(RS_EVENT_BUFFER_END))
#define RS_KINDS_INTERVAL \
	(RS_KIND(RS_EVENT_SPAN) | RS_KIND(RS_EVENT_WAIT) | RS_KIND(RS_EVENT_OFF_CPU))
#define RS_KINDS_ON_DEMAND (RS_KIND(RS_EVENT_KINDS) - RS_KIND(RS_EVENT_WAKER))
#define RS_KINDS_WITH_WAKER \
	(RS_KIND(RS_EVENT_WAIT) | RS_KIND(RS_EVENT_OFF_CPU) | RS_KIND(RS_EVENT_FIRST_SLEEP))
#define RS_KINDS_INTERRUPT (RS_KIND(RS_EVENT_INTERRUPT) | RS_KIND(RS_EVENT_FLAGGED_INTERRUPT))
#define RS_KINDS_NO_SPAN (RS_KIND(RS_EVENT_CPU_UNKNOWN) | RS_KIND(RS_EVENT_CPU_SUSPENDED))
#define RS_KINDS_SAMPLE (RS_KIND(RS_EVENT_SAMPLE) | RS_KIND(RS_EVENT_TRACEPOINT_SAMPLE))

/* How a task left its CPU, the same for every kernel. */
typedef enum {
	RS_STATE_UNKNOWN,
	RS_STATE_RUNNABLE, /* R */
	RS_STATE_PREEMPTED, /* R+ */
	RS_STATE_BLOCKED, /* D */
	RS_STATE_SLEEPING, /* S */
	RS_STATE_STOPPED, /* T */
	RS_STATE_TRACED, /* t */
	RS_STATE_PARKED, /* P */
	RS_STATE_IDLE, /* I */
	RS_STATE_ZOMBIE, /* Z */
	RS_STATE_DEAD, /* X */
} RsTaskState;

static inline bool rs_state_is_runnable(RsTaskState state)
{
	return state == RS_STATE_RUNNABLE || state == RS_STATE_PREEMPTED;
}

static inline bool rs_state_is_dead(RsTaskState state)
{
	return state >= RS_STATE_ZOMBIE;
}

/* The kernel's letters, or NULL if unknown. */
const char *rs_state_name(RsTaskState state);

typedef enum {
	RS_FORK_UNKNOWN,
	RS_FORK_PROCESS,
	RS_FORK_THREAD,
} RsForkKind;

enum {
	RS_EVENT_PARTIAL = 1 << 0, /* an interval cut by the trace's edge or by loss */
	RS_EVENT_UNSURE = 1 << 1, /* an interval that missing events make meaningless */
	RS_EVENT_SWITCHED = 1 << 2, /* a span that ends at a sched_switch */
	RS_EVENT_SECOND = 1 << 3, /* a second event from one record; only the first is counted */
	RS_EVENT_AFTER_GAP = 1 << 4, /* the task's call records before this one may be lost */
	RS_EVENT_POSTPONED = 1 << 5, /* it happened before its input's start, and was moved there */
	RS_EVENT_IN_HARDIRQ = 1 << 6, /* these two say where the kernel wrote the record */
	RS_EVENT_IN_SOFTIRQ = 1 << 7,
};

/* What a wake event meant for the task that it names. */
typedef enum {
	RS_WAKE_CHANGES_NOTHING, /* it was running or runnable */
	RS_WAKE_ENDS_SLEEP, /* the OFF_CPU interval comes just before */
	RS_WAKE_IS_FIRST, /* the task has not run before, as far back as the trace goes */
	RS_WAKE_FOLLOWS_UNKNOWN,
} RsWakeEffect;

#define RS_NO_TID (-1)
#define RS_NO_PID (-1)
#define RS_NO_PRIO INT16_MIN
#define RS_NO_CPU UINT16_MAX
#define RS_COMM_SIZE 16
#define RS_COMM_IDS (UINT8_MAX + 1)

/* A number from a file as a tid or a pid. RS_NO_TID if no kernel could have given it out. */
RS_HOT_INLINE int32_t rs_as_tid(uint64_t number)
{
	return number <= RS_MAX_TID ? (int32_t)number : RS_NO_TID;
}

/* From `from` up to, but not including, `to`. */
typedef struct {
	int64_t from, to;
} RsWindow;

/* A task for one lifetime, unlike a tid. 0 is no task. */
typedef uint32_t RsTaskId;

typedef enum {
	RS_WOKEN_BY_TASK,
	RS_WOKEN_BY_TIMER,
	RS_WOKEN_BY_INTERRUPT,
	RS_WOKEN_FROM_AFAR, /* the event is the delivery of a wake-up that began on another CPU */
} RsWakerKind;

/* Whose act a softirq is. */
typedef enum {
	RS_RAISER_UNKNOWN,
	RS_RAISER_TASK,
	RS_RAISER_NO_TASK,
} RsRaiser;

/* Who or what woke a task. */
typedef struct {
	union {
		int64_t due; /* when the timer should have fired, on the trace's clock */
		int64_t raised_at;
	};
	int64_t slack_end; /* with `has_due`: the kernel was free to put the timer off until then */
	uint64_t function; /* the timer's, or 0 */
	const char *interrupt; /* its name, or NULL; it lasts as long as the read */
	RsTaskId task; /* that was running where the wake event was written */
	union {
		RsTaskId armed_by; /* the task that set the timer, or 0 */
		RsTaskId raised_by; /* with RS_RAISER_TASK */
	};
	uint32_t disk; /* the device that had just completed a request on that CPU */
	uint16_t stream, cpu; /* of the wake event */
	uint8_t kind; /* an RsWakerKind */
	uint8_t level; /* an RsLevel */
	uint8_t raiser; /* an RsRaiser, if a softirq woke it */
	bool has_disk : 1, has_due : 1;
	bool follows_interrupt; /* a hard interrupt had only just ended on that CPU */
} RsWaker;

struct RsEvent {
	int64_t time;
	/* These are borrowed until the batch has been consumed. */
	union {
		const uint8_t *payload; /* the record */
		const RsWaker *waker; /* WAIT, OFF_CPU and FIRST_SLEEP; NULL if there is none */
		const char *irq_name; /* an interrupt or IRQ_CONTEXT; NULL if it is not known */
	};
	union {
		uint32_t size; /* of the payload */
		int32_t span_tid; /* SPAN has no payload: the task's tid at that time */
	};
	union {
		int32_t tid; /* from the importer: who was running, or RS_NO_TID */
		RsTaskId task; /* the tid's task, from the tracker; for an interval, its subject */
	};
	union {
		uint16_t type; /* an index into the source's types */
		int16_t end_prio; /* SPAN has no type: the priority at its switch-out */
	};
	uint16_t stream;
	uint16_t cpu; /* RS_NO_CPU only for samples, user calls, maps, lifetimes and the like */
	uint8_t kind;
	uint8_t flags;
	union {
		struct {
			int32_t prev_tid, next_tid; /* RS_NO_TID if perf did not follow that task */
			int16_t prev_prio, next_prio;
			uint8_t prev_state;
			/* Of prev and next, or 0. In one stream, equal ids mean equal comms. */
			uint8_t comms[2];
		} change; /* SWITCH */
		struct {
			int32_t tid;
			uint16_t target_cpu;
			uint16_t from_cpu; /* MIGRATE */
			RsTaskId task; /* these two are from the tracker */
			uint8_t effect;
		} wake; /* also MIGRATE */
		struct {
			int32_t tid;
			union {
				int32_t old_tid; /* EXEC: its tid before it took its leader's */
				RsTaskId task; /* the tid's task, from the tracker */
			};
			int32_t pid; /* or RS_NO_PID */
			uint8_t fork_kind;
		} life;
		struct {
			uint64_t address;
			uint32_t depth;
			uint16_t kept; /* with AFTER_GAP: how many outer calls are still open */
			bool is_user; /* recorded in user space, so a gap on a CPU cannot hide it */
		} call;
		struct {
			uint64_t address, return_address;
		} hit;
		struct {
			int64_t weight; /* ALLOCATION: its size, or 0 for a free */
			int32_t pid;
			union {
				uint32_t n_frames; /* STACK: in the type's `stack` field */
				uint32_t resolved; /* index of the resolved frames, from symbols/ */
			};
		} sample; /* except for STACK, the payload is an RsSample */
		struct {
			int32_t pid, parent_pid;
			uint8_t change; /* an RsMapChange; the payload is an RsMapping */
		} map;
		struct {
			int64_t duration;
		} mark;
		struct {
			int64_t whole_since; /* when the latest gap ends */
			/* Counts suspends, to tell whether one lies between two records. */
			uint32_t suspends;
			RsTaskId process; /* the leader of the one that atrace's PID names, or 0 */
		} marker; /* from the tracker */
		struct {
			uint16_t severity; /* GLogLevelFlags */
		} log;
		struct {
			union {
				int64_t integer;
				double real;
			};
			uint32_t id;
			bool is_real;
		} counter;
		struct {
			uint64_t action; /* the address of its name, unless the record holds that */
			bool begins;
		} suspend;
		struct {
			int64_t until; /* records are missing from `time` to this */
			uint64_t count; /* how many, or 0 if that is unknown */
		} loss;
		struct {
			int64_t start;
			uint32_t name; /* SPAN: the task's name then. An interrupt: a number for it
					*/
			int16_t prio;
			uint8_t state; /* SPAN: how it ended. OFF_CPU: how it was spent */
			bool lacks_wake : 1; /* the only doubt is when the task was woken */
			bool was_frozen : 1; /* OFF_CPU: a sleep that began like a preemption */
			bool in_marker : 1; /* a last sleep, inside a marker that is still open */
			bool by_timer : 1; /* it has a `waker`, which is a timer */
			bool idle_follows : 1; /* SPAN: it ended in a switch to the idle task */
		} interval;
	};
};

_Static_assert(sizeof(RsEvent) <= 48, "the size of an event bounds the speed of the merge");

static inline RsEvent rs_loss_event(uint16_t stream, uint16_t cpu, int64_t from, int64_t until,
				    uint64_t count)
{
	return (RsEvent){ .time = from,
			  .tid = RS_NO_TID,
			  .stream = stream,
			  .cpu = cpu,
			  .kind = RS_EVENT_LOSS,
			  .loss = { until, count } };
}

/* The tracker cuts every interval at a suspend with gaps of no length, in which nothing is lost. */
static inline bool rs_loss_is_suspend(const RsEvent *loss)
{
	return loss->flags & RS_EVENT_SECOND;
}

/* Ordered by nesting: a hardirq can interrupt a softirq. */
typedef enum {
	RS_IN_TASK,
	RS_IN_SOFTIRQ,
	RS_IN_HARDIRQ
} RsLevel;

RS_HOT_INLINE RsLevel rs_event_level(const RsEvent *record)
{
	if (record->flags & RS_EVENT_IN_HARDIRQ)
		return RS_IN_HARDIRQ;
	return record->flags & RS_EVENT_IN_SOFTIRQ ? RS_IN_SOFTIRQ : RS_IN_TASK;
}

/* Events in time order. Whoever receives a batch may not keep pointers into it. */
#define RS_BATCH_SIZE 1024

#define RS_KINDS_FREQUENT (RS_KINDS_INTERVAL | RS_KINDS_SCHEDULER | RS_KINDS_CALL)

/* Some of a batch's events, in the batch's order. */
typedef struct {
	size_t count;
	const RsEvent *events[RS_BATCH_SIZE];
} RsEventList;

struct RsBatch {
	RsEvent *events[RS_BATCH_SIZE];
	size_t count;
	RsKindSet kinds; /* those among the events; set once the tracker has seen them */
	/* Most passes want these, so they are listed once for all. */
	RsEventList spans, waits;
	RsEventList pauses; /* WAIT and OFF_CPU together */
	RsEventList rare; /* all but RS_KINDS_FREQUENT */
	uint16_t pauses_before[RS_BATCH_SIZE]; /* each rare event */
};

static inline void rs_batch_empty(RsBatch *batch)
{
	batch->count = batch->spans.count = batch->waits.count = batch->pauses.count =
		batch->rare.count = 0;
	batch->kinds = 0;
}

/* The batch must have room. The event may be filled in later, so its kind is given. */
RS_HOT_INLINE void rs_batch_append(RsBatch *batch, RsEvent *event, RsEventKind kind)
{
	batch->events[batch->count++] = event;
	batch->kinds |= RS_KIND(kind);
	if (kind == RS_EVENT_SPAN)
		batch->spans.events[batch->spans.count++] = event;
	if (kind == RS_EVENT_WAIT)
		batch->waits.events[batch->waits.count++] = event;
	if (kind == RS_EVENT_WAIT || kind == RS_EVENT_OFF_CPU)
		batch->pauses.events[batch->pauses.count++] = event;
	if (!(RS_KIND(kind) & RS_KINDS_FREQUENT)) {
		batch->pauses_before[batch->rare.count] = (uint16_t)batch->pauses.count;
		batch->rare.events[batch->rare.count++] = event;
	}
}

/* Whether the `length` events before `end` are neighbours in one block, and so of one stream. */
RS_HOT_INLINE bool rs_batch_ends_with_run(const RsBatch *batch, size_t end, size_t length)
{
	return end >= length &&
	       (uintptr_t)batch->events[end - 1] - (uintptr_t)batch->events[end - length] ==
		       (length - 1) * sizeof(RsEvent);
}

/* Copies out the events of some kinds, without a branch per event that could be mispredicted. */
static inline size_t rs_batch_select(const RsBatch *batch, RsKindSet kinds,
				     const RsEvent **selected)
{
	size_t count = 0;

	for (size_t i = 0; i < batch->count; i++) {
		selected[count] = batch->events[i];
		count += kinds >> batch->events[i]->kind & 1;
	}
	return count;
}

/* The events of some kinds: one of the batch's own lists if that serves, or else `scratch`. */
const RsEventList *rs_batch_list(const RsBatch *batch, RsKindSet kinds, RsEventList *scratch);

typedef void RsBatchFunc(void *data, const RsBatch *batch);
