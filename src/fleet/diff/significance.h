// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether two sets of runs differ by more than noise. Documentation/diff.md has the method. */
#pragma once

#include <stdbool.h>

/* One figure over one side's runs, as logarithms. Start it zeroed. */
typedef struct {
	unsigned int runs;
	double mean, squares; /* the sum of the squared deviations from the mean */
	double sampling; /* the sum of the variances that each run's own cases give it */
	double scarcity; /* and of those assumed where a run has too few cases to tell */
} RsSeries;

void rs_series_add(RsSeries *series, double logarithm, double variance, double scarcity);

/*
 * The chance that noise alone makes the means differ this much. `usual_spread` is the standard
 * deviation between runs that is assumed until there are runs to show it.
 */
double rs_series_chance(const RsSeries *before, const RsSeries *after, double usual_spread);
