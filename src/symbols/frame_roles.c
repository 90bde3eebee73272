// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/frame_roles.h"

#include <glib.h>
#include <stdbool.h>

static bool belongs_to_tracer(const char *name)
{
	static const char *const starts[] = {
		"trace_event_raw_event_",
		"do_trace_event_raw_event_",
		"__traceiter_",
		"perf_trace_",
		"ftrace_raw_event_",
		"trace_event_buffer_",
		"trace_buffer_unlock_commit",
		"event_triggers_",
		"stacktrace_",
		"__trace_stack",
		"__ftrace_trace_stack",
		"ftrace_trace_stack",
		"function_stack_trace_call",
		"function_trace_call",
		"ftrace_stacktrace",
		"function_trace_probe_call",
		"ftrace_ops_list_func",
		"arch_ftrace_ops_list_func",
		"ftrace_ops_assist_func",
		"ftrace_ops_no_ops",
		"ftrace_trampoline",
		"ftrace_call",
		"ftrace_regs_call",
		"ftrace_graph_call",
		"ftrace_common",
		"kprobe_trace_func",
		"kprobe_dispatcher",
		"kprobe_ftrace_handler",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (*name == *starts[i] && g_str_has_prefix(name, starts[i]))
			return true;
	return false;
}

static bool enters_interrupt(const char *name)
{
	static const char *const entries[] = { "asm_common_interrupt",
					       "ret_from_intr",
					       "apic_timer_interrupt",
					       "el1h_64_irq",
					       "el0t_64_irq",
					       "el1_irq",
					       "el0_irq_naked",
					       "__irq_svc",
					       "__irq_usr",
					       "ext_int_handler",
					       "io_int_handler",
					       "decrementer_common_virt",
					       "hardware_interrupt_common_virt",
					       NULL };

	return g_str_has_prefix(name, "asm_sysvec_") || g_strv_contains(entries, name);
}

RsFrameRole rs_frame_role(const char *function)
{
	if (belongs_to_tracer(function))
		return RS_FRAME_TRACER;
	return enters_interrupt(function) ? RS_FRAME_INTERRUPT_ENTRY : RS_FRAME_ORDINARY;
}
