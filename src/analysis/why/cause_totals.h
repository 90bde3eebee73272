// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds up the pieces that a walk finds into an explanation. */
#pragma once

#include "analysis/stacks/stack_table.h"
#include "analysis/why/explanation.h"

typedef struct RsCauseTotals RsCauseTotals;

typedef enum {
	RS_SHARES_OF_CPUS,
	RS_SHARES_OF_IDLE_CPUS,
	RS_SHARES_OF_REQUESTS,
	RS_SHARES_OF_HANDLES,
	RS_SHARES_OF_SITES,
	RS_SHARE_LISTS
} RsShareList;

RsCauseTotals *rs_cause_totals_new(void);

/* Fills the explanation's arrays, and frees the totals. */
void rs_cause_totals_finish(RsCauseTotals *totals, RsStackSet *stacks, RsExplanation *explanation);
void rs_explanation_clear(RsExplanation *explanation);

/* Valid until the next cause is added. */
RsCause *rs_cause_totals_cause(RsCauseTotals *totals, RsCauseKey key);

void rs_cause_totals_stack(RsCauseTotals *totals, const RsCause *cause, RsStackOrigin origin,
			   RsNodeId stack, int64_t weight);

/* Adds a sleep, cut to the delay, to the chain of wakers. Of a wait, only the waker counts. */
void rs_cause_totals_link(RsCauseTotals *totals, const RsHistoryEntry *sleep);

void rs_cause_totals_share(RsCauseTotals *totals, RsShareList list, RsTaskId task, uint32_t place,
			   int64_t amount);
