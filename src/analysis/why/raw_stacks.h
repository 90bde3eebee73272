// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stack with which each task last left its CPU, as the trace has it. It can go into a
 * checkpoint in that form, and is resolved only if the sleep that follows is kept.
 */
#pragma once

#include "analysis/stacks/switch_stacks.h"
#include "tracepoint/match.h"

typedef struct {
	RsSwitchStacks switches;
	RsProbes sizes; /* of kernel stacks */
	struct RsRawTask **tasks; /* NULL for a task without stacks */
	uint32_t capacity;
	bool has_stack_memory; /* which must never reach the cache */
} RsRawStacks;

void rs_raw_stacks_init(RsRawStacks *raw, const RsCapture *capture);
void rs_raw_stacks_clear(RsRawStacks *raw);

/* It fails once a sample has brought a copy of a task's stack memory. */
void rs_raw_stacks_visit(RsRawStacks *raw, RsSnapshot *snapshot);

void rs_raw_stacks_take_span(RsRawStacks *raw, const RsEvent *span);

/* Adds a stack that rs_switch_stacks_claims() accepted. */
void rs_raw_stacks_add(RsRawStacks *raw, const RsEvent *event);

/* The task's last stack, or 0. */
RsNodeId rs_raw_stacks_resolve(const RsRawStacks *raw, RsTaskId id, RsSymbols *symbols,
			       RsStackSet *set);
