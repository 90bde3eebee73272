// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/cpus_used.h"

#include "base/paged.h"

RS_SNAPSHOT_KNOWS(sizeof(RsCpusUsed) + sizeof(RsLastCpu) - sizeof(RsTaskMap), 56);

static void visit_periods(void *data, RsSnapshot *snapshot)
{
	RsCpusUsed *used = data;

	RS_SNAPSHOT_VALUE(snapshot, used->count);
	/* A task has one for each of its CPUs, so these outnumber the tasks by far. */
	used->periods = rs_snapshot_growing(snapshot, used->periods, &used->capacity,
					    sizeof(*used->periods), UINT32_MAX);
	rs_snapshot_expect(snapshot, used->count <= used->capacity);
	RS_SNAPSHOT_GROWING(snapshot, used->highest_khz, used->khz_capacity);
}

static void visit_tasks(void *data, RsSnapshot *snapshot)
{
	RsCpusUsed *used = data;

	RS_SNAPSHOT_GROWING(snapshot, used->tasks, used->task_capacity);
	for (uint32_t id = 0; id < used->task_capacity && !snapshot->has_failed; id++)
		rs_snapshot_expect(snapshot, used->tasks[id].period <= used->count);
	rs_snapshot_expect(snapshot, rs_task_map_visit(&used->index, snapshot) <= used->count);
}

void rs_cpus_used_init(RsCpusUsed *used, RsCarry *carry)
{
	*used = (RsCpusUsed){ 0 };
	rs_task_map_init(&used->index);
	rs_carry_add(carry, "periods on CPUs", 0, visit_periods, used);
	rs_carry_add(carry, "CPUs used", 0, visit_tasks, used);
}

void rs_cpus_used_clear(RsCpusUsed *used)
{
	rs_paged_free(used->tasks);
	rs_paged_free(used->periods);
	g_free(used->highest_khz);
	rs_task_map_clear(&used->index);
}

static void arrive(RsCpusUsed *used, RsLastCpu *task, const RsEvent *span)
{
	task->cpu = span->cpu;
	task->period = rs_task_map_find(&used->index, span->task, span->cpu);
	if (task->period)
		return;
	task->period = ++used->count;
	RS_RESERVE_PAGED(used->periods, used->capacity, used->count);
	used->periods[task->period - 1].from = span->time;
	rs_task_map_add(&used->index, span->task, span->cpu, task->period);
}

static void take_frequencies(RsCpusUsed *used, const RsBatch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];
		uint32_t cpu = event->counter.id;

		if (event->kind != RS_EVENT_FREQUENCY || cpu >= RS_NO_CPU)
			continue;
		RS_RESERVE(used->highest_khz, used->khz_capacity, cpu + 1);
		used->highest_khz[cpu] = MAX(used->highest_khz[cpu], rs_event_khz(event));
	}
}

void rs_cpus_used_consume(RsCpusUsed *used, const RsBatch *batch)
{
	if (batch->kinds & RS_KIND(RS_EVENT_FREQUENCY))
		take_frequencies(used, batch);
	for (size_t i = 0; i < batch->spans.count; i++) {
		const RsEvent *span = batch->spans.events[i];
		RsLastCpu *task;

		RS_RESERVE_PAGED(used->tasks, used->task_capacity, span->task + 1);
		task = &used->tasks[span->task];
		if (G_UNLIKELY(task->cpu != span->cpu || !task->period))
			arrive(used, task, span);
		task->prio = span->end_prio;
		used->periods[task->period - 1].to = span->time;
	}
}

const RsWindow *rs_cpus_used_find(const RsCpusUsed *used, RsTaskId task, unsigned int cpu)
{
	uint32_t period = rs_task_map_find(&used->index, task, cpu);

	return period ? &used->periods[period - 1] : NULL;
}

int16_t rs_cpus_used_prio(const RsCpusUsed *used, RsTaskId task)
{
	return task < used->task_capacity && used->tasks[task].period ? used->tasks[task].prio :
									RS_NO_PRIO;
}
