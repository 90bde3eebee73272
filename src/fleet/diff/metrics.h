// SPDX-License-Identifier: GPL-2.0-or-later
/* The figures that `diff` compares, taken from the runs in a store. */
#pragma once

#include "analysis/options.h"
#include "fleet/diff/significance.h"
#include "fleet/sql/sqlite.h"

typedef enum {
	RS_BEFORE,
	RS_AFTER,
	RS_SIDES
} RsSide;

typedef struct {
	const char *name;
	bool is_time; /* or else a share */
	double least_change; /* that counts as large; it is added before the logarithm */
	double usual_spread;
	bool is_zero_if_absent; /* a task that is not there takes no time, but has no latency */
} RsMeasure;

typedef struct {
	const RsMeasure *measure;
	char *kind; /* of a latency; else NULL, or the sampled event */
	char *key;
	RsSeries series[RS_SIDES];
	double first[RS_SIDES]; /* the first run's value, exactly */
	double weight[RS_SIDES]; /* the sum of what turns a change into nanoseconds of a run */
	double doubt[RS_SIDES]; /* the sum of what each run's unmeasured cases could add */
} RsFigure;

/* Whether --kind and --key select this latency. */
bool rs_figures_cover(const RsQuestion *question, const char *kind, const char *key);

/* RsFigure pointers: those that both sides have. With --kind or --key, only latencies. */
GPtrArray *rs_figures_list(const RsQuestion *question, RsDatabase *const stores[RS_SIDES]);

/* The geometric mean of a side's runs. */
double rs_figure_value(const RsFigure *figure, RsSide side);

/* The most that it can be, with what was not measured at its worst. May be infinite. */
double rs_figure_ceiling(const RsFigure *figure, RsSide side);

/* The usual standard deviation of the figure's logarithm between runs of one workload. */
double rs_figure_usual_spread(const RsFigure *figure);
