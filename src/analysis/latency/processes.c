// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kind `process`: from a process's last exec, or else its fork, to the exit of its last thread.
 *
 * sched_process_fork and sched_process_exit are written for threads too. Only task_newtask, an
 * exec, a saved tgid or the exit's field group_dead tell the two apart.
 */
#include "analysis/latency/case_followers.h"
#include "base/paged.h"
#include "model/sample.h"

#define COMM_SIZE 16
#define KTHREADD 2

typedef enum {
	UNSEEN, /* its start is not in the trace */
	LEADER,
	THREAD, /* or a kernel thread */
	UNSURE, /* it was forked as one or the other */
} Role;

typedef enum {
	NOT_RECORDED,
	GROUP_LIVES,
	GROUP_IS_DEAD,
} GroupFate;

typedef struct {
	int64_t start;
	RsTaskId leader; /* of its process, or of the one that it is in if it is a thread; or 0 */
	RsTaskId parent;
	uint32_t living; /* a leader's known threads, with itself */
	uint16_t stream, cpu;
	uint8_t role;
	bool is_open, has_exited;
	char program[COMM_SIZE]; /* the name that its exec gave it */
} Task;

typedef struct {
	const RsCaseSink *sink;
	const RsContext *context;
	RsProbes probes;
	RsOpenEnds ends;
	int64_t *whole_since; /* for each buffer: the end of its last gap or suspend */
	Task *tasks;
	uint32_t capacity;
	bool has_renames;
	int64_t unseen, unsure; /* selected tasks that are no case, if the kind is named */
} Processes;

RS_SNAPSHOT_KNOWS(sizeof(Processes) + sizeof(Task) - sizeof(RsProbes) - sizeof(RsOpenEnds), 104);

static void visit_processes(void *data, RsSnapshot *snapshot)
{
	Processes *state = data;
	const RsCapture *capture = state->context->capture;

	RS_SNAPSHOT_STRUCT(snapshot, state, RS_EXCEPT(state->sink), RS_EXCEPT(state->context),
			   RS_EXCEPT(state->probes), RS_EXCEPT(state->ends),
			   RS_EXCEPT(state->whole_since), RS_EXCEPT(state->tasks),
			   RS_EXCEPT(state->capacity));
	rs_probes_visit(&state->probes, snapshot);
	rs_open_ends_visit(&state->ends, snapshot);
	RS_SNAPSHOT_ITEMS(snapshot, state->whole_since, capture->buffers->len);
	RS_SNAPSHOT_GROWING(snapshot, state->tasks, state->capacity);
	for (uint32_t id = 0; id < state->capacity && !snapshot->has_failed; id++) {
		const Task *task = &state->tasks[id];

		rs_snapshot_expect(
			snapshot,
			MAX(task->leader, task->parent) <
					MIN(state->capacity, state->context->tasks->count) &&
				task->stream < capture->streams->len &&
				(task->cpu < capture->n_cpus || task->cpu == RS_NO_CPU) &&
				!task->program[COMM_SIZE - 1]);
	}
}

/* Its counts for the health notes are of selected tasks. */
static void add_section(Processes *state)
{
	const RsCaseSink *sink = state->sink;

	if (sink->is_named && state->context->selection->tasks)
		rs_carry_add(state->context->carry, "some processes", 0, NULL, NULL);
	else
		rs_carry_add(state->context->carry, "processes",
			     rs_key_set_variant(sink->keys, sink->is_named), visit_processes,
			     state);
}

static void *begin(const RsCaseSink *sink)
{
	const RsCapture *capture = sink->context->capture;
	Processes *state = g_new0(Processes, 1);

	state->sink = sink;
	state->context = sink->context;
	rs_probes_init(&state->probes, capture);
	rs_probes_add(&state->probes, &(RsProbe){ "sched:sched_process_exec", { "filename" } }, 0,
		      NULL);
	rs_probes_add(&state->probes, &(RsProbe){ "sched:sched_process_exit", { "group_dead" } }, 0,
		      NULL);
	rs_open_ends_init(&state->ends, sink->context->reading);
	state->whole_since = g_new(int64_t, capture->buffers->len);
	for (unsigned int i = 0; i < capture->buffers->len; i++)
		state->whole_since[i] = RS_BEFORE_ALL_TIME;
	add_section(state);
	return state;
}

static void destroy(void *data)
{
	Processes *state = data;

	rs_probes_clear(&state->probes);
	rs_open_ends_clear(&state->ends);
	g_free(state->whole_since);
	rs_paged_free(state->tasks);
	g_free(state);
}

static const RsStream *stream_of(const Processes *state, unsigned int stream)
{
	return rs_capture_stream(state->context->capture, stream);
}

static const char *name_of(const Processes *state, RsTaskId id)
{
	const char *name = rs_task_name(state->context->tasks, id);

	/* Only a rename or its exit is sure to show that a task has given up its parent's name. */
	if (*state->tasks[id].program && !state->tasks[id].has_exited && !state->has_renames)
		return state->tasks[id].program;
	return name ? name : "<...>";
}

static bool is_counted(const Processes *state, RsTaskId id)
{
	return state->sink->is_named && rs_selection_has_task(state->context->selection, id) &&
	       rs_key_set_selects(state->sink->keys, name_of(state, id));
}

static RsCase case_of(const Processes *state, RsTaskId id)
{
	const Task *task = &state->tasks[id];

	return (RsCase){ .start = task->start,
			 .task = id,
			 .key = rs_key_set_add(state->sink->keys, name_of(state, id)),
			 .cpu = task->cpu,
			 .prio = RS_NO_PRIO };
}

static void open_case(Processes *state, RsTaskId id, Role role, const RsEvent *event)
{
	Task *task = &state->tasks[id];

	*task = (Task){ .start = event->time,
			.leader = role == LEADER ? id : task->leader,
			.parent = task->parent,
			.living = 1,
			.stream = event->stream,
			.cpu = event->cpu,
			.role = role,
			.is_open = true };
}

static void close_case(Processes *state, RsTaskId id, const RsEvent *exit)
{
	Task *task = &state->tasks[id];
	unsigned int buffer = stream_of(state, task->stream)->buffer->index;
	RsCase found = case_of(state, id);

	found.end = MAX(exit->time, found.start);
	found.finisher = exit->life.task;
	if (state->whole_since[buffer] > found.start || exit->time < found.start ||
	    state->ends.buffers[buffer].has_ended)
		found.status = RS_CASE_EXCLUDED;
	task->is_open = false;
	rs_case_sink_add(state->sink, found);
}

static bool is_kthreadd(const RsTasks *tasks, RsTaskId id)
{
	const char *name = rs_task_name(tasks, id);

	return tasks->items[id].tid == KTHREADD && (!name || g_str_equal(name, "kthreadd"));
}

/* One birth may have several records, of which only some give its kind. */
static void take_fork(Processes *state, const RsEvent *event)
{
	RsTaskId id = event->life.task;
	Task *child = &state->tasks[id];
	const Task *parent = &state->tasks[event->task];
	RsForkKind kind = event->life.fork_kind;

	if (child->role != UNSEEN && (child->role != UNSURE || kind == RS_FORK_UNKNOWN))
		return;
	child->parent = event->task;
	child->leader = parent->leader;
	if (kind == RS_FORK_THREAD || is_kthreadd(state->context->tasks, event->task)) {
		child->role = THREAD;
		child->is_open = false;
		state->tasks[child->leader].living++;
	} else {
		open_case(state, id, kind == RS_FORK_PROCESS ? LEADER : UNSURE, event);
	}
}

static void take_exec(Processes *state, RsTaskId id, const RsHook *hook, const RsEvent *event)
{
	const RsTask *known = state->context->tasks->items;
	Task *task = &state->tasks[id];
	size_t length = 0;
	const char *path = hook ? rs_hook_text(hook, 0, event, &length) : "";
	const char *slash = memrchr(path, '/', length), *name = slash ? slash + 1 : path;

	/* A thread that calls exec takes its leader's place. */
	if (task->role == THREAD || known[task->leader].tid == known[id].tid)
		state->tasks[task->leader].is_open = false;
	open_case(state, id, LEADER, event);
	memcpy(task->program, name, MIN(length - (size_t)(name - path), COMM_SIZE - 1));
}

static GroupFate read_fate(const RsHook *hook, const RsEvent *exit)
{
	size_t length;
	const char *text;

	if (!hook)
		return NOT_RECORDED;
	if (!hook->is_text[0])
		return rs_hook_number(hook, 0, exit) ? GROUP_IS_DEAD : GROUP_LIVES;
	text = rs_hook_text(hook, 0, exit, &length);
	if (!length)
		return NOT_RECORDED;
	return *text == 't' || *text == '1' ? GROUP_IS_DEAD : GROUP_LIVES;
}

/* Closes its own case if it was a process, or its leader's if it was the last thread. */
static void take_unsure_exit(Processes *state, RsTaskId id, GroupFate fate, const RsEvent *exit)
{
	const RsTask *known = &state->context->tasks->items[id];
	Task *task = &state->tasks[id];
	const Task *leader = &state->tasks[task->leader];
	bool is_known = known->pid != RS_NO_PID, leads = known->pid == known->tid;

	if (!leads && fate == GROUP_IS_DEAD && leader->is_open && leader->has_exited)
		close_case(state, task->leader, exit);
	/* The last thread of a group leaves no creator behind in that group. */
	else if (leads ||
		 (!is_known && fate == GROUP_IS_DEAD && !state->tasks[task->parent].has_exited))
		close_case(state, id, exit);
	else
		state->unsure += !is_known && is_counted(state, id);
	task->is_open = false;
}

static void take_exit(Processes *state, GroupFate fate, const RsEvent *exit)
{
	RsTaskId id = exit->life.task;
	Task *task = &state->tasks[id], *leader = &state->tasks[task->leader];

	if (task->has_exited)
		return;
	task->has_exited = true;
	if (task->role == UNSEEN) {
		state->unseen += is_counted(state, id);
	} else if (task->role == UNSURE) {
		take_unsure_exit(state, id, fate, exit);
	} else if (leader->is_open) {
		leader->living--;
		if (fate == NOT_RECORDED ? !leader->living : fate == GROUP_IS_DEAD)
			close_case(state, task->leader, exit);
	}
}

static void take_break(Processes *state, const RsEvent *event)
{
	int64_t *since = &state->whole_since[stream_of(state, event->stream)->buffer->index];

	rs_open_ends_take(&state->ends, event);
	if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&state->probes, event);
	else
		*since = MAX(*since, event->loss.until);
}

/* A trimmed capture keeps the records from outside its windows, at made-up times. */
static bool has_true_time(const RsBuffer *buffer, const RsEvent *event)
{
	const RsWindow *window;

	if (!buffer->windows || !(event->flags & RS_EVENT_SECOND))
		return !(event->flags & RS_EVENT_POSTPONED);
	window = rs_buffer_window_from(buffer, event->time);
	return window && window->from < event->time;
}

static void take(void *data, const RsEvent *event)
{
	Processes *state = data;
	const RsStream *stream = stream_of(state, event->stream);
	/* perf's own record of an exec is the start of a new set of maps. */
	bool is_map = event->kind == RS_EVENT_MAP;
	RsTaskId id = is_map ? event->task : event->life.task;

	if (RS_KIND(event->kind) & RS_KINDS_BREAK) {
		take_break(state, event);
		return;
	}
	if ((is_map && event->map.change != RS_MAP_RESET) ||
	    id <= state->context->capture->n_cpus ||
	    !rs_reading_plan(state->context->reading, stream)->selected ||
	    !has_true_time(stream->buffer, event))
		return;
	RS_RESERVE_PAGED(state->tasks, state->capacity, MAX(id, event->task) + 1);
	if (event->kind == RS_EVENT_FORK)
		take_fork(state, event);
	else if (event->kind == RS_EVENT_EXIT)
		take_exit(state, read_fate(rs_probes_find(&state->probes, event), event), event);
	else if (event->kind == RS_EVENT_RENAME)
		state->has_renames = true;
	else
		take_exec(state, id, rs_probes_find(&state->probes, event), event);
}

static void close_open(Processes *state, RsTaskId id, bool is_superseded)
{
	const Task *task = &state->tasks[id];
	RsCase found = case_of(state, id);
	/* A leader that has exited lives on in its threads. */
	RsDeath death =
		task->has_exited ? (RsDeath){ 0 } : rs_task_death(state->context->tasks, id);

	rs_case_set_end(&found,
			rs_open_ends_find(&state->ends, found.start, task->stream,
					  is_superseded && !death.is_known ? RS_OUT_OF_SIGHT :
									     RS_BY_ANY_TASK,
					  death));
	rs_case_sink_add(state->sink, found);
}

static void finish(void *data)
{
	Processes *state = data;
	const RsTasks *tasks = state->context->tasks;
	g_autoptr(GHashTable) later_tids = g_hash_table_new(NULL, NULL);

	rs_open_ends_finish(&state->ends, state->context->health);
	for (RsTaskId id = state->capacity ? tasks->count : 0; id-- > 0;) {
		const RsTask *known = &tasks->items[id];
		/* A tid is only given out again after an exit, which must then be missing. */
		bool is_superseded = !g_hash_table_add(later_tids, GINT_TO_POINTER(known->tid));

		rs_page_out_at(id);
		if (id >= state->capacity || !state->tasks[id].is_open)
			continue;
		if (state->tasks[id].role == LEADER || known->pid == known->tid)
			close_open(state, id, is_superseded);
		else
			state->unsure += known->pid == RS_NO_PID && is_counted(state, id);
	}
}

static void add_health(const void *data, RsHealth *health)
{
	const Processes *state = data;

	if (state->unseen)
		rs_health_add(health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, state->unseen,
			      "tasks exit whose start is not in the trace; --kind process leaves "
			      "them out");
	if (state->unsure)
		rs_health_add(
			health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, state->unsure,
			"new tasks that call no exec may be threads, so --kind process leaves "
			"them out; -e task tells them apart");
}

const RsCaseFollower rs_process_follower = {
	.kinds = RS_KINDS_LIFETIME | RS_KIND(RS_EVENT_MAP) | RS_KINDS_BREAK,
	.begin = begin,
	.take = take,
	.finish = finish,
	.add_health = add_health,
	.destroy = destroy,
};
