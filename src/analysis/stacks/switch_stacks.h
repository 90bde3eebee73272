// SPDX-License-Identifier: GPL-2.0-or-later
/* Where each task was when it last left a CPU, from the stack that ftrace or perf took then. */
#pragma once

#include "analysis/stacks/stack_table.h"

#define RS_KINDS_OF_SWITCH_STACK (RS_KIND(RS_EVENT_STACK) | RS_KINDS_SAMPLE)

typedef struct {
	RsNodeId last;
	RsNodeId next; /* perf can take it before the switch is recorded */
} RsTaskStacks;

typedef struct {
	RsTaskId task; /* the task that last left this CPU */
	bool has_kernel, has_user;
} RsLeaver;

typedef struct {
	const RsCapture *capture;
	RsStackSet *stacks;
	RsLeaver *cpus;
	RsTaskStacks *tasks;
	uint32_t capacity;
} RsSwitchStacks;

void rs_switch_stacks_init(RsSwitchStacks *switches, const RsCapture *capture, RsStackSet *stacks);
void rs_switch_stacks_clear(RsSwitchStacks *switches);

void rs_switch_stacks_take_span(RsSwitchStacks *switches, const RsEvent *span);

/* Whether a stack record or a sample is that of a switch. It need not be resolved yet. */
bool rs_switch_stacks_claims(const RsSwitchStacks *switches, const RsEvent *event);

/* Adds a stack that rs_switch_stacks_claims() accepted. It must be resolved by now. */
void rs_switch_stacks_add(RsSwitchStacks *switches, const RsEvent *event);

static inline RsNodeId rs_switch_stack_of(const RsSwitchStacks *switches, RsTaskId task)
{
	return task < switches->capacity ? switches->tasks[task].last : 0;
}
