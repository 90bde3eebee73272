// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the sections in which a CPU had interrupts or preemption off. They come from the preemptirq
 * events, or from the header of the irqsoff, preemptoff or preemptirqsoff tracer.
 */
#pragma once

#include "analysis/latency/interval.h"
#include "analysis/pass.h"

#define RS_KINDS_FOR_SECTIONS \
	(RS_KIND(RS_EVENT_PICKED) | RS_KIND(RS_EVENT_SPAN) | RS_KIND(RS_EVENT_CALL_HIT) | \
	 RS_KIND(RS_EVENT_CALL_ENTRY) | RS_KIND(RS_EVENT_STACK) | RS_KINDS_BREAK)

typedef struct RsSections RsSections;

/* The case has no kind or key. `function` began the section. */
typedef void RsSectionFunc(void *data, RsCase section, const char *function);

void rs_sections_subscribe_irqs(RsSubscription *subscription);
void rs_sections_subscribe_preempt(RsSubscription *subscription);

/* NULL if the trace can have no such sections. */
RsSections *rs_sections_new(const RsContext *context, RsSectionType type, RsSectionFunc *take,
			    void *data);

/* These take an RsSections, and fit the followers of both cases and causes. */
void rs_sections_take(void *state, const RsEvent *event);
void rs_sections_free(void *state);
