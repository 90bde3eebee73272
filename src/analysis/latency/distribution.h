// SPDX-License-Identifier: GPL-2.0-or-later
/* The cases of one kind of latency, added up: by key, by length, over time, and the worst. */
#pragma once

#include "analysis/latency/interval.h"
#include "base/histogram.h"

/* The edges 0, then 1, 2 and 5 times each power of ten that fits. */
#define RS_BANDS (1 + 3 * 19)
#define RS_PERIODS 400

/* Cases whose length has only a bound. */
typedef struct {
	uint64_t count;
	int64_t max, sum;
} RsUnmeasured;

typedef struct {
	RsHistogram histogram;
	int64_t max_at;
	RsUnmeasured excluded; /* with the longest that each could have lasted */
	uint64_t n_open; /* more excluded ones, whose bound is the trace's end */
	int64_t first_open;
	RsUnmeasured unfinished; /* with the shortest that each can have lasted */
	RsTaskId task; /* the task of all the cases, or 0 if there are several */
	int16_t prio;
	bool is_used;
} RsStatistics;

/* The longest of any number of cases. Of equal ones, the earlier stays. */
typedef struct {
	GArray *cases; /* up to twice as many as wanted, in no order until they are sorted */
	uint64_t wanted;
	int64_t to_beat;
} RsWorst;

void rs_worst_init(RsWorst *worst, uint64_t wanted);
void rs_worst_clear(RsWorst *worst);
void rs_worst_add(RsWorst *worst, const RsCase *found);

/* Leaves just the wanted ones, longest first. */
void rs_worst_sort(RsWorst *worst);

typedef struct {
	RsStatistics *keys;
	uint32_t capacity;
	/* The histograms of old keys, which are mostly dead tasks, move to paged arrays. */
	uint32_t n_retired;
	GPtrArray *archives;
	uint16_t *room; /* in the last of them */
	size_t room_left;
	RsStatistics all; /* filled when it is finished */
	uint64_t bands[RS_BANDS];
	uint8_t band_by_bits[64]; /* the band of the smallest length with this many bits */
	RsWorst worst;
	RsWorst worst_unfinished; /* at the finish, just those that outlast every whole case */

	/* The trace's length is not known in advance, so the periods grow tenfold to hold it. */
	RsHistogram *periods; /* NULL unless asked for */
	int64_t origin, period;
} RsDistribution;

void rs_distribution_init(RsDistribution *distribution, uint64_t worst_cases);
void rs_distribution_clear(RsDistribution *distribution);

/* Cases are then also kept by when they start, from this time on. */
void rs_distribution_follow_time(RsDistribution *distribution, int64_t origin);

void rs_distribution_add(RsDistribution *distribution, const RsCase *found);
void rs_distribution_finish(RsDistribution *distribution, int64_t trace_end);

/*
 * Widens the periods to 1, 2 or 5 times a power of ten, so that `most` reach `end`.
 * Returns how many it takes.
 */
unsigned int rs_distribution_fit_periods(RsDistribution *distribution, int64_t end,
					 unsigned int most);

/* INT64_MAX for RS_BANDS. */
int64_t rs_band_edge(unsigned int band);
unsigned int rs_band_of(int64_t length);
