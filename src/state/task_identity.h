// SPDX-License-Identifier: GPL-2.0-or-later
/* Which task a tid means at each moment, through forks, exits, execs and renames. */
#pragma once

#include "base/limits.h"
#include "model/capture.h"
#include "model/tasks.h"
#include "state/batch_builder.h"

#define RS_TIDS_IN_PAGE 4096

typedef struct {
	char comm[RS_COMM_SIZE]; /* the bytes that gave the name, to spot a change cheaply */
	int64_t died_at;
	bool has_comm;
	bool named; /* by an event, which outranks the kernel's saved list */
	bool pid_is_saved;
	bool newborn; /* forked, and not yet run: a second fork event is the same birth */
	bool has_run;
	bool exiting, dead;
} RsLife;

typedef struct {
	RsPool *pool;
	const RsCapture *capture;
	const RsEventType **types; /* of each stream's source */
	RsTasks *tasks;
	RsBatchBuilder *builder;
	RsTaskId *by_tid[RS_MAX_TID / RS_TIDS_IN_PAGE + 1]; /* the pages in use; else `no_tasks` */
	RsTaskId *no_tasks;
	RsLife *lives;
	uint32_t capacity;
	bool has_read_comms; /* from a switch that has no ids for them; the tracker resets this */
	uint32_t *comm_names; /* for each stream and id of a comm: its name, or 0 if not met yet */
} RsIdentity;

void rs_identity_init(RsPool *pool, RsIdentity *identity, const RsCapture *capture, RsTasks *tasks,
		      RsBatchBuilder *builder);

/* Starts a lifetime for a tid that `event` mentions. */
RsTaskId rs_identity_begin(RsIdentity *identity, int32_t tid, const RsEvent *event);

RS_HOT_INLINE RsTaskId rs_identity_holder(const RsIdentity *identity, int32_t tid)
{
	return identity->by_tid[(uint32_t)tid / RS_TIDS_IN_PAGE][(uint32_t)tid % RS_TIDS_IN_PAGE];
}

/* The task with this tid on the event's CPU. One that has died still writes a few records. */
RS_HOT_INLINE RsTaskId rs_identity_find(RsIdentity *identity, int32_t tid, const RsEvent *event)
{
	RsTaskId task;

	if (G_UNLIKELY(tid <= 0))
		return tid ? 0 : rs_idle_task(event->cpu == RS_NO_CPU ? 0 : event->cpu);
	task = rs_identity_holder(identity, tid);
	return G_LIKELY(task) ? task : rs_identity_begin(identity, tid, event);
}

static inline void rs_identity_note_pid(RsIdentity *identity, RsTaskId task, int32_t pid)
{
	if (task && pid > 0) {
		rs_tasks_set_pid(identity->tasks, task, pid);
		identity->lives[task].pid_is_saved = false;
	}
}

/* The tasks of a sched_switch. `current` is whom the CPU was believed to run, or 0. */
void rs_identity_switch(RsIdentity *identity, const RsEvent *event, RsTaskId current,
			RsTaskId *prev, RsTaskId *next);

/* The task that a wake event names. */
RsTaskId rs_identity_woken(RsIdentity *identity, const RsEvent *event);

/* Takes a fork, exec, exit or rename, and fills in the task that it is about. */
void rs_identity_life_event(RsIdentity *identity, RsEvent *event, RsTaskId current);

/* Visits the tasks too. */
void rs_identity_visit(RsIdentity *identity, RsSnapshot *snapshot);
