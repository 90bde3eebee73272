// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/machine.h"

#define FIRST_TICK 1000
#define DEVICE_IRQ 5
#define TIMER 0xa0
#define REFILL_TIMER 0xb0
#define THROTTLED_TICKS 2500

static uint64_t machine_time(const Machine *machine)
{
	return (uint64_t)(FIRST_TICK + machine->past->len) * TICK_NS;
}

Machine *machine_new(unsigned int n_cpus, unsigned int seed)
{
	Machine *machine = g_new0(Machine, 1);

	machine->trace = KERNEL_TRACE(.cpus = n_cpus, .layout.big_endian = seed % 3 == 0);
	machine->n_cpus = n_cpus;
	machine->random = g_rand_new_with_seed(seed);
	machine->past = g_array_new(FALSE, FALSE, sizeof(MachineState));
	for (unsigned int cpu = 0; cpu < n_cpus; cpu++)
		emit_tick(machine->trace, cpu, machine_time(machine));
	machine_pass(machine, 1);
	return machine;
}

void machine_free(Machine *machine)
{
	trace_free(machine->trace);
	g_rand_free(machine->random);
	g_array_unref(machine->past);
	g_free(machine);
}

void machine_pass(Machine *machine, unsigned int ticks)
{
	while (ticks--)
		g_array_append_val(machine->past, machine->now);
}

static Interrupt innermost(const CpuState *cpu)
{
	return cpu->hard ? cpu->hard : cpu->in_softirq ? IN_NET_RX : NO_INTERRUPT;
}

static Trace *on_cpu(const Machine *machine, unsigned int number)
{
	const CpuState *cpu = &machine->now.cpus[number];

	machine->trace->flags = (cpu->hard ? IN_HARDIRQ : 0) | (cpu->in_softirq ? IN_SOFTIRQ : 0);
	return machine->trace;
}

static void set_phase(Machine *machine, int tid, TaskState state)
{
	state.reclaims = machine->now.tasks[tid].reclaims;
	state.is_throttled = state.phase == IS_QUEUED && tid && tid <= machine->last_limited;
	machine->now.tasks[tid] = state;
}

void machine_switch(Machine *machine, unsigned int cpu, uint64_t state, int next)
{
	int prev = machine->now.cpus[cpu].task;

	emit_switch(on_cpu(machine, cpu), cpu, machine_time(machine), prev, prev ? state : RUNNABLE,
		    next);
	set_phase(machine, prev,
		  (TaskState){ .phase = state == ASLEEP	 ? IS_ASLEEP :
					state == BLOCKED ? IS_BLOCKED :
							   IS_QUEUED,
			       .cpu = cpu });
	set_phase(machine, next, (TaskState){ .phase = IS_RUNNING, .cpu = cpu });
	machine->now.cpus[cpu].task = next;
	machine_pass(machine, 1);
}

void machine_wake(Machine *machine, unsigned int cpu, int tid, unsigned int target)
{
	Interrupt interrupt = innermost(&machine->now.cpus[cpu]);

	wake_for(on_cpu(machine, cpu), cpu, machine_time(machine), tid, target);
	for (unsigned int tick = machine->past->len; tick-- > 0;) {
		TaskState *then = &g_array_index(machine->past, MachineState, tick).tasks[tid];

		if (then->phase > IS_BLOCKED)
			break;
		then->waker = interrupt ? 0 : machine->now.cpus[cpu].task;
		then->woken_in = interrupt;
	}
	set_phase(machine, tid, (TaskState){ .phase = IS_QUEUED, .cpu = target });
	machine_pass(machine, 1);
}

void machine_enter(Machine *machine, unsigned int cpu, Interrupt interrupt)
{
	Trace *trace = on_cpu(machine, cpu);

	if (interrupt == IN_NET_RX)
		enter_softirq(trace, cpu, machine_time(machine), NET_RX);
	else if (interrupt == IN_DEVICE)
		enter_irq(trace, cpu, machine_time(machine), DEVICE_IRQ, "disk");
	else
		enter_timer(trace, cpu, machine_time(machine), TIMER, 0, "watchdog_fn");
	machine->now.cpus[cpu].in_softirq |= interrupt == IN_NET_RX;
	machine->now.cpus[cpu].hard = interrupt == IN_NET_RX ? NO_INTERRUPT : interrupt;
	machine_pass(machine, 1);
}

void machine_leave(Machine *machine, unsigned int cpu)
{
	CpuState *state = &machine->now.cpus[cpu];
	Trace *trace = on_cpu(machine, cpu);

	if (state->hard == IN_DEVICE)
		leave_irq(trace, cpu, machine_time(machine), DEVICE_IRQ);
	else if (state->hard == IN_TIMER)
		leave_timer(trace, cpu, machine_time(machine), TIMER);
	else
		leave_softirq(trace, cpu, machine_time(machine), NET_RX);
	state->in_softirq &= state->hard != NO_INTERRUPT;
	state->hard = NO_INTERRUPT;
	machine_pass(machine, 1);
}

void machine_toggle_reclaim(Machine *machine, unsigned int cpu)
{
	TaskState *task = &machine->now.tasks[machine->now.cpus[cpu].task];

	if (task->reclaims)
		EMIT(on_cpu(machine, cpu), cpu, machine_time(machine),
		     "mm_vmscan_direct_reclaim_end", NUMBER("nr_reclaimed", 32));
	else
		EMIT(on_cpu(machine, cpu), cpu, machine_time(machine),
		     "mm_vmscan_direct_reclaim_begin", NUMBER("order", 0));
	task->reclaims = !task->reclaims;
	machine_pass(machine, 1);
}

void machine_refill(Machine *machine, unsigned int cpu, const char *function)
{
	enter_timer(on_cpu(machine, cpu), cpu, machine_time(machine), REFILL_TIMER, 0, function);
	machine->now.cpus[cpu].hard = IN_TIMER;
	machine_pass(machine, 1);
	leave_timer(on_cpu(machine, cpu), cpu, machine_time(machine), REFILL_TIMER);
	machine->now.cpus[cpu].hard = NO_INTERRUPT;
	machine->last_limited = 0;
	for (int tid = 1; tid <= MACHINE_TASKS; tid++)
		machine->now.tasks[tid].is_throttled = false;
	machine_pass(machine, 1);
}

static int roll(const Machine *machine, unsigned int sides)
{
	return g_rand_int_range(machine->random, 0, (int)sides);
}

static void migrate(Machine *machine, unsigned int cpu, int tid, unsigned int target)
{
	emit_migration(on_cpu(machine, cpu), cpu, machine_time(machine), tid,
		       machine->now.tasks[tid].cpu, target);
	machine->now.tasks[tid].cpu = target;
	machine_pass(machine, 1);
}

static void step(Machine *machine, int last_tid)
{
	static const uint64_t states[] = { ASLEEP, ASLEEP, BLOCKED, PREEMPTED };
	unsigned int cpu = roll(machine, machine->n_cpus), target = roll(machine, machine->n_cpus);
	const CpuState *state = &machine->now.cpus[cpu];
	int tid = 1 + roll(machine, last_tid), choice = roll(machine, 10);
	const TaskState *task = &machine->now.tasks[tid];

	if (innermost(state) && choice < 6)
		machine_leave(machine, cpu);
	else if (!state->hard && choice == 9)
		machine_enter(machine, cpu,
			      state->in_softirq ? IN_DEVICE + roll(machine, 2) :
						  IN_NET_RX + roll(machine, 3));
	else if (machine->lacks_memory && state->task && !innermost(state) && choice == 8)
		machine_toggle_reclaim(machine, cpu);
	else if (task->is_throttled)
		machine_pass(machine, 1);
	else if (task->phase <= IS_BLOCKED && (state->task || innermost(state)) && choice >= 4)
		machine_wake(machine, cpu, tid, target);
	else if (task->phase == IS_QUEUED && task->cpu == cpu && !innermost(state))
		machine_switch(machine, cpu, states[roll(machine, 4)], tid);
	else if (task->phase == IS_QUEUED && task->cpu != target && choice == 7)
		migrate(machine, cpu, tid, target);
	else if (state->task && !innermost(state) && choice == 0)
		machine_switch(machine, cpu, states[roll(machine, 3)], IDLE);
}

static void take_steps(Machine *machine, unsigned int steps, int last_tid, bool loses_events)
{
	while (steps--) {
		if (loses_events && !roll(machine, 200))
			ring_lose(trace_ring(machine->trace, roll(machine, machine->n_cpus)), 1);
		step(machine, last_tid);
	}
	for (unsigned int cpu = 0; cpu < machine->n_cpus; cpu++)
		while (innermost(&machine->now.cpus[cpu]))
			machine_leave(machine, cpu);
}

/* Gives a CPU to each of these tasks that may run. The one that had it is left in this state. */
static void run_queued(Machine *machine, unsigned int cpu, int last_tid, uint64_t state)
{
	for (int tid = 1; tid <= last_tid; tid++) {
		const TaskState *task = &machine->now.tasks[tid];

		if (task->phase == IS_QUEUED && task->cpu == cpu && !task->is_throttled)
			machine_switch(machine, cpu, state, tid);
	}
}

void machine_play(Machine *machine, unsigned int steps, int last_tid, bool loses_events)
{
	take_steps(machine, steps, last_tid, loses_events);
	for (unsigned int cpu = 0; cpu < machine->n_cpus; cpu++) {
		run_queued(machine, cpu, last_tid, ASLEEP);
		if (machine->now.cpus[cpu].task)
			machine_switch(machine, cpu, ASLEEP, IDLE);
	}
}

void machine_play_throttled(Machine *machine, unsigned int steps, int last_tid, bool loses_events,
			    int last_limited, const char *function)
{
	unsigned int cpu;

	take_steps(machine, steps / 2, last_tid, loses_events);
	/* A task uses up its runtime by running, so none of them is waiting at that moment. */
	for (cpu = 0; cpu < machine->n_cpus; cpu++)
		run_queued(machine, cpu, last_limited, ASLEEP);
	machine->last_limited = last_limited;
	for (cpu = 0; cpu < machine->n_cpus; cpu++)
		if (machine->now.cpus[cpu].task && machine->now.cpus[cpu].task <= last_limited)
			machine_switch(machine, cpu, PREEMPTED, IDLE);
	machine_play(machine, steps / 2, last_tid, loses_events);
	machine_pass(machine, THROTTLED_TICKS);

	/* A task without a limit happens to wait across the expiry too. */
	cpu = roll(machine, machine->n_cpus);
	machine_enter(machine, cpu, IN_DEVICE);
	machine_wake(machine, cpu, last_tid, roll(machine, machine->n_cpus));
	machine_leave(machine, cpu);
	machine_refill(machine, roll(machine, machine->n_cpus), function);
	machine_play(machine, 0, last_tid, false);
}

void machine_blame(const Machine *machine, int tid, uint64_t time, char *cause, size_t size)
{
	const MachineState *state =
		&g_array_index(machine->past, MachineState, time / TICK_NS - FIRST_TICK);
	const TaskState *task = &state->tasks[tid];
	const CpuState *cpu = &state->cpus[task->cpu];

	if (task->phase <= IS_BLOCKED && task->waker)
		machine_blame(machine, task->waker, time, cause, size);
	else if (task->is_throttled)
		g_snprintf(cause, size, "throttled %d", tid);
	else if (task->reclaims &&
		 (task->phase == IS_RUNNING ? !innermost(cpu) : task->woken_in == IN_TIMER))
		g_snprintf(cause, size, "memory %d", tid);
	else if (task->phase <= IS_BLOCKED)
		g_snprintf(cause, size, "%s %d",
			   task->woken_in == IN_TIMER		       ? "timer" :
			   task->phase == IS_BLOCKED && task->woken_in ? "io" :
									 "unknown",
			   tid);
	else if (innermost(cpu))
		g_snprintf(cause, size, "%s -", cpu->hard ? "hardirq" : "softirq");
	else if (!cpu->task)
		g_snprintf(cause, size, "idle -");
	else
		g_snprintf(cause, size, "%s %d", cpu->task == tid ? "running" : "task", cpu->task);
}
