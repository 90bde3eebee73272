// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/filter.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/fail.h"
#include "base/limits.h"
#include "base/paged.h"
#include "base/text.h"
#include "model/capture.h"

typedef struct {
	int64_t time;
	bool from_start;
} Bound;

typedef struct {
	Bound from, to;
} WindowSpec;

void rs_filter_clear(RsFilter *filter)
{
	g_clear_pointer(&filter->windows, g_array_unref);
	g_clear_pointer(&filter->cpus, g_free);
	g_clear_pointer(&filter->tasks, g_ptr_array_unref);
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->instances, g_ptr_array_unref);
}

static bool parse_bound(const char *text, int64_t when_empty, Bound *bound)
{
	*bound = (Bound){ .time = when_empty, .from_start = *text == '+' };
	return !*text ||
	       (rs_parse_duration(text + bound->from_start, RS_NS_PER_SECOND, &bound->time) &&
		bound->time < RS_MAX_TIME);
}

bool rs_filter_add_window(RsFilter *filter, const char *text, GError **error)
{
	g_auto(GStrv) bounds = g_strsplit(text, ",", 0);
	WindowSpec spec;

	if (g_strv_length(bounds) != 2 ||
	    !parse_bound(g_strstrip(bounds[0]), RS_BEFORE_ALL_TIME, &spec.from) ||
	    !parse_bound(g_strstrip(bounds[1]), RS_AFTER_ALL_TIME, &spec.to))
		return rs_fail(error, RS_ERROR_USAGE,
			       "--time takes FROM,TO, such as 11.5,11.7 or +200ms,+1.5s, not '%s'",
			       text);
	if (spec.from.from_start == spec.to.from_start && spec.from.time >= spec.to.time)
		return rs_fail(error, RS_ERROR_USAGE, "--time %s does not end after it starts",
			       text);
	if (!filter->windows)
		filter->windows = g_array_new(FALSE, FALSE, sizeof(WindowSpec));
	g_array_append_val(filter->windows, spec);
	return true;
}

static bool parse_number(const char *text, guint64 max, guint64 *number)
{
	return g_ascii_string_to_unsigned(text, 10, 0, max, number, NULL);
}

bool rs_filter_add_cpus(RsFilter *filter, const char *text, GError **error)
{
	g_auto(GStrv) ranges = g_strsplit(text, ",", 0);
	bool valid = *ranges != NULL;

	if (!filter->cpus)
		filter->cpus = g_new0(bool, RS_MAX_CPUS);
	for (char **range = ranges; valid && *range; range++) {
		char *dash = strchr(*range, '-');
		guint64 first = 0, last = 0;

		if (dash)
			*dash = '\0';
		valid = parse_number(*range, RS_MAX_CPUS - 1, &first) &&
			parse_number(dash ? dash + 1 : *range, RS_MAX_CPUS - 1, &last) &&
			first <= last;
		while (valid && first <= last)
			filter->cpus[first++] = true;
	}
	return valid ||
	       rs_fail(error, RS_ERROR_USAGE, "--cpu takes a list such as 0,2-3, not '%s'", text);
}

bool rs_filter_add_pids(RsFilter *filter, const char *text, GError **error)
{
	g_auto(GStrv) items = g_strsplit(text, ",", 0);
	bool valid = *items != NULL;

	if (!filter->pids)
		filter->pids = g_array_new(FALSE, FALSE, sizeof(guint64));
	for (char **item = items; valid && *item; item++) {
		guint64 pid = 0;

		valid = parse_number(*item, RS_MAX_TID, &pid);
		g_array_append_val(filter->pids, pid);
	}
	return valid || rs_fail(error, RS_ERROR_USAGE,
				"--pid takes process ids such as 1,42, not '%s'", text);
}

static void add_string(GPtrArray **list, const char *text)
{
	if (!*list)
		*list = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(*list, g_strdup(text));
}

void rs_filter_add_task(RsFilter *filter, const char *pattern)
{
	add_string(&filter->tasks, pattern);
}

void rs_filter_add_instance(RsFilter *filter, const char *name)
{
	add_string(&filter->instances, *name ? name : RS_TOP_INSTANCE);
}

bool rs_name_matches(const char *pattern, const char *name)
{
	return name && (g_str_equal(pattern, name) || !fnmatch(pattern, name, 0));
}

void rs_selection_clear(RsSelection *selection)
{
	g_free(selection->windows);
	g_free(selection->tasks);
	*selection = (RsSelection){ 0 };
}

RS_DEFINE_ORDER(compare_windows, RsWindow, from)

static int64_t resolve(Bound bound, int64_t start)
{
	return bound.from_start ? start + bound.time : bound.time;
}

void rs_selection_set_place(RsSelection *selection, const RsFilter *filter, int64_t start)
{
	RsWindow *windows;
	size_t kept = 0;

	selection->cpus = filter->cpus;
	if (!filter->windows)
		return;

	windows = g_new(RsWindow, filter->windows->len);
	for (unsigned int i = 0; i < filter->windows->len; i++) {
		const WindowSpec *spec = &g_array_index(filter->windows, WindowSpec, i);

		windows[i] = (RsWindow){ resolve(spec->from, start), resolve(spec->to, start) };
	}
	qsort(windows, filter->windows->len, sizeof(*windows), compare_windows);
	for (unsigned int i = 0; i < filter->windows->len; i++) {
		if (kept && windows[i].from <= windows[kept - 1].to)
			windows[kept - 1].to = MAX(windows[kept - 1].to, windows[i].to);
		else if (windows[i].from < windows[i].to)
			windows[kept++] = windows[i];
	}
	selection->windows = windows;
	selection->n_windows = kept;
	selection->has_windows = true;
}

bool rs_filter_has_task(const RsFilter *filter, const RsTasks *tasks, RsTaskId id)
{
	const RsTask *task = &tasks->items[id];
	int32_t pid = rs_task_pid_or_tid(task);
	bool by_pid = !filter->pids, by_task = !filter->tasks;

	for (unsigned int i = 0; !by_pid && i < filter->pids->len; i++)
		by_pid = g_array_index(filter->pids, guint64, i) == (guint64)pid;
	for (unsigned int i = 0; !by_task && i < filter->tasks->len; i++) {
		const char *pattern = filter->tasks->pdata[i];
		guint64 tid;

		by_task = (parse_number(pattern, RS_MAX_TID, &tid) && tid == (guint64)task->tid) ||
			  rs_name_matches(pattern, rs_task_name(tasks, id));
	}
	return by_pid && by_task;
}

uint32_t rs_selection_set_tasks(RsSelection *selection, const RsFilter *filter,
				const RsTasks *tasks)
{
	uint32_t matches = 0;

	selection->n_tasks = tasks->count;
	selection->tasks = g_new0(bool, tasks->count);
	for (RsTaskId id = 1; id < tasks->count; id++) {
		rs_page_out_at(id);
		selection->tasks[id] = rs_filter_has_task(filter, tasks, id);
		matches += selection->tasks[id];
	}
	return matches;
}

const RsWindow *rs_selection_window_from(const RsSelection *selection, int64_t time)
{
	size_t first = RS_BISECT(i, selection->n_windows, selection->windows[i].to > time);

	return first < selection->n_windows ? &selection->windows[first] : NULL;
}

bool rs_selection_touches(const RsSelection *selection, int64_t start, int64_t end)
{
	return !selection->n_windows || (end >= selection->windows[0].from &&
					 start <= selection->windows[selection->n_windows - 1].to);
}

int64_t rs_selection_overlap_windows(const RsSelection *selection, int64_t from, int64_t to)
{
	int64_t sum = 0;

	for (const RsWindow *window = rs_selection_window_from(selection, from);
	     window && window->from < to; window = rs_selection_window_from(selection, window->to))
		sum += MIN(to, window->to) - MAX(from, window->from);
	return sum;
}
