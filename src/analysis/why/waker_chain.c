// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows a cursor's chain of wakers, and finds what its last task was doing. */
#include "analysis/why/critical_path_private.h"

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
		rs_cause_totals_link(cursor->totals, &woken);
	}
	return MAX(wait->start, wait->moved);
}

static int64_t enter_sleep(const Walk *walk, PathCursor *cursor, const RsHistoryEntry *sleep)
{
	const RsHistoryEntry *blocked;

	cursor->activity = RS_SLEEPS;
	if (sleep->ending == RS_ENDED_BY_TIMER && cursor->order.is_timer) {
		cursor->activity = RS_TIMER_IS_DUE;
	} else if (sleep->ending == RS_ENDED_BY_INTERRUPT &&
		   (blocked = find_blocked(walk, cursor, sleep))) {
		cursor->activity = RS_AWAITS_IO;
		cursor->entry = *blocked;
		cursor->entry.detail = blocked->detail ? blocked->detail : sleep->detail;
		cursor->entry.disk = MAX(blocked->disk, sleep->disk);
	}
	return sleep->start;
}

int64_t rs_walk_enter(const Walk *walk, PathCursor *cursor, const RsHistoryEntry *entry)
{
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

/* Follows sleeps to their wakers. Returns the entry of the task at the end of the chain. */
const RsHistoryEntry *rs_walk_extend_chain(const Walk *walk, PathCursor *cursor)
{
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
		if (!cursor->order.shared)
			rs_cause_totals_link(cursor->totals, &cut);
		if (!can_follow(walk, cursor, entry))
			return entry;
		cursor->chain[cursor->depth - 1].sleep = *entry;
		rs_walk_push(cursor, entry->waker, cut.start);
	}
}
