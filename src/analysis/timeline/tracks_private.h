// SPDX-License-Identifier: GPL-2.0-or-later
/* What tracks.c, which draws the lanes, shares with overview.c. */
#pragma once

#include "analysis/timeline/detail_budget.h"
#include "analysis/timeline/tracks.h"

#define BUSIEST_TASKS 100
#define MOST_NAMED_LANES 64 /* of marks, and of counters */

enum {
	GROUP_OF_EXTENT,
	GROUP_OF_CPUS,
	GROUP_OF_TASKS,
	GROUP_OF_NAMES,
	N_GROUPS
};

typedef enum {
	OVERVIEW, /* the main read, in which every task has lanes */
	DETAIL, /* a second look at what has been taken out of the overview */
	EVERYTHING, /* a second look that starts afresh */
} Stage;

typedef struct {
	int64_t weight;
	RsWindow life; /* around its intervals that touch the extent */
	bool has_life;
	bool is_dropped; /* from the overview */
	bool is_chosen; /* for the page */
} Task;

typedef struct {
	int64_t weight;
	RsTaskId id;
} Candidate;

typedef struct {
	RsLanes lanes;
	Stage stage;
	RsDownsampler downsamplers[N_GROUPS];
	RsMap index; /* of the lanes, by kind and owner */
	unsigned int counts[RS_LANE_KINDS];
	Task *tasks;
	uint32_t task_capacity;
	GArray *dead; /* the candidates that have died and are not dropped */
	bool has_spans;
	int64_t *gap_ends; /* for each buffer */
	RsLane *counters[MOST_NAMED_LANES];
	RsWindow extent;
	RsDetailBudget detail_budget;
	RsWindows redrawn; /* DETAIL draws what starts in these */
	RsWindows lives; /* of the chosen tasks that were dropped, which it draws too */
	uint64_t n_drawn; /* in lanes other than the tasks' */
	RsMap lasting_texts; /* by their addresses */
	uint32_t last_text;
	int64_t unnamed; /* labels whose texts were not kept */
	int64_t unlisted; /* values of counters that have no lane */
} Builder;

static inline int heaviest_first(const void *a, const void *b)
{
	return RS_COMPARE(((const Candidate *)b)->weight, ((const Candidate *)a)->weight);
}

static inline uint64_t lane_key(RsLaneKind kind, RsSegmentLabel owner)
{
	return rs_digest_add((uint64_t)owner.task << 32 | owner.text,
			     (uint32_t)owner.cpu << 8 | kind);
}

static inline bool is_task_lane(RsLaneKind kind)
{
	return kind >= RS_LANE_RUNNING && kind < RS_LANE_MARKS;
}

static inline RsDetailLevel zone_of(const Builder *builder, const RsLane *lane, RsWindow time)
{
	if (!builder->detail_budget.windows.count)
		return 0;
	return rs_detail_budget_zone(&builder->detail_budget, time, lane->owner.cpu,
				     lane->kind < RS_LANE_MARKS ? lane->owner.task : 0);
}

/* Whether what starts then in such a lane is left to the second look. */
static inline bool is_redrawn(const Builder *builder, RsLaneKind kind, RsTaskId task, int64_t start)
{
	return kind == RS_LANE_EXTENT || (is_task_lane(kind) && builder->tasks[task].is_dropped) ||
	       (kind != RS_LANE_COUNTER && rs_windows_meet(&builder->redrawn, start, start));
}

/* Takes each span, wait and time off CPU that the main read has in the extent. */
void rs_overview_weigh(Builder *builder, const RsEvent *interval);

/*
 * Call it once the extent, the tasks and the delays are known. It takes out what the second look
 * will draw. Returns false if that look should draw everything.
 */
bool rs_overview_finish(Builder *builder);

/* Whether the reach may yield something that was taken out. */
bool rs_overview_lacks(const Builder *builder, const RsReach *reach);
