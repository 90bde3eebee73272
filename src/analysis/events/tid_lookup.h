// SPDX-License-Identifier: GPL-2.0-or-later
/* Which task a tid in a record's field means at that moment, where tids are used again. */
#pragma once

#include "base/pool.h"
#include "model/tasks.h"

/* The events that tell of a tid's new owner before it runs. */
#define RS_KINDS_NAMING (RS_KINDS_WAKE | RS_KIND(RS_EVENT_FORK))

typedef struct RsNamedTasks RsNamedTasks;

/* Takes all the tasks, as an earlier read left them. */
RsNamedTasks *rs_named_tasks_new(RsPool *pool, const RsTasks *tasks);

/* Takes each event in turn. */
void rs_named_tasks_follow(RsNamedTasks *named, const RsEvent *event);

/* 0 for a tid that no task has, and for the idle tasks'. */
RsTaskId rs_named_tasks_find(const RsNamedTasks *named, int64_t tid);

void rs_named_tasks_visit(void *data, RsSnapshot *snapshot);
