// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/stack_set.h"

#define DEEPEST_TRACER 16

void rs_stack_set_init(RsStackSet *stacks, const RsSymbols *symbols)
{
	rs_tree_init(&stacks->tree);
	stacks->root = rs_tree_add_root(&stacks->tree, 0);
	stacks->symbols = symbols;
}

void rs_stack_set_clear(RsStackSet *stacks)
{
	rs_tree_clear(&stacks->tree);
}

RsNodeId rs_stack_set_add(RsStackSet *stacks, RsNodeId outer, const RsFunctionId *frames)
{
	size_t count = 0;

	while (frames[count])
		count++;
	while (count--)
		outer = rs_tree_child(&stacks->tree, outer ? outer : stacks->root, frames[count]);
	return outer;
}

static RsNodeId outer_of(const RsStackSet *stacks, RsNodeId stack)
{
	RsNodeId parent = stacks->tree.nodes[stack].parent;

	return parent == stacks->root ? 0 : parent;
}

RsNodeId rs_stack_set_copy(const RsStackSet *stacks, RsNodeId stack, RsCallTree *tree,
			   RsNodeId under)
{
	if (!stack)
		return under;
	under = rs_stack_set_copy(stacks, outer_of(stacks, stack), tree, under);
	return rs_tree_child(tree, under, stacks->tree.nodes[stack].function);
}

static const RsFunction *function_at(const RsStackSet *stacks, RsNodeId stack)
{
	return rs_symbols_get(stacks->symbols, stacks->tree.nodes[stack].function);
}

void rs_stack_set_append_folded(const RsStackSet *stacks, GString *out, RsNodeId stack)
{
	size_t start;

	if (outer_of(stacks, stack)) {
		rs_stack_set_append_folded(stacks, out, outer_of(stacks, stack));
		g_string_append_c(out, ';');
	}
	start = out->len;
	g_strdelimit(g_string_append(out, function_at(stacks, stack)->name)->str + start, ";", ':');
}

/* Every sleep ends in these. */
static bool is_scheduler(const char *name)
{
	return g_str_equal(name, "__schedule") || g_str_equal(name, "schedule");
}

void rs_stack_set_append_brief(const RsStackSet *stacks, GString *out, RsNodeId stack,
			       unsigned int most)
{
	for (unsigned int count = 0; stack && count < most; stack = outer_of(stacks, stack)) {
		const RsFunction *function = function_at(stacks, stack);

		if (!function->is_label &&
		    (count || !outer_of(stacks, stack) || !is_scheduler(function->name)))
			g_string_append_printf(out, "%s%s", count++ ? " < " : "", function->name);
	}
}

static bool is_tracers(const char *name)
{
	static const char *const starts[] = {
		"trace_event_raw_event_",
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
		"ftrace_call",
		"ftrace_regs_call",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (*name == *starts[i] && g_str_has_prefix(name, starts[i]))
			return true;
	return false;
}

const RsFunctionId *rs_skip_tracer_frames(const RsSymbols *symbols, const RsFunctionId *frames)
{
	const RsFunctionId *first = frames;

	for (size_t i = 0; i < DEEPEST_TRACER && frames[i] && frames[i] != symbols->kernel_label;
	     i++)
		if (is_tracers(rs_symbols_get(symbols, frames[i])->name))
			first = frames + i + 1;
	return *first == symbols->kernel_label ? first + 1 : first;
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

const RsFunctionId *rs_find_interrupted_frames(const RsSymbols *symbols, const RsFunctionId *frames)
{
	const RsFunctionId *struck = NULL;

	for (; *frames && *frames != symbols->kernel_label; frames++)
		if (enters_interrupt(rs_symbols_get(symbols, *frames)->name))
			struck = frames + 1;
	return struck && *struck == symbols->kernel_label ? struck + 1 : struck;
}

bool rs_frames_are_schedulers(const RsSymbols *symbols, const RsFunctionId *frames)
{
	static const char *const names[] = {
		"__schedule", "schedule", "try_to_wake_up", "wake_up_new_task", "update_curr",
		"update_se",  NULL
	};

	for (; *frames && *frames != symbols->kernel_label; frames++)
		if (g_strv_contains(names, rs_symbols_get(symbols, *frames)->name))
			return true;
	return false;
}
