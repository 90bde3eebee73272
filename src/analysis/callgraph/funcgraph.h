// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs function entries with their exits, on a stack for each task, and fills a profile. */
#pragma once

#include "analysis/callgraph/profile.h"
#include "analysis/pass.h"

typedef struct RsCallStack RsCallStack;

typedef struct {
	const RsContext *context;
	RsProfile *profile;
	RsCallStack *stacks; /* for each task */
	uint32_t capacity;
	int64_t undivided; /* sleeps without a wake event */
	uint16_t *sources; /* of each stream */
	bool clips; /* the selection leaves out some times or CPUs */
} RsCallStacks;

void rs_call_stacks_subscribe(RsSubscription *subscription);

void rs_call_stacks_init(RsCallStacks *stacks, const RsContext *context, RsProfile *profile);

void rs_call_stacks_consume(RsCallStacks *stacks, const RsBatch *batch);

/* Closes the calls that are still open, as partial. */
void rs_call_stacks_finish(RsCallStacks *stacks);
