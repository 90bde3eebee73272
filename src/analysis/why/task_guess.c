// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/task_guess.h"

#include "base/map.h"
#include "base/paged.h"

/* A new task has its parent's name until it calls exec, so its first delays are set aside. */
#define HELD_OF_A_TASK 16
#define MOST_HELD 65536

typedef struct {
	int64_t longest_admitted, longest_dropped; /* or 0 */
	uint32_t name; /* this and the next are what it was judged by */
	int32_t pid;
	uint8_t n_held;
	bool is_judged, matches;
} Task;

struct RsTaskGuess {
	const RsContext *context;
	Task *tasks;
	uint32_t capacity;
	GArray *held; /* RsCase items */
};

RsTaskGuess *rs_task_guess_new(const RsContext *context)
{
	RsTaskGuess *guess = g_new(RsTaskGuess, 1);

	*guess = (RsTaskGuess){ context, .held = g_array_new(FALSE, FALSE, sizeof(RsCase)) };
	return guess;
}

void rs_task_guess_free(RsTaskGuess *guess)
{
	if (!guess)
		return;
	rs_paged_free(guess->tasks);
	g_array_unref(guess->held);
	g_free(guess);
}

static Task *judge(RsTaskGuess *guess, RsTaskId id)
{
	const RsContext *context = guess->context;
	const RsTask *known = &context->tasks->items[id];
	Task *task;

	RS_RESERVE_PAGED(guess->tasks, guess->capacity, id + 1);
	task = &guess->tasks[id];
	if (G_UNLIKELY(!task->is_judged || task->name != known->name || task->pid != known->pid)) {
		task->is_judged = true;
		task->name = known->name;
		task->pid = known->pid;
		task->matches =
			id && rs_filter_has_task(context->guessed_tasks, context->tasks, id);
	}
	return task;
}

bool rs_task_guess_admits(RsTaskGuess *guess, const RsCase *found, bool is_delay)
{
	Task *task = judge(guess, found->task);

	if (task->matches) {
		task->longest_admitted = MAX(task->longest_admitted, rs_case_length(found));
	} else if (is_delay && task->n_held < HELD_OF_A_TASK && guess->held->len < MOST_HELD) {
		task->n_held++;
		g_array_append_vals(guess->held, found, 1);
	} else {
		task->longest_dropped = MAX(task->longest_dropped, rs_case_length(found));
	}
	return task->matches;
}

/* Of cases that are equally long the earlier wins, and a held one has lost its place in time. */
static bool add_held(const RsTaskGuess *guess, RsWorst *worst, int64_t shortest)
{
	bool has_tie = false;
	RsMap lengths;

	rs_map_init(&lengths);
	for (unsigned int i = 0; i < worst->cases->len; i++)
		rs_map_insert(&lengths,
			      (uint64_t)rs_case_length(&g_array_index(worst->cases, RsCase, i)));
	for (unsigned int i = 0; i < guess->held->len && !has_tie; i++) {
		const RsCase *found = &g_array_index(guess->held, RsCase, i);

		if (rs_case_length(found) < shortest ||
		    !rs_selection_has_task(guess->context->selection, found->task))
			continue;
		has_tie = rs_map_find(&lengths, (uint64_t)rs_case_length(found));
		rs_worst_add(worst, found);
	}
	rs_map_clear(&lengths);
	return !has_tie;
}

/* A case that is shorter than all of a full list changes nothing, whichever way it was judged. */
bool rs_task_guess_settle(const RsTaskGuess *guess, RsWorst *worst)
{
	int64_t shortest = 1;

	rs_worst_sort(worst);
	if (worst->cases->len == worst->wanted)
		shortest = rs_case_length(&g_array_index(worst->cases, RsCase, worst->wanted - 1));
	for (RsTaskId id = 0; id < guess->capacity; id++) {
		const Task *task = &guess->tasks[id];
		bool is_selected = rs_selection_has_task(guess->context->selection, id);

		rs_page_out_at(id);
		if ((is_selected ? task->longest_dropped : task->longest_admitted) >= shortest)
			return false;
	}
	return add_held(guess, worst, shortest);
}
