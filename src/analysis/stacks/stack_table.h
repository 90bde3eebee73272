// SPDX-License-Identifier: GPL-2.0-or-later
/* Stores each stack once. Its id is the node of its innermost frame, and 0 is no stack. */
#pragma once

#include "analysis/stacks/call_tree.h"

typedef struct {
	RsCallTree tree;
	RsNodeId root;
	const RsSymbols *symbols;
} RsStackSet;

void rs_stack_set_init(RsStackSet *stacks, const RsSymbols *symbols);
void rs_stack_set_clear(RsStackSet *stacks);

/* The stack `outer`, which may be 0, with these frames inside it: innermost first, up to a 0. */
RsNodeId rs_stack_set_add(RsStackSet *stacks, RsNodeId outer, const RsFunctionId *frames);

/* The same stack under a node of another tree. Returns its innermost node there. */
RsNodeId rs_stack_set_copy(const RsStackSet *stacks, RsNodeId stack, RsCallTree *tree,
			   RsNodeId under);

/* Whether a function has one of these names, which spaces divide. ".isra.0" and the like may
 * follow. */
bool rs_function_is_among(const char *function, const char *names);

/* The innermost frame of a stack, which may be 0, that has one of these names; or 0. */
RsNodeId rs_stack_set_find(const RsStackSet *stacks, RsNodeId stack, const char *names);

/* "outer;inner", as a folded stack has it. */
void rs_stack_set_append_folded(const RsStackSet *stacks, GString *out, RsNodeId stack);

/* "inner < outer", for a person: the innermost `most` functions. */
void rs_stack_set_append_brief(const RsStackSet *stacks, GString *out, RsNodeId stack,
			       unsigned int most);
