// SPDX-License-Identifier: GPL-2.0-or-later
/* A simulated machine that writes a trace, and remembers what happened at every tick. */
#pragma once

#include "support/kernel_events.h"

#define TICK_NS 1000
#define MACHINE_CPUS 4
#define MACHINE_TASKS 12 /* their tids count from 1 */

typedef enum {
	NO_INTERRUPT,
	IN_NET_RX,
	IN_DEVICE,
	IN_TIMER,
} Interrupt;

typedef struct {
	int task;
	bool in_softirq;
	Interrupt hard;
} CpuState;

typedef struct {
	enum {
		IS_ASLEEP,
		IS_BLOCKED,
		IS_QUEUED,
		IS_RUNNING
	} phase;
	unsigned int cpu;
	/* Of a sleep, once it is over: the task that ended it, or else the interrupt. */
	int waker;
	Interrupt woken_in;
	bool is_throttled; /* it is queued, but may not run */
	bool reclaims;
} TaskState;

typedef struct {
	CpuState cpus[MACHINE_CPUS];
	TaskState tasks[1 + MACHINE_TASKS];
} MachineState;

typedef struct {
	Trace *trace;
	unsigned int n_cpus;
	GRand *random;
	bool lacks_memory; /* in random steps, tasks enter and leave reclaim */
	int last_limited; /* the tasks up to this one have used up their runtime */
	MachineState now;
	GArray *past; /* a state for each tick from the first on; what is done at a tick holds from
			 it */
} Machine;

Machine *machine_new(unsigned int n_cpus, unsigned int seed);
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

void machine_pass(Machine *machine, unsigned int ticks);

/* Each of these takes a tick. `next` may be IDLE, and must otherwise be queued on that CPU. */
void machine_switch(Machine *machine, unsigned int cpu, uint64_t state, int next);
void machine_wake(Machine *machine, unsigned int cpu, int tid, unsigned int target);
void machine_enter(Machine *machine, unsigned int cpu, Interrupt interrupt);
void machine_leave(Machine *machine, unsigned int cpu);
/* The CPU's task enters direct reclaim, or leaves it. */
void machine_toggle_reclaim(Machine *machine, unsigned int cpu);
/* An expiry of a timer with this function, which lets all throttled tasks run again. Two ticks. */
void machine_refill(Machine *machine, unsigned int cpu, const char *function);

/* Random steps among the tasks up to `last_tid`. It ends with no task running or runnable. */
void machine_play(Machine *machine, unsigned int steps, int last_tid, bool loses_events);

/*
 * The same, but the tasks up to `last_limited` are throttled halfway through. They stay so until
 * the others have gone to sleep, the CPUs have idled, and that timer has expired.
 */
void machine_play_throttled(Machine *machine, unsigned int steps, int last_tid, bool loses_events,
			    int last_limited, const char *function);

/* The cause of one tick of a task's delay, as "cause tid", straight from the definition. */
void machine_blame(const Machine *machine, int tid, uint64_t time, char *cause, size_t size);
