// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/events.h"

static void emit(Trace *trace, unsigned int cpu, uint64_t time, const char *event,
		 const Value *values)
{
	trace_record(trace, cpu, time, trace->running[cpu], event, values);
}

void emit_switch_as(Trace *trace, unsigned int cpu, uint64_t time, int common_pid, int prev,
		    uint64_t state, int next)
{
	trace_record(trace, cpu, time, common_pid, "sched_switch",
		     VALUES(TEXT("prev_comm", trace_name(trace, prev)), NUMBER("prev_pid", prev),
			    NUMBER("prev_prio", trace_prio(trace, prev)),
			    NUMBER("prev_state", state), TEXT("next_comm", trace_name(trace, next)),
			    NUMBER("next_pid", next),
			    NUMBER("next_prio", trace_prio(trace, next))));
	trace->running[cpu] = next;
}

void emit_switch(Trace *trace, unsigned int cpu, uint64_t time, int prev, uint64_t state, int next)
{
	emit_switch_as(trace, cpu, time, prev, prev, state, next);
}

void emit_wake(Trace *trace, unsigned int cpu, uint64_t time, const char *event, int tid)
{
	emit(trace, cpu, time, event,
	     VALUES(TEXT("comm", trace_name(trace, tid)), NUMBER("pid", tid),
		    NUMBER("prio", USUAL_PRIO), NUMBER("success", 1), NUMBER("target_cpu", cpu)));
}

void emit_waking(Trace *trace, unsigned int cpu, uint64_t time, int tid)
{
	emit_wake(trace, cpu, time, "sched_waking", tid);
}

void emit_wakeup(Trace *trace, unsigned int cpu, uint64_t time, int tid)
{
	emit_wake(trace, cpu, time, "sched_wakeup", tid);
}

void emit_fork(Trace *trace, unsigned int cpu, uint64_t time, int child)
{
	int parent = trace->running[cpu];

	emit(trace, cpu, time, "sched_process_fork",
	     VALUES(TEXT("parent_comm", trace_name(trace, parent)), NUMBER("parent_pid", parent),
		    TEXT("child_comm", trace_name(trace, child)), NUMBER("child_pid", child)));
}

void emit_exec(Trace *trace, unsigned int cpu, uint64_t time, int new_tid)
{
	int old_tid = trace->running[cpu];

	trace->running[cpu] = new_tid;
	emit(trace, cpu, time, "sched_process_exec",
	     VALUES(TEXT("filename", "/bin/true"), NUMBER("pid", new_tid),
		    NUMBER("old_pid", old_tid)));
}

void emit_exit(Trace *trace, unsigned int cpu, uint64_t time)
{
	int tid = trace->running[cpu];

	emit(trace, cpu, time, "sched_process_exit",
	     VALUES(TEXT("comm", trace_name(trace, tid)), NUMBER("pid", tid),
		    NUMBER("prio", USUAL_PRIO)));
}

void emit_rename(Trace *trace, unsigned int cpu, uint64_t time, const char *name)
{
	int tid = trace->running[cpu];

	emit(trace, cpu, time, "task_rename",
	     VALUES(NUMBER("pid", tid), TEXT("oldcomm", trace_name(trace, tid)),
		    TEXT("newcomm", name)));
	trace_set_name(trace, tid, name);
}

void emit_tick(Trace *trace, unsigned int cpu, uint64_t time)
{
	emit(trace, cpu, time, "tick", VALUES(NUMBER("number", 1)));
}

void emit_entry(Trace *trace, unsigned int cpu, uint64_t time, const char *function, int depth)
{
	static const uint64_t arguments[] = { 7, 8, 9 };
	bool has_retaddr = trace_format(trace, "fgraph_retaddr_entry") != NULL;

	emit(trace, cpu, time, has_retaddr ? "fgraph_retaddr_entry" : "funcgraph_entry",
	     VALUES(NUMBER("func", trace_address(trace, function)), NUMBER("depth", depth),
		    LONGS("args", arguments, G_N_ELEMENTS(arguments))));
}

/* calltime and rettime stay rubbish: a call lasts from one record's timestamp to the other's. */
void emit_return(Trace *trace, unsigned int cpu, uint64_t time, const char *function, int depth)
{
	emit(trace, cpu, time, "funcgraph_exit",
	     VALUES(NUMBER("func", trace_address(trace, function)), NUMBER("depth", depth),
		    NUMBER("overrun", 0)));
}

void emit_call(Trace *trace, unsigned int cpu, uint64_t from, uint64_t to, const char *function,
	       int depth)
{
	emit_entry(trace, cpu, from, function, depth);
	emit_return(trace, cpu, to, function, depth);
}

void emit_function(Trace *trace, unsigned int cpu, uint64_t time, uint64_t ip, uint64_t parent_ip)
{
	emit(trace, cpu, time, "function",
	     VALUES(NUMBER("ip", ip), NUMBER("parent_ip", parent_ip)));
}

void emit_stack(Trace *trace, unsigned int cpu, uint64_t time, const uint64_t *frames, size_t count)
{
	emit(trace, cpu, time, "kernel_stack",
	     VALUES(NUMBER("size", count), LONGS("caller", frames, count)));
}
