// SPDX-License-Identifier: GPL-2.0-or-later
/* The few delays that a report shows: one for each task, and real-time tasks first. */
#pragma once

#include "analysis/latency/interval.h"
#include "model/tasks.h"

#define RS_FIRST_NORMAL_PRIO 100

/* SCHED_FIFO's 99 is 0 to the kernel, and SCHED_DEADLINE is -1. */
RS_HOT_INLINE bool rs_prio_is_real_time(int16_t prio)
{
	return prio != RS_NO_PRIO && prio < RS_FIRST_NORMAL_PRIO;
}

/* Whether its task is real-time, and not one of the kernel's `migration` threads. */
bool rs_case_is_urgent(const RsCase *found, const RsTasks *tasks);

/* Start it zeroed. */
typedef struct {
	/* Two for each task, since most start out normal and make themselves real-time. */
	RsCase *longest;
	uint32_t capacity;
} RsReportSelection;

void rs_report_selection_clear(RsReportSelection *list);

RS_HOT_INLINE void rs_report_selection_add(RsReportSelection *list, const RsCase *found,
					   int16_t prio)
{
	uint32_t slot = 2 * found->task + rs_prio_is_real_time(prio);
	RsCase *longest;

	RS_RESERVE(list->longest, list->capacity, 2 * found->task + 2);
	longest = &list->longest[slot];
	if (G_UNLIKELY(rs_case_length(found) > rs_case_length(longest))) {
		*longest = *found;
		longest->prio = prio;
	}
}

/* Appends up to `count` RsCase items. */
void rs_report_selection_choose(const RsReportSelection *list, const RsTasks *tasks, uint64_t count,
				GArray *chosen);
