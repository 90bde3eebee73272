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
 */
#include "output/timeline/perfetto.h"

#define BUNDLE_SIZE 4096
#define USUAL_PRIO 120
#define FLAG_HARDIRQ 0x08
#define UNKNOWN_TID 10000000 /* plus the CPU; it is above any real one */

/*
 * Perfetto reads prev_state as Linux 4.4 wrote it, unless the trace names a kernel. It has no
 * unknown state. TASK_NOLOAD stands for that, since no kernel reports it alone.
 */
static const uint16_t state_bits[] = {
	[RS_STATE_UNKNOWN] = 0x400, [RS_STATE_RUNNABLE] = 0,  [RS_STATE_PREEMPTED] = 0x800,
	[RS_STATE_SLEEPING] = 0x1,  [RS_STATE_BLOCKED] = 0x2, [RS_STATE_STOPPED] = 0x4,
	[RS_STATE_TRACED] = 0x8,    [RS_STATE_DEAD] = 0x10,   [RS_STATE_ZOMBIE] = 0x20,
	[RS_STATE_PARKED] = 0x200,  [RS_STATE_IDLE] = 0x402,
};

/* What runs on a CPU. If `task` is 0, tid 0 is the idle task and any other marks unknown time. */
typedef struct {
	RsTaskId task;
	int32_t tid;
	int16_t prio;
} Runner;

/* The end of a span. */
typedef struct {
	int64_t real, drawn;
} End;

typedef struct {
	bool is_held;
	int64_t time, until;
	uint16_t cpu, target_cpu;
	int32_t waker_tid;
	Runner woken;
} Waking;

typedef struct {
	bool is_held;
	bool has_state; /* `state` is final */
	int64_t time;
	uint16_t cpu;
	Runner prev, next;
	RsTaskState state;
	Waking waking; /* a wake-up of `prev` at the same time, to be written after this */
} Switch;

typedef struct {
	char *comm;
	bool has_run;
	End left_at;
	bool overlaps; /* its latest span does not end last */
	bool is_off_cpu; /* since a span on `cpu` */
	uint16_t cpu;
	int64_t known_until; /* the rows since that span are contiguous up to here */
	Switch out; /* held back until its state is known */
	Waking waking;
} Thread;

typedef struct {
	GString *events;
	Switch out; /* held back until the next task is known */
	End last_end;
	bool awaits_span; /* a wait has ended here, but the span's row has not come */
	bool has_loss;
	char idle_name[16];
} Cpu;

struct RsPerfettoKernel {
	GString *out;
	RsPool *pool;
	Cpu *cpus;
	Thread *threads;
	uint32_t cpu_capacity, thread_capacity;
	int64_t end; /* of any row: Perfetto draws the last states up to there */
};

RsPerfettoKernel *rs_perfetto_kernel_new(const RsWriter *writer)
{
	RsPerfettoKernel *kernel = RS_POOL_NEW(writer->pool, RsPerfettoKernel, 1);

	kernel->out = writer->out.text;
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
	if (!kernel->cpus[number].events) {
		kernel->cpus[number].events = rs_pool_string(kernel->pool);
		g_snprintf(kernel->cpus[number].idle_name, sizeof(kernel->cpus->idle_name),
			   "swapper/%u", number);
	}
	return &kernel->cpus[number];
}

static void write_bundle(RsPerfettoKernel *kernel, uint16_t number)
{
	Cpu *cpu = &kernel->cpus[number];
	GString *out = kernel->out;
	size_t packet = rs_proto_open(out, TRACE_PACKET), bundle;

	rs_proto_number(out, PACKET_SEQUENCE, RS_PERFETTO_MAIN_SEQUENCE);
	bundle = rs_proto_open(out, PACKET_FTRACE_EVENTS);
	rs_proto_number(out, BUNDLE_CPU, number);
	g_string_append_len(out, cpu->events->str, (gssize)cpu->events->len);
	if (cpu->has_loss)
		rs_proto_number(out, BUNDLE_LOST_EVENTS, true);
	rs_proto_close(out, bundle);
	rs_proto_close(out, packet);
	g_string_truncate(cpu->events, 0);
	cpu->has_loss = false;
}

typedef struct {
	GString *out;
	size_t event, body;
	uint16_t cpu;
} OpenEvent;

static OpenEvent open_event(RsPerfettoKernel *kernel, uint16_t cpu, int64_t time, int32_t tid,
			    unsigned int field)
{
	OpenEvent open = { .out = kernel->cpus[cpu].events, .cpu = cpu };

	open.event = rs_proto_open(open.out, BUNDLE_EVENT);
	rs_proto_number(open.out, FTRACE_TIMESTAMP, time);
	rs_proto_number(open.out, FTRACE_PID, MAX(tid, 0));
	/* Attribute the wake-up to the interrupt, and not to the task that it interrupted. */
	if (tid == RS_NO_TID)
		rs_proto_number(open.out, FTRACE_COMMON_FLAGS, FLAG_HARDIRQ);
	open.body = rs_proto_open(open.out, field);
	return open;
}

static void close_event(RsPerfettoKernel *kernel, const OpenEvent *open)
{
	rs_proto_close(open->out, open->body);
	rs_proto_close(open->out, open->event);
	if (open->out->len >= BUNDLE_SIZE)
		write_bundle(kernel, open->cpu);
}

/* The kernel's events have a task's comm, pid and prio in three fields in a row. */
static void append_runner(const RsPerfettoKernel *kernel, GString *out, unsigned int comm_field,
			  const Runner *runner, uint16_t cpu)
{
	const char *no_task = runner->tid ? "(unknown)" : kernel->cpus[cpu].idle_name;

	rs_proto_text(out, comm_field, runner->task ? kernel->threads[runner->task].comm : no_task);
	rs_proto_number(out, comm_field + 1, runner->tid);
	rs_proto_number(out, comm_field + 2,
			runner->task && runner->prio != RS_NO_PRIO ? runner->prio : USUAL_PRIO);
}

static void write_waking(RsPerfettoKernel *kernel, const Waking *waking)
{
	OpenEvent open = open_event(kernel, waking->cpu, waking->time, waking->waker_tid,
				    FTRACE_SCHED_WAKING);

	append_runner(kernel, open.out, WAKING_COMM, &waking->woken, waking->cpu);
	if (waking->target_cpu != RS_NO_CPU)
		rs_proto_number(open.out, WAKING_TARGET_CPU, waking->target_cpu);
	close_event(kernel, &open);
}

static void write_switch(RsPerfettoKernel *kernel, const Switch *change)
{
	OpenEvent open;

	if (!change->prev.tid && !change->next.tid)
		return;
	open = open_event(kernel, change->cpu, change->time, change->prev.tid, FTRACE_SCHED_SWITCH);
	append_runner(kernel, open.out, SWITCH_PREV_COMM, &change->prev, change->cpu);
	rs_proto_number(open.out, SWITCH_PREV_STATE, state_bits[change->state]);
	append_runner(kernel, open.out, SWITCH_NEXT_COMM, &change->next, change->cpu);
	close_event(kernel, &open);
	if (change->waking.is_held)
		write_waking(kernel, &change->waking);
}

/* Returns the thread's latest switch-out, whose state is not final yet. */
static Switch *held_switch(RsPerfettoKernel *kernel, Thread *thread)
{
	return thread->out.is_held ? &thread->out : &kernel->cpus[thread->cpu].out;
}

static bool waking_leads_to(const Thread *thread, int64_t time)
{
	return thread->waking.is_held && thread->waking.until >= time;
}

/*
 * Ends the thread's time off CPU at `time`, drawn `delay` later. Writes the switch-out and the
 * wake-up that were held back, with an unknown state if the rows leave a hole.
 */
static void settle(RsPerfettoKernel *kernel, Thread *thread, int64_t time, int64_t delay)
{
	Waking *waking = &thread->waking;

	waking->is_held = waking_leads_to(thread, time);
	if (waking->is_held)
		waking->time += delay;
	if (thread->is_off_cpu) {
		Switch *out = held_switch(kernel, thread);

		/* Perfetto ignores the wake-up of a thread that is runnable. */
		if (thread->known_until < time ||
		    (waking->is_held && rs_state_is_runnable(out->state)))
			out->state = RS_STATE_UNKNOWN;
		out->has_state = true;
		if (waking->is_held && waking->time == out->time) {
			out->waking = *waking;
			out->waking.cpu = out->cpu;
			waking->is_held = false;
		}
	}
	if (thread->out.is_held)
		write_switch(kernel, &thread->out);
	if (waking->is_held)
		write_waking(kernel, waking);
	thread->is_off_cpu = thread->out.is_held = thread->waking.is_held = false;
}

static void complete_switch(RsPerfettoKernel *kernel, Cpu *cpu, Runner next)
{
	cpu->out.next = next;
	if (cpu->out.has_state)
		write_switch(kernel, &cpu->out);
	else
		kernel->threads[cpu->out.prev.task].out = cpu->out;
	cpu->out.is_held = false;
}

static Runner add_runner(RsPerfettoKernel *kernel, const RsActivity *activity)
{
	if (!rs_activity_has_thread(activity))
		return (Runner){ 0 };
	RS_RESERVE(kernel->threads, kernel->thread_capacity, activity->task + 1);
	if (!kernel->threads[activity->task].comm)
		kernel->threads[activity->task].comm = rs_pool_add(
			kernel->pool, g_strdup(activity->comm ? activity->comm : ""), g_free);
	return (Runner){ activity->task, activity->tid, activity->prio };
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
static void start_run(RsPerfettoKernel *kernel, uint16_t number, Runner runner, int64_t time,
		      int64_t delay)
{
	Cpu *cpu = &kernel->cpus[number];
	int64_t start = time + delay;

	if (cpu->out.is_held && cpu->out.time < start)
		complete_switch(kernel, cpu, (Runner){ 0 });
	if (cpu->out.is_held)
		complete_switch(kernel, cpu, runner);
	else
		write_switch(kernel, &(Switch){ .time = start,
						.cpu = number,
						.next = runner,
						.state = RS_STATE_RUNNABLE });
	cpu->last_end = (End){ time, start + 1 };
	cpu->out = (Switch){ .is_held = true,
			     .has_state = true,
			     .time = start + 1,
			     .cpu = number,
			     .prev = runner,
			     .state = RS_STATE_UNKNOWN };
	cpu->awaits_span = false;
}

static void extend_run(Cpu *cpu, int64_t end)
{
	cpu->out.time = MAX(cpu->out.time, end);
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

static void switch_in(RsPerfettoKernel *kernel, uint16_t number, Runner runner, int64_t time)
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

/* The idle task's spans are skipped, since it fills whatever lies between two others. */
static void take_span(RsPerfettoKernel *kernel, const RsActivity *span)
{
	Cpu *cpu = add_cpu(kernel, span->cpu);
	Runner runner = add_runner(kernel, span);
	Thread *thread;

	if (!runner.task)
		return;
	thread = &kernel->threads[runner.task];
	if (cpu->awaits_span && cpu->out.prev.task == runner.task &&
	    cpu->out.prev.tid == runner.tid && cpu->last_end.real == span->start)
		settle(kernel, thread, span->start, 0);
	else
		switch_in(kernel, span->cpu, runner, span->start);
	extend_run(cpu, rs_activity_end(span));
	cpu->out.state = span->state;
	cpu->out.has_state = rs_state_is_dead(span->state);
	note_end(thread, cpu->last_end);
	thread->is_off_cpu = !cpu->out.has_state;
	thread->cpu = span->cpu;
	thread->known_until = cpu->last_end.real;
}

static void take_unknown(RsPerfettoKernel *kernel, const RsActivity *gap)
{
	Cpu *cpu = add_cpu(kernel, gap->cpu);

	if (!gap->duration)
		return;
	start_run(kernel, gap->cpu, (Runner){ .tid = UNKNOWN_TID + gap->cpu }, gap->start,
		  delay_on_cpu(cpu, gap->start));
	extend_run(cpu, rs_activity_end(gap));
}

static void take_time_off_cpu(RsPerfettoKernel *kernel, const RsActivity *interval)
{
	Runner runner = add_runner(kernel, interval);
	Thread *thread = runner.task ? &kernel->threads[runner.task] : NULL;
	uint16_t cpu = interval->has_waker ? interval->waker_cpu : interval->cpu;

	if (!thread)
		return;
	/* A frozen task leaves as R, and only its time off CPU says that it slept. */
	if (thread->is_off_cpu && thread->left_at.real == interval->start &&
	    rs_state_is_runnable(held_switch(kernel, thread)->state) && interval->state &&
	    !rs_state_is_runnable(interval->state))
		held_switch(kernel, thread)->state = interval->state;
	if (thread->known_until == interval->start)
		thread->known_until = rs_activity_end(interval);
	if (interval->kind != RS_ACTIVITY_WAIT || cpu == RS_NO_CPU ||
	    (!interval->has_waker && interval->is_partial && !thread->is_off_cpu))
		return;
	add_cpu(kernel, cpu);
	thread->waking = (Waking){ .is_held = true,
				   .time = interval->start,
				   .until = rs_activity_end(interval),
				   .cpu = cpu,
				   .target_cpu = interval->cpu,
				   .waker_tid = interval->has_waker ? interval->waker_tid : 0,
				   .woken = runner };
	/* A complete wait proves a switch-in, even if the span is unknown or its row comes late. */
	if (!interval->is_partial && interval->cpu != RS_NO_CPU) {
		add_cpu(kernel, interval->cpu);
		switch_in(kernel, interval->cpu, runner, rs_activity_end(interval));
		kernel->cpus[interval->cpu].awaits_span = true;
	}
}

static void write_power(RsPerfettoKernel *kernel, const RsActivity *value, unsigned int field)
{
	OpenEvent open;

	add_cpu(kernel, value->cpu);
	open = open_event(kernel, value->cpu, value->start, 0, field);
	rs_proto_number(open.out, POWER_STATE,
			(uint32_t)(int64_t)CLAMP(value->value, RS_NOT_IDLE, UINT32_MAX));
	rs_proto_number(open.out, POWER_CPU, value->cpu);
	close_event(kernel, &open);
}

void rs_perfetto_kernel_take(RsPerfettoKernel *kernel, const RsActivity *activity)
{
	kernel->end = MAX(kernel->end, rs_activity_end(activity));
	if (activity->kind == RS_ACTIVITY_SPAN)
		take_span(kernel, activity);
	else if (activity->kind == RS_ACTIVITY_WAIT || activity->kind == RS_ACTIVITY_OFF_CPU)
		take_time_off_cpu(kernel, activity);
	else if (activity->kind == RS_ACTIVITY_UNKNOWN)
		take_unknown(kernel, activity);
	else if (activity->kind == RS_ACTIVITY_FREQUENCY)
		write_power(kernel, activity, FTRACE_CPU_FREQUENCY);
	else if (activity->kind == RS_ACTIVITY_IDLE_STATE)
		write_power(kernel, activity, FTRACE_CPU_IDLE);
	else if (activity->kind == RS_ACTIVITY_LOSS && activity->cpu != RS_NO_CPU)
		add_cpu(kernel, activity->cpu)->has_loss = true;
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
			complete_switch(kernel, cpu, (Runner){ 0 });
		if (cpu->events && (cpu->events->len || cpu->has_loss))
			write_bundle(kernel, (uint16_t)i);
	}
}
