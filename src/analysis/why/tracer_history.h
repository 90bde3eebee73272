// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The history that the latency tracers' own records give. Without sched_switch, thread_noise says
 * who held a CPU. With or without it, the stack that a tracer writes after a delay says where.
 */
#pragma once

#include "analysis/stacks/stack_table.h"
#include "analysis/why/tracer_delays.h"

#define RS_KINDS_FOR_TRACER_HISTORY \
	(RS_KIND(RS_EVENT_PICKED) | RS_KIND(RS_EVENT_STACK) | RS_KIND(RS_EVENT_INTERRUPT) | \
	 RS_KINDS_BREAK)

typedef struct RsTracerHistory RsTracerHistory;

typedef void RsHistoryEntryFunc(void *data, RsHistoryEntry entry);

void rs_tracer_history_subscribe(RsSubscription *subscription);

/* After the first read: whether a latency tracer wrote the trace. */
bool rs_reading_has_latency_tracer(const RsReading *reading);

/* NULL if none did. */
RsTracerHistory *rs_tracer_history_new(const RsContext *context, const RsTracerDelays *delays,
				       RsStackSet *stacks, RsHistoryEntryFunc *take, void *data);
void rs_tracer_history_free(RsTracerHistory *history);

void rs_tracer_history_take(RsTracerHistory *history, const RsEvent *event);
