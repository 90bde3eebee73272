// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/stacks/stack_table.h"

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
	return *frames ? rs_tree_path(&stacks->tree, outer ? outer : stacks->root, frames) : outer;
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

bool rs_function_is_among(const char *function, const char *names)
{
	size_t length = strcspn(function, ".+ ");

	while (*names) {
		size_t next = strcspn(names, " ");

		if (next == length && !memcmp(names, function, length))
			return true;
		names += next + (names[next] == ' ');
	}
	return false;
}

RsNodeId rs_stack_set_find(const RsStackSet *stacks, RsNodeId stack, const char *names)
{
	while (stack && !rs_function_is_among(function_at(stacks, stack)->name, names))
		stack = outer_of(stacks, stack);
	return stack;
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
