// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An even sample of stacks, of a bounded size, from a trace of any length. It picks a stack at each
 * multiple of a period of weight. With too many, it drops every other and doubles the period.
 */
#pragma once

#include "analysis/stacks/call_tree.h"
#include "base/pool.h"

typedef struct {
	int64_t time;
	RsNodeId node;
	RsTaskId task;
	uint16_t cpu;
	uint16_t depth;
} RsPick;

typedef struct {
	RsPool *pool;
	RsSymbols *symbols;
	uint64_t budget, cost; /* in stack frames, and a few more for each pick */
	RsCallTree tree;
	RsNodeId root;
	GArray *picks;
	uint64_t period, until_next;
	int rank; /* of the kind of record that the picks are from */
	uint32_t origin; /* its source and type, where weights of different types do not mix */
	struct RsOpenCalls *calls; /* for each task */
	uint32_t task_capacity;
} RsCallSampler;

void rs_call_sampler_init(RsCallSampler *sampler, RsPool *pool, RsSymbols *symbols,
			  uint64_t budget);

/*
 * Takes any event. Traced calls weigh their time, and outrank the plain function tracer, which
 * outranks the stacks of tracepoints.
 */
void rs_call_sampler_take(RsCallSampler *sampler, const RsEvent *event);
