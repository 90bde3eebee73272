// SPDX-License-Identifier: GPL-2.0-or-later
/* Which CPUs each task ran on, and when: the only sign of affinity that a trace has. Also how fast
 * each CPU can run. */
#pragma once

#include "base/task_map.h"
#include "model/carry.h"

typedef struct {
	uint32_t period; /* the index of its latest period, plus one */
	uint16_t cpu;
	int16_t prio;
} RsLastCpu;

typedef struct {
	RsLastCpu *tasks;
	uint32_t task_capacity;
	RsWindow *periods; /* from the end of a task's first span on a CPU to that of its last */
	uint32_t count, capacity;
	RsTaskMap index; /* of the periods, by task and CPU */
	uint32_t *highest_khz; /* by CPU; NULL if the trace has no frequencies */
	uint32_t khz_capacity;
} RsCpusUsed;

/* It adds its sections to the carry, which may be NULL. */
void rs_cpus_used_init(RsCpusUsed *used, RsCarry *carry);
void rs_cpus_used_clear(RsCpusUsed *used);

void rs_cpus_used_consume(RsCpusUsed *used, const RsBatch *batch);

/* NULL if the task never ran there. */
const RsWindow *rs_cpus_used_find(const RsCpusUsed *used, RsTaskId task, unsigned int cpu);

/* 0 if it is not known. */
static inline uint32_t rs_cpus_used_highest_khz(const RsCpusUsed *used, uint32_t cpu)
{
	return cpu < used->khz_capacity ? used->highest_khz[cpu] : 0;
}

static inline uint32_t rs_event_khz(const RsEvent *frequency)
{
	return (uint32_t)CLAMP(frequency->counter.integer, 0, (int64_t)UINT32_MAX);
}

/* The priority of the task's latest span, or RS_NO_PRIO. */
int16_t rs_cpus_used_prio(const RsCpusUsed *used, RsTaskId task);
