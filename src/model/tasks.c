// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/tasks.h"

#include "base/paged.h"

RsTasks *rs_tasks_new(unsigned int n_cpus)
{
	RsTasks *tasks = g_new0(RsTasks, 1);

	tasks->names = rs_names_new();
	rs_tasks_add(tasks, RS_NO_TID);
	for (unsigned int cpu = 0; cpu < n_cpus; cpu++) {
		RsTaskId idle = rs_tasks_add(tasks, 0);
		char name[32];

		g_snprintf(name, sizeof(name), "swapper/%u", cpu);
		tasks->items[idle].name = rs_names_add(tasks->names, name, sizeof(name));
		tasks->items[idle].pid = 0;
	}
	return tasks;
}

void rs_tasks_free(RsTasks *tasks)
{
	rs_names_free(tasks->names);
	rs_paged_free(tasks->items);
	rs_paged_free(tasks->deaths);
	g_free(tasks);
}

RsTaskId rs_tasks_add(RsTasks *tasks, int32_t tid)
{
	RS_RESERVE_PAGED(tasks->items, tasks->capacity, tasks->count + 1);
	rs_page_out_at(tasks->count);
	tasks->items[tasks->count] = (RsTask){ .tid = tid, .pid = RS_NO_PID };
	return tasks->count++;
}

RS_SNAPSHOT_KNOWS(sizeof(RsTasks) + sizeof(RsTask) + sizeof(RsDeath), 76);

void rs_tasks_visit(RsTasks *tasks, unsigned int n_cpus, RsSnapshot *snapshot)
{
	uint32_t n_names = rs_names_visit(tasks->names, snapshot);

	RS_SNAPSHOT_STRUCT(snapshot, tasks, RS_EXCEPT(tasks->items), RS_EXCEPT(tasks->names),
			   RS_EXCEPT(tasks->deaths));
	RS_SNAPSHOT_GROWING(snapshot, tasks->items, tasks->capacity);
	RS_SNAPSHOT_GROWING(snapshot, tasks->deaths, tasks->death_capacity);
	rs_snapshot_expect(snapshot, tasks->count > n_cpus && tasks->count <= tasks->capacity);
	for (RsTaskId id = 0; id < tasks->count && !snapshot->has_failed; id++) {
		const RsTask *task = &tasks->items[id];

		rs_snapshot_expect(snapshot, task->name < n_names && task->tid <= RS_MAX_TID &&
						     task->tid >= (id ? 0 : RS_NO_TID));
	}
}
