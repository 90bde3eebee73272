// SPDX-License-Identifier: GPL-2.0-or-later
/* One call for each kind of record. Those that name no writer come from the CPU's running task. */
#pragma once

#include "support/trace.h"

#define US UINT64_C(1000)
#define MS (1000 * US)
#define SECONDS (1000 * MS)

#define IDLE 0

/* prev_state, since Linux 4.20. */
enum {
	RUNNABLE = 0,
	ASLEEP = 1,
	BLOCKED = 2,
	DEAD = 16,
	ZOMBIE = 32,
	PREEMPTED = 256
};

/* common_flags */
enum {
	IN_HARDIRQ = 0x08,
	IN_SOFTIRQ = 0x10
};

void emit_switch(Trace *trace, unsigned int cpu, uint64_t time, int prev, uint64_t state, int next);
void emit_switch_as(Trace *trace, unsigned int cpu, uint64_t time, int common_pid, int prev,
		    uint64_t state, int next);

/* These wake the task for the CPU that records them. */
void emit_wake(Trace *trace, unsigned int cpu, uint64_t time, const char *event, int tid);
void emit_waking(Trace *trace, unsigned int cpu, uint64_t time, int tid);
void emit_wakeup(Trace *trace, unsigned int cpu, uint64_t time, int tid);

void emit_fork(Trace *trace, unsigned int cpu, uint64_t time, int child);
void emit_exec(Trace *trace, unsigned int cpu, uint64_t time, int new_tid);
void emit_exit(Trace *trace, unsigned int cpu, uint64_t time);
void emit_rename(Trace *trace, unsigned int cpu, uint64_t time, const char *name);

/* An event that no analysis knows, which serves to mark a trace's start or end. */
void emit_tick(Trace *trace, unsigned int cpu, uint64_t time);

void emit_entry(Trace *trace, unsigned int cpu, uint64_t time, const char *function, int depth);
void emit_return(Trace *trace, unsigned int cpu, uint64_t time, const char *function, int depth);

/* An entry and its exit. */
void emit_call(Trace *trace, unsigned int cpu, uint64_t from, uint64_t to, const char *function,
	       int depth);

void emit_function(Trace *trace, unsigned int cpu, uint64_t time, uint64_t ip, uint64_t parent_ip);

/* Innermost first. */
void emit_stack(Trace *trace, unsigned int cpu, uint64_t time, const uint64_t *frames,
		size_t count);

/* An address in the middle of a function. */
static inline uint64_t inside(Trace *trace, const char *function)
{
	return trace_address(trace, function) + 0x20;
}
