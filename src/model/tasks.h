// SPDX-License-Identifier: GPL-2.0-or-later
/* The tasks met in one reading. Their names and pids are final only after its last event. */
#pragma once

#include "base/names.h"
#include "model/event.h"
#include "model/table.h"

typedef struct {
	int32_t tid, pid;
	uint32_t name; /* the latest, or 0 */
} RsTask;

/* The last sign that a task is gone. */
typedef struct {
	int64_t time;
	int64_t whole_since; /* when the latest gap before it ended */
	bool is_known;
	bool is_final; /* it has left its CPU for good, and not only begun to exit */
} RsDeath;

/* Id 0 is no task; the ids after it are the idle tasks, in CPU order. */
typedef struct {
	const RsTask *items; /* the setters below change them, so that a copy can follow */
	uint32_t count, capacity;
	RsNames *names;
	RsDeath *deaths;
	uint32_t death_capacity;
	GArray *changed; /* of ids, which may repeat. NULL unless a copy follows */
	uint32_t names_sent;
} RsTasks;

RsTasks *rs_tasks_new(unsigned int n_cpus);
void rs_tasks_free(RsTasks *tasks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsTasks, rs_tasks_free)

RsTaskId rs_tasks_add(RsTasks *tasks, int32_t tid);

void rs_tasks_set(RsTasks *tasks, RsTaskId id, RsTask task);
void rs_tasks_set_death(RsTasks *tasks, RsTaskId id, RsDeath death);

static inline void rs_tasks_set_name(RsTasks *tasks, RsTaskId id, uint32_t name)
{
	const RsTask *task = &tasks->items[id];

	if (task->name != name)
		rs_tasks_set(tasks, id, (RsTask){ task->tid, task->pid, name });
}

static inline void rs_tasks_set_pid(RsTasks *tasks, RsTaskId id, int32_t pid)
{
	const RsTask *task = &tasks->items[id];

	if (task->pid != pid)
		rs_tasks_set(tasks, id, (RsTask){ task->tid, pid, task->name });
}

/* A tracker that runs ahead of the passes has tasks of its own, of which theirs are a copy. */
RsTasks *rs_tasks_new_ahead(const RsTasks *copy);

typedef struct {
	const char *new_name; /* the text of the next name's id; else the rest is valid */
	RsTaskId id;
	RsTask task;
	RsDeath death;
} RsTaskChange;

/* Lists the changes since the last call. Any thread may apply them while `ahead` lasts. */
void rs_tasks_take_changes(RsTasks *ahead, GArray *changes);
void rs_tasks_apply_changes(RsTasks *copy, const GArray *changes);

/* Makes the copy equal again, however `ahead` has moved on. */
void rs_tasks_catch_up(RsTasks *copy, RsTasks *ahead);

void rs_tasks_visit(RsTasks *tasks, unsigned int n_cpus, RsSnapshot *snapshot);

static inline RsTaskId rs_idle_task(unsigned int cpu)
{
	return 1 + cpu;
}

static inline RsDeath rs_task_death(const RsTasks *tasks, RsTaskId task)
{
	return task < tasks->death_capacity ? tasks->deaths[task] : (RsDeath){ 0 };
}

static inline const char *rs_task_name(const RsTasks *tasks, RsTaskId task)
{
	return rs_names_get(tasks->names, tasks->items[task].name);
}

/* The pid, or the tid if the process is unknown: for a thread group leader the two are equal. */
static inline int32_t rs_task_pid_or_tid(const RsTask *task)
{
	return task->pid == RS_NO_PID ? task->tid : task->pid;
}

/*
 * Guards a later read: the file may have changed, and hold tasks that the first read did not see.
 */
RS_HOT_INLINE bool rs_tasks_know(const RsTasks *tasks, const RsEvent *event)
{
	if (RS_KIND(event->kind) & (RS_KINDS_WAKE | RS_KIND(RS_EVENT_MIGRATE)))
		return event->wake.task && event->wake.task < tasks->count &&
		       event->task < tasks->count;
	if ((RS_KIND(event->kind) & RS_KINDS_WITH_WAKER) && event->waker &&
	    event->waker->task >= tasks->count)
		return false;
	return event->task < tasks->count || (RS_KIND(event->kind) & RS_KINDS_BREAK);
}

#define RS_FIRST_NORMAL_PRIO 100

/* SCHED_FIFO's 99 is 0 to the kernel, and SCHED_DEADLINE is -1. */
RS_HOT_INLINE bool rs_prio_is_real_time(int16_t prio)
{
	return prio != RS_NO_PRIO && prio < RS_FIRST_NORMAL_PRIO;
}

static inline RsCell rs_prio_cell(int16_t prio)
{
	return rs_number_if(prio != RS_NO_PRIO, prio);
}
