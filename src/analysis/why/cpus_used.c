// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/cpus_used.h"

#include "base/paged.h"

void rs_cpus_used_init(RsCpusUsed *used)
{
	*used = (RsCpusUsed){ 0 };
	rs_task_map_init(&used->index);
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
	const RsEvent *spans[RS_BATCH_SIZE];
	size_t count = rs_batch_select(batch, RS_KIND(RS_EVENT_SPAN), spans);

	if (batch->kinds & RS_KIND(RS_EVENT_FREQUENCY))
		take_frequencies(used, batch);
	for (size_t i = 0; i < count; i++) {
		const RsEvent *span = spans[i];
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
