// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/kernel_events.h"

#define REQUEST "unsigned int dev;unsigned long long sector;unsigned int nr_sector;char rwbs[8]"
#define LOCAL_TIMER 236

Trace *kernel_trace_new(const TraceConfig *config)
{
	static const char *const formats[][3] = {
		{ "irq", "irq_handler_entry", "int irq;__data_loc char[] name" },
		{ "irq", "irq_handler_exit", "int irq;int ret" },
		{ "irq", "softirq_entry", "unsigned int vec" },
		{ "irq", "softirq_exit", "unsigned int vec" },
		{ "irq_vectors", "local_timer_entry", "int vector" },
		{ "irq_vectors", "local_timer_exit", "int vector" },
		{ "timer", "hrtimer_start",
		  "unsigned long hrtimer;unsigned long function;long long expires" },
		{ "timer", "hrtimer_expire_entry",
		  "unsigned long hrtimer;long long now;unsigned long function" },
		{ "timer", "hrtimer_expire_exit", "unsigned long hrtimer" },
		{ "sched", "sched_migrate_task",
		  "char comm[16];int pid;int prio;int orig_cpu;int dest_cpu" },
		{ "block", "block_rq_issue", REQUEST },
		{ "block", "block_rq_requeue", REQUEST },
		{ "block", "block_rq_complete", REQUEST },
		{ "vmscan", "mm_vmscan_direct_reclaim_begin", "int order" },
		{ "vmscan", "mm_vmscan_direct_reclaim_end", "unsigned long nr_reclaimed" },
		{ "power", "cpu_idle", "unsigned int state;unsigned int cpu_id" },
		{ "ftrace", "print", "unsigned long ip;char buf[64]" },
	};
	Trace *trace = trace_new(config);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		trace_define(trace, formats[i][0], formats[i][1], formats[i][2], NULL);
	return trace;
}

void enter_irq(Trace *trace, unsigned int cpu, uint64_t time, int irq, const char *name)
{
	trace->flags |= IN_HARDIRQ;
	EMIT(trace, cpu, time, "irq_handler_entry", NUMBER("irq", irq), TEXT("name", name));
}

void leave_irq(Trace *trace, unsigned int cpu, uint64_t time, int irq)
{
	EMIT(trace, cpu, time, "irq_handler_exit", NUMBER("irq", irq), NUMBER("ret", 1));
	trace->flags &= ~IN_HARDIRQ;
}

void enter_softirq(Trace *trace, unsigned int cpu, uint64_t time, int vector)
{
	trace->flags |= IN_SOFTIRQ;
	EMIT(trace, cpu, time, "softirq_entry", NUMBER("vec", vector));
}

void leave_softirq(Trace *trace, unsigned int cpu, uint64_t time, int vector)
{
	EMIT(trace, cpu, time, "softirq_exit", NUMBER("vec", vector));
	trace->flags &= ~IN_SOFTIRQ;
}

void arm_timer(Trace *trace, unsigned int cpu, uint64_t time, uint64_t timer, uint64_t expires)
{
	EMIT(trace, cpu, time, "hrtimer_start", NUMBER("hrtimer", timer),
	     NUMBER("expires", expires));
}

void enter_timer(Trace *trace, unsigned int cpu, uint64_t time, uint64_t timer, uint64_t now,
		 const char *function)
{
	trace->flags |= IN_HARDIRQ;
	EMIT(trace, cpu, time, "local_timer_entry", NUMBER("vector", LOCAL_TIMER));
	EMIT(trace, cpu, time, "hrtimer_expire_entry", NUMBER("hrtimer", timer), NUMBER("now", now),
	     NUMBER("function", trace_address(trace, function)));
}

void leave_timer(Trace *trace, unsigned int cpu, uint64_t time, uint64_t timer)
{
	EMIT(trace, cpu, time, "hrtimer_expire_exit", NUMBER("hrtimer", timer));
	EMIT(trace, cpu, time, "local_timer_exit", NUMBER("vector", LOCAL_TIMER));
	trace->flags &= ~IN_HARDIRQ;
}

void wake_for(Trace *trace, unsigned int cpu, uint64_t time, int tid, unsigned int target)
{
	for (size_t i = 0; i < 2; i++)
		EMIT(trace, cpu, time, i ? "sched_wakeup" : "sched_waking",
		     TEXT("comm", trace_name(trace, tid)), NUMBER("pid", tid),
		     NUMBER("prio", trace_prio(trace, tid)), NUMBER("success", 1),
		     NUMBER("target_cpu", target));
}

void emit_migration(Trace *trace, unsigned int cpu, uint64_t time, int tid, unsigned int from,
		    unsigned int to)
{
	EMIT(trace, cpu, time, "sched_migrate_task", NUMBER("pid", tid), NUMBER("orig_cpu", from),
	     NUMBER("dest_cpu", to));
}

void emit_request(Trace *trace, unsigned int cpu, uint64_t time, const char *step,
		  const char *letters, uint64_t sector, unsigned int sectors)
{
	g_autofree char *event = g_strconcat("block_rq_", step, NULL);

	EMIT(trace, cpu, time, event, NUMBER("dev", DISK), NUMBER("sector", sector),
	     NUMBER("nr_sector", sectors), TEXT("rwbs", letters));
}

void emit_marker(Trace *trace, unsigned int cpu, uint64_t time, const char *text)
{
	EMIT(trace, cpu, time, "print", TEXT("buf", text));
}
