// SPDX-License-Identifier: GPL-2.0-or-later
/* The user's filters (RsFilter), and what they select in one capture (RsSelection). */
#pragma once

#include "model/tasks.h"

/* Start it zeroed: a NULL member lets everything pass. */
typedef struct {
	GArray *windows;
	bool *cpus; /* RS_MAX_CPUS items */
	GPtrArray *tasks; /* names, globs and tids */
	GArray *pids;
	GPtrArray *instances;
} RsFilter;

void rs_filter_clear(RsFilter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsFilter, rs_filter_clear)

/* These take the text of the options --time, --cpu, --pid, --task and --instance. */
bool rs_filter_add_window(RsFilter *filter, const char *text, GError **error);
bool rs_filter_add_cpus(RsFilter *filter, const char *text, GError **error);
bool rs_filter_add_pids(RsFilter *filter, const char *text, GError **error);
void rs_filter_add_task(RsFilter *filter, const char *pattern);
void rs_filter_add_instance(RsFilter *filter, const char *name);

/* Whether --task and --pid select a task, by what is known of it so far. */
bool rs_filter_has_task(const RsFilter *filter, const RsTasks *tasks, RsTaskId id);

/* Whether a name is the pattern itself, or matches it as a glob. False for NULL. */
bool rs_name_matches(const char *pattern, const char *name);

#define RS_TIME_IS_OUTSIDE \
	"--time lies outside the trace; it takes the trace's own seconds, or " \
	"+1.5s to count from the start"

/* Start it zeroed: that selects everything. */
typedef struct {
	RsWindow *windows; /* sorted and disjoint */
	size_t n_windows;
	bool has_windows;
	const bool *cpus;
	bool *tasks;
	uint32_t n_tasks;
} RsSelection;

void rs_selection_clear(RsSelection *selection);

/* Applies the filter's CPUs and time windows, for a trace that begins at `start`. */
void rs_selection_set_place(RsSelection *selection, const RsFilter *filter, int64_t start);

/* Applies the filter's tasks to those of a finished read. Returns how many match. */
uint32_t rs_selection_set_tasks(RsSelection *selection, const RsFilter *filter,
				const RsTasks *tasks);

/* The first window that ends after `time`, or NULL. */
const RsWindow *rs_selection_window_from(const RsSelection *selection, int64_t time);

/* Whether an interval, with both its ends, touches the time from the first window to the last. */
bool rs_selection_touches(const RsSelection *selection, int64_t start, int64_t end);

/* How much of an interval lies in the windows. */
int64_t rs_selection_overlap_windows(const RsSelection *selection, int64_t from, int64_t to);

static inline int64_t rs_selection_overlap(const RsSelection *selection, int64_t from, int64_t to)
{
	return selection->has_windows ? rs_selection_overlap_windows(selection, from, to) :
					to - from;
}

static inline bool rs_selection_filters(const RsSelection *selection)
{
	return selection->has_windows || selection->cpus || selection->tasks;
}

static inline bool rs_selection_has_time(const RsSelection *selection, int64_t time)
{
	const RsWindow *window;

	if (!selection->has_windows)
		return true;
	window = rs_selection_window_from(selection, time);
	return window && window->from <= time;
}

static inline bool rs_selection_has_cpu(const RsSelection *selection, unsigned int cpu)
{
	return !selection->cpus || (cpu != RS_NO_CPU && selection->cpus[cpu]);
}

static inline bool rs_selection_has_task(const RsSelection *selection, RsTaskId task)
{
	return !selection->tasks || (task < selection->n_tasks && selection->tasks[task]);
}

/* Whether something that happened to an event's task, on its CPU, at `time` is selected. */
static inline bool rs_selection_has(const RsSelection *selection, const RsEvent *event,
				    int64_t time)
{
	return rs_selection_has_task(selection, event->task) &&
	       rs_selection_has_cpu(selection, event->cpu) &&
	       rs_selection_has_time(selection, time);
}
