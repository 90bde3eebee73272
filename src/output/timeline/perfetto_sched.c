// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Perfetto draws CPU tracks and thread states only from sched_switch and sched_waking, so these are
 * made anew from the intervals. It keeps a thread in a state until its next event, even across a
 * gap. So a switch-out and a wake-up are held back until the thread's next span, and show their
 * states only if the rows between leave no hole.
 *
 * Perfetto sorts events by time as it loads them, and keeps no order between CPUs at one time. So
 * where a CPU's or a thread's events share a time, each is drawn a nanosecond after the one before.
 * A wake-up moves with its switch-in, which keeps the length of the wait.
 *
 * An empty stretch of a CPU track means idle, so a made-up thread fills the time that is unknown.
 *
 * model/export_hints.h has the fields that tell the importer what really happened.
 */
#include "output/timeline/perfetto_bundles.h"

#define UNKNOWN_TID 10000000 /* plus the CPU; it is above any real one */

/* The end of a span. */
typedef struct {
	int64_t real, drawn;
} End;

typedef struct {
	char *comm;
	bool has_run;
	End left_at;
	bool overlaps; /* its latest span does not end last */
	bool is_off_cpu; /* since a span on `cpu` */
	uint16_t cpu;
	int64_t known_until; /* the rows since that span are contiguous up to here */
	bool has_slept; /* the first of them is a whole sleep, which ends at `woken_at` */
	int64_t woken_at;
	RsDrawnSwitch out; /* held back until its state is known */
	RsDrawnWaking waking;
} Thread;

typedef struct {
	RsDrawnSwitch out; /* held back until the next task is known */
	End last_end;
	int64_t drawn_start; /* of the run that `out` ends */
	bool awaits_span; /* a wait has ended here, but the span's row has not come */
	bool has_extent;
	bool has_idled; /* since the last run */
	bool ends_at_switch; /* its latest span does */
	RsWindow extent; /* of its spans and its unknown time */
} Cpu;

struct RsPerfettoKernel {
	RsBundles *bundles;
	RsPool *pool;
	Cpu *cpus;
	Thread *threads;
	uint32_t cpu_capacity, thread_capacity;
	int64_t end; /* of any row: Perfetto draws the last states up to there */
};

RsPerfettoKernel *rs_perfetto_kernel_new(const RsWriter *writer, RsContents *contents)
{
	RsPerfettoKernel *kernel = RS_POOL_NEW(writer->pool, RsPerfettoKernel, 1);

	kernel->bundles = rs_bundles_new(writer, contents);
	kernel->pool = writer->pool;
	rs_pool_add_growing(writer->pool, &kernel->cpus);
	rs_pool_add_growing(writer->pool, &kernel->threads);
	kernel->end = INT64_MIN;
	return kernel;
}

/* This may reallocate the array, which invalidates other Cpu pointers. */
static Cpu *add_cpu(RsPerfettoKernel *kernel, uint16_t number)
{
	RS_RESERVE(kernel->cpus, kernel->cpu_capacity, number + 1U);
	return &kernel->cpus[number];
}

/* Returns the thread's latest switch-out, whose state is not final yet. */
static RsDrawnSwitch *held_switch(RsPerfettoKernel *kernel, Thread *thread)
{
	return thread->out.is_held ? &thread->out : &kernel->cpus[thread->cpu].out;
}

static bool waking_leads_to(const Thread *thread, int64_t time)
{
	return thread->waking.is_held && thread->waking.until >= time;
}

/* The importer is told the true state, and the end of the sleep if that is known. */
static void hide_state(RsPerfettoKernel *kernel, const Thread *thread, RsDrawnSwitch *out)
{
	if (out->state == RS_STATE_UNKNOWN)
		return;
	out->is_drawn_unknown = true;
	if (!thread->has_slept)
		out->hint = RS_HINT_LAST_SEEN;
	else
		rs_bundles_end_sleep(kernel->bundles, out, thread->woken_at);
}

/*
 * Ends the thread's time off CPU at `time`, drawn `delay` later. Writes the switch-out and the
 * wake-up that were held back, with an unknown state if the rows leave a hole.
 */
static void settle(RsPerfettoKernel *kernel, Thread *thread, int64_t time, int64_t delay)
{
	RsDrawnWaking *waking = &thread->waking;

	waking->is_held = waking_leads_to(thread, time);
	waking->delay = waking->is_held ? delay : 0;
	waking->time += waking->delay;
	waking->is_early &= waking->is_held && thread->is_off_cpu;
	if (thread->is_off_cpu) {
		RsDrawnSwitch *out = held_switch(kernel, thread);

		/* Perfetto ignores the wake-up of a thread that is runnable. */
		if (thread->known_until < time ||
		    (waking->is_held && rs_state_is_runnable(out->state)))
			hide_state(kernel, thread, out);
		out->has_state = true;
		if (waking->is_early) {
			out->waking = *waking;
			out->waking.is_held = false;
		}
		if (waking->is_held && waking->time == out->time) {
			out->waking = *waking;
			out->waking.cpu = out->cpu;
			waking->is_held = false;
		}
	}
	if (thread->out.is_held)
		rs_bundles_add_switch(kernel->bundles, &thread->out);
	if (waking->is_held)
		rs_bundles_add_waking(kernel->bundles, waking);
	thread->is_off_cpu = thread->has_slept = false;
	thread->out.is_held = thread->waking.is_held = false;
}

static void complete_switch(RsPerfettoKernel *kernel, Cpu *cpu, RsRunner next)
{
	cpu->out.next = next;
	if (next.task && cpu->out.hint == RS_HINT_CLOSES)
		cpu->out.hint = RS_HINT_MADE_UP;
	if (cpu->out.has_state)
		rs_bundles_add_switch(kernel->bundles, &cpu->out);
	else
		kernel->threads[cpu->out.prev.task].out = cpu->out;
	cpu->out.is_held = false;
}

static RsRunner add_runner(RsPerfettoKernel *kernel, const RsActivity *activity)
{
	if (!rs_activity_has_thread(activity))
		return (RsRunner){ 0 };
	RS_RESERVE(kernel->threads, kernel->thread_capacity, activity->task + 1);
	if (!kernel->threads[activity->task].comm)
		kernel->threads[activity->task].comm = rs_pool_add(
			kernel->pool, g_strdup(activity->comm ? activity->comm : ""), g_free);
	return (RsRunner){ kernel->threads[activity->task].comm,
			   activity->task,
			   activity->tid,
			   activity->prio,
			   false,
			   false };
}

/* Returns the shift that draws `time` at least `space` after an end that really precedes it. */
static int64_t delay_after(End end, int64_t time, int64_t space)
{
	return time >= end.real ? MAX(end.drawn + space - time, 0) : 0;
}

static int64_t delay_on_cpu(const Cpu *cpu, int64_t time)
{
	return cpu->out.is_held ? delay_after(cpu->last_end, time, 0) : 0;
}

static int64_t delay_on_thread(const Thread *thread, int64_t time)
{
	int64_t first = waking_leads_to(thread, time) ? thread->waking.time : time;
	bool may_join_switch = first < time && thread->is_off_cpu && !thread->overlaps;

	return thread->has_run ? delay_after(thread->left_at, first, may_join_switch ? 0 : 1) : 0;
}

/* Draws a run of a nanosecond that ends in an unknown state, for extend_run() to correct. */
static void start_run(RsPerfettoKernel *kernel, uint16_t number, RsRunner runner, int64_t time,
		      int64_t delay)
{
	Cpu *cpu = &kernel->cpus[number];
	int64_t start = time + delay;
	/* A run without length would delay the next, unless it is hidden or takes unknown time. */
	bool follows_unknown = cpu->out.is_held && !cpu->out.prev.task && cpu->out.time == time &&
			       !cpu->out.delay && cpu->drawn_start < time - 1;
	int64_t length =
		runner.only_leaves && !delay && (!cpu->out.is_held || follows_unknown) ? 0 : 1;
	/* A delay can open a stretch of idle time that was never there. */
	bool is_pried_apart = cpu->out.is_held && cpu->last_end.real == time && !cpu->has_idled;
	RsExportHint hint = is_pried_apart     ? RS_HINT_MADE_UP :
			    runner.was_running ? RS_HINT_OPENS :
						 RS_HINT_NONE;

	cpu->out.is_hidden = cpu->out.is_drawn_early = !length;
	cpu->drawn_start = start;
	if (cpu->out.is_held && cpu->out.time < start)
		complete_switch(kernel, cpu, (RsRunner){ 0 });
	if (cpu->out.is_held)
		complete_switch(kernel, cpu, runner);
	else
		rs_bundles_add_switch(kernel->bundles,
				      &(RsDrawnSwitch){ .is_hidden = !length,
							.hint = hint,
							.time = start,
							.delay = delay,
							.cpu = number,
							.next = runner,
							.state = RS_STATE_RUNNABLE });
	cpu->last_end = (End){ time, start + length };
	cpu->out = (RsDrawnSwitch){ .is_held = true,
				    .has_state = true,
				    .hint = RS_HINT_CLOSES,
				    .time = start + length,
				    .delay = delay + length,
				    .cpu = number,
				    .prev = runner,
				    .state = RS_STATE_UNKNOWN };
	cpu->awaits_span = cpu->has_idled = false;
}

static void extend_run(Cpu *cpu, int64_t end)
{
	cpu->out.time = MAX(cpu->out.time, end);
	cpu->out.delay = cpu->out.time - end;
	cpu->last_end = (End){ end, cpu->out.time };
	cpu->awaits_span = false;
}

/* With equal or skewed clocks, a thread's spans on two CPUs can come in either order. */
static void note_end(Thread *thread, End end)
{
	thread->overlaps = thread->has_run && thread->left_at.real <= end.real &&
			   thread->left_at.drawn > end.drawn;
	if (thread->overlaps)
		end.drawn = thread->left_at.drawn;
	thread->has_run = true;
	thread->left_at = end;
}

static void switch_in(RsPerfettoKernel *kernel, uint16_t number, RsRunner runner, int64_t time)
{
	Cpu *cpu = &kernel->cpus[number];
	Thread *thread = &kernel->threads[runner.task];
	int64_t delay = MAX(delay_on_cpu(cpu, time), delay_on_thread(thread, time));

	/* After a zero-length wait, the wake-up sorts first only if it is on the same CPU. */
	if (thread->waking.time == time)
		thread->waking.cpu = number;
	settle(kernel, thread, time, delay);
	start_run(kernel, number, runner, time, delay);
	note_end(thread, cpu->last_end);
}

static Cpu *cover(RsPerfettoKernel *kernel, const RsActivity *row)
{
	Cpu *cpu = add_cpu(kernel, row->cpu);

	if (!cpu->has_extent)
		cpu->extent.from = row->start;
	cpu->extent.to = rs_activity_end(row);
	cpu->has_extent = true;
	if (row->kind == RS_ACTIVITY_SPAN)
		cpu->ends_at_switch = !row->is_partial || row->state != RS_STATE_UNKNOWN;
	return cpu;
}

/* The idle task's spans are skipped, since it fills whatever lies between two others. */
static void take_span(RsPerfettoKernel *kernel, const RsActivity *span)
{
	Cpu *cpu = cover(kernel, span);
	RsRunner runner = add_runner(kernel, span);
	Thread *thread;

	cpu->has_idled |= !runner.task;
	if (!runner.task)
		return;
	thread = &kernel->threads[runner.task];
	runner.was_running = span->is_partial && span->state != RS_STATE_UNKNOWN;
	runner.only_leaves = runner.was_running && !span->duration && !thread->waking.is_held &&
			     (!thread->has_run || thread->left_at.drawn < span->start - 1);
	if (cpu->awaits_span && cpu->out.prev.task == runner.task &&
	    cpu->out.prev.tid == runner.tid && cpu->last_end.real == span->start)
		settle(kernel, thread, span->start, 0);
	else
		switch_in(kernel, span->cpu, runner, span->start);
	extend_run(cpu, rs_activity_end(span));
	cpu->out.state = span->state;
	if (cpu->ends_at_switch)
		cpu->out.hint = RS_HINT_NONE;
	cpu->out.has_state = rs_state_is_dead(span->state);
	note_end(thread, cpu->last_end);
	thread->is_off_cpu = !cpu->out.has_state;
	thread->cpu = span->cpu;
	thread->known_until = cpu->last_end.real;
}

static void take_unknown(RsPerfettoKernel *kernel, const RsActivity *gap)
{
	Cpu *cpu = cover(kernel, gap);

	if (!gap->duration)
		return;
	start_run(kernel, gap->cpu,
		  (RsRunner){ .tid = UNKNOWN_TID + gap->cpu, .was_running = !cpu->ends_at_switch },
		  gap->start, delay_on_cpu(cpu, gap->start));
	extend_run(cpu, rs_activity_end(gap));
}

static void hold_waking(Thread *thread, RsRunner woken, const RsActivity *wait, bool follows_span)
{
	uint16_t cpu = wait->has_waker ? wait->waker_cpu : wait->cpu;

	if (cpu == RS_NO_CPU || (!wait->has_waker && wait->is_partial && !thread->is_off_cpu))
		return;
	thread->waking = (RsDrawnWaking){ .is_held = true,
					  .is_early = follows_span && !thread->has_slept,
					  .time = wait->start,
					  .until = rs_activity_end(wait),
					  .cpu = cpu,
					  .target_cpu = wait->cpu,
					  .waker_tid = wait->has_waker ? wait->waker_tid : 0,
					  .woken = woken };
}

static void take_time_off_cpu(RsPerfettoKernel *kernel, const RsActivity *interval)
{
	RsRunner runner = add_runner(kernel, interval);
	Thread *thread = runner.task ? &kernel->threads[runner.task] : NULL;
	bool is_wait = interval->kind == RS_ACTIVITY_WAIT;
	bool is_sleep = interval->state && !rs_state_is_runnable(interval->state);
	bool follows_span;

	if (!thread)
		return;
	follows_span = thread->is_off_cpu && thread->left_at.real == interval->start;
	/* A frozen task leaves as R, and only its time off CPU says that it slept. */
	if (follows_span && is_sleep && rs_state_is_runnable(held_switch(kernel, thread)->state))
		held_switch(kernel, thread)->state = interval->state;
	if (follows_span && is_sleep && !interval->is_partial) {
		thread->has_slept = true;
		thread->woken_at = rs_activity_end(interval);
	}
	if (thread->known_until == interval->start)
		thread->known_until = rs_activity_end(interval);
	if (is_wait)
		hold_waking(thread, runner, interval, follows_span);
	/* A complete wait proves a switch-in, even if the span is unknown or its row comes late. */
	if ((is_wait || rs_state_is_runnable(interval->state)) && !interval->is_partial &&
	    interval->cpu != RS_NO_CPU) {
		add_cpu(kernel, interval->cpu);
		switch_in(kernel, interval->cpu, runner, rs_activity_end(interval));
		kernel->cpus[interval->cpu].awaits_span = true;
	}
}

void rs_perfetto_kernel_take(RsPerfettoKernel *kernel, const RsActivity *activity)
{
	if (activity->kind < RS_ACTIVITY_HANDLER)
		kernel->end = MAX(kernel->end, rs_activity_end(activity));
	if (activity->kind == RS_ACTIVITY_SPAN)
		take_span(kernel, activity);
	else if (activity->kind == RS_ACTIVITY_WAIT || activity->kind == RS_ACTIVITY_OFF_CPU)
		take_time_off_cpu(kernel, activity);
	else if (activity->kind == RS_ACTIVITY_UNKNOWN)
		take_unknown(kernel, activity);
	else if (activity->kind == RS_ACTIVITY_FREQUENCY)
		rs_bundles_add_power(kernel->bundles, activity, FTRACE_CPU_FREQUENCY);
	else if (activity->kind == RS_ACTIVITY_IDLE_STATE)
		rs_bundles_add_power(kernel->bundles, activity, FTRACE_CPU_IDLE);
	else if (activity->kind == RS_ACTIVITY_HANDLER)
		rs_bundles_add_handler(kernel->bundles, activity);
	else if ((activity->kind == RS_ACTIVITY_LOSS || activity->kind == RS_ACTIVITY_LOST) &&
		 activity->cpu != RS_NO_CPU)
		rs_bundles_note_loss(kernel->bundles, activity->cpu);
}

void rs_perfetto_kernel_finish(RsPerfettoKernel *kernel)
{
	for (uint32_t i = 0; i < kernel->thread_capacity; i++) {
		Thread *thread = &kernel->threads[i];

		settle(kernel, thread, kernel->end, delay_on_thread(thread, kernel->end));
	}
	for (uint32_t i = 0; i < kernel->cpu_capacity; i++) {
		Cpu *cpu = &kernel->cpus[i];

		if (cpu->out.is_held)
			complete_switch(kernel, cpu, (RsRunner){ 0 });
		if (cpu->has_extent) {
			rs_bundles_add_edge(kernel->bundles, (uint16_t)i, cpu->extent.from);
			rs_bundles_add_edge(kernel->bundles, (uint16_t)i, cpu->extent.to);
		}
	}
}
