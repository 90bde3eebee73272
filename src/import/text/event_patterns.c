// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/text/event_patterns.h"

#include <glib.h>
#include <string.h>

#define MOST_WRONG 2 /* characters of a garbled name */

/* clang-format off */
#define SWITCH_FIELDS \
	"prev_comm:s? prev_pid:t prev_prio:d prev_state:S next_comm:s next_pid:t next_prio:d"
#define PREVIOUS \
	"prev_comm={prev_comm} prev_pid={prev_pid} prev_prio={prev_prio} prev_state={prev_state}"
#define NEXT "next_comm={next_comm} next_pid={next_pid} next_prio={next_prio}"
#define SHORT_PREVIOUS "{prev_comm}:{prev_pid} [{prev_prio}]"
#define SHORT_NEXT "{next_comm}:{next_pid} [{next_prio}]"
#define WAKE_FIELDS "comm:s pid:t prio:d success:d? target_cpu:d?"
#define WAKE_PATTERNS \
	{ "comm={comm} pid={pid} prio={prio} target_cpu={target_cpu}", \
	  "comm={comm} pid={pid} prio={prio} success={success} target_cpu={target_cpu}", \
	  "{comm}:{pid} [{prio}] CPU:{target_cpu}", \
	  "{comm}:{pid} [{prio}] success={success} CPU:{target_cpu}", \
	  "{comm}:{pid} [{prio}]{}CPU:{target_cpu}", \
	  "task {comm}:{pid} [{prio}] success={success}" }
#define SOFTIRQ "vec:d", { "vec={vec}", "softirq={vec}" }
#define REQUEST "dev:D sector:d nr_sector:d rwbs:s bytes:d", \
	{ "{dev} {rwbs} {bytes} ({}) {sector} + {nr_sector}" }
#define ANSWER "dev:D sector:d nr_sector:d rwbs:s error:d?", \
	{ "{dev} {rwbs} ({}) {sector} + {nr_sector} {}[{error}]" }
#define WORK "work:p function:f?", { "work struct {work}: function {function}", "work struct {work}" }
#define CALLBACK "{parent}, {pm_ops}[{event}]"
#define SECTION "caller:f? parent:f? caller_offs:d? parent_offs:d?", { NULL }
#define SINCE "start {} duration {duration} ns"

static const RsEventPattern known_events[] = {
	{ "sched", "sched_switch", SWITCH_FIELDS,
	  { PREVIOUS " ==> " NEXT,
	    PREVIOUS " " NEXT,
	    "task " SHORT_PREVIOUS " ({prev_state}) ==> " SHORT_NEXT,
	    SHORT_PREVIOUS " {prev_state} ==> " SHORT_NEXT,
	    "{prev_pid}:{prev_prio}:{prev_state} ==> {next_pid}:{next_prio}: {next_comm}" } },
	{ "sched", "sched_waking", WAKE_FIELDS, WAKE_PATTERNS },
	{ "sched", "sched_wakeup", WAKE_FIELDS, WAKE_PATTERNS },
	{ "sched", "sched_wakeup_new", WAKE_FIELDS, WAKE_PATTERNS },
	{ "sched", "sched_migrate_task", "comm:s pid:t prio:d orig_cpu:d dest_cpu:d",
	  { "comm={comm} pid={pid} prio={prio} orig_cpu={orig_cpu} dest_cpu={dest_cpu}" } },
	{ "sched", "sched_process_fork", "parent_comm:s parent_pid:t child_comm:s child_pid:t",
	  { "comm={parent_comm} pid={parent_pid} child_comm={child_comm} child_pid={child_pid}" } },
	{ "sched", "sched_process_exec", "filename:s pid:t old_pid:t?", { NULL } },
	{ "sched", "sched_process_exit", "comm:s pid:t prio:d group_dead:s?",
	  { "comm={comm} pid={pid} prio={prio} group_dead={group_dead}",
	    "comm={comm} pid={pid} prio={prio}" } },
	{ "sched", "sched_blocked_reason", "pid:d iowait:d? io_wait:d? caller:f?", { NULL } },
	{ "task", "task_newtask", "pid:t comm:s clone_flags:x", { NULL } },
	{ "task", "task_rename", "pid:t? oldcomm:s newcomm:s", { NULL } },
	{ "power", "cpu_frequency", "state:d cpu_id:d", { NULL } },
	{ "power", "cpu_idle", "state:d cpu_id:d", { NULL } },
	{ "power", "suspend_resume", "action:s val:d start:B", { "{action}[{val}] {start}" } },
	{ "synthetic", "suspend_resume_minimal", "start:d", { NULL } },
	{ "power", "device_pm_callback_start", "device:s driver:s? parent:s? pm_ops:s? event:s?",
	  { "{driver} {device}, parent: " CALLBACK, "{device}, parent: " CALLBACK } },
	{ "power", "device_pm_callback_end", "device:s driver:s? error:d",
	  { "{driver} {device}, err={error}", "{device}, err={error}" } },
	{ "irq", "irq_handler_entry", "irq:d name:s?", { NULL } },
	{ "irq", "irq_handler_exit", "irq:d", { NULL } },
	{ "irq", "softirq_raise", SOFTIRQ },
	{ "irq", "softirq_entry", SOFTIRQ },
	{ "irq", "softirq_exit", SOFTIRQ },
	{ "csd", "csd_queue_cpu", "cpu:d csd:p", { NULL } },
	{ "csd", "csd_function_entry", "csd:p", { "func={}, csd={csd}" } },
	{ "csd", "csd_function_exit", "csd:p", { "func={}, csd={csd}" } },
	{ "ipi", "ipi_entry", "reason:s", { "({reason})" } },
	{ "ipi", "ipi_exit", "reason:s", { "({reason})" } },
	/* Timers whose addresses are hidden cannot be told apart, so their starts must not count. */
	{ "timer", "hrtimer_start", "hrtimer:x function:f expires:d softexpires:d?", { NULL } },
	{ "timer", "hrtimer_expire_entry", "hrtimer:p now:d function:f?", { NULL } },
	{ "timer", "hrtimer_expire_exit", "hrtimer:p", { NULL } },
	{ "timer", "timer_expire_entry", "timer:p function:f?", { NULL } },
	{ "timer", "timer_expire_exit", "timer:p", { NULL } },
	{ "raw_syscalls", "sys_enter", "id:d", { "NR {id}" } },
	{ "raw_syscalls", "sys_exit", "id:d ret:d", { "NR {id} = {ret}" } },
	{ "block", "block_rq_insert", REQUEST },
	{ "block", "block_rq_issue", REQUEST },
	{ "block", "block_rq_requeue", ANSWER },
	{ "block", "block_rq_complete", ANSWER },
	{ "jbd2", "jbd2_handle_start", "dev:D tid:d", { "dev {dev} tid {tid}" } },
	{ "jbd2", "jbd2_end_commit", "dev:D transaction:d",
	  { "dev {dev} transaction {transaction}" } },
	{ "workqueue", "workqueue_execute_start", WORK },
	{ "workqueue", "workqueue_execute_end", WORK },
	{ "lock", "contention_begin", "lock_addr:p flags:L", { "{lock_addr} (flags={flags})" } },
	{ "lock", "contention_end", "lock_addr:p ret:d", { "{lock_addr} (ret={ret})" } },
	{ "vmscan", "mm_vmscan_memcg_reclaim_end", "nr_reclaimed:d", { NULL } },
	{ "writeback", "balance_dirty_pages", "pause:d", { "{} pause={pause} " } },
	{ "osnoise", "irq_noise", "duration:d desc:s vector:d", { "{desc}:{vector} " SINCE } },
	{ "osnoise", "softirq_noise", "duration:d vector:d", { "{}:{vector} " SINCE } },
	{ "osnoise", "thread_noise", "comm:s duration:d pid:t", { "{comm}:{pid} " SINCE } },
	{ "osnoise", "nmi_noise", "duration:d", { SINCE } },
	{ "osnoise", "sample_threshold", "duration:d interference:d?",
	  { SINCE " interference {interference}", SINCE } },
	{ "preemptirq", "irq_disable", SECTION },
	{ "preemptirq", "irq_enable", SECTION },
	{ "preemptirq", "preempt_disable", SECTION },
	{ "preemptirq", "preempt_enable", SECTION },
	{ "ftrace", "hwlat", "seqnum:d duration:d outer_duration:d",
	  { "#{seqnum} inner/outer(us): {duration}/{outer_duration}",
	    "#{seqnum} inner/outer(us):{duration}/{outer_duration}",
	    "cnt:{seqnum} {}inner:{duration} outer:{outer_duration}" } },
	{ "ftrace", "timerlat", "seqnum:d context:C timer_latency:d",
	  { "#{seqnum} context {context} timer_latency {timer_latency}",
	    "seq:{seqnum} context:{context} timer_latency:{timer_latency}" } },
	{ "ftrace", "osnoise", "noise:d max_sample:d runtime:d?",
	  { "noise:{noise} max_sample:{max_sample}", "{runtime} {noise} {} {max_sample}" } },
	{ "ftrace", "print", "buf:s", { "ip={} buf={buf}", "{}: {buf}" } },
	{ "ftrace", "function", "ip:f parent_ip:f?",
	  { "ip={ip} parent_ip={parent_ip}", "{ip}{}<-- {parent_ip}", "{ip}{}<-{parent_ip}",
	    "{ip}" } },
	{ "ftrace", "func_repeats", "ip:f parent_ip:f count:d",
	  { "{ip}{}<-{parent_ip}{}(repeats: {count}" } },
	{ "ftrace", "funcgraph_entry", "func:f depth:d", { NULL } },
	{ "ftrace", "funcgraph_exit", "func:f depth:d calltime:d? rettime:d?", { NULL } },
	/* The wake-up tracers write these records themselves. */
	{ "ftrace", "context_switch", SWITCH_FIELDS,
	  { "{prev_pid}:{prev_prio}:{prev_state} ==> [{}] {next_pid}:{next_prio}:{} {next_comm}" } },
	{ "ftrace", "wakeup", WAKE_FIELDS, { "{} + [{target_cpu}] {pid}:{prio}:{} {comm}" } },
};

static const RsEventPattern marker = { "ftrace", "tracing_mark_write", "", { NULL } };
/* clang-format on */

const char rs_event_pattern_states[] =
	"__print_flags(REC->prev_state, \"|\", { 1, \"S\" }, { 2, \"D\" }, { 4, \"T\" }, "
	"{ 8, \"t\" }, { 16, \"X\" }, { 32, \"Z\" }, { 64, \"P\" }, { 128, \"I\" }), "
	"REC->prev_state & 256 ? \"+\" : \"\"";

const RsEventPattern *rs_event_pattern_find(const char *name, const char *text)
{
	static const RsEventPattern vector = {
		"irq_vectors", NULL, "vector:d", { "vector={vector}" }
	};

	for (size_t i = 0; i < G_N_ELEMENTS(known_events); i++)
		if (g_str_equal(known_events[i].name, name))
			return &known_events[i];
	return g_str_has_prefix(text, "vector=") && (g_str_has_suffix(name, "_entry") ||
						     g_str_has_suffix(name, "_exit")) ?
		       &vector :
		       NULL;
}

bool rs_event_pattern_starts_with(const char *start)
{
	for (size_t i = 0; i < G_N_ELEMENTS(known_events); i++)
		if (g_str_has_prefix(known_events[i].name, start))
			return true;
	return g_str_has_prefix(marker.name, start);
}

static bool are_alike(const char *one, const char *other)
{
	size_t left = strlen(one), other_left = strlen(other);

	for (; left && *one == *other; left--, other_left--)
		one++, other++;
	for (; left && other_left && one[left - 1] == other[other_left - 1]; left--)
		other_left--;
	return MAX(left, other_left) <= MOST_WRONG;
}

const RsEventPattern *rs_event_pattern_next_alike(const char *name, const RsEventPattern *after)
{
	/* These are real events, not a garbled sched_process_exit or jbd2_handle_start. */
	if (after == &marker || g_str_equal(name, "sched_process_wait") ||
	    g_str_equal(name, "jbd2_handle_stats"))
		return NULL;
	/* The tracers' own records are left out: their names are short, and most text fits them. */
	for (after = after ? after + 1 : known_events;
	     after < known_events + G_N_ELEMENTS(known_events); after++)
		if (!g_str_equal(after->system, "ftrace") && are_alike(name, after->name))
			return after;
	return are_alike(name, marker.name) ? &marker : NULL;
}

const char *rs_event_pattern_guess_system(const char *name)
{
	static const char *const prefixes[][2] = {
		{ "sched_", "sched" },
		{ "hrtimer_", "timer" },
		{ "timer_", "timer" },
		{ "block_", "block" },
		{ "workqueue_", "workqueue" },
		{ "ipi_", "ipi" },
		{ "sys_enter_", "syscalls" },
		{ "sys_exit_", "syscalls" },
		{ "signal_", "signal" },
		{ "ext4_", "ext4" },
		{ "f2fs_", "f2fs" },
		{ "rcu_", "rcu" },
		{ "binder_", "binder" },
		{ "cpu_frequency", "power" },
		{ "bprint", "ftrace" },
		{ "bputs", "ftrace" },
		{ "hwlat", "ftrace" },
		{ "kernel_stack", "ftrace" },
		{ "user_stack", "ftrace" },
		{ "mm_vmscan_", "vmscan" },
		{ "mm_compaction_", "compaction" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(name, prefixes[i][0]))
			return prefixes[i][1];
	return NULL;
}
