// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A hash table of the intervals that have begun but not ended, keyed by what pairs their records.
 */
#pragma once

#include "base/snapshot.h"
#include "model/event.h"

/* Ends that never come must not make memory grow, so callers drop intervals at this count. */
#define RS_MAX_OPENINGS (1 << 18)

typedef struct {
	uint64_t id;
	int64_t start;
	int64_t value; /* for the caller's use */
	int64_t maybe_end; /* another task's record that ends it if none of its own does, or 0 */
	RsTaskId task;
	uint32_t key;
	uint32_t length; /* of the part of a block request that has not completed */
	uint16_t cpu, stream;
	uint16_t others; /* further intervals that are open with the same id */
	bool is_used, is_ambiguous, is_resumed, is_user_call, is_inner, has_inner, is_exec;
	bool may_exit;
} RsOpenInterval;

/* Start it zeroed. Adding or removing one moves the others. */
typedef struct {
	RsOpenInterval *slots; /* callers skip those without `is_used` */
	uint32_t n_slots, count;
} RsOpenIntervals;

void rs_open_intervals_clear(RsOpenIntervals *openings);

RsOpenInterval *rs_open_intervals_find(const RsOpenIntervals *openings, uint64_t id);

/* The id must be new. Returns it zeroed but for its id. */
RsOpenInterval *rs_open_intervals_add(RsOpenIntervals *openings, uint64_t id);

void rs_open_intervals_remove(RsOpenIntervals *openings, RsOpenInterval *opening);

/* Makes room by removing those that began no later than the mean. `take` may be NULL. */
typedef void RsOpenIntervalFunc(void *data, const RsOpenInterval *opening);
void rs_open_intervals_drop_older(RsOpenIntervals *openings, RsOpenIntervalFunc *take, void *data);

/* Returns the highest task, for the caller to bound, as it must whatever else it indexes with. */
RsTaskId rs_open_intervals_visit(RsOpenIntervals *openings, RsSnapshot *snapshot);
