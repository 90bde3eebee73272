// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A distribution of durations. Count, sum, minimum and maximum are exact. Each power of two has 64
 * buckets, so a percentile is within 0.8%. Merging two gives what one would have held.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start it zeroed. */
typedef struct {
	uint64_t count;
	int64_t sum, min, max;
	/* Most tasks wait a few times: a list of bucket numbers is smaller than counters. */
	union {
		uint16_t few[12]; /* the list, while it has no capacity */
		uint16_t *list;
	};
	uint32_t list_capacity;
	bool is_moved; /* the list lies in memory that the histogram does not own */
	uint64_t **octaves; /* replaces the list when that grows long */
} RsHistogram;

void rs_histogram_clear(RsHistogram *histogram);

/* The value is not negative. */
void rs_histogram_add(RsHistogram *histogram, int64_t value);
void rs_histogram_merge(RsHistogram *into, const RsHistogram *from);

/* How many items its list has on the heap. */
size_t rs_histogram_heap_items(const RsHistogram *histogram);

/* Moves those to `room`, which must outlive it. They return to the heap when it takes a value. */
void rs_histogram_move(RsHistogram *histogram, uint16_t *room);

/* Lists the buckets in ascending order. The minimum and maximum are listed apart, and exactly. */
typedef void RsBucketFunc(void *data, int64_t value, uint64_t count);
void rs_histogram_list(const RsHistogram *histogram, RsBucketFunc *take, void *data);

/* Finds nearest-rank percentiles for ascending `thousandths`. The histogram must not be empty. */
void rs_histogram_percentiles(const RsHistogram *histogram, const unsigned int *thousandths,
			      int64_t *values, size_t count);
