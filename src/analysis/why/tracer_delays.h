// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The delays that latency tracers measure. Without sched_switch, they are what `why` explains.
 * This is the first read's part; tracer_history.h has the second's.
 */
#pragma once

#include "analysis/latency/measure.h"
#include "analysis/why/causes.h"
#include "analysis/why/switch_time.h"

#define RS_TRACER_KINDS "timerlat,osnoise,hwlat,irqsoff,preemptoff"

typedef struct RsTracerDelays RsTracerDelays;

/* `take` gets the cases that are delays. All the arguments must outlive it. */
RsTracerDelays *rs_tracer_delays_new(const RsContext *context, const RsLatencyKinds *kinds,
				     RsSwitchTime *switch_time, RsCaseFunc *take, void *data);
void rs_tracer_delays_free(RsTracerDelays *delays);

void rs_tracer_delays_subscribe(RsSubscription *subscription);
void rs_tracer_delays_consume(RsTracerDelays *delays, const RsBatch *batch);

/* Takes a case of a kind that `is_of_tracer`. */
void rs_tracer_delays_add(RsTracerDelays *delays, const RsCaseFinder *finder, const RsCase *found);
void rs_tracer_delays_finish(RsTracerDelays *delays, RsCaseFinder *finder);

/* What the victim does during all of this delay, or 0 if the history must tell. */
RsActivity rs_tracer_delay_activity(const RsTracerDelays *delays, const RsCase *delay);

/* The first of timerlat's threads on this CPU, or 0. */
RsTaskId rs_tracer_thread(const RsTracerDelays *delays, unsigned int cpu);

/* A CPU's first delay can come before its thread is known, so ask again after the read. */
RsCase rs_tracer_delay_with_victim(const RsTracerDelays *delays, RsCase delay);
