// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Splits delays into causes, in one pass backwards through a history.
 *
 * Who a sleeping task waits for is known only at its wake-up, so going forwards would mean keeping
 * everything. Going backwards, each stretch is met at its end, just when it begins to matter:
 * memory follows the tasks, the CPUs and the delays that overlap, however long those are.
 */
#pragma once

#include "analysis/why/cause_totals.h"
#include "analysis/why/history.h"

typedef struct {
	RsExplanation *explanation;
	RsCase delay;
	bool is_timer; /* it starts when a timer was due */
	/* NULL to fill the explanation in full. Else causes go here, and only the counts there. */
	RsCauseTotals *shared;
} RsWalkOrder;

/* Hands out the delays, the one that ends last first. False after the last. */
typedef bool RsNextOrderFunc(void *data, RsWalkOrder *order);

bool rs_walk(const RsContext *context, RsHistory *history, RsNextOrderFunc *next, void *data,
	     GError **error);

/* The task whose time a delay is followed through. */
static inline RsTaskId rs_case_victim(const RsCase *delay)
{
	return delay->finisher ? delay->finisher : delay->task;
}
