// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a task left its CPU through sched_yield(), as far as its system calls show. */
#pragma once

#include "analysis/why/follower.h"

typedef enum {
	RS_MAY_HAVE_YIELDED,
	RS_YIELDED,
	RS_DID_NOT_YIELD,
} RsYieldSign;

typedef struct RsYields RsYields;

void rs_yields_subscribe(RsSubscription *subscription);
RsYields *rs_yields_new(const RsHistorySink *sink);
void rs_yields_free(RsYields *yields);
void rs_yields_visit(RsYields *yields, RsSnapshot *snapshot);

/* Takes a picked record or a break. */
void rs_yields_take(RsYields *yields, const RsEvent *event);

/* `run` is the task's latest span. */
RsYieldSign rs_yield_sign(RsYields *yields, RsTaskId task, RsWindow run);
