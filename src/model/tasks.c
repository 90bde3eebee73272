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
