// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/cpus_used.h"

void rs_cpus_used_init(RsCpusUsed *visits)
{
	*visits = (RsCpusUsed){ 0 };
	rs_map_init(&visits->index);
}

void rs_cpus_used_clear(RsCpusUsed *visits)
{
	g_free(visits->tasks);
	g_free(visits->visits);
	rs_map_clear(&visits->index);
}

static uint64_t key_of(RsTaskId task, unsigned int cpu)
{
	return (uint64_t)task << 16 | cpu;
}

static void arrive(RsCpusUsed *visits, RsVisitor *task, const RsEvent *span)
{
	task->cpu = span->cpu;
	task->visit = rs_map_find(&visits->index, key_of(span->task, span->cpu));
	if (task->visit)
		return;
	task->visit = ++visits->count;
	RS_RESERVE(visits->visits, visits->capacity, visits->count);
	visits->visits[task->visit - 1].from = span->time;
	rs_map_add(&visits->index, key_of(span->task, span->cpu), task->visit);
}

void rs_cpus_used_consume(RsCpusUsed *visits, const RsBatch *batch)
{
	const RsEvent *spans[RS_BATCH_SIZE];
	size_t count = rs_batch_select(batch, RS_KIND(RS_EVENT_SPAN), spans);

	for (size_t i = 0; i < count; i++) {
		const RsEvent *span = spans[i];
		RsVisitor *task;

		RS_RESERVE(visits->tasks, visits->task_capacity, span->task + 1);
		task = &visits->tasks[span->task];
		if (G_UNLIKELY(task->cpu != span->cpu || !task->visit))
			arrive(visits, task, span);
		task->prio = span->end_prio;
		visits->visits[task->visit - 1].to = span->time;
	}
}

const RsWindow *rs_cpus_used_find(const RsCpusUsed *visits, RsTaskId task, unsigned int cpu)
{
	uint32_t visit = rs_map_find(&visits->index, key_of(task, cpu));

	return visit ? &visits->visits[visit - 1] : NULL;
}

int16_t rs_cpus_used_prio(const RsCpusUsed *visits, RsTaskId task)
{
	return task < visits->task_capacity && visits->tasks[task].visit ?
		       visits->tasks[task].prio :
		       RS_NO_PRIO;
}
