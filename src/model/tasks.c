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
		rs_tasks_set(tasks, idle,
			     (RsTask){ 0, 0, rs_names_add(tasks->names, name, sizeof(name)) });
	}
	return tasks;
}

void rs_tasks_free(RsTasks *tasks)
{
	rs_names_free(tasks->names);
	rs_paged_free((RsTask *)tasks->items);
	g_clear_pointer(&tasks->changed, g_array_unref);
	rs_paged_free(tasks->deaths);
	g_free(tasks);
}

static void note_change(RsTasks *tasks, RsTaskId id)
{
	if (tasks->changed)
		g_array_append_val(tasks->changed, id);
}

void rs_tasks_set(RsTasks *tasks, RsTaskId id, RsTask task)
{
	((RsTask *)tasks->items)[id] = task;
	note_change(tasks, id);
}

void rs_tasks_set_death(RsTasks *tasks, RsTaskId id, RsDeath death)
{
	RS_RESERVE_PAGED(tasks->deaths, tasks->death_capacity, id + 1);
	tasks->deaths[id] = death;
	note_change(tasks, id);
}

RsTaskId rs_tasks_add(RsTasks *tasks, int32_t tid)
{
	RsTask *items = (RsTask *)tasks->items;

	RS_RESERVE_PAGED(items, tasks->capacity, tasks->count + 1);
	tasks->items = items;
	rs_page_out_at(tasks->count);
	rs_tasks_set(tasks, tasks->count, (RsTask){ .tid = tid, .pid = RS_NO_PID });
	return tasks->count++;
}

static RsTaskChange state_of(const RsTasks *tasks, RsTaskId id)
{
	return (RsTaskChange){ NULL, id, tasks->items[id], rs_task_death(tasks, id) };
}

/* New tasks come in the order of their ids. */
static void apply(RsTasks *copy, RsTaskChange change)
{
	if (change.new_name) {
		rs_names_add(copy->names, change.new_name, SIZE_MAX);
		return;
	}
	if (change.id == copy->count)
		rs_tasks_add(copy, change.task.tid);
	rs_tasks_set(copy, change.id, change.task);
	if (change.death.is_known)
		rs_tasks_set_death(copy, change.id, change.death);
}

static void copy_all(RsTasks *to, const RsTasks *from)
{
	for (uint32_t id = rs_names_count(to->names); id < rs_names_count(from->names); id++)
		rs_names_add(to->names, rs_names_get(from->names, id), SIZE_MAX);
	for (RsTaskId id = 0; id < from->count; id++)
		apply(to, state_of(from, id));
}

RsTasks *rs_tasks_new_ahead(const RsTasks *copy)
{
	RsTasks *ahead = rs_tasks_new(0);

	copy_all(ahead, copy);
	ahead->changed = g_array_new(FALSE, FALSE, sizeof(RsTaskId));
	ahead->names_sent = rs_names_count(ahead->names);
	return ahead;
}

void rs_tasks_catch_up(RsTasks *copy, RsTasks *ahead)
{
	copy_all(copy, ahead);
	g_array_set_size(ahead->changed, 0);
	ahead->names_sent = rs_names_count(ahead->names);
}

void rs_tasks_take_changes(RsTasks *ahead, GArray *changes)
{
	if (!ahead->changed)
		return;
	g_array_set_size(changes, 0);
	for (; ahead->names_sent < rs_names_count(ahead->names); ahead->names_sent++) {
		RsTaskChange change = { .new_name = rs_names_get(ahead->names, ahead->names_sent) };

		g_array_append_val(changes, change);
	}
	for (unsigned int i = 0; i < ahead->changed->len; i++) {
		RsTaskChange change = state_of(ahead, g_array_index(ahead->changed, RsTaskId, i));

		g_array_append_val(changes, change);
	}
	g_array_set_size(ahead->changed, 0);
}

void rs_tasks_apply_changes(RsTasks *copy, const GArray *changes)
{
	for (unsigned int i = 0; i < changes->len; i++)
		apply(copy, g_array_index(changes, RsTaskChange, i));
}

RS_SNAPSHOT_KNOWS(sizeof(RsTasks) + sizeof(RsTask) + sizeof(RsDeath), 92);

void rs_tasks_visit(RsTasks *tasks, unsigned int n_cpus, RsSnapshot *snapshot)
{
	uint32_t n_names = rs_names_visit(tasks->names, snapshot);
	RsTask *items = (RsTask *)tasks->items;

	RS_SNAPSHOT_STRUCT(snapshot, tasks, RS_EXCEPT(tasks->items), RS_EXCEPT(tasks->names),
			   RS_EXCEPT(tasks->deaths), RS_EXCEPT(tasks->changed),
			   RS_EXCEPT(tasks->names_sent));
	tasks->items = RS_SNAPSHOT_GROWING(snapshot, items, tasks->capacity);
	RS_SNAPSHOT_GROWING(snapshot, tasks->deaths, tasks->death_capacity);
	rs_snapshot_expect(snapshot, tasks->count > n_cpus && tasks->count <= tasks->capacity);
	for (RsTaskId id = 0; id < tasks->count && !snapshot->has_failed; id++) {
		const RsTask *task = &tasks->items[id];

		rs_snapshot_expect(snapshot, task->name < n_names && task->tid <= RS_MAX_TID &&
						     task->tid >= (id ? 0 : RS_NO_TID));
	}
}
