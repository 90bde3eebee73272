// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows the interrupts and timers that each CPU is inside. That gives the time which they take
 * from tasks, and shows who or what caused a wake-up.
 */
#pragma once

#include "state/batch_builder.h"
#include "symbols/symbols.h"
#include "tracepoint/match.h"

/* The tracker follows interrupts if any of these is wanted. */
#define RS_KINDS_FROM_INTERRUPTS \
	(RS_KINDS_INTERRUPT | RS_KIND(RS_EVENT_WAKER) | RS_KIND(RS_EVENT_IRQ_CONTEXT))

/* For a pass: asks for some of those kinds, and for the records that they are made from. */
void rs_interrupts_subscribe(RsSubscription *subscription, RsKindSet kinds);

/* The rest is for the tracker. */
typedef struct RsInterrupts RsInterrupts;

RsInterrupts *rs_interrupts_new(const RsReading *reading, RsBatchBuilder *builder);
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

void rs_interrupts_find_waker(RsInterrupts *interrupts, const RsEvent *wake, RsWaker *waker);
