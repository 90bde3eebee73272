// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/sleep_clues.h"

#include "analysis/latency/key_names.h"
#include "analysis/why/history.h"
#include "analysis/why/sleep_sites.h"
#include "base/paged.h"

#define MOST_SYSCALLS 1024

typedef enum {
	SYSCALL_ENTRY,
	SYSCALL_EXIT,
	NAMED_ENTRY,
	LOCK_BEGIN,
	LOCK_END,
	MMAP_BEGIN,
	MMAP_END,
	REASON,
} Role;

enum {
	REASON_TID,
	REASON_IOWAIT,
	REASON_CALLER
};

static const RsProbe probes_by_role[] = {
	[SYSCALL_ENTRY] = { "raw_syscalls:sys_enter", { "id" } },
	[SYSCALL_EXIT] = { "raw_syscalls:sys_exit syscalls:sys_exit_*", { NULL } },
	[NAMED_ENTRY] = { "syscalls:sys_enter_*", { NULL } },
	[LOCK_BEGIN] = { "lock:contention_begin", { "lock_addr", "flags" } },
	[LOCK_END] = { "lock:contention_end", { "lock_addr" } },
	[MMAP_BEGIN] = { "mmap_lock_start_locking", { NULL } },
	[MMAP_END] = { "mmap_lock_acquire_returned", { NULL } },
	[REASON] = { "sched_blocked_reason", { "pid", "io_wait|iowait", "?caller" } },
};

/* What a system call sleeps on, in the states S and D. */
typedef struct {
	RsSiteId asleep, blocked;
	bool is_known;
} Syscall;

typedef struct {
	RsSiteId site;
	uint8_t io;
	bool is_known;
} Reading;

/* What a task is in the middle of, as the records have it. */
typedef struct {
	uint32_t entry; /* the number of the hook that began its system call plus one, or 0 */
	uint16_t number; /* of a raw system call; MOST_SYSCALLS if it is out of range */
	RsSiteId lock;
	bool wants_mmap_lock;
} Steps;

typedef struct {
	int64_t since; /* its last record; after a gap, none of this holds */
	uint64_t lock_address;
	Steps steps;
	bool is_in_inner_lock;
} Doing;

/* A sched_blocked_reason. */
typedef struct {
	int64_t sleep_start;
	uint64_t caller;
	uint32_t source; /* its index plus one, or 0 if there is none */
	bool is_io;
} Reason;

typedef struct {
	Doing doing;
	Steps before_sleep;
	int64_t slept_at; /* when its last sleep began */
	Reason reason; /* its latest */
	bool is_blocked; /* that was a D sleep */
} Task;

/* A task's last D sleep in the history. */
typedef struct {
	int64_t start;
	bool is_there;
} Kept;

typedef struct {
	const RsContext *context;
	RsHistorySink *sink;
	RsProbes probes;
	Task *tasks;
	uint32_t capacity;
	RsMap tasks_by_tid; /* to an index into `sleepers`, plus one */
	GArray *sleepers; /* for each tid, the RsTaskId that last blocked under it */
	int64_t gap_end;
	bool knows_reasons; /* the kernel has the event */
	RsSiteId locks[RS_LOCK_FLAGS + 1];

	/* The rest is for the sleeps that are kept, and is not in the checkpoints. */
	/* Without the event that ends it, a call or a wait for a lock would seem to go on for ever.
	 */
	bool has_raw_exits, has_lock_ends, has_mmap_ends;
	Kept *kept;
	uint32_t kept_capacity;
	RsSyscalls *syscall_names;
	Syscall *by_number; /* for each source */
	Syscall *by_hook;
	RsSiteId mmap_lock;
	Reading *readings; /* by stack */
	uint32_t reading_capacity;
} Clues;

static void subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, probes_by_role, G_N_ELEMENTS(probes_by_role));
}

bool rs_sleep_clues_come_late(const RsReading *reading)
{
	return rs_reading_has_types(reading, probes_by_role[REASON].events, false);
}

/* A task that sleeps on one of the kernel's spinning locks does so because of PREEMPT_RT. */
static RsSiteId site_of_lock(int64_t flags)
{
	const char *type = rs_lock_type_name(flags);

	if (g_str_equal(type, "rt-mutex"))
		return rs_site_named("rt_mutex");
	if (g_str_has_suffix(type, "rwsem") || g_str_equal(type, "rt-rwlock"))
		return rs_site_named("rwsem");
	return g_str_equal(type, "spinlock") ? 0 : rs_site_named(type);
}

static const RsHook *hook_at(const Clues *clues, unsigned int number)
{
	return clues->probes.hooks->pdata[number];
}

static void *begin(RsHistorySink *sink)
{
	const RsContext *context = sink->context;
	Clues *clues = g_new(Clues, 1);

	*clues = (Clues){
		.context = context,
		.sink = sink,
		.sleepers = g_array_new(FALSE, FALSE, sizeof(RsTaskId)),
		.gap_end = RS_BEFORE_ALL_TIME,
		.has_raw_exits = rs_history_may_have(sink, "raw_syscalls:sys_exit"),
		.has_lock_ends = rs_history_may_have(sink, probes_by_role[LOCK_END].events),
		.has_mmap_ends = rs_history_may_have(sink, probes_by_role[MMAP_END].events),
		.syscall_names = rs_syscalls_new(context->symbols, context->question->latency.arch),
		.by_number =
			g_new0(Syscall, (size_t)context->capture->sources->len * MOST_SYSCALLS),
		.mmap_lock = rs_site_named("mmap_lock"),
	};
	rs_probes_init_roles(&clues->probes, context->capture, probes_by_role,
			     G_N_ELEMENTS(probes_by_role));
	rs_map_init(&clues->tasks_by_tid);
	clues->by_hook = g_new0(Syscall, clues->probes.hooks->len + 1);
	for (size_t flags = 0; flags <= RS_LOCK_FLAGS; flags++)
		clues->locks[flags] = site_of_lock((int64_t)flags);
	for (unsigned int i = 0; i < clues->probes.hooks->len; i++)
		clues->knows_reasons |= hook_at(clues, i)->role == REASON;
	/* A reason comes after its sleep has begun. */
	sink->kinds |= clues->knows_reasons ? RS_KIND(RS_EVENT_SPAN) : 0;
	return clues;
}

static bool are_sound(const Clues *clues, const Steps *steps)
{
	return steps->entry <= clues->probes.hooks->len &&
	       (!steps->entry || hook_at(clues, steps->entry - 1)->role == SYSCALL_ENTRY ||
		hook_at(clues, steps->entry - 1)->role == NAMED_ENTRY) &&
	       (!steps->lock || memchr(clues->locks, steps->lock, sizeof(clues->locks)));
}

RS_SNAPSHOT_KNOWS(sizeof(Task), 80);

static void visit(void *state, RsSnapshot *snapshot)
{
	Clues *clues = state;

	RS_SNAPSHOT_VALUE(snapshot, clues->gap_end);
	rs_probes_visit(&clues->probes, snapshot);
	RS_SNAPSHOT_GROWING(snapshot, clues->tasks, clues->capacity);
	for (uint32_t i = 0; i < clues->capacity && !snapshot->has_failed; i++) {
		const Task *task = &clues->tasks[i];

		rs_snapshot_expect(snapshot, are_sound(clues, &task->doing.steps) &&
						     are_sound(clues, &task->before_sleep) &&
						     task->reason.source <=
							     clues->context->capture->sources->len);
	}
	rs_snapshot_array(snapshot, clues->sleepers);
	rs_snapshot_expect(snapshot,
			   rs_map_visit(&clues->tasks_by_tid, snapshot) <= clues->sleepers->len);
	for (unsigned int i = 0; i < clues->sleepers->len; i++)
		rs_snapshot_expect(snapshot,
				   g_array_index(clues->sleepers, RsTaskId, i) < clues->capacity);
}

static void end(void *state)
{
	Clues *clues = state;

	rs_paged_free(clues->kept);
	rs_probes_clear(&clues->probes);
	rs_map_clear(&clues->tasks_by_tid);
	rs_syscalls_free(clues->syscall_names);
	g_array_unref(clues->sleepers);
	rs_paged_free(clues->tasks);
	g_free(clues->by_number);
	g_free(clues->by_hook);
	g_free(clues->readings);
	g_free(clues);
}

static Syscall syscall_named(const char *name)
{
	return (Syscall){ rs_site_of_syscall(name, false), rs_site_of_syscall(name, true), true };
}

static Syscall find_by_number(Clues *clues, const RsHook *hook, int64_t number)
{
	Syscall *syscall;

	if ((uint64_t)number >= MOST_SYSCALLS || !clues->has_raw_exits)
		return syscall_named(NULL);
	syscall = &clues->by_number[(size_t)hook->source->index * MOST_SYSCALLS + (size_t)number];
	if (G_UNLIKELY(!syscall->is_known))
		*syscall = syscall_named(
			rs_syscalls_name(clues->syscall_names, hook->source, number, false));
	return *syscall;
}

static Syscall find_by_hook(Clues *clues, const RsHook *hook)
{
	Syscall *syscall = &clues->by_hook[hook->number];

	if (G_UNLIKELY(!syscall->is_known)) {
		const char *name = hook->type->name + strlen("sys_enter_");
		g_autofree char *exit = g_strconcat("syscalls:sys_exit_", name, NULL);
		bool has_exit = clues->has_raw_exits ||
				rs_reading_has_types(clues->context->reading, exit, false);

		*syscall = syscall_named(has_exit ? name : NULL);
	}
	return *syscall;
}

static Reading read_stack(Clues *clues, RsNodeId stack)
{
	RsStackSet *stacks = &clues->sink->history->stacks;
	Reading *reading;

	RS_RESERVE(clues->readings, clues->reading_capacity, stack + 1);
	reading = &clues->readings[stack];
	if (stack && !reading->is_known)
		*reading = (Reading){ rs_site_of_stack(stacks, stack),
				      rs_io_sign_of_stack(stacks, stack), true };
	return *reading;
}

static Task *task_at(Clues *clues, RsTaskId id)
{
	RS_RESERVE_PAGED(clues->tasks, clues->capacity, id + 1);
	return &clues->tasks[id];
}

static RsHistoryEntry read_reason(Clues *clues, RsTaskId id, int64_t time)
{
	const Reason *reason = &clues->tasks[id].reason;
	RsHistoryEntry entry = {
		.type = RS_HISTORY_REASON, .start = reason->sleep_start, .end = time, .task = id
	};

	if (reason->caller)
		entry.stack = rs_stack_set_add(
			&clues->sink->history->stacks, 0,
			(RsFunctionId[]){ rs_symbols_in_kernel(clues->context->symbols,
							       reason->source - 1, reason->caller,
							       true),
					  0 });
	entry.site = read_stack(clues, entry.stack).site;
	entry.io = reason->is_io ? RS_IS_IO : RS_NOT_IO;
	return entry;
}

/*
 * Android writes it during the wake-up or, from 6.12 on, right after the switch-out. It counts
 * whenever its sleep was kept, so it may lie outside the windows.
 */
static void take_reason(Clues *clues, const RsHook *hook, const RsEvent *event)
{
	uint32_t number = rs_map_find(&clues->tasks_by_tid,
				      (uint32_t)rs_hook_number(hook, REASON_TID, event));
	RsTaskId id = number ? g_array_index(clues->sleepers, RsTaskId, number - 1) : 0;
	Task *task = task_at(clues, id);

	if (!task->is_blocked || task->slept_at < clues->gap_end)
		return;
	task->reason =
		(Reason){ task->slept_at, (uint64_t)rs_hook_number(hook, REASON_CALLER, event),
			  hook->source->index + 1, rs_hook_number(hook, REASON_IOWAIT, event) };
	rs_history_note(clues->sink, task->slept_at, event->time);
	if (id < clues->kept_capacity && clues->kept[id].is_there &&
	    clues->kept[id].start == task->slept_at)
		rs_history_add(clues->sink, read_reason(clues, id, event->time));
}

static Doing *doing_of(Clues *clues, RsTaskId task)
{
	Doing *doing = &task_at(clues, task)->doing;

	if (G_UNLIKELY(doing->since < clues->gap_end))
		*doing = (Doing){ .since = doing->since };
	return doing;
}

static void take_step(Clues *clues, const RsHook *hook, const RsEvent *event)
{
	Doing *doing = doing_of(clues, event->task);
	uint64_t first = (uint64_t)rs_hook_number(hook, 0, event);
	RsSiteId lock;

	clues->sink->kinds |= RS_KIND(RS_EVENT_SPAN);
	doing->since = event->time;
	switch ((Role)hook->role) {
	case SYSCALL_ENTRY:
	case NAMED_ENTRY:
		doing->steps.entry = hook->number + 1;
		doing->steps.number = (uint16_t)MIN(first, MOST_SYSCALLS);
		break;
	case SYSCALL_EXIT:
		*doing = (Doing){ .since = event->time };
		break;
	case LOCK_BEGIN:
		lock = clues->locks[rs_hook_number(hook, 1, event) & RS_LOCK_FLAGS];
		if (lock && !doing->steps.lock) {
			doing->steps.lock = lock;
			doing->lock_address = first;
		}
		/* The spinlock inside an rt_mutex or a semaphore has the same address. */
		doing->is_in_inner_lock = !lock && first == doing->lock_address;
		break;
	case LOCK_END:
		if (first == doing->lock_address && !doing->is_in_inner_lock)
			doing->steps.lock = 0;
		doing->is_in_inner_lock = false;
		break;
	default:
		doing->steps.wants_mmap_lock = hook->role == MMAP_BEGIN;
	}
}

static void note_tid(Clues *clues, const RsEvent *span)
{
	uint32_t number = rs_map_find(&clues->tasks_by_tid, (uint32_t)span->span_tid);

	if (!number) {
		number = g_array_set_size(clues->sleepers, clues->sleepers->len + 1)->len;
		rs_map_add(&clues->tasks_by_tid, (uint32_t)span->span_tid, number);
	}
	g_array_index(clues->sleepers, RsTaskId, number - 1) = span->task;
}

static void begin_sleep(Clues *clues, const RsEvent *span)
{
	const Doing *doing = doing_of(clues, span->task);
	Task *task = &clues->tasks[span->task];

	task->is_blocked = span->interval.state == RS_STATE_BLOCKED;
	task->slept_at = span->time;
	task->before_sleep = doing->steps;
	if (G_UNLIKELY(clues->knows_reasons) && task->is_blocked)
		note_tid(clues, span);
}

static void take(void *state, const RsEvent *event)
{
	Clues *clues = state;
	const RsHook *hook = rs_probes_find(&clues->probes, event);

	if (hook && hook->role == REASON)
		take_reason(clues, hook, event);
	else if (hook && event->task)
		take_step(clues, hook, event);
	else if (event->kind == RS_EVENT_SPAN && !rs_state_is_runnable(event->interval.state))
		begin_sleep(clues, event);
	else if (event->kind == RS_EVENT_LOSS)
		clues->gap_end = MAX(clues->gap_end, event->loss.until);
	else if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&clues->probes, event);
}

static RsSiteId site_of_steps(Clues *clues, const Task *task)
{
	const Steps *steps = &task->before_sleep;
	const RsHook *entry = steps->entry ? hook_at(clues, steps->entry - 1) : NULL;
	RsSiteId lock = clues->has_lock_ends ? steps->lock : 0;
	Syscall syscall = { 0 };

	if (steps->wants_mmap_lock && clues->has_mmap_ends)
		return clues->mmap_lock;
	if (entry)
		syscall = entry->role == NAMED_ENTRY ? find_by_hook(clues, entry) :
						       find_by_number(clues, entry, steps->number);
	if (task->is_blocked)
		return lock ? lock : syscall.blocked;
	return syscall.asleep ? syscall.asleep : lock;
}

/*
 * With PREEMPT_RT, a thread also ends a D sleep by dropping a spinlock. A messenger that has itself
 * slept meanwhile held none.
 */
static RsSiteId site_of_waker(const Clues *clues, const RsHistoryEntry *sleep, const RsWaker *waker)
{
	RsSiteId site;

	if (waker->kind == RS_WOKEN_BY_INTERRUPT)
		return rs_site_of_softirq(waker->interrupt);
	site = rs_site_of_waker(sleep->waker ? rs_task_name(clues->context->tasks, sleep->waker) :
					       NULL);
	return site && rs_sleep_site(site)->has_messenger &&
			       clues->sink->queues->tasks[sleep->waker].rested_until <=
				       sleep->start ?
		       0 :
		       site;
}

/* The surer sign wins, unless it shows only the sort of a lock that the other can name. */
static RsSiteId choose_site(RsSiteId surer, RsSiteId other)
{
	return !surer || (rs_site_is_plain_lock(surer) && other == rs_site_named("mmap_lock")) ?
		       other :
		       surer;
}

/* The kernel does not count all I/O as iowait, so a site knows better. */
static uint8_t io_sign_with_site(RsIoSign sign, RsSiteId site)
{
	return sign != RS_IS_IO && site && rs_sleep_site(site)->io ? rs_sleep_site(site)->io : sign;
}

void rs_sleep_add_reason(RsHistoryEntry *sleep, const RsHistoryEntry *reason)
{
	if (reason->start != sleep->start || sleep->state != RS_STATE_BLOCKED)
		return;
	if (!sleep->stack) {
		sleep->stack = reason->stack;
		sleep->site = choose_site(reason->site, sleep->site);
	}
	sleep->io = io_sign_with_site(reason->io, sleep->site);
}

static void describe_sleep(Clues *clues, RsHistoryEntry *sleep, bool has_whole_stack,
			   const RsWaker *waker)
{
	const Task *task = sleep->task < clues->capacity ? &clues->tasks[sleep->task] : NULL;
	Reading reading = read_stack(clues, sleep->stack);
	bool is_followed = task && task->slept_at == sleep->start;
	bool says_all = has_whole_stack && reading.io != RS_MAY_BE_IO;

	sleep->site = choose_site(reading.site, is_followed ? site_of_steps(clues, task) : 0);
	if (sleep->state != RS_STATE_BLOCKED)
		return;
	if (waker && !says_all && (!sleep->site || rs_sleep_site(sleep->site)->blocking_syscalls))
		sleep->site = choose_site(site_of_waker(clues, sleep, waker), sleep->site);
	sleep->io = io_sign_with_site(
		says_all || reading.io == RS_IS_IO ? reading.io : RS_MAY_BE_IO, sleep->site);
	if (!task || !clues->knows_reasons)
		return;
	RS_RESERVE_PAGED(clues->kept, clues->kept_capacity, sleep->task + 1);
	clues->kept[sleep->task] = (Kept){ sleep->start, true };
	if (task->reason.source && task->reason.sleep_start == sleep->start) {
		RsHistoryEntry reason = read_reason(clues, sleep->task, sleep->end);

		rs_sleep_add_reason(sleep, &reason);
	}
}

static void describe(void *clues, RsKeptInterval *kept)
{
	if (kept->entry.type == RS_HISTORY_SLEEP)
		describe_sleep(clues, &kept->entry, kept->has_whole_stack, kept->event->waker);
}

const RsFollower rs_sleep_clues_follower = {
	.name = "sleep clues",
	.kinds = RS_KIND(RS_EVENT_PICKED) | RS_KINDS_BREAK,
	.subscribe = subscribe,
	.begin = begin,
	.take = take,
	.describe = describe,
	.visit = visit,
	.end = end,
};
