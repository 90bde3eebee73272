// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each stretch of a walker's time to its cause. */
#include "analysis/why/cause_sequence.h"
#include "analysis/why/critical_path_private.h"

RsCauseKey rs_walk_interrupt_key(const RsStretch *stretch)
{
	return (RsCauseKey){ stretch->level == RS_IN_HARDIRQ ? RS_CAUSE_HARDIRQ : RS_CAUSE_SOFTIRQ,
			     RS_REMARK_NONE, 0, stretch->detail };
}

/* The cause of the time in which this run held the CPU that the walker watches. */
RsCauseKey rs_walk_run_key(const Walk *walk, const Walker *walker, const RsStretch *run)
{
	bool idles = is_idle(walk, run->task);

	if (walker->mode == AWAITS_LATE_TIMER)
		return (RsCauseKey){ RS_CAUSE_TIMER, RS_REMARK_LATE,
				     idles || walker->order.shared ? 0 : run->task, run->detail };
	if (idles)
		return (RsCauseKey){ RS_CAUSE_IDLE,
				     is_held_back(walker) ? RS_REMARK_HELD_BACK : RS_REMARK_NONE, 0,
				     run->detail };
	if (!run->task || (run->task == last_task(walker)) != (walker->mode == RUNS))
		return unknown(RS_REMARK_NO_RECORD);
	if (walker->mode == RUNS)
		return (RsCauseKey){ RS_CAUSE_RUNNING, RS_REMARK_NONE, run->task, 0 };
	return (RsCauseKey){ RS_CAUSE_TASK,
			     walker->stretch.first_cpu == RS_NO_CPU ? RS_REMARK_NONE :
								      RS_REMARK_NO_QUEUE,
			     run->task, 0 };
}

static int64_t weighed(const Walker *walker, int64_t length)
{
	return __builtin_mul_overflow(length, walker->weight, &length) ? INT64_MAX : length;
}

/* Gives the time from `from` to the walker's present to a cause. */
static RsCause *spend(Walker *walker, RsCauseKey key, int64_t from, int16_t prio)
{
	RsCause *cause = rs_tally_cause(walker->tally, key);
	int64_t length = walker->now - from;

	rs_accumulate(&cause->length, weighed(walker, length));
	if (prio != RS_NO_PRIO && walker->prio != RS_NO_PRIO && prio != walker->prio)
		rs_accumulate(prio < walker->prio ? &cause->above : &cause->below, length);
	if (length > cause->longest) {
		cause->longest = length;
		cause->waiter = last_task(walker);
		cause->cpu = walker->stretch.cpu;
		cause->prio = prio;
	}
	if (walker->order.explanation->course)
		rs_course_add(walker->order.explanation->course, (RsWindow){ from, walker->now },
			      key, last_task(walker),
			      walker->mode == AT_REST || walker->mode == AWAITS_DISK ?
				      RS_NO_CPU :
				      walker->stretch.cpu);
	walker->now = from;
	return cause;
}

static void spend_on_cpu(Walker *walker, const Cpu *cpu, RsCauseKey key, int64_t from, int16_t prio)
{
	int64_t in_call = cpu->call.task == cpu->run.task && cpu->call.type ?
				  walker->now - MAX(from, cpu->call.start) :
				  0;
	const RsCause *cause = spend(walker, key, from, prio);

	if (in_call > 0 && key.kind != RS_CAUSE_UNKNOWN)
		rs_tally_stack(walker->tally, cause, RS_STACK_TRACED, cpu->call.stack,
			       weighed(walker, in_call));
}

/* Accounts for the time back to `to`, in which neither its mode nor its CPU's stretches changed. */
void rs_walk_settle(const Walk *walk, Walker *walker, int64_t to)
{
	const Cpu *cpu;

	if (to >= walker->now)
		return;
	if (walker->mode == AT_REST || walker->mode == AWAITS_DISK) {
		int64_t length = walker->now - to;
		const RsCause *cause = spend(walker, walker->rest, to, RS_NO_PRIO);

		if (walker->stretch.stack)
			rs_tally_stack(walker->tally, cause, RS_STACK_AT_REST,
				       walker->stretch.stack, length);
		return;
	}
	cpu = &walk->cpus[walker->stretch.cpu];
	if (covers(&cpu->interrupt, walker->now))
		spend_on_cpu(walker, cpu, rs_walk_interrupt_key(&cpu->interrupt),
			     MAX(to, cpu->interrupt.start), RS_NO_PRIO);
	if (to < walker->now && covers(&cpu->run, walker->now))
		spend_on_cpu(walker, cpu, rs_walk_run_key(walk, walker, &cpu->run),
			     MAX(to, cpu->run.start), cpu->run.prio);
	if (to < walker->now)
		spend(walker, walker->rest, to, RS_NO_PRIO);
}

int64_t rs_walk_idle_since(const Walk *walk, const Cpu *cpu, int64_t time)
{
	return cpu->idle_after +
	       (is_idle(walk, cpu->run.task) ? cpu->run.end - MAX(time, cpu->run.start) : 0);
}

void rs_walk_note_idle_cpus(const Walk *walk, Walker *walker, bool is_over)
{
	if (!walker->idle_before)
		walker->idle_before = g_new0(int64_t, walk->n_cpus);
	for (unsigned int i = 0; i < walk->n_cpus; i++) {
		int64_t idle = rs_walk_idle_since(walk, &walk->cpus[i], walker->now);

		if (is_over && i != walker->stretch.cpu && idle > walker->idle_before[i])
			rs_tally_share(walker->tally, RS_SHARES_OF_IDLE_CPUS, last_task(walker), i,
				       idle - walker->idle_before[i]);
		walker->idle_before[i] = idle;
	}
}
