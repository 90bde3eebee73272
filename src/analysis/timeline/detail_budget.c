// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/timeline/detail_budget.h"

#define LEAST_MARGIN_NS 100000
#define MARGIN_DIVISOR 5
#define ACTORS_OF_A_KIND ((RS_MOST_ACTORS - 1) / 2)

/* The first delays have two zones each, so that a long one takes nothing from a short one. */
enum {
	ZONE_FAR_FROM_DELAYS,
	ZONE_OF_LATER_DELAYS,
	FIRST_OWN_ZONE,
	DELAYS_WITH_ZONES = (RS_ZONES - FIRST_OWN_ZONE) / 2
};

/* One zone of a delay is for what it involves, and one for the rest. The worst delay gets more. */
#define OWN 16, 1
const uint8_t rs_detail_budget_claims[RS_ZONES] = { 16,	 32,  64,  4,	OWN, OWN, OWN, OWN, OWN,
						    OWN, OWN, OWN, OWN, OWN, OWN, OWN, OWN, OWN };

static RsWindow window_of(const RsExplanation *explanation)
{
	int64_t margin = MAX(explanation->length / MARGIN_DIVISOR, LEAST_MARGIN_NS);

	return (RsWindow){ explanation->delay.start - margin, explanation->delay.end + margin };
}

static int ending_first(const void *a, const void *b)
{
	int64_t first = ((const RsWindow *)a)->to, second = ((const RsWindow *)b)->to;

	return RS_COMPARE(first, second);
}

void rs_detail_budget_init(RsDetailBudget *detail_budget, const RsWhy *why)
{
	g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(RsWindow));

	detail_budget->why = why;
	for (unsigned int i = 0; why && i < why->n_delays; i++)
		g_array_append_vals(windows, (RsWindow[]){ window_of(&why->delays[i].explanation) },
				    1);
	g_array_sort(windows, ending_first);
	for (unsigned int i = 0; i < windows->len; i++)
		rs_windows_add(&detail_budget->windows, g_array_index(windows, RsWindow, i).from,
			       g_array_index(windows, RsWindow, i).to);
}

unsigned int rs_list_actors(const RsExplanation *explanation, RsTaskId actors[RS_MOST_ACTORS])
{
	unsigned int count = 0;

	actors[count++] = explanation->victim;
	for (unsigned int i = 0; i < MIN(explanation->chain->len, ACTORS_OF_A_KIND); i++)
		actors[count++] = g_array_index(explanation->chain, RsLink, i).longest.waker;
	for (unsigned int i = 0; i < MIN(explanation->causes->len, ACTORS_OF_A_KIND); i++)
		actors[count++] = rs_explanation_cause(explanation, i)->key.task;
	return count;
}

static bool involves(const RsExplanation *explanation, uint16_t cpu, RsTaskId task)
{
	RsTaskId actors[RS_MOST_ACTORS];

	for (unsigned int i = 0; cpu != RS_NO_CPU && i < explanation->cpus->len; i++)
		if (g_array_index(explanation->cpus, RsShare, i).place == cpu)
			return true;
	for (unsigned int i = task ? rs_list_actors(explanation, actors) : 0; i-- > 0;)
		if (actors[i] == task)
			return true;
	return cpu == RS_NO_CPU && !task;
}

RsDetailLevel rs_detail_budget_zone(const RsDetailBudget *detail_budget, RsWindow time,
				    uint16_t cpu, RsTaskId task)
{
	RsDetailLevel zone = ZONE_OF_LATER_DELAYS;
	int64_t shortest = INT64_MAX;
	bool is_involved = false;

	if (!rs_windows_meet(&detail_budget->windows, time.from, time.to))
		return ZONE_FAR_FROM_DELAYS;
	/* Where delays overlap, the shortest is the most likely to keep all its detail. */
	for (unsigned int i = 0; i < MIN(detail_budget->why->n_delays, DELAYS_WITH_ZONES); i++) {
		const RsExplanation *explanation = &detail_budget->why->delays[i].explanation;
		RsWindow window = window_of(explanation);
		bool is_part;

		if (window.to < time.from || window.from > time.to)
			continue;
		is_part = involves(explanation, cpu, task);
		if (is_part == is_involved ? explanation->length < shortest : is_part) {
			zone = (RsDetailLevel)(FIRST_OWN_ZONE + 2 * i + !is_part);
			shortest = explanation->length;
			is_involved = is_part;
		}
	}
	return zone;
}
