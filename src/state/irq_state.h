// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows the interrupts and timers that each CPU is inside. That gives the time which they take
 * from tasks, and shows who or what caused a wake-up.
 */
#pragma once

#include "model/tasks.h"
#include "state/batch_builder.h"
#include "symbols/symbols.h"
#include "tracepoint/match.h"

/* The tracker follows interrupts if any of these is wanted. */
#define RS_KINDS_FROM_INTERRUPTS \
	(RS_KINDS_INTERRUPT | RS_KIND(RS_EVENT_WAKER) | RS_KIND(RS_EVENT_IRQ_CONTEXT))

/* For a pass: asks for some of those kinds, and for the records that they are made from. */
void rs_interrupts_subscribe(RsSubscription *subscription, RsKindSet kinds);

/*
 * What an interrupt's entry means depends on whether exits are recorded too. A read assumes that
 * they are if the capture has their format. This says whether a read could be misled by that.
 */
bool rs_interrupts_may_mislead(const RsCapture *capture);

/* Returns the `unrecorded` for later reads. It is this read's own, unless this one was misled. */
uint32_t rs_interrupts_check(const RsReading *finished);

/* Whether a read that follows these kinds finds wakers, and interrupts among traced calls. */
static inline bool rs_interrupts_are_in_full(RsKindSet followed)
{
	return followed & RS_KINDS_FROM_INTERRUPTS & ~RS_KIND(RS_EVENT_INTERRUPT);
}

/* The rest is for the tracker. */
typedef struct RsInterrupts RsInterrupts;

RsInterrupts *rs_interrupts_new(const RsReading *reading, const RsTasks *tasks,
				RsBatchBuilder *builder);
void rs_interrupts_free(RsInterrupts *interrupts);

/* The tracker may leave out a traced call that has none of these flags, if the last had none. */
uint8_t rs_interrupts_call_flags(const RsInterrupts *interrupts);

/* Each takes an event before it is forwarded. A call's or stack's softirq flag is corrected. */
void rs_interrupts_take_picked(RsInterrupts *interrupts, const RsEvent *event);
void rs_interrupts_take_call(RsInterrupts *interrupts, RsEvent *event);
void rs_interrupts_take_stack(RsInterrupts *interrupts, RsEvent *event);
void rs_interrupts_take_break(RsInterrupts *interrupts, const RsEvent *event);

/* The task stops running on the CPU with this number. `flags` are those of its span. */
void rs_interrupts_end_span(RsInterrupts *interrupts, unsigned int number, RsTaskId task,
			    int64_t time, unsigned int flags);

/* Finds who or what wrote a wake event, and keeps that as the task's latest waker. */
void rs_interrupts_note_waker(RsInterrupts *interrupts, RsTaskId task, const RsEvent *wake);

/* Returns false if the task has had none. */
bool rs_interrupts_get_waker(const RsInterrupts *interrupts, RsTaskId task, RsWaker *waker);
