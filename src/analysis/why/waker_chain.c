// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows a walker's chain of wakers, and finds what its last task was doing. */
#include "analysis/why/critical_path_private.h"

/* What only a single delay's explanation tells of a wait. */
static void describe_wait(const Walk *walk, Walker *walker, const RsStretch *wait)
{
	RsExplanation *explanation = walker->order.explanation;
	const RsStretch *run = &walk->cpus[wait->cpu].run;

	rs_walk_note_idle_cpus(walk, walker, false);
	if (!explanation->idle_state && covers(run, walker->now) && is_idle(walk, run->task)) {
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

/* The D sleep that an interrupt ended by ending this sleep, or NULL. */
static const RsStretch *find_blocked(const Walk *walk, const Walker *walker, const RsStretch *sleep)
{
	for (uint32_t depth = walker->depth - 1; sleep->state != RS_STATE_BLOCKED;) {
		if (!depth || !finishes_interrupts(walk, sleep->task))
			return NULL;
		sleep = &walker->chain[--depth].sleep;
	}
	return sleep;
}

/* These three set the mode, and return the time back to which it lasts. */
static int64_t enter_wait(const Walk *walk, Walker *walker)
{
	RsStretch *wait = &walker->stretch;

	if (wait->moved >= walker->now) {
		wait->cpu = wait->first_cpu;
		wait->first_cpu = RS_NO_CPU;
		wait->moved = wait->start;
		/* If that CPU idles, the task has left it. */
		if (wait->ending == RS_ENDED_BY_PREEMPTION)
			wait->ending = RS_ENDED_UNRECORDED;
	}
	if (wait->cpu != RS_NO_CPU)
		walker->mode = WAITS;
	if (wait->cpu != RS_NO_CPU && !walker->order.shared)
		describe_wait(walk, walker, wait);
	/* The sleep before the delay's own wait lies outside it, but its waker is in the chain. */
	if (!walker->order.shared && walker->depth == 1 &&
	    wait->start == walker->order.delay.start && wait->moved <= wait->start &&
	    wait->ending < RS_ENDED_UNRECORDED) {
		RsStretch woken = *wait;

		woken.end = woken.start;
		woken.state = RS_STATE_UNKNOWN;
		rs_tally_link(walker->tally, &woken);
	}
	return MAX(wait->start, wait->moved);
}

static int64_t enter_sleep(const Walk *walk, Walker *walker, const RsStretch *sleep)
{
	static const RsRemark remarks[] = { [RS_ENDED_BY_TASK] = RS_REMARK_NO_WAKER,
					    [RS_ENDED_BY_INTERRUPT] = RS_REMARK_INTERRUPT,
					    [RS_ENDED_FROM_AFAR] = RS_REMARK_NO_WAKER,
					    [RS_ENDED_UNRECORDED] = RS_REMARK_NO_WAKE,
					    [RS_NOT_ENDED] = RS_REMARK_NOT_WOKEN };
	RsCauseKey key = { RS_CAUSE_UNKNOWN, remarks[sleep->ending], sleep->task, sleep->detail };
	const RsStretch *blocked;

	if (sleep->ending == RS_ENDED_BY_TIMER && walker->order.is_timer) {
		walker->mode = AWAITS_LATE_TIMER;
		key = (RsCauseKey){ RS_CAUSE_TIMER, RS_REMARK_LATE, 0, 0 };
	} else if (sleep->ending == RS_ENDED_BY_TIMER) {
		key.kind = RS_CAUSE_TIMER;
	} else if (sleep->ending == RS_ENDED_BY_INTERRUPT &&
		   (blocked = find_blocked(walk, walker, sleep))) {
		key = (RsCauseKey){ RS_CAUSE_IO, RS_REMARK_NONE, blocked->task,
				    blocked->detail ? blocked->detail : sleep->detail };
		walker->stretch = *blocked;
		walker->stretch.disk = MAX(blocked->disk, sleep->disk);
		walker->mode =
			walker->stretch.disk >= 0 && !walker->order.shared ? AWAITS_DISK : AT_REST;
	}
	walker->rest = key;
	return sleep->start;
}

int64_t rs_walk_enter(const Walk *walk, Walker *walker, const RsStretch *stretch)
{
	walker->mode = AT_REST;
	walker->rest = unknown(RS_REMARK_NO_RECORD);
	if (!covers(stretch, walker->now)) {
		walker->stretch = (RsStretch){ .cpu = RS_NO_CPU };
		return stretch->before < walker->now ? stretch->before : RS_BEFORE_ALL_TIME;
	}
	walker->stretch = *stretch;
	if (stretch->type == RS_STRETCH_WAIT)
		return enter_wait(walk, walker);
	if (stretch->type == RS_STRETCH_SLEEP)
		return enter_sleep(walk, walker, stretch);
	walker->mode = RUNS;
	return stretch->start;
}

void rs_walk_push(Walker *walker, RsTaskId task, int64_t from)
{
	RS_RESERVE(walker->chain, walker->capacity, walker->depth + 1);
	walker->chain[walker->depth++] = (Level){ .task = task, .from = from };
}

/* Where a clock stands still, two tasks can seem to have woken each other. */
static bool can_follow(const Walk *walk, const Walker *walker, const RsStretch *sleep)
{
	walk->followed_in[sleep->task] = walk->round;
	return sleep->waker && walk->followed_in[sleep->waker] != walk->round &&
	       walker->depth < walk->tasks->count;
}

/* Follows sleeps to their wakers. Returns the stretch of the task at the end of the chain. */
const RsStretch *rs_walk_extend_chain(const Walk *walk, Walker *walker)
{
	while (walker->chain[walker->depth - 1].from >= walker->now)
		walker->depth--;
	for (;;) {
		const Level *level = &walker->chain[walker->depth - 1];
		const RsStretch *stretch = &walk->task_stretches[level->task];
		RsStretch cut = *stretch;

		if (!covers(stretch, walker->now))
			return stretch;
		if (walker->depth == 1 && walker->prio == RS_NO_PRIO)
			walker->prio = stretch->prio;
		if (stretch->type != RS_STRETCH_SLEEP)
			return stretch;
		cut.start = MAX(stretch->start, level->from);
		cut.end = walker->now;
		if (!walker->order.shared)
			rs_tally_link(walker->tally, &cut);
		if (!can_follow(walk, walker, stretch))
			return stretch;
		walker->chain[walker->depth - 1].sleep = *stretch;
		rs_walk_push(walker, stretch->waker, cut.start);
	}
}
