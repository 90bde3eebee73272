// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/task_identity.h"

#include "base/paged.h"
#include "base/text.h"

/* A task can sleep on a lock after it has become a zombie, but not for long. */
#define LONGEST_AFTERLIFE RS_NS_PER_SECOND

static void give_tid(RsIdentity *identity, int32_t tid, RsTaskId task)
{
	RsTaskId **page = &identity->by_tid[tid / RS_TIDS_IN_PAGE];

	if (*page == identity->no_tasks)
		*page = RS_POOL_NEW(identity->pool, RsTaskId, RS_TIDS_IN_PAGE);
	(*page)[tid % RS_TIDS_IN_PAGE] = task;
}

void rs_identity_init(RsPool *pool, RsIdentity *identity, const RsCapture *capture, RsTasks *tasks,
		      RsBatchBuilder *builder)
{
	*identity = (RsIdentity){ .pool = pool,
				  .capture = capture,
				  .types = RS_POOL_NEW(pool, const RsEventType *,
						       capture->streams->len),
				  .tasks = tasks,
				  .builder = builder,
				  .no_tasks = RS_POOL_NEW(pool, RsTaskId, RS_TIDS_IN_PAGE) };
	for (unsigned int i = 0; i < capture->streams->len; i++)
		identity->types[i] =
			(const void *)rs_capture_stream(capture, i)->buffer->source->types->data;
	identity->comm_names =
		RS_POOL_NEW(pool, uint32_t, (size_t)capture->streams->len * RS_COMM_IDS);
	for (size_t i = 0; i < G_N_ELEMENTS(identity->by_tid); i++)
		identity->by_tid[i] = identity->no_tasks;
	rs_pool_add_growing(pool, &identity->lives);
	RS_RESERVE_PAGED(identity->lives, identity->capacity, tasks->count);
}

/* saved_cmdlines and saved_tgids describe a tid's last owner, so an earlier one loses them. */
static void forget_saved(RsIdentity *identity, RsTaskId id)
{
	if (!identity->lives[id].named)
		rs_tasks_set_name(identity->tasks, id, 0);
	if (identity->lives[id].pid_is_saved)
		rs_tasks_set_pid(identity->tasks, id, RS_NO_PID);
}

RsTaskId rs_identity_begin(RsIdentity *identity, int32_t tid, const RsEvent *event)
{
	const RsSource *source = rs_event_source(identity->capture, event);
	const char *name = g_hash_table_lookup(source->saved_names, GINT_TO_POINTER(tid));
	int32_t pid =
		GPOINTER_TO_INT(g_hash_table_lookup(source->saved_pids, GINT_TO_POINTER(tid)));
	RsTaskId id = rs_tasks_add(identity->tasks, tid);

	RS_RESERVE_PAGED(identity->lives, identity->capacity, id + 1);
	if (rs_identity_holder(identity, tid))
		forget_saved(identity, rs_identity_holder(identity, tid));
	give_tid(identity, tid, id);
	/* The saved names and pids hold only for the boot that saved them. */
	if (rs_capture_stream(identity->capture, event->stream)->buffer->last_boot)
		return id;
	if (name)
		rs_tasks_set_name(identity->tasks, id,
				  rs_names_add(identity->tasks->names, name, SIZE_MAX));
	if (pid) {
		rs_tasks_set_pid(identity->tasks, id, pid);
		identity->lives[id].pid_is_saved = true;
	}
	return id;
}

static void set_name(RsIdentity *identity, RsTaskId id, const char *text, size_t size)
{
	RsLife *life = &identity->lives[id];

	if (!text)
		return;
	rs_tasks_set_name(identity->tasks, id, rs_names_add(identity->tasks->names, text, size));
	life->named = true;
	life->has_comm = size == RS_COMM_SIZE;
	if (life->has_comm)
		memcpy(life->comm, text, RS_COMM_SIZE);
}

RS_HOT_INLINE void take_name(RsIdentity *identity, RsTaskId id, const RsField *field,
			     const RsEvent *event)
{
	const RsLife *life = &identity->lives[id];
	size_t size;
	const char *text = rs_field_text(field, event->payload, event->size, &size);

	if (G_UNLIKELY(!text || size != RS_COMM_SIZE || !life->has_comm ||
		       memcmp(text, life->comm, RS_COMM_SIZE) != 0))
		set_name(identity, id, text, size);
}

RS_HOT_INLINE const RsField *names_in(const RsIdentity *identity, const RsEvent *event)
{
	return identity->types[event->stream][event->type].text;
}

/* `side` is 0 for prev and 1 for next. */
RS_HOT_INLINE uint32_t *name_of_comm(const RsIdentity *identity, const RsEvent *change, size_t side)
{
	return &identity->comm_names[change->stream * RS_COMM_IDS + change->change.comms[side]];
}

static G_GNUC_NO_INLINE void read_comm(RsIdentity *identity, RsTaskId id, const RsEvent *change,
				       size_t side)
{
	take_name(identity, id, &names_in(identity, change)[side], change);
	if (change->change.comms[side])
		*name_of_comm(identity, change, side) = identity->tasks->items[id].name;
	else
		identity->has_read_comms = true;
}

/* A comm's id spares a look at the record. */
RS_HOT_INLINE void take_comm(RsIdentity *identity, RsTaskId id, const RsEvent *change, size_t side)
{
	uint32_t name = *name_of_comm(identity, change, side);

	if (G_LIKELY(name && name == identity->tasks->items[id].name))
		identity->lives[id].named = true;
	else
		read_comm(identity, id, change, side);
}

RS_HOT_INLINE RsTaskId find_living(RsIdentity *identity, int32_t tid, const RsEvent *event)
{
	RsTaskId id = rs_identity_find(identity, tid, event);

	return G_LIKELY(!identity->lives[id].dead) ? id : rs_identity_begin(identity, tid, event);
}

/* A thread that calls exec swaps tids with its leader, which dies but keeps its tid in tables. */
static void take_leaders_tid(RsIdentity *identity, RsTaskId thread, int32_t leader_tid)
{
	const RsTask *task = &identity->tasks->items[thread];

	/* The passes must see its earlier records under its earlier tid. */
	rs_builder_flush(identity->builder);
	give_tid(identity, task->tid, rs_identity_holder(identity, leader_tid));
	give_tid(identity, leader_tid, thread);
	rs_tasks_set(identity->tasks, thread, (RsTask){ leader_tid, task->pid, task->name });
	rs_identity_note_pid(identity, thread, leader_tid);
}

static bool is_leaving(const RsIdentity *identity, RsTaskId id)
{
	return identity->lives[id].exiting || identity->lives[id].dead;
}

/* The swap comes well before sched_process_exec, and either task can be switched out between. */
static G_GNUC_NO_INLINE bool explain_by_exec(RsIdentity *identity, RsTaskId current, RsTaskId named)
{
	const RsTask *tasks = identity->tasks->items;
	bool current_leads = tasks[current].tid == tasks[named].pid;
	RsTaskId leader = current_leads ? current : named, thread = current_leads ? named : current;

	if (!tasks[leader].tid || tasks[thread].pid != tasks[leader].tid ||
	    tasks[thread].tid == tasks[leader].tid || !is_leaving(identity, leader) ||
	    is_leaving(identity, thread))
		return false;
	take_leaders_tid(identity, thread, tasks[leader].tid);
	return true;
}

void rs_identity_switch(RsIdentity *identity, const RsEvent *event, RsTaskId current,
			RsTaskId *prev, RsTaskId *next)
{
	RsLife *life;

	*prev = rs_identity_find(identity, event->change.prev_tid, event);
	if (G_UNLIKELY(*prev != current))
		*prev = current && explain_by_exec(identity, current, *prev) ?
				current :
				find_living(identity, event->change.prev_tid, event);
	take_comm(identity, *prev, event, 0);
	life = &identity->lives[*prev];
	life->has_run = true;
	if (G_UNLIKELY(rs_state_is_dead(event->change.prev_state)) && event->change.prev_tid > 0) {
		life->dead = true;
		life->died_at = event->time;
	}

	*next = find_living(identity, event->change.next_tid, event);
	take_comm(identity, *next, event, 1);
	identity->lives[*next].has_run = true;
}

static G_GNUC_NO_INLINE bool is_still_exiting(const RsIdentity *identity, RsTaskId id,
					      const RsEvent *event)
{
	const RsLife *life = &identity->lives[id];
	size_t size;
	const char *text =
		rs_field_text(names_in(identity, event), event->payload, event->size, &size);

	return event->time - life->died_at < LONGEST_AFTERLIFE && text &&
	       rs_names_add(identity->tasks->names, text, size) == identity->tasks->items[id].name;
}

RsTaskId rs_identity_woken(RsIdentity *identity, const RsEvent *event)
{
	RsTaskId id = rs_identity_find(identity, event->wake.tid, event);
	RsLife *life = &identity->lives[id];

	if (G_UNLIKELY(event->kind == RS_EVENT_WAKEUP_NEW ? life->has_run : life->dead)) {
		if (event->kind != RS_EVENT_WAKEUP_NEW && is_still_exiting(identity, id, event))
			life->dead = false;
		else
			id = rs_identity_begin(identity, event->wake.tid, event);
	}
	if (G_UNLIKELY(!identity->lives[id].named))
		take_name(identity, id, names_in(identity, event), event);
	return id;
}

static RsTaskId take_fork(RsIdentity *identity, const RsEvent *event)
{
	RsTaskId parent = rs_identity_find(identity, event->tid, event);
	RsTaskId child = rs_identity_holder(identity, event->life.tid);
	int32_t parent_pid = identity->tasks->items[parent].pid;

	/* Another input may have seen the child run since a fork that comes late. */
	if (!child || is_leaving(identity, child) ||
	    (!(event->flags & RS_EVENT_POSTPONED) &&
	     (!identity->lives[child].newborn || identity->lives[child].has_run)))
		child = rs_identity_begin(identity, event->life.tid, event);
	identity->lives[child].newborn = true;
	if (!identity->lives[child].named && identity->lives[parent].named) {
		rs_tasks_set_name(identity->tasks, child, identity->tasks->items[parent].name);
		identity->lives[child].named = true;
	}
	if (event->life.fork_kind == RS_FORK_PROCESS)
		rs_identity_note_pid(identity, child, event->life.tid);
	else if (event->life.fork_kind == RS_FORK_THREAD)
		rs_identity_note_pid(identity, child, parent_pid);
	return child;
}

static void take_exec(RsIdentity *identity, const RsEvent *event, RsTaskId current)
{
	RsTaskId thread = rs_identity_holder(identity, event->life.old_tid);
	RsTaskId holder = rs_identity_holder(identity, event->life.tid);

	if (thread && thread != holder &&
	    identity->tasks->items[thread].tid == event->life.old_tid &&
	    (!current || holder != current))
		take_leaders_tid(identity, thread, event->life.tid);
	else
		rs_identity_note_pid(identity, rs_identity_find(identity, event->life.tid, event),
				     event->life.tid);
}

void rs_identity_life_event(RsIdentity *identity, RsEvent *event, RsTaskId current)
{
	RsTaskId id;

	if (!event->life.tid) {
		event->life.task = 0;
		return;
	}
	if (event->kind == RS_EVENT_EXEC) {
		take_exec(identity, event, current);
		event->life.task = rs_identity_find(identity, event->life.tid, event);
		identity->lives[event->life.task].newborn = false;
		return;
	}
	if (event->kind == RS_EVENT_FORK) {
		id = take_fork(identity, event);
	} else {
		id = rs_identity_find(identity, event->life.tid, event);
		/* Exec renames the thread after the swap of tids, so this may be the first sign. */
		if (current && id != current && event->life.tid == event->tid &&
		    explain_by_exec(identity, current, id))
			id = current;
		else
			id = find_living(identity, event->life.tid, event);
	}
	event->life.task = id;
	identity->lives[id].exiting |= event->kind == RS_EVENT_EXIT;
	rs_identity_note_pid(identity, id, event->life.pid);
	take_name(identity, id, names_in(identity, event), event);
}

static void visit_tids(RsIdentity *identity, RsTaskId **page, RsSnapshot *snapshot)
{
	uint8_t is_used = *page != identity->no_tasks;
	RsTaskId highest = 0;

	RS_SNAPSHOT_VALUE(snapshot, is_used);
	if (!rs_snapshot_expect(snapshot, is_used || *page == identity->no_tasks) || !is_used)
		return;
	if (*page == identity->no_tasks)
		*page = RS_POOL_NEW(identity->pool, RsTaskId, RS_TIDS_IN_PAGE);
	RS_SNAPSHOT_ITEMS(snapshot, *page, RS_TIDS_IN_PAGE);
	for (size_t i = 0; i < RS_TIDS_IN_PAGE; i++)
		highest = MAX(highest, (*page)[i]);
	rs_snapshot_expect(snapshot, highest < identity->tasks->count);
}

RS_SNAPSHOT_KNOWS(sizeof(RsIdentity) + sizeof(RsLife), 8304);

void rs_identity_visit(RsIdentity *identity, RsSnapshot *snapshot)
{
	rs_tasks_visit(identity->tasks, identity->capture->n_cpus, snapshot);
	RS_SNAPSHOT_STRUCT(snapshot, identity, RS_EXCEPT(identity->pool),
			   RS_EXCEPT(identity->capture), RS_EXCEPT(identity->types),
			   RS_EXCEPT(identity->tasks), RS_EXCEPT(identity->builder),
			   RS_EXCEPT(identity->by_tid), RS_EXCEPT(identity->no_tasks),
			   RS_EXCEPT(identity->lives), RS_EXCEPT(identity->has_read_comms),
			   RS_EXCEPT(identity->comm_names));
	RS_SNAPSHOT_GROWING(snapshot, identity->lives, identity->capacity);
	rs_snapshot_expect(snapshot, identity->capacity >= identity->tasks->count);
	for (size_t i = 0; i < G_N_ELEMENTS(identity->by_tid); i++)
		visit_tids(identity, &identity->by_tid[i], snapshot);
}
