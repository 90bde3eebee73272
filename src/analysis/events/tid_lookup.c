// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/tid_lookup.h"

typedef struct {
	RsTaskId first, next; /* in the list of the tasks that had its tid */
	RsTaskId current; /* the present owner of the tid; only the first task holds it */
	bool has_appeared;
} Owner;

struct RsNamedTasks {
	RsMap first_owners; /* by tid */
	Owner *owners; /* for each task */
	uint32_t count;
};

RsNamedTasks *rs_named_tasks_new(RsPool *pool, const RsTasks *tasks)
{
	RsNamedTasks *named = RS_POOL_NEW(pool, RsNamedTasks, 1);
	Owner *owners = named->owners = RS_POOL_NEW(pool, Owner, tasks->count);

	named->count = tasks->count;
	rs_pool_init_map(pool, &named->first_owners);
	for (RsTaskId task = 1; task < tasks->count; task++) {
		int32_t tid = tasks->items[task].tid;
		RsTaskId first;

		if (tid <= 0)
			continue;
		first = rs_map_find(&named->first_owners, (uint64_t)tid);
		if (first)
			owners[owners[first].current].next = task;
		else
			rs_map_add(&named->first_owners, (uint64_t)tid, first = task);
		owners[task].first = first;
		owners[first].current = task;
	}
	for (RsTaskId task = 1; task < tasks->count; task++)
		owners[task].current = task;
	return named;
}

RsTaskId rs_named_tasks_find(const RsNamedTasks *named, int64_t tid)
{
	return named->owners[rs_map_find(&named->first_owners, (uint64_t)tid)].current;
}

static void note_task(RsNamedTasks *named, RsTaskId task)
{
	if (task >= named->count || !named->owners[task].first)
		return;
	named->owners[task].has_appeared = true;
	named->owners[named->owners[task].first].current = task;
}

void rs_named_tasks_follow(RsNamedTasks *named, const RsEvent *event)
{
	if (event->kind >= RS_EVENT_LOSS)
		return;
	note_task(named, event->task);
	if (RS_KIND(event->kind) & RS_KINDS_WAKE) {
		note_task(named, event->wake.task);
	} else if (event->kind == RS_EVENT_FORK) {
		const Owner *old = &named->owners[rs_named_tasks_find(named, event->life.tid)];

		/* A fork can give two events, between which the child does not appear. */
		if (old->has_appeared && old->next)
			named->owners[old->first].current = old->next;
	}
}

RS_SNAPSHOT_KNOWS(sizeof(RsNamedTasks) + sizeof(Owner), 48);

/* Its other members never change. */
void rs_named_tasks_visit(void *data, RsSnapshot *snapshot)
{
	RsNamedTasks *named = data;

	RS_SNAPSHOT_ITEMS(snapshot, named->owners, named->count);
	for (const Owner *owner = named->owners; owner < named->owners + named->count; owner++)
		rs_snapshot_expect(snapshot, owner->first < named->count &&
						     owner->next < named->count &&
						     owner->current < named->count);
}
