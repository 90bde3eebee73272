// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each stretch of a walker's time to its cause. */
#include "analysis/why/cause_sequence.h"
#include "analysis/why/critical_path_private.h"

RsCauseKey rs_walk_interrupt_key(const RsHistoryEntry *entry)
{
	return (RsCauseKey){ entry->level == RS_IN_HARDIRQ ? RS_CAUSE_HARDIRQ : RS_CAUSE_SOFTIRQ,
			     RS_REMARK_NONE, 0, entry->detail };
}

/* The cause of the time in which this run held the CPU that the walker watches. */
RsCauseKey rs_walk_run_key(const Walk *walk, const PathCursor *cursor, const RsHistoryEntry *run)
{
	bool idles = is_idle(walk, run->task);

	if (cursor->mode == AWAITS_LATE_TIMER)
		return (RsCauseKey){ RS_CAUSE_TIMER, RS_REMARK_LATE,
				     idles || cursor->order.shared ? 0 : run->task, run->detail };
	if (idles)
		return (RsCauseKey){ RS_CAUSE_IDLE,
				     is_held_back(cursor) ? RS_REMARK_HELD_BACK : RS_REMARK_NONE, 0,
				     run->detail };
	if (!run->task || (run->task == last_task(cursor)) != (cursor->mode == RUNS))
		return unknown(RS_REMARK_NO_RECORD);
	if (cursor->mode == RUNS)
		return (RsCauseKey){ RS_CAUSE_RUNNING, RS_REMARK_NONE, run->task, 0 };
	return (RsCauseKey){ RS_CAUSE_TASK,
			     cursor->entry.first_cpu == RS_NO_CPU ? RS_REMARK_NONE :
								    RS_REMARK_NO_QUEUE,
			     run->task, 0 };
}

static int64_t weighed(const PathCursor *cursor, int64_t length)
{
	return __builtin_mul_overflow(length, cursor->weight, &length) ? INT64_MAX : length;
}

/* Gives the time from `from` to the walker's present to a cause. */
static RsCause *spend(PathCursor *cursor, RsCauseKey key, int64_t from, int16_t prio)
{
	RsCause *cause = rs_cause_totals_cause(cursor->totals, key);
	int64_t length = cursor->now - from;

	rs_accumulate(&cause->length, weighed(cursor, length));
	if (prio != RS_NO_PRIO && cursor->prio != RS_NO_PRIO && prio != cursor->prio)
		rs_accumulate(prio < cursor->prio ? &cause->above : &cause->below, length);
	if (length > cause->longest) {
		cause->longest = length;
		cause->waiter = last_task(cursor);
		cause->cpu = cursor->entry.cpu;
		cause->prio = prio;
	}
	if (cursor->order.explanation->sequence)
		rs_cause_sequence_add(cursor->order.explanation->sequence,
				      (RsWindow){ from, cursor->now }, key, last_task(cursor),
				      cursor->mode == AT_REST || cursor->mode == AWAITS_DISK ?
					      RS_NO_CPU :
					      cursor->entry.cpu);
	cursor->now = from;
	return cause;
}

static void spend_on_cpu(PathCursor *cursor, const Cpu *cpu, RsCauseKey key, int64_t from,
			 int16_t prio)
{
	int64_t in_call = cpu->call.task == cpu->run.task && cpu->call.type ?
				  cursor->now - MAX(from, cpu->call.start) :
				  0;
	const RsCause *cause = spend(cursor, key, from, prio);

	if (in_call > 0 && key.kind != RS_CAUSE_UNKNOWN)
		rs_cause_totals_stack(cursor->totals, cause, RS_STACK_TRACED, cpu->call.stack,
				      weighed(cursor, in_call));
}

/* Accounts for the time back to `to`, in which neither its mode nor its CPU's stretches changed. */
void rs_walk_settle(const Walk *walk, PathCursor *cursor, int64_t to)
{
	const Cpu *cpu;

	if (to >= cursor->now)
		return;
	if (cursor->mode == AT_REST || cursor->mode == AWAITS_DISK) {
		int64_t length = cursor->now - to;
		const RsCause *cause = spend(cursor, cursor->rest, to, RS_NO_PRIO);

		if (cursor->entry.stack)
			rs_cause_totals_stack(cursor->totals, cause, RS_STACK_AT_REST,
					      cursor->entry.stack, length);
		return;
	}
	cpu = &walk->cpus[cursor->entry.cpu];
	if (covers(&cpu->interrupt, cursor->now))
		spend_on_cpu(cursor, cpu, rs_walk_interrupt_key(&cpu->interrupt),
			     MAX(to, cpu->interrupt.start), RS_NO_PRIO);
	if (to < cursor->now && covers(&cpu->run, cursor->now))
		spend_on_cpu(cursor, cpu, rs_walk_run_key(walk, cursor, &cpu->run),
			     MAX(to, cpu->run.start), cpu->run.prio);
	if (to < cursor->now)
		spend(cursor, cursor->rest, to, RS_NO_PRIO);
}

int64_t rs_walk_idle_since(const Walk *walk, const Cpu *cpu, int64_t time)
{
	return cpu->idle_after +
	       (is_idle(walk, cpu->run.task) ? cpu->run.end - MAX(time, cpu->run.start) : 0);
}

void rs_walk_note_idle_cpus(const Walk *walk, PathCursor *cursor, bool is_over)
{
	if (!cursor->idle_before)
		cursor->idle_before = g_new0(int64_t, walk->n_cpus);
	for (unsigned int i = 0; i < walk->n_cpus; i++) {
		int64_t idle = rs_walk_idle_since(walk, &walk->cpus[i], cursor->now);

		if (is_over && i != cursor->entry.cpu && idle > cursor->idle_before[i])
			rs_cause_totals_share(cursor->totals, RS_SHARES_OF_IDLE_CPUS,
					      last_task(cursor), i, idle - cursor->idle_before[i]);
		cursor->idle_before[i] = idle;
	}
}
