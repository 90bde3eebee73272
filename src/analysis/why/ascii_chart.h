// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The text chart of a delay: a lane for each CPU involved, with a letter for what had most of each
 * cell.
 */
#pragma once

#include "analysis/why/explanation.h"
#include "analysis/why/history.h"

#define RS_LANE_LENGTH 60
#define RS_MOST_LANES 5
#define RS_MOST_LETTERS 6

/* The tasks in `lettered` are shown as 'a', 'b' and so on. Causes have their own letters. */
#define RS_SIGN_VICTIM '#'
#define RS_SIGN_OTHER '+'

typedef struct {
	const RsExplanation *explanation;
	unsigned int n_lanes, n_lettered;
	uint16_t cpus[RS_MOST_LANES];
	char lanes[RS_MOST_LANES][RS_LANE_LENGTH + 1];
	RsTaskId lettered[RS_MOST_LETTERS];
} RsAsciiChart;

/* Chooses its lanes and letters. `also` is one more CPU to show, or RS_NO_CPU. */
void rs_ascii_chart_plan(RsAsciiChart *chart, const RsExplanation *explanation, uint16_t also);

/* Fills the lanes of planned charts, which must be sorted with the latest end first. */
bool rs_ascii_charts_draw(RsAsciiChart *const *charts, size_t count, RsHistory *history,
			  unsigned int n_cpus, GError **error);
