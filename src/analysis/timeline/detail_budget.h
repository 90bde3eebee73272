// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides where the HTML report keeps the most detail: around the delays that `why` explains. */
#pragma once

#include "analysis/downsample.h"
#include "analysis/why/why.h"
#include "model/interval_set.h"

/* Each zone's share of a downsampler's budget. rs_detail_budget_zone() gives the zones. */
extern const uint8_t rs_detail_budget_claims[RS_ZONES];

/* Start it zeroed, and clear its windows afterwards. */
typedef struct {
	const RsWhy *why;
	RsWindows windows; /* the delays, with margins */
} RsDetailBudget;

/* `why` may be NULL. */
void rs_detail_budget_init(RsDetailBudget *detail_budget, const RsWhy *why);

/* The zone of an interval. One with no CPU or task belongs to any delay that it overlaps. */
RsDetailLevel rs_detail_budget_zone(const RsDetailBudget *detail_budget, RsWindow time,
				    uint16_t cpu, RsTaskId task);

#define RS_MOST_ACTORS 13

/* The victim, its wakers and the largest causes. Some may be 0, or repeated. */
unsigned int rs_list_actors(const RsExplanation *explanation, RsTaskId actors[RS_MOST_ACTORS]);
