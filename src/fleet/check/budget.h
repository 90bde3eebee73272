// SPDX-License-Identifier: GPL-2.0-or-later
/* A budget file: rules, each with the limits that some part of a trace must keep. */
#pragma once

#include "analysis/options.h"

typedef enum {
	RS_OF_LATENCY,
	RS_OF_CPU,
	RS_OF_SAMPLES,
	RS_OF_LOSS,
} RsSubject;

typedef enum {
	RS_MAXIMUM,
	RS_PERCENTILE,
	RS_MEAN,
	RS_TOTAL,
} RsStatistic;

typedef struct {
	const char *name;
	RsSubject subject;
	/* These two are for latencies. */
	RsStatistic statistic;
	unsigned int tail; /* how many cases in a thousand may be over the limit */
} RsMetric;

#define RS_ANY_LOSS INT64_MAX

typedef struct {
	const RsMetric *metric;
	int64_t amount; /* nanoseconds, or events */
	double share;
} RsLimit;

typedef struct {
	char *name;
	char *kind, *task, *key; /* the last two may be NULL */
	GArray *limits;
} RsBudgetRule;

/* RsBudgetRule pointers. `question` has the kinds that there are. Every error is one of usage. */
GPtrArray *rs_budget_read(const char *path, const RsQuestion *question, GError **error);

/* The rule's first limit on this, or NULL. */
const RsLimit *rs_rule_limit(const RsBudgetRule *rule, RsSubject subject);
