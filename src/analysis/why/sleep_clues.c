// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/sleep_clues.h"

#include "analysis/latency/key_names.h"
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

/* What a task is in the middle of. */
typedef struct {
	int64_t since; /* its last record; after a gap, none of this holds */
	uint64_t lock_address;
	Syscall syscall;
	RsSiteId lock;
	bool is_in_inner_lock, wants_mmap_lock;
} Doing;

typedef struct {
	Doing doing;
	RsSiteId site; /* of its last sleep, by what it was doing */
	int64_t blocked_at; /* when its last sleep began, if that was a D sleep */
	int64_t rested_until; /* when its last sleep of another state ended */
	bool is_blocked, is_kept;
	RsHistoryEntry *reason; /* one that came before the end of its sleep */
} Task;

struct RsSleepClues {
	const RsContext *context;
	RsStackSet *stacks;
	RsStackFunc *take;
	void *data;
	RsProbes probes;
	Task *tasks;
	RsMap tasks_by_tid; /* to an index into `sleepers`, plus one */
	GArray *sleepers; /* for each tid, the RsTaskId that last blocked under it */
	int64_t gap_end;
	bool has_reasons, has_raw_exits;

	RsSyscalls *syscall_names;
	Syscall *by_number; /* for each source */
	Syscall *by_hook;
	RsSiteId mmap_lock, locks[RS_LOCK_FLAGS + 1];
	Reading *readings; /* by stack */
	uint32_t reading_capacity;
};

void rs_sleep_clues_subscribe(RsSubscription *subscription)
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

RsSleepClues *rs_sleep_clues_new(const RsContext *context, RsStackSet *stacks, RsStackFunc *take,
				 void *data)
{
	RsSleepClues *clues = g_new(RsSleepClues, 1);

	*clues = (RsSleepClues){
		.context = context,
		.stacks = stacks,
		.take = take,
		.data = data,
		.tasks = RS_PAGED_NEW(Task, context->tasks->count),
		.sleepers = g_array_new(FALSE, FALSE, sizeof(RsTaskId)),
		.gap_end = RS_BEFORE_ALL_TIME,
		.has_reasons = rs_sleep_clues_come_late(context->reading),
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
	/* Without the event that ends it, a call or a wait for a lock would seem to go on for ever.
	 */
	clues->has_raw_exits =
		rs_reading_has_types(context->reading, "raw_syscalls:sys_exit", false);
	if (!rs_reading_has_types(context->reading, probes_by_role[LOCK_END].events, false))
		memset(clues->locks, 0, sizeof(clues->locks));
	if (!rs_reading_has_types(context->reading, probes_by_role[MMAP_END].events, false))
		clues->mmap_lock = 0;
	return clues;
}

void rs_sleep_clues_free(RsSleepClues *clues)
{
	for (RsTaskId task = 0; task < clues->context->tasks->count; task++) {
		rs_page_out_at(task);
		g_free(clues->tasks[task].reason);
	}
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

static Syscall find_by_number(RsSleepClues *clues, const RsHook *hook, int64_t number)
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

static Syscall find_by_hook(RsSleepClues *clues, const RsHook *hook)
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

static Reading read_stack(RsSleepClues *clues, RsNodeId stack)
{
	Reading *reading;

	RS_RESERVE(clues->readings, clues->reading_capacity, stack + 1);
	reading = &clues->readings[stack];
	if (stack && !reading->is_known)
		*reading = (Reading){ rs_site_of_stack(clues->stacks, stack),
				      rs_io_sign_of_stack(clues->stacks, stack), true };
	return *reading;
}

/* Android writes it during the wake-up or, from 6.12 on, right after the switch-out. */
static void take_reason(RsSleepClues *clues, const RsHook *hook, const RsEvent *event)
{
	uint32_t number = rs_map_find(&clues->tasks_by_tid,
				      (uint32_t)rs_hook_number(hook, REASON_TID, event));
	RsTaskId id = number ? g_array_index(clues->sleepers, RsTaskId, number - 1) : 0;
	uint64_t caller = (uint64_t)rs_hook_number(hook, REASON_CALLER, event);
	RsHistoryEntry reason = { .type = RS_HISTORY_REASON, .end = event->time, .task = id };
	Task *task = &clues->tasks[id];

	if (!task->is_blocked || task->blocked_at < clues->gap_end)
		return;
	if (caller)
		reason.stack = rs_stack_set_add(
			clues->stacks, 0,
			(RsFunctionId[]){ rs_symbols_in_kernel(clues->context->symbols,
							       hook->source->index, caller, true),
					  0 });
	reason.start = task->blocked_at;
	reason.site = read_stack(clues, reason.stack).site;
	reason.io = rs_hook_number(hook, REASON_IOWAIT, event) ? RS_IS_IO : RS_NOT_IO;
	if (task->is_kept) {
		clues->take(clues->data, reason);
		return;
	}
	if (!task->reason)
		task->reason = g_new(RsHistoryEntry, 1);
	*task->reason = reason;
}

static Doing *doing_of(RsSleepClues *clues, RsTaskId task)
{
	Doing *doing = &clues->tasks[task].doing;

	if (G_UNLIKELY(doing->since < clues->gap_end))
		*doing = (Doing){ .since = doing->since };
	return doing;
}

static void take_step(RsSleepClues *clues, const RsHook *hook, const RsEvent *event)
{
	Doing *doing = doing_of(clues, event->task);
	uint64_t first = (uint64_t)rs_hook_number(hook, 0, event);
	RsSiteId lock;

	doing->since = event->time;
	switch ((Role)hook->role) {
	case SYSCALL_ENTRY:
		doing->syscall = find_by_number(clues, hook, (int64_t)first);
		break;
	case NAMED_ENTRY:
		doing->syscall = find_by_hook(clues, hook);
		break;
	case SYSCALL_EXIT:
		*doing = (Doing){ .since = event->time };
		break;
	case LOCK_BEGIN:
		lock = clues->locks[rs_hook_number(hook, 1, event) & RS_LOCK_FLAGS];
		if (lock && !doing->lock) {
			doing->lock = lock;
			doing->lock_address = first;
		}
		/* The spinlock inside an rt_mutex or a semaphore has the same address. */
		doing->is_in_inner_lock = !lock && first == doing->lock_address;
		break;
	case LOCK_END:
		if (first == doing->lock_address && !doing->is_in_inner_lock)
			doing->lock = 0;
		doing->is_in_inner_lock = false;
		break;
	default:
		doing->wants_mmap_lock = hook->role == MMAP_BEGIN && clues->mmap_lock;
	}
}

void rs_sleep_clues_take(RsSleepClues *clues, const RsEvent *event)
{
	const RsHook *hook = rs_probes_find(&clues->probes, event);

	if (hook && hook->role == REASON)
		take_reason(clues, hook, event);
	else if (hook && event->task)
		take_step(clues, hook, event);
	else if (event->kind == RS_EVENT_LOSS)
		clues->gap_end = MAX(clues->gap_end, event->loss.until);
	else if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&clues->probes, event);
}

static void note_tid(RsSleepClues *clues, const RsEvent *span)
{
	uint32_t number = rs_map_find(&clues->tasks_by_tid, (uint32_t)span->span_tid);

	if (!number) {
		number = g_array_set_size(clues->sleepers, clues->sleepers->len + 1)->len;
		rs_map_add(&clues->tasks_by_tid, (uint32_t)span->span_tid, number);
	}
	g_array_index(clues->sleepers, RsTaskId, number - 1) = span->task;
}

void rs_sleep_clues_begin_sleep(RsSleepClues *clues, const RsEvent *span)
{
	Task *task = &clues->tasks[span->task];
	const Doing *doing = doing_of(clues, span->task);

	task->is_blocked = span->interval.state == RS_STATE_BLOCKED;
	task->is_kept = false;
	task->blocked_at = span->time;
	if (doing->wants_mmap_lock)
		task->site = clues->mmap_lock;
	else if (task->is_blocked)
		task->site = doing->lock ? doing->lock : doing->syscall.blocked;
	else
		task->site = doing->syscall.asleep ? doing->syscall.asleep : doing->lock;
	if (G_UNLIKELY(clues->has_reasons) && task->is_blocked)
		note_tid(clues, span);
}

void rs_sleep_clues_end_sleep(RsSleepClues *clues, const RsEvent *interval)
{
	if (interval->interval.state != RS_STATE_BLOCKED)
		clues->tasks[interval->task].rested_until = interval->time;
}

/*
 * With PREEMPT_RT, a thread also ends a D sleep by dropping a spinlock. A messenger that has itself
 * slept meanwhile held none.
 */
static RsSiteId site_of_waker(const RsSleepClues *clues, const RsHistoryEntry *sleep,
			      const RsWaker *waker)
{
	RsSiteId site;

	if (waker->kind == RS_WOKEN_BY_INTERRUPT)
		return rs_site_of_softirq(waker->interrupt);
	site = rs_site_of_waker(sleep->waker ? rs_task_name(clues->context->tasks, sleep->waker) :
					       NULL);
	return site && rs_sleep_site(site)->has_messenger &&
			       clues->tasks[sleep->waker].rested_until <= sleep->start ?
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

void rs_sleep_clues_describe(RsSleepClues *clues, RsHistoryEntry *sleep, bool has_whole_stack,
			     const RsWaker *waker)
{
	Task *task = &clues->tasks[sleep->task];
	Reading reading = read_stack(clues, sleep->stack);
	bool is_followed = task->blocked_at == sleep->start;
	bool says_all = has_whole_stack && reading.io != RS_MAY_BE_IO;

	sleep->site = choose_site(reading.site, is_followed ? task->site : 0);
	if (sleep->state != RS_STATE_BLOCKED)
		return;
	if (waker && !says_all && (!sleep->site || rs_sleep_site(sleep->site)->blocking_syscalls))
		sleep->site = choose_site(site_of_waker(clues, sleep, waker), sleep->site);
	sleep->io = io_sign_with_site(
		says_all || reading.io == RS_IS_IO ? reading.io : RS_MAY_BE_IO, sleep->site);
	task->is_kept = is_followed;
	if (task->reason)
		rs_sleep_add_reason(sleep, task->reason);
}
