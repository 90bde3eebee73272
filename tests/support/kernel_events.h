// SPDX-License-Identifier: GPL-2.0-or-later
/* Records of the rest of the kernel: interrupts, timers, disks and the like. */
#pragma once

#include "support/events.h"

#define DISK (254 << 20 | 16) /* "254,16" */
#define NET_RX 3

/* A trace that also knows these events, as Linux 6.1 has them. */
Trace *kernel_trace_new(const TraceConfig *config);
#define KERNEL_TRACE(...) kernel_trace_new(&(TraceConfig){ __VA_ARGS__ })

/* From the CPU's running task, with the trace's present flags. */
#define EMIT(trace, cpu, time, event, ...) \
	trace_record(trace, cpu, time, (trace)->running[cpu], event, VALUES(__VA_ARGS__))

/* Each entry sets the trace's flags, and its exit takes them back. */
void enter_irq(Trace *trace, unsigned int cpu, uint64_t time, int irq, const char *name);
void leave_irq(Trace *trace, unsigned int cpu, uint64_t time, int irq);
void enter_softirq(Trace *trace, unsigned int cpu, uint64_t time, int vector);
void leave_softirq(Trace *trace, unsigned int cpu, uint64_t time, int vector);

/* In the timer's interrupt. `now` is on the timers' clock, as `expires` is. */
void arm_timer(Trace *trace, unsigned int cpu, uint64_t time, uint64_t timer, uint64_t expires);
void enter_timer(Trace *trace, unsigned int cpu, uint64_t time, uint64_t timer, uint64_t now,
		 const char *function);
void leave_timer(Trace *trace, unsigned int cpu, uint64_t time, uint64_t timer);

/* sched_waking and sched_wakeup at once, for a task that is queued on `target`. */
void wake_for(Trace *trace, unsigned int cpu, uint64_t time, int tid, unsigned int target);
void emit_migration(Trace *trace, unsigned int cpu, uint64_t time, int tid, unsigned int from,
		    unsigned int to);

/* `step` is "issue", "requeue" or "complete". */
void emit_request(Trace *trace, unsigned int cpu, uint64_t time, const char *step,
		  const char *letters, uint64_t sector, unsigned int sectors);
void emit_marker(Trace *trace, unsigned int cpu, uint64_t time, const char *text);
