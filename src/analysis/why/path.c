// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/path.h"

#include "base/text.h"

#define MOST_STEPS_IN_BRIEF 12
#define SHORTEST_IN_BRIEF_DIVISOR 30

RsPath *rs_path_new(const RsTasks *tasks, int64_t shortest)
{
	RsPath *path = g_new0(RsPath, 1);

	path->tasks = tasks;
	path->shortest = shortest;
	path->steps = g_array_new(FALSE, FALSE, sizeof(RsPathStep));
	path->shares = g_array_new(FALSE, FALSE, sizeof(RsShare));
	rs_map_init(&path->share_index);
	return path;
}

void rs_path_free(RsPath *path)
{
	g_array_unref(path->steps);
	g_array_unref(path->shares);
	rs_map_clear(&path->share_index);
	g_free(path);
}

static int64_t length_of(const RsPathStep *step)
{
	return step->time.to - step->time.from;
}

static RsPathStep *earliest_step(const RsPath *path)
{
	return path->steps->len ? &g_array_index(path->steps, RsPathStep, path->steps->len - 1) :
				  NULL;
}

/* The time of a name is kept under no task. */
static RsShare *share_of(RsPath *path, RsTaskId task, uint32_t name)
{
	uint64_t key = (uint64_t)task << 32 | name;

	if (!rs_map_find(&path->share_index, key))
		rs_map_add(&path->share_index, key,
			   g_array_append_vals(path->shares, &(RsShare){ task, name, 0 }, 1)->len);
	return &g_array_index(path->shares, RsShare, rs_map_find(&path->share_index, key) - 1);
}

static void cover(RsPathStep *step, const RsPathStep *neighbour)
{
	step->time = step->hops ? (RsWindow){ MIN(step->time.from, neighbour->time.from),
					      MAX(step->time.to, neighbour->time.to) } :
				  neighbour->time;
	step->hops += neighbour->hops;
}

static void add_short(RsPath *path, const RsPathStep *hop)
{
	cover(&path->short_hops, hop);
	if (hop->task)
		share_of(path, hop->task, hop->name)->amount += hop->own;
	if (hop->name)
		share_of(path, 0, hop->name)->amount += hop->own;
}

static void name_short_hops(RsPath *path)
{
	RsPathStep *step = &path->short_hops;

	for (unsigned int i = 0; i < path->shares->len && !step->task; i++) {
		const RsShare *share = &g_array_index(path->shares, RsShare, i);

		if (share->amount > length_of(step) / 2) {
			step->task = share->task;
			step->name = share->place;
			step->own = share->amount;
		}
	}
}

static void add_step(RsPath *path, const RsPathStep *step)
{
	RsPathStep *later = earliest_step(path);

	if (later && step->task && later->task == step->task) {
		cover(later, step);
		later->own += step->own;
	} else {
		g_array_append_vals(path->steps, step, 1);
	}
}

/* `neighbour` takes them in if they are too short for a step. It may be NULL. */
static void settle_short_hops(RsPath *path, RsPathStep *neighbour)
{
	if (!path->short_hops.hops)
		return;
	if (neighbour && length_of(&path->short_hops) < path->shortest) {
		cover(neighbour, &path->short_hops);
		neighbour->own += share_of(path, neighbour->task, neighbour->name)->amount;
	} else {
		name_short_hops(path);
		add_step(path, &path->short_hops);
	}
	path->short_hops = (RsPathStep){ .hops = 0 };
	g_array_set_size(path->shares, 0);
	rs_map_clear(&path->share_index);
	rs_map_init(&path->share_index);
}

static void add_hop(RsPath *path, RsPathStep hop)
{
	if (length_of(&hop) < path->shortest) {
		add_short(path, &hop);
		return;
	}
	settle_short_hops(path, &hop);
	add_step(path, &hop);
}

void rs_path_add(RsPath *path, RsTaskId task, RsWindow time)
{
	if (time.from >= time.to)
		return;
	if (path->hop.task != task) {
		if (path->hop.hops)
			add_hop(path, path->hop);
		path->hop = (RsPathStep){ time, task, path->tasks->items[task].name, .hops = 1 };
	}
	path->hop.time.from = time.from;
	path->hop.own = length_of(&path->hop);
}

void rs_path_finish(RsPath *path)
{
	if (path->hop.hops)
		add_hop(path, path->hop);
	settle_short_hops(path, earliest_step(path));
}

static RsPath *coarsen(const RsPath *path, int64_t shortest)
{
	RsPath *coarse = rs_path_new(path->tasks, shortest);

	for (unsigned int i = 0; i < path->steps->len; i++)
		add_hop(coarse, g_array_index(path->steps, RsPathStep, i));
	rs_path_finish(coarse);
	return coarse;
}

static bool is_of_one_task(const RsPathStep *step)
{
	return step->task && step->own >= length_of(step) - length_of(step) / 4;
}

/* Returns the time that it names. */
static int64_t append_step(const RsPath *path, GString *out, const RsPathStep *step)
{
	const char *name = rs_names_get(path->tasks->names, step->name);

	if (is_of_one_task(step)) {
		g_string_append_printf(out, "%s ", name ? name : "a task");
		rs_append_duration(out, step->own);
		return step->own;
	}
	rs_append_count(out, (int64_t)step->hops);
	rs_append_duration(g_string_append(out, " short hops "), length_of(step));
	if (name)
		g_string_append_printf(out, " (mostly %s)", name);
	return length_of(step);
}

void rs_path_append_brief(const RsPath *path, GString *out)
{
	int64_t length =
		g_array_index(path->steps, RsPathStep, 0).time.to - earliest_step(path)->time.from;
	int64_t rest = length;
	g_autoptr(RsPath) brief = coarsen(path, length / SHORTEST_IN_BRIEF_DIVISOR + 1);

	while (brief->steps->len > MOST_STEPS_IN_BRIEF) {
		int64_t shortest = brief->shortest + brief->shortest / 4 + 1;

		rs_path_free(brief);
		brief = coarsen(path, shortest);
	}
	for (unsigned int i = brief->steps->len; i-- > 0;) {
		const RsPathStep *step = &g_array_index(brief->steps, RsPathStep, i);

		if (is_of_one_task(step) || length_of(step) >= length / MOST_STEPS_IN_BRIEF)
			rest -= append_step(path, g_string_append(out, rest < length ? " > " : ""),
					    step);
	}
	if (rest) {
		rs_append_duration(g_string_append(out, "; "), rest);
		g_string_append(out, " in shorter hops");
	}
}
