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

/* What a stack that rs_switch_stacks_claims() accepted says about its task. */
typedef enum {
	RS_SAYS_NOTHING_NEW,
	RS_IS_NEXT_STACK, /* of the switch-out that comes next */
	RS_IS_LAST_STACK,
	/* These two count only if they have frames. */
	RS_IS_USER_PART, /* of the last stack */
	RS_IS_USER_STACK, /* it replaces the last stack */
} RsSwitchPart;

/* For callers that resolve stacks later. They need no stack set, and use only this and the above.
 */
RsSwitchPart rs_switch_stacks_place(RsSwitchStacks *switches, const RsEvent *event);

/* The frames of a resolved stack of a switch, as a stack of the set; or 0. */
RsNodeId rs_switch_stack_read(RsStackSet *stacks, const RsEvent *event);

/* Adds a stack that rs_switch_stacks_claims() accepted. It must be resolved by now. */
void rs_switch_stacks_add(RsSwitchStacks *switches, const RsEvent *event);

static inline RsNodeId rs_switch_stack_of(const RsSwitchStacks *switches, RsTaskId task)
{
	return task < switches->capacity ? switches->tasks[task].last : 0;
}
