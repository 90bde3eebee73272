// SPDX-License-Identifier: GPL-2.0-or-later
/* A delay's causes in the order of time, in a bounded number of pieces. */
#pragma once

#include "analysis/downsample.h"
#include "analysis/why/explanation.h"

/* A segment's label has the task that the victim was waiting for, or the victim, and its CPU. */
typedef struct RsCourse {
	RsSheet sheet;
	RsStrip *pieces;
	GArray *causes; /* RsCauseKey items, by a label's `text` */
	RsMap index;
	RsWindow pending;
	RsSegmentLabel pending_label;
} RsCourse;

RsCourse *rs_course_new(uint32_t most_pieces);
void rs_course_free(RsCourse *course);

/* Each piece ends where the one before it started. */
void rs_course_add(RsCourse *course, RsWindow time, RsCauseKey cause, RsTaskId waiter,
		   uint16_t cpu);
void rs_course_finish(RsCourse *course);

static inline RsCauseKey rs_course_cause(const RsCourse *course, const RsSegment *piece)
{
	return g_array_index(course->causes, RsCauseKey, piece->label.text - 1);
}
