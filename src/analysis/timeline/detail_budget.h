// SPDX-License-Identifier: GPL-2.0-or-later
/* The times, CPUs and tasks that the explained delays make worth the most detail. */
#pragma once

#include "analysis/downsample.h"
#include "analysis/why/why.h"
#include "model/interval_set.h"

/* For a sheet whose zones come from rs_detail_budget_zone(). */
extern const uint8_t rs_detail_budget_claims[RS_ZONES];

/* Start it zeroed. */
typedef struct {
	const RsWhy *why;
	RsWindows windows; /* the delays, with margins */
} RsDetailBudget;

/* `why` may be NULL. */
void rs_detail_budget_init(RsDetailBudget *detail_budget, const RsWhy *why);
void rs_detail_budget_clear(RsDetailBudget *detail_budget);

/* For a stretch of a CPU or of a task. One of neither counts as part of any delay that it meets. */
RsDetailLevel rs_detail_budget_zone(const RsDetailBudget *detail_budget, RsWindow time,
				    uint16_t cpu, RsTaskId task);

#define RS_MOST_ACTORS 13

/* The victim, its wakers and the largest causes. Some may be 0, or repeated. */
unsigned int rs_list_actors(const RsExplanation *explanation, RsTaskId actors[RS_MOST_ACTORS]);
