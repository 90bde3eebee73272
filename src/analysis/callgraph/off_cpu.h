// SPDX-License-Identifier: GPL-2.0-or-later
/* Weighs the stack at each switch-out by the time until its task ran again. */
#pragma once

#include "analysis/callgraph/profile.h"
#include "analysis/pass.h"

typedef struct RsOffCpu RsOffCpu;

#define RS_KINDS_FOR_OFF_CPU (RS_KINDS_INTERVAL | RS_KIND(RS_EVENT_STACK) | RS_KINDS_SAMPLE)

RsOffCpu *rs_off_cpu_new(const RsContext *context);

void rs_off_cpu_consume(RsOffCpu *off_cpu, const RsBatch *batch);

RsProfile *rs_off_cpu_finish(RsOffCpu *off_cpu);
