// SPDX-License-Identifier: GPL-2.0-or-later
/* The stacks in a history: of samples, stack records, traced calls and sleeping tasks. */
#pragma once

#include "analysis/pass.h"
#include "analysis/stacks/switch_stacks.h"
#include "analysis/why/history_entry.h"

#define RS_KINDS_FOR_HISTORY_STACKS \
	(RS_KINDS_OF_SWITCH_STACK | RS_KINDS_CALL | RS_KIND(RS_EVENT_MAP))

typedef struct RsHistoryStacks RsHistoryStacks;

/* Resolving a stack is costly, so the owner is first asked whether its time matters. */
typedef bool RsMattersFunc(void *data, int64_t start, int64_t end);
typedef void RsStackFunc(void *data, RsHistoryEntry entry);

RsHistoryStacks *rs_history_stacks_new(const RsContext *context, RsStackSet *set,
				       RsMattersFunc *matters, RsStackFunc *take, void *data);
void rs_history_stacks_free(RsHistoryStacks *stacks);

void rs_history_stacks_take(RsHistoryStacks *stacks, RsEvent *event);
void rs_history_stacks_take_span(RsHistoryStacks *stacks, const RsEvent *span);

/* Whether the stack at rest was taken at the switch-out, and is not made of traced calls. */
bool rs_history_stacks_has_switch(const RsHistoryStacks *stacks, RsTaskId task);

/* Where a task that is off its CPU stopped, or 0. */
RsNodeId rs_history_stacks_at_rest(RsHistoryStacks *stacks, RsTaskId task);
