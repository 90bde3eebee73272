// SPDX-License-Identifier: GPL-2.0-or-later
/* What irq_state.c, which follows the interrupts, shares with wakers.c. */
#pragma once

#include "base/map.h"
#include "base/names.h"
#include "state/hrtimers.h"
#include "state/irq_state.h"
#include "state/softirq_raises.h"

#define MOST_NESTED 6

typedef enum {
	/* These have an entry and an exit. */
	HANDLER,
	VECTOR,
	IPI,
	SOFTIRQ,
	HRTIMER,
	WHEEL_TIMER,
	N_PAIRED,

	EXIT = N_PAIRED, /* plus one of those */
	ARMING = 2 * N_PAIRED,
	DISK,
	TIMERLAT,
	HARD_NOISE,
	SOFT_NOISE,
	NMI_NOISE,
	RAISE,
	CALL_QUEUED,
	CALL_BEGINS,
	CALL_ENDS,
} Role;

typedef struct {
	uint64_t token;
	Role role;
	RsLevel level;
	RsLevel flagged; /* the level that the flags of its entry gave */
	uint32_t name;
	RsRaise raise; /* of a softirq */
	/* Of a timer, as in RsWaker. */
	bool has_due;
	RsExpiry expiry;
	uint64_t function;
} Frame;

typedef struct {
	RsTaskId task;
	unsigned int count;
	Frame frames[MOST_NESTED];
} IrqStack;

/*
 * A completed disk request is taken to cause the wake-ups that follow it, until its CPU switches
 * tasks, or enters or leaves an interrupt.
 */
typedef struct {
	bool is_fresh;
	uint32_t disk;
	RsTaskId task;
	RsLevel level;
} Completion;

typedef struct {
	IrqStack stack;
	Completion completion;
	int64_t hard_exit; /* the end of its last hard interrupt in this span, or 0 */
	int64_t since; /* interrupt time is accounted for up to here */
	bool knows_softirqs; /* it cannot be inside one whose entry is missing */
	bool has_timerlat; /* its timer has fired, and has not woken its thread yet */
	int64_t timerlat_due;

	/* From traced calls. */
	RsLevel call_level;
	uint32_t call_depth; /* of the interrupt's outermost function */
	int64_t call_time;

	RsSoftirqRaises raises;
} Cpu;

struct RsInterrupts {
	RsProbes probes;
	RsBatchBuilder *builder;
	Cpu *cpus;
	GHashTable *parked; /* stacks by task: with PREEMPT_RT, a softirq can be preempted */
	bool has_parked;
	bool has_exits[N_PAIRED];
	bool trusts_softirq_flag; /* it is exact, or there are no softirq events to correct it */
	bool finds_wakers, follows_calls;
	const RsTasks *tasks;
	RsWaker *wakers; /* the latest of each task */
	uint32_t waker_capacity;
	RsTimers timers;
	RsNames *names;
	uint32_t n_names; /* as the last visit found it */
	RsMap names_by_digest;
	GString *scratch;
};

static inline bool is_timer(Role role)
{
	return role == HRTIMER || role == WHEEL_TIMER;
}

static inline Frame *top_of(IrqStack *stack)
{
	return stack->count ? &stack->frames[stack->count - 1] : NULL;
}

void rs_irq_switch_stacks(RsInterrupts *interrupts, IrqStack *stack, RsTaskId task);

/* Returns the CPU's stack of interrupts, after swapping in that of the event's task. */
RS_HOT_INLINE IrqStack *stack_for(RsInterrupts *interrupts, const RsEvent *event)
{
	IrqStack *stack = &interrupts->cpus[event->cpu].stack;

	if (G_UNLIKELY(stack->count || interrupts->has_parked) && stack->task != event->task)
		rs_irq_switch_stacks(interrupts, stack, event->task);
	stack->task = event->task;
	return stack;
}

/*
 * Where a record was written. Before Linux 4.9.39 the softirq flag also means that bottom halves
 * are off, so where softirq events are recorded, they decide.
 */
RS_HOT_INLINE RsLevel level_of(const RsInterrupts *interrupts, const RsEvent *record)
{
	RsLevel level = rs_event_level(record);
	const IrqStack *stack;

	if (G_LIKELY(level != RS_IN_SOFTIRQ || interrupts->trusts_softirq_flag) ||
	    record->cpu == RS_NO_CPU || !interrupts->cpus[record->cpu].knows_softirqs)
		return level;
	stack = &interrupts->cpus[record->cpu].stack;
	if (stack->task != record->task)
		stack = g_hash_table_lookup(interrupts->parked, GUINT_TO_POINTER(record->task));
	for (unsigned int i = 0; stack && i < stack->count; i++)
		if (stack->frames[i].level == RS_IN_SOFTIRQ)
			return level;
	return RS_IN_TASK;
}

/* What a wake-up by the interrupt of this name counts as. */
RsWakerKind rs_irq_classify(const char *name);

/* Visit the interrupts first, for their names. */
void rs_irq_visit_wakers(void *data, RsSnapshot *snapshot);
