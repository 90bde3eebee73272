// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/event_table.h"

#include <stdbool.h>

/* clang-format off */
#define WAKE "comm:c pid:i prio:p - target_cpu:n", RS_WAKES, \
	"\"comm=%s pid=%d prio=%d target_cpu=%03d\", REC->comm, REC->pid, REC->prio, REC->target_cpu"
#define TASK "comm:c pid:i prio:p"
#define CLOCK "name:s state:x cpu_id:x"
#define REQUEST "dev:d sector:x nr_sector:u bytes:u rwbs:s comm:c cmd:s"
#define ANSWER "dev:d sector:x nr_sector:u errors:i rwbs:s cmd:s"
#define COMPACTION "zone_start:x migrate_pfn:x free_pfn:x zone_end:x sync:u"
#define DISPLAY_MARKER "pid:i trace_name:s trace_begin:u name:s type:u value:i"
#define EVENT(number, system, name, ...) { number, system, name, .fields = __VA_ARGS__ }

/* By name, the first that matches counts. */
static const RsPerfettoEvent events[] = {
	EVENT(3, "ftrace", "print", "- buf:s", RS_MARKS,
	      "\"tracing_mark_write: %s\", __get_str(buf)"),
	EVENT(437, "ftrace", "funcgraph_entry", "depth:i func:f", .print =
	      "\"--> %ps (%d)\", REC->func, REC->depth"),
	EVENT(438, "ftrace", "funcgraph_exit", "calltime:x depth:i func:f overrun:x rettime:x"),

	/* The old form of a generic event does not say which driver wrote it. */
	EVENT(0, "perfetto", "tracing_mark_write", "", RS_MARKS),
	EVENT(80, "mdss", "tracing_mark_write", "pid:i trace_name:s trace_begin:u", RS_MARKS),
	EVENT(88, "mdss", "mdp_trace_counter", "pid:i counter_name:s value:i"),
	EVENT(331, "systrace", "0", "flag:i name:s pid:i value:l", RS_MARKS),
	EVENT(333, "sde", "tracing_mark_write",
	      "pid:i trace_name:s trace_type:u value:i trace_begin:u", RS_MARKS),
	EVENT(348, "dpu", "tracing_mark_write", DISPLAY_MARKER, RS_MARKS),
	EVENT(349, "g2d", "tracing_mark_write", "pid:i - - name:s type:u value:i", RS_MARKS),
	EVENT(350, "mali", "tracing_mark_write", "name:s pid:i type:u value:i", RS_MARKS),
	EVENT(467, "lwis", "tracing_mark_write", "lwis_name:s type:u pid:i func_name:s value:l",
	      RS_MARKS),
	EVENT(484, "samsung", "tracing_mark_write",
	      "pid:i trace_name:s trace_begin:u trace_type:u value:i", RS_MARKS),
	EVENT(490, "panel", "panel_write_generic", DISPLAY_MARKER, RS_MARKS),

	/* layouts.c adds the print format, which depends on the kernel. */
	EVENT(4, "sched", "sched_switch",
	      "prev_comm:c prev_pid:i prev_prio:p prev_state:l next_comm:c next_pid:i next_prio:p",
	      RS_SWITCHES),
	EVENT(17, "sched", "sched_wakeup", WAKE),
	EVENT(20, "sched", "sched_waking", WAKE),
	EVENT(114, "sched", "sched_wakeup_new", WAKE),
	EVENT(18, "sched", "sched_blocked_reason", "pid:i caller:f io_wait:u"),
	EVENT(19, "sched", "sched_cpu_hotplug", "affected_cpu:i error:i status:i"),
	EVENT(237, "sched", "sched_process_exec", "filename:s pid:t old_pid:t", RS_EXECS),
	EVENT(238, "sched", "sched_process_exit", "comm:c pid:t - prio:p"),
	EVENT(239, "sched", "sched_process_fork", "parent_comm:c parent_pid:t child_comm:c child_pid:i"),
	EVENT(240, "sched", "sched_process_free", TASK),
	EVENT(241, "sched", "sched_process_hang", "comm:c pid:i"),
	EVENT(242, "sched", "sched_process_wait", TASK),
	EVENT(353, "sched", "sched_pi_setprio", "comm:c newprio:i oldprio:i pid:i"),
	EVENT(491, "sched", "sched_migrate_task", TASK " orig_cpu:n dest_cpu:n"),
	EVENT(0, "sched", "sched_*", ""),
	EVENT(235, "task", "task_newtask", "pid:i comm:c clone_flags:x oom_score_adj:i"),
	EVENT(236, "task", "task_rename", "pid:t oldcomm:c newcomm:c oom_score_adj:i", RS_RENAMES),

	EVENT(36, "irq", "irq_handler_entry", "irq:i name:s", RS_ENTERS_HARDIRQ),
	EVENT(37, "irq", "irq_handler_exit", "irq:i ret:i", RS_LEAVES_HARDIRQ),
	EVENT(24, "irq", "softirq_entry", "vec:u", RS_ENTERS_SOFTIRQ),
	EVENT(25, "irq", "softirq_exit", "vec:u", RS_LEAVES_SOFTIRQ),
	EVENT(26, "irq", "softirq_raise", "vec:u"),
	EVENT(0, "irq", "tasklet_*", "tasklet:o func:f"),
	EVENT(21, "ipi", "ipi_entry", "reason:s", RS_ENTERS_HARDIRQ),
	EVENT(22, "ipi", "ipi_exit", "reason:s", RS_LEAVES_HARDIRQ),
	EVENT(23, "ipi", "ipi_raise", "target_cpus:u reason:s"),
	EVENT(0, "ipi", "ipi_send_*", "callback:f"),
	EVENT(0, "csd", "csd_*", "csd:o func:f"),
#define VECTOR(number, name) \
	EVENT(number, "irq_vectors", name "_entry", "vector:i", RS_ENTERS_HARDIRQ), \
	EVENT((number) ? (number) + 1 : 0, "irq_vectors", name "_exit", "vector:i", RS_LEAVES_HARDIRQ)
	VECTOR(559, "local_timer"),
	VECTOR(0, "call_function*"),
	VECTOR(0, "reschedule"),
	VECTOR(0, "irq_work"),
	VECTOR(0, "x86_platform_ipi"),
	VECTOR(0, "*_apic"),

	EVENT(551, "timer", "hrtimer_start", "hrtimer:h function:f expires:l softexpires:l mode:u",
	      RS_ARMS_TIMER),
	EVENT(552, "timer", "hrtimer_cancel", "hrtimer:h", RS_CANCELS_TIMER),
	EVENT(553, "timer", "hrtimer_expire_entry", "hrtimer:h now:l function:f", RS_ENTERS_TIMER),
	EVENT(554, "timer", "hrtimer_expire_exit", "hrtimer:h", RS_LEAVES_TIMER),
	EVENT(0, "timer", "hrtimer_*", "hrtimer:o"),
	EVENT(555, "timer", "timer_start",
	      "timer:o function:f expires:x now:x deferrable:u flags:u bucket_expiry:x"),
	EVENT(556, "timer", "timer_cancel", "timer:o"),
	/* A task runs one of these, or one work item, at a time. */
	EVENT(557, "timer", "timer_expire_entry", "timer:z now:x function:f baseclk:x"),
	EVENT(558, "timer", "timer_expire_exit", "timer:z"),
	EVENT(58, "workqueue", "workqueue_execute_start", "work:z function:f"),
	EVENT(57, "workqueue", "workqueue_execute_end", "work:z function:f"),
	EVENT(56, "workqueue", "workqueue_activate_work", "work:o function:f"),
	EVENT(59, "workqueue", "workqueue_queue_work", "work:o function:f - req_cpu:i cpu:i workqueue:s"),

	EVENT(11, "power", "cpu_frequency", "state:u cpu_id:u"),
	EVENT(12, "power", "cpu_frequency_limits", "min_freq:u max_freq:u cpu_id:u"),
	EVENT(13, "power", "cpu_idle", "state:u cpu_id:u"),
	EVENT(14, "power", "clock_enable", CLOCK),
	EVENT(15, "power", "clock_disable", CLOCK),
	EVENT(16, "power", "clock_set_rate", CLOCK),
	EVENT(113, "power", "suspend_resume", "action:s val:i start:u"),
	EVENT(481, "synthetic", "suspend_resume_minimal", "start:u"),
	EVENT(332, "power", "gpu_frequency", "gpu_id:u state:u"),
	EVENT(404, "power", "wakeup_source_activate", "name:s state:x"),
	EVENT(405, "power", "wakeup_source_deactivate", "name:s state:x"),
	EVENT(504, "power", "device_pm_callback_start", "device:s driver:s parent:s pm_ops:s event:i"),
	EVENT(505, "power", "device_pm_callback_end", "device:s driver:s error:i"),

	EVENT(45, "block", "block_rq_issue", REQUEST),
	EVENT(126, "block", "block_rq_insert", REQUEST),
	EVENT(125, "block", "block_rq_complete", ANSWER " error:i"),
	EVENT(129, "block", "block_rq_requeue", ANSWER),
	EVENT(0, "block", "block_*", "dev:d"),
	EVENT(0, "jbd2", "jbd2_*", "dev:d"),
	EVENT(0, "writeback", "balance_dirty_pages", ""),
	EVENT(0, "writeback", "writeback_*", ""),

	EVENT(329, "raw_syscalls", "sys_enter", "id:l args:a", .print =
	      "\"NR %lld (%llx, %llx, %llx, %llx, %llx, %llx)\", REC->id, REC->args[0], "
	      "REC->args[1], REC->args[2], REC->args[3], REC->args[4], REC->args[5]"),
	EVENT(330, "raw_syscalls", "sys_exit", "id:l ret:l", .print =
	      "\"NR %lld = %lld\", REC->id, REC->ret"),
	EVENT(0, "syscalls", "sys_enter_*", ""),
	EVENT(0, "syscalls", "sys_exit_*", ""),

	EVENT(46, "vmscan", "mm_vmscan_direct_reclaim_begin", "order:i may_writepage:i gfp_flags:u"),
	EVENT(47, "vmscan", "mm_vmscan_direct_reclaim_end", "nr_reclaimed:x"),
	EVENT(48, "vmscan", "mm_vmscan_kswapd_wake", "nid:i order:i zid:i"),
	EVENT(49, "vmscan", "mm_vmscan_kswapd_sleep", "nid:i"),
	EVENT(0, "vmscan", "mm_vmscan_*", ""),
	EVENT(99, "compaction", "mm_compaction_begin", COMPACTION),
	EVENT(103, "compaction", "mm_compaction_end", COMPACTION " status:i"),
	EVENT(0, "exceptions", "page_fault_*", "ip:o"),
	EVENT(0, "mmap_lock", "mmap_lock_*", ""),

	EVENT(50, "binder", "binder_transaction",
	      "debug_id:i target_node:i to_proc:i to_thread:i reply:i code:u flags:u"),
	EVENT(51, "binder", "binder_transaction_received", "debug_id:i"),
	EVENT(52, "binder", "binder_set_priority", "proc:i thread:i old_prio:u new_prio:u desired_prio:u"),
	EVENT(53, "binder", "binder_lock", "tag:s"),
	EVENT(54, "binder", "binder_locked", "tag:s"),
	EVENT(55, "binder", "binder_unlock", "tag:s"),
	EVENT(323, "binder", "binder_transaction_alloc_buf", "data_size:x debug_id:i offsets_size:x"),

	EVENT(0, "lock", "contention_*", "lock_addr:o"),
	EVENT(0, "preemptirq", "irq_disable", ""),
	EVENT(0, "preemptirq", "irq_enable", ""),
	EVENT(0, "preemptirq", "preempt_disable", ""),
	EVENT(0, "preemptirq", "preempt_enable", ""),
	EVENT(0, "osnoise", "*_noise", ""),
	EVENT(0, "osnoise", "sample_threshold", ""),
	EVENT(542, "perfetto", "kprobe_event", "name:s type:i"),
};
/* clang-format on */

const RsPerfettoEvent *rs_perfetto_event_numbered(uint32_t number)
{
	for (size_t i = 0; number && i < G_N_ELEMENTS(events); i++)
		if (events[i].number == number)
			return &events[i];
	return NULL;
}

const RsPerfettoEvent *rs_perfetto_event_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		if (g_pattern_match_simple(events[i].name, name))
			return &events[i];
	return NULL;
}
