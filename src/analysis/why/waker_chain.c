// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows a cursor's chain of wakers, and finds what its last task was doing. */
#include "analysis/why/critical_path_private.h"
#include "analysis/why/sleep_sites.h"

/* Notes the idle CPUs and the idle state. Summed delays do without these. */
static void describe_wait(const Walk *walk, PathCursor *cursor, const RsHistoryEntry *wait)
{
	RsExplanation *explanation = cursor->order.explanation;
	const RsHistoryEntry *run = &walk->cpus[wait->cpu].run;

	rs_walk_note_idle_cpus(walk, cursor, false);
	if (!explanation->idle_state && rs_entry_covers(run, cursor->now) &&
	    is_idle(walk, run->task)) {
		explanation->idle_state = run->detail;
		explanation->idle_state_cpu = wait->cpu;
	}
}

/* These threads do the rest of an interrupt's work; with PREEMPT_RT, all of it. */
static bool finishes_interrupts(const Walk *walk, RsTaskId task)
{
	const char *name = rs_task_name(walk->tasks, task);

	return name && (g_str_has_prefix(name, "irq/") || g_str_has_prefix(name, "ksoftirqd/") ||
			g_str_has_prefix(name, "kworker/"));
}

/*
 * Returns the D sleep behind a sleep that an interrupt ended, or NULL. It is that sleep itself, or
 * one further up the chain if only interrupt threads lie between them.
 */
static const RsHistoryEntry *find_blocked(const Walk *walk, const PathCursor *cursor,
					  const RsHistoryEntry *sleep)
{
	for (uint32_t depth = cursor->depth - 1; sleep->state != RS_STATE_BLOCKED;) {
		if (!depth || !finishes_interrupts(walk, sleep->task))
			return NULL;
		sleep = &cursor->chain[--depth].sleep;
	}
	return sleep;
}

/* The sleep in the chain, if any, for which the tasks after it only bring the news. */
static const RsHistoryEntry *find_served(const PathCursor *cursor)
{
	for (uint32_t depth = 0; depth + 1 < cursor->depth; depth++) {
		const RsHistoryEntry *sleep = &cursor->chain[depth].sleep;

		if (sleep->state == RS_STATE_BLOCKED && sleep->site &&
		    rs_sleep_site(sleep->site)->has_messenger)
			return sleep;
	}
	return NULL;
}

static int64_t disk_of(const RsHistoryEntry *sleep)
{
	return sleep->waker && sleep->host ? -1 : sleep->disk;
}

/* A disk that has just answered outweighs a stack without io_schedule(), but not a known site. */
static bool awaits_io(const RsHistoryEntry *blocked, const RsHistoryEntry *last)
{
	if (blocked->io == RS_IS_IO)
		return true;
	if (blocked->site && rs_sleep_site(blocked->site)->io == RS_NOT_IO)
		return false;
	return last->ending == RS_ENDED_BY_INTERRUPT &&
	       (blocked->io == RS_MAY_BE_IO || blocked->disk >= 0);
}

/* `last` is the sleep at the end of the chain, which may be `blocked` itself. */
static void enter_blocked(const Walk *walk, PathCursor *cursor, const RsHistoryEntry *blocked,
			  const RsHistoryEntry *last)
{
	RsHistoryEntry *entry = &cursor->entry;
	const char *function;

	*entry = *blocked;
	entry->detail = blocked->detail ? blocked->detail : last->detail;
	entry->disk = MAX(disk_of(blocked), disk_of(last));
	if (awaits_io(entry, last))
		cursor->activity = RS_AWAITS_IO;
	if (cursor->activity == RS_AWAITS_IO || entry->io != RS_NOT_IO)
		return;
	function = rs_sleeping_function(&walk->history->stacks, entry->stack);
	if (!function && entry->site)
		function = rs_sleep_site(entry->site)->name;
	entry->function =
		function ? rs_names_add(walk->history->details, function, strcspn(function, ".")) :
			   0;
}

/* These three set the cursor's activity, and return the time at which it began. */
static int64_t enter_wait(const Walk *walk, PathCursor *cursor)
{
	RsHistoryEntry *wait = &cursor->entry;

	if (wait->moved >= cursor->now) {
		wait->cpu = wait->first_cpu;
		wait->first_cpu = RS_NO_CPU;
		wait->moved = wait->start;
		/* If that CPU idles, the task has left it. */
		if (wait->ending == RS_ENDED_BY_PREEMPTION)
			wait->ending = RS_ENDED_UNRECORDED;
	}
	if (wait->cpu != RS_NO_CPU)
		cursor->activity = RS_WAITS;
	if (wait->cpu != RS_NO_CPU && !cursor->order.shared)
		describe_wait(walk, cursor, wait);
	/* The sleep before the delay's own wait lies outside it, but its waker is in the chain. */
	if (!cursor->order.shared && cursor->depth == 1 &&
	    wait->start == cursor->order.delay.start && wait->moved <= wait->start &&
	    wait->ending < RS_ENDED_UNRECORDED) {
		RsHistoryEntry woken = *wait;

		woken.end = woken.start;
		woken.state = RS_STATE_UNKNOWN;
		woken.site = woken.io = 0;
		rs_cause_totals_link(cursor->totals, &woken);
	}
	return MAX(wait->start, wait->moved);
}

static int64_t enter_sleep(const Walk *walk, PathCursor *cursor, const RsHistoryEntry *sleep)
{
	/* The victim's sleep says whether a timer is due. A task that it waits for may just be
	 * napping. */
	const RsHistoryEntry *first = cursor->depth > 1 ? &cursor->chain[0].sleep : sleep;
	const RsHistoryEntry *blocked;

	cursor->activity = RS_SLEEPS;
	if (sleep->ending == RS_ENDED_BY_TIMER && first->start <= cursor->order.due_until) {
		cursor->activity = RS_TIMER_IS_DUE;
	} else if ((blocked = find_served(cursor)) ||
		   (sleep->ending == RS_ENDED_BY_INTERRUPT &&
		    (blocked = find_blocked(walk, cursor, sleep)))) {
		enter_blocked(walk, cursor, blocked, sleep);
	} else if (sleep->state == RS_STATE_BLOCKED && sleep->ending != RS_ENDED_BY_TIMER &&
		   sleep->ending != RS_NOT_ENDED) {
		enter_blocked(walk, cursor, sleep, sleep);
	}
	return sleep->start;
}

static int64_t enter_measured(PathCursor *cursor)
{
	const RsCase *delay = &cursor->order.delay;
	bool runs = cursor->order.activity == RS_RUNS;

	cursor->activity = cursor->order.activity;
	cursor->entry = (RsHistoryEntry){ .type = runs ? RS_HISTORY_RUN : RS_HISTORY_SLEEP,
					  .start = delay->start,
					  .end = delay->end,
					  .disk = -1,
					  .task = last_task(cursor),
					  .cpu = delay->cpu,
					  .prio = RS_NO_PRIO,
					  .ending = runs ? RS_MEASURED : RS_ENDED_BY_TIMER };
	return delay->start;
}

int64_t rs_walk_enter(const Walk *walk, PathCursor *cursor, const RsHistoryEntry *entry)
{
	if (G_UNLIKELY(cursor->order.activity))
		return enter_measured(cursor);
	cursor->activity = RS_NOT_SEEN;
	if (!rs_entry_covers(entry, cursor->now)) {
		cursor->entry = (RsHistoryEntry){ .cpu = RS_NO_CPU };
		return entry->before < cursor->now ? entry->before : RS_BEFORE_ALL_TIME;
	}
	cursor->entry = *entry;
	if (entry->type == RS_HISTORY_WAIT)
		return enter_wait(walk, cursor);
	if (entry->type == RS_HISTORY_SLEEP)
		return enter_sleep(walk, cursor, entry);
	cursor->activity = RS_RUNS;
	return entry->start;
}

void rs_walk_push(PathCursor *cursor, RsTaskId task, int64_t from)
{
	RS_RESERVE(cursor->chain, cursor->capacity, cursor->depth + 1);
	cursor->chain[cursor->depth++] = (Level){ .task = task, .from = from };
}

/* Where a clock stands still, two tasks can seem to have woken each other. */
static bool can_follow(const Walk *walk, const PathCursor *cursor, const RsHistoryEntry *sleep)
{
	walk->followed_in[sleep->task] = walk->round;
	return sleep->waker && walk->followed_in[sleep->waker] != walk->round &&
	       cursor->depth < walk->tasks->count;
}

static void count_sleep(const PathCursor *cursor, const RsHistoryEntry *cut)
{
	rs_cause_totals_link(cursor->totals, cut);
	if (cursor->depth == 1 && cut->site)
		rs_cause_totals_share(cursor->totals, RS_SHARES_OF_SITES, cut->task, cut->site,
				      cut->end - cut->start);
}

/* Follows sleeps to their wakers. Returns the entry of the task at the end of the chain. */
const RsHistoryEntry *rs_walk_extend_chain(const Walk *walk, PathCursor *cursor)
{
	if (cursor->order.lineage)
		rs_command_pass_fork(cursor);
	while (cursor->chain[cursor->depth - 1].from >= cursor->now)
		cursor->depth--;
	for (;;) {
		const Level *level = &cursor->chain[cursor->depth - 1];
		const RsHistoryEntry *entry = &walk->task_entries[level->task];
		RsHistoryEntry cut = *entry;

		if (!rs_entry_covers(entry, cursor->now))
			return entry;
		if (cursor->depth == 1 && cursor->prio == RS_NO_PRIO)
			cursor->prio = entry->prio;
		if (entry->type != RS_HISTORY_SLEEP)
			return entry;
		cut.start = MAX(entry->start, level->from);
		cut.end = cursor->now;
		/* Once a task has raised a softirq, the wait is for the task that runs it. */
		if (entry->waker && entry->host && entry->raised_at < cursor->now) {
			cut.start = MAX(cut.start, entry->raised_at);
			cut.waker = entry->host;
		}
		if (!cursor->order.shared)
			count_sleep(cursor, &cut);
		if (!can_follow(walk, cursor, &cut))
			return entry;
		if (cursor->order.lineage && cut.waker == entry->waker &&
		    rs_command_hands_over(cursor, entry))
			continue;
		cursor->chain[cursor->depth - 1].sleep = *entry;
		rs_walk_push(cursor, cut.waker, cut.start);
	}
}
