// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/diff/significance.h"

#include <glib.h>
#include <math.h>

/* A few runs can agree by luck, so their spread is pooled with this many made-up ones... */
#define PRIOR_RUNS 4
/* ...that have this part of the usual spread. */
#define PRIOR_SPREAD 0.5

void rs_series_add(RsSeries *series, double logarithm, double variance, double scarcity)
{
	double step = logarithm - series->mean;

	series->mean += step / ++series->runs;
	series->squares += step * (logarithm - series->mean);
	series->sampling += variance;
	series->scarcity += scarcity;
}

/* Wallace's approximation of Student's t by a normal deviate. */
static double as_normal(double t, double freedom)
{
	return sqrt(freedom * log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3);
}

double rs_series_chance(const RsSeries *before, const RsSeries *after, double usual_spread)
{
	double difference = fabs(after->mean - before->mean),
	       freedom = before->runs + after->runs - 2;
	double sampling = before->sampling / before->runs / before->runs +
			  after->sampling / after->runs / after->runs;
	double prior = pow(PRIOR_SPREAD * usual_spread, 2), between, deviate;

	if (before->runs == 1 || after->runs == 1)
		sampling = MAX(sampling, before->scarcity / before->runs / before->runs +
						 after->scarcity / after->runs / after->runs);
	if (freedom < 1)
		return erfc(difference / sqrt(sampling + 2 * usual_spread * usual_spread) /
			    G_SQRT2);
	between = (before->squares + after->squares + PRIOR_RUNS * prior) / (freedom + PRIOR_RUNS) *
		  (1.0 / before->runs + 1.0 / after->runs);
	deviate = MIN(as_normal(difference / sqrt(between), freedom + PRIOR_RUNS),
		      sampling > 0 ? difference / sqrt(sampling) : INFINITY);
	return erfc(deviate / G_SQRT2);
}
