// SPDX-License-Identifier: GPL-2.0-or-later
/* The built-in kinds of latency. */
#include "analysis/latency/case_followers.h"
#include "base/map.h"

#define SWITCHES RS_KIND(RS_EVENT_SWITCH)
#define RULES(...) ((const RsPairRule[]){ __VA_ARGS__, { .end = NULL } })
#define RECORD(what) "trace-cmd record " what " COMMAND"
#define NEEDS_RECORDS(kind, description, record, ...) \
	.need = { "--kind " kind, NULL, { 0 }, description, record, .types = { __VA_ARGS__ } }
#define NEEDS_JOBS(kind) \
	.need = { .command = "--kind " kind, \
		  .groups = { SWITCHES, RS_KINDS_WAKE }, \
		  .events = "hrtimer_start, hrtimer_expire_entry and _exit, sched_waking and " \
			    "sched_switch", \
		  .record = RECORD("-e sched -e timer"), \
		  .types = { "timer:hrtimer_start", "timer:hrtimer_expire_entry" } }

enum {
	DEVICE,
	SECTOR,
	SECTORS,
	OPERATION
};

/*
 * A flush or a passthrough command has no sector: it is issued with 0 and completed with -1, or
 * with either twice. Its first letter tells a flush from the empty write that asked for it, which
 * completes but is never issued.
 */
static RsExtent locate_request(const RsHook *hook, const RsEvent *event)
{
	uint64_t device = rs_hook_digest(hook, DEVICE, 1, event);
	uint64_t sector = (uint64_t)rs_hook_number(hook, SECTOR, event);
	uint32_t sectors = (uint32_t)rs_hook_number(hook, SECTORS, event);
	size_t length;
	const char *letters = rs_hook_text(hook, OPERATION, event, &length);
	bool follows_flush = length > 1 && *letters == 'F';

	if (!sectors || sector == (hook->fields[SECTOR].size == 4 ? UINT32_MAX : UINT64_MAX))
		return (RsExtent){ rs_digest_add_text(device, letters, MIN(length, 1)), UINT64_MAX,
				   0 };
	return (RsExtent){ rs_digest_add_text(device, letters + follows_flush, MIN(length, 1)),
			   sector, sectors };
}

const RsPairRule rs_block_rules[] = {
	{ "block:block_rq_issue", "block:block_rq_complete", "block:block_rq_requeue",
	  .by = { "dev", "sector", "nr_sector", "rwbs" }, .named_by = { "dev", "rwbs" },
	  rs_key_request, .scope = RS_ANYWHERE, .repeat = RS_REPEAT_CONFUSES,
	  .locate = locate_request },
	{ .end = NULL },
};

#define IS_AMONG(name, ...) g_strv_contains((const char *const[]){ __VA_ARGS__, NULL }, name)

static RsKeyTrait trait_of_syscall(const char *name)
{
	if (IS_AMONG(name, "exit", "exit_group"))
		return RS_KEY_EXITS;
	/* Any other call returns before its task dies, even of a signal. */
	if (g_str_has_prefix(name, "syscall "))
		return RS_KEY_MAY_EXIT;
	return IS_AMONG(name, "execve", "execveat") ? RS_KEY_EXECS : RS_KEY_RETURNS;
}

static RsKeyTrait trait_of_function(const char *name)
{
	const char *call = strstr(name, "sys_exit");
	g_autofree char *wrapper = call ? g_strndup(name, (size_t)(call - name)) : NULL;

	if (call && IS_AMONG(call, "sys_exit", "sys_exit_group") &&
	    IS_AMONG(wrapper, "", "__do_", "__se_", "__x64_", "__ia32_", "__arm64_", "__s390x_",
		     "__s390_", "__riscv_"))
		return RS_KEY_EXITS;
	return IS_AMONG(name, "do_exit", "do_group_exit", "do_task_dead", "kthread_exit") ?
		       RS_KEY_EXITS :
		       RS_KEY_RETURNS;
}

/* As dev_printk() names it. A device without a driver, bus or class has only its own name. */
static void name_device(GString *out, const RsKeySource *from)
{
	rs_hook_append_text(out, from->hook, RS_PAIRING_FIELDS, from->event);
	rs_hook_append_text(g_string_append(out, out->len ? " " : ""), from->hook,
			    RS_PAIRING_FIELDS + 1, from->event);
}

const RsLatencyKind rs_latency_kinds[] = {
	{
		.name = "wakeup",
		.title = "Wake-up latency",
		.lead = "waited",
		.trail = "for a CPU after its wake-up at",
		.origin = RS_FROM_WAITS,
	},
	{
		.name = "preempt",
		.title = "Time preempted",
		.lead = "waited",
		.trail = "for a CPU after it was preempted at",
		.origin = RS_FROM_PREEMPTIONS,
		.need = { .command = "--kind preempt",
			  .groups = { SWITCHES },
			  .events = "sched_switch",
			  .record = RS_RECORD_SCHED },
	},
	{
		.name = "sleep",
		.title = "Time asleep or blocked",
		.lead = "slept for",
		.trail = "from",
		.origin = RS_FROM_SLEEPS,
		.need = { .command = "--kind sleep",
			  .groups = { SWITCHES, RS_KINDS_WAKE },
			  .events = "sched_switch, and sched_waking or sched_wakeup",
			  .record = RS_RECORD_SCHED },
	},
	{
		.name = "timer",
		.title = "Timer latency",
		.lead = "ran",
		.trail = "after the timer that woke it was due at",
		.origin = RS_FROM_TIMERS,
		.starts_when_due = true,
		.need = { .command = "--kind timer",
			  .groups = { SWITCHES, RS_KINDS_WAKE },
			  .events =
				  "hrtimer_start, hrtimer_expire_entry and _exit, sched_waking and "
				  "sched_switch",
			  .record = RECORD("-e sched -e timer"),
			  .types = { "timer:hrtimer_start ftrace:timerlat",
				     "timer:hrtimer_expire_entry ftrace:timerlat" } },
	},
	{
		.name = "response",
		.title = "Response time of periodic jobs",
		.lead = "took",
		.trail = "for the job that was due at",
		.origin = RS_FROM_JOBS,
		.starts_when_due = true,
		NEEDS_JOBS("response"),
	},
	{
		.name = "period",
		.title = "Time between periodic jobs",
		.lead = "went",
		.trail = "without a new job after the one that started at",
		.origin = RS_FROM_JOB_STARTS,
		NEEDS_JOBS("period"),
	},
	{
		.name = "irq",
		.title = "Time in hard interrupts",
		.key_heading = "Interrupt",
		.has_no_task = true,
		.rules = RULES({ "irq:irq_handler_entry", "irq:irq_handler_exit", .by = { "irq" },
				 .named_by = { "irq", "?name" }, rs_key_irq,
				 .scope = RS_SAME_TASK_AND_CPU },
			       { "irq_vectors:*_entry", "irq_vectors:*_exit", .by = { "vector" },
				 .name = rs_key_vector, .scope = RS_SAME_TASK_AND_CPU }),
		NEEDS_RECORDS("irq", "irq_handler_entry and irq_handler_exit, or irq_vectors",
			      RECORD("-i -e irq -e irq_vectors"),
			      "irq:irq_handler_entry irq_vectors:*_entry",
			      "irq:irq_handler_exit irq_vectors:*_exit"),
	},
	{
		.name = "softirq",
		.title = "Time in soft interrupts",
		.key_heading = "Softirq",
		.has_no_task = true,
		.rules = RULES({ "irq:softirq_entry", "irq:softirq_exit", .by = { "vec" },
				 .named_by = { "vec" }, rs_key_softirq,
				 .scope = RS_SAME_TASK_AND_CPU }),
		NEEDS_RECORDS("softirq", "softirq_entry and softirq_exit", RECORD("-e irq"),
			      "irq:softirq_entry", "irq:softirq_exit"),
	},
	{
		.name = "syscall",
		.title = "Time in system calls",
		.key_heading = "System call",
		/*
		 * Calls are not paired by number, because rt_sigreturn and execve can return under
		 * another.
		 */
		.rules = RULES({ "raw_syscalls:sys_enter", "raw_syscalls:sys_exit",
				 .named_by = { "id" }, rs_key_syscall, .trait = trait_of_syscall },
			       { "syscalls:sys_enter_*", "syscalls:sys_exit_*",
				 .named_by = { "?__syscall_nr|nr" }, rs_key_syscall,
				 .trait = trait_of_syscall }),
		NEEDS_RECORDS("syscall", "sys_enter and sys_exit", RECORD("-e raw_syscalls"),
			      "raw_syscalls:sys_enter syscalls:sys_enter_*",
			      "raw_syscalls:sys_exit syscalls:sys_exit_*"),
	},
	{
		.name = "block",
		.noun = "request",
		.title = "Block request latency",
		.key_heading = "Device",
		.key_separator = ' ',
		.rules = rs_block_rules,
		NEEDS_RECORDS("block", "block_rq_issue and block_rq_complete", RECORD("-e block"),
			      "block:block_rq_issue", "block:block_rq_complete"),
	},
	{
		.name = "workqueue",
		.noun = "work item",
		.title = "Time in work items",
		.key_heading = "Function",
		.rules = RULES({ "workqueue:workqueue_execute_start",
				 "workqueue:workqueue_execute_end", .by = { "work" },
				 .named_by = { "function" }, rs_key_function }),
		NEEDS_RECORDS("workqueue", "workqueue_execute_start and workqueue_execute_end",
			      RECORD("-e workqueue"), "workqueue:workqueue_execute_start",
			      "workqueue:workqueue_execute_end"),
	},
	{
		.name = "lock",
		.noun = "wait for",
		.title = "Time waiting for locks",
		.key_heading = "Lock",
		.key_separator = ' ',
		/*
		 * A mutex begins again each time that it changes between spinning and sleeping. The
		 * spinlock inside an rt_mutex or a semaphore is its first member, and has its
		 * address.
		 */
		.rules = RULES({ "lock:contention_begin", "lock:contention_end",
				 .by = { "lock_addr" }, .named_by = { "lock_addr", "flags" },
				 rs_key_lock, .repeat = RS_REPEAT_CONTINUES,
				 .is_inner = rs_lock_is_spinlock }),
		NEEDS_RECORDS("lock", "contention_begin and contention_end (since Linux 5.19)",
			      RECORD("-e lock"), "lock:contention_begin", "lock:contention_end"),
	},
	{
		.name = "reclaim",
		.title = "Time reclaiming memory",
		.lead = "spent",
		.trail = "reclaiming memory from",
		.pairs_by_task = true,
		.rules = RULES({ "vmscan:mm_vmscan_direct_reclaim_begin",
				 "vmscan:mm_vmscan_direct_reclaim_end", .scope = RS_SAME_TASK },
			       { "vmscan:mm_vmscan_memcg_reclaim_begin",
				 "vmscan:mm_vmscan_memcg_reclaim_end", .scope = RS_SAME_TASK },
			       { "vmscan:mm_vmscan_node_reclaim_begin",
				 "vmscan:mm_vmscan_node_reclaim_end", .scope = RS_SAME_TASK }),
		NEEDS_RECORDS("reclaim", "the begin and end events of direct or memcg reclaim",
			      RECORD("-e vmscan"), "vmscan:mm_vmscan_*_reclaim_begin",
			      "vmscan:mm_vmscan_*_reclaim_end"),
	},
	{
		.name = "marker",
		.title = "Time between markers",
		.key_heading = "Marker",
		.origin = RS_FROM_MARKS,
		.need = { .command = "--kind marker",
			  .groups = { RS_KIND(RS_EVENT_MARK) | RS_KIND(RS_EVENT_MARKER) },
			  .events = "B|PID|NAME and E, which the program writes to trace_marker",
			  .record = RS_RECORD_SCHED },
	},
	{
		.name = "function",
		.noun = "call of",
		.title = "Time in functions",
		.key_heading = "Function",
		.rules = RULES({ "ftrace:funcgraph_entry ftrace:fgraph_retaddr_entry uftrace:entry",
				 "ftrace:funcgraph_exit uftrace:exit", .by = { "func", "depth" },
				 .named_by = { "func" }, rs_key_function,
				 .scope = RS_SAME_CALL_STACK, .trait = trait_of_function },
			       { NULL, "ftrace:funcgraph_exit", .by = { "calltime", "rettime" },
				 .named_by = { "func" }, rs_key_function, .is_for_thresh = true }),
		.need = { .command = "--kind function",
			  .groups = { RS_KIND(RS_EVENT_CALL_EXIT) },
			  .events = "funcgraph_entry and funcgraph_exit",
			  .record = RS_RECORD_CALLS },
	},
	{
		.name = "process",
		.title = "Time from exec or fork to exit",
		.key_heading = "Process",
		.lead = "took",
		.trail = "from its start at",
		.follower = &rs_process_follower,
		.is_command = true,
		NEEDS_RECORDS("process", "sched_process_exec or _fork, and sched_process_exit",
			      RS_RECORD_SCHED,
			      "sched:sched_process_exec sched:sched_process_fork task:task_newtask "
			      "perf:FORK",
			      "sched:sched_process_exit perf:EXIT"),
	},
	{
		.name = "suspend",
		.noun = "suspend or resume step",
		.title = "Time in suspend and resume",
		.key_heading = "Device or phase",
		.key_separator = ' ',
		.rules = RULES({ "power:device_pm_callback_start", "power:device_pm_callback_end",
				 .by = { "device" }, .named_by = { "?driver", "device" },
				 name_device }),
		.follower = &rs_suspend_phase_follower,
		NEEDS_RECORDS("suspend", "device_pm_callback_start and _end, or suspend_resume",
			      RECORD("-e 'device_pm_callback_*' -e suspend_resume"),
			      "power:device_pm_callback_start power:suspend_resume"),
	},
	{
		.name = "timerlat",
		.title = "Timer latency, as timerlat measured it",
		.key_heading = "Context:CPU",
		.lead = "waited",
		.trail = "after its timer was due at",
		.is_of_tracer = true,
		.starts_when_due = true,
		.key_separator = ':',
		.has_no_task = true,
		.rules = RULES({ NULL, "ftrace:timerlat", .by = { "timer_latency" },
				 .named_by = { "context" }, rs_key_timerlat, .key_has_cpu = true }),
		NEEDS_RECORDS("timerlat", "timerlat", RECORD("-p timerlat -e osnoise -e sched"),
			      "ftrace:timerlat"),
	},
	{
		.name = "osnoise",
		.title = "Noise, as osnoise measured it",
		.key_heading = "Measure:CPU",
		.lead = "lost",
		.trail = "to noise from",
		.is_of_tracer = true,
		.key_separator = ':',
		.has_no_task = true,
		.rules = RULES({ NULL, "ftrace:osnoise", .by = { "noise" },
				 .name = rs_key_period_noise, .key_has_cpu = true,
				 .is_in_microseconds = true },
			       { NULL, "ftrace:osnoise", .by = { "max_sample" },
				 .name = rs_key_longest_noise, .key_has_cpu = true,
				 .is_in_microseconds = true },
			       { NULL, "osnoise:sample_threshold", .by = { "duration" },
				 .name = rs_key_sample_noise, .key_has_cpu = true }),
		NEEDS_RECORDS("osnoise", "osnoise", RECORD("-p osnoise -e osnoise"),
			      "ftrace:osnoise osnoise:sample_threshold"),
	},
	{
		.name = "noise",
		.title = "Noise",
		.key_heading = "Source",
		.key_separator = ' ',
		.has_no_task = true,
		.rules = RULES({ NULL, "osnoise:irq_noise", .by = { "duration" },
				 .named_by = { "vector", "?desc" }, rs_key_irq_noise },
			       { NULL, "osnoise:softirq_noise", .by = { "duration" },
				 .named_by = { "vector" }, rs_key_softirq_noise },
			       { NULL, "osnoise:thread_noise", .by = { "duration" },
				 .named_by = { "comm", "pid" }, rs_key_thread_noise },
			       { NULL, "osnoise:nmi_noise", .by = { "duration" },
				 .name = rs_key_nmi_noise }),
		NEEDS_RECORDS("noise", "irq_noise, softirq_noise, thread_noise or nmi_noise",
			      RECORD("-p osnoise -e osnoise"), "osnoise:*_noise"),
	},
	{
		.name = "hwlat",
		.title = "Hardware latency, as hwlat measured it",
		.key_heading = "On CPU",
		.lead = "lost",
		.trail = "at one stroke, at or before",
		.is_of_tracer = true,
		.has_no_task = true,
		.rules = RULES({ NULL, "ftrace:hwlat", .by = { "duration", "outer_duration" },
				 .name = rs_key_cpu, .key_has_cpu = true,
				 .is_in_microseconds = true, .takes_longer = true }),
		NEEDS_RECORDS("hwlat", "hwlat", RECORD("-p hwlat"), "ftrace:hwlat"),
	},
	{
		.name = "irqsoff",
		.title = "Time with interrupts off",
		.key_heading = "Function",
		.lead = "spent",
		.trail = "in a critical section from",
		.follower = &rs_irqs_off_follower,
		.is_section = true,
		.is_of_tracer = true,
		.need = { .command = "--kind irqsoff",
			  .events = "irq_disable and irq_enable, or the irqsoff tracer's text",
			  .record = RECORD("-e preemptirq"),
			  .types = { "preemptirq:irq_disable", "preemptirq:irq_enable" },
			  .or_sections = 1 << RS_IRQS_OFF },
	},
	{
		.name = "preemptoff",
		.title = "Time with preemption off",
		.key_heading = "Function",
		.lead = "spent",
		.trail = "in a critical section from",
		.follower = &rs_preempt_off_follower,
		.is_section = true,
		.is_of_tracer = true,
		.need = { .command = "--kind preemptoff",
			  .events = "preempt_disable and preempt_enable, or the preemptoff "
				    "tracer's text",
			  .record = RECORD("-e preemptirq"),
			  .types = { "preemptirq:preempt_disable", "preemptirq:preempt_enable" },
			  .or_sections = 1 << RS_PREEMPT_OFF },
	},
	{ .name = NULL },
};
