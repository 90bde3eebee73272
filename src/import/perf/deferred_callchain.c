// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * With deferred call chains, a sample in the kernel ends with a cookie in place of its user frames.
 * One record brings those for all of the task's samples with that cookie, when it leaves the
 * kernel.
 */
#include "import/perf/private.h"

#define MOST_HELD 16384

typedef struct {
	RsEvent event;
	uint64_t cookie;
	RsSample *sample;
} Held;

/* The latest chain is kept, since another CPU's buffer may yet bring samples for it. */
typedef struct {
	GArray *held;
	uint64_t cookie;
	GArray *frames;
} Task;

struct PerfDeferred {
	RsReorder *reorder;
	GTree *tasks; /* ordered, so that what is given up goes out in a fixed order */
	unsigned int n_held;
};

static void clear_held(void *held)
{
	g_free(((Held *)held)->sample);
}

static void free_task(void *data)
{
	Task *task = data;

	g_array_unref(task->held);
	g_array_unref(task->frames);
	g_free(task);
}

static int compare_tids(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

PerfDeferred *rs_perf_deferred_new(RsPool *pool, RsReorder *reorder)
{
	PerfDeferred *deferred = RS_POOL_NEW(pool, PerfDeferred, 1);

	deferred->reorder = reorder;
	deferred->tasks = RS_POOL_ADD(pool, g_tree_new_full(compare_tids, NULL, NULL, free_task),
				      g_tree_unref);
	return deferred;
}

static Task *find_task(PerfDeferred *deferred, int32_t tid)
{
	Task *task = g_tree_lookup(deferred->tasks, GINT_TO_POINTER(tid));

	if (!task) {
		task = g_new0(Task, 1);
		task->held = g_array_new(FALSE, FALSE, sizeof(Held));
		task->frames = g_array_new(FALSE, FALSE, sizeof(uint64_t));
		g_array_set_clear_func(task->held, clear_held);
		g_tree_insert(deferred->tasks, GINT_TO_POINTER(tid), task);
	}
	return task;
}

static void send(PerfDeferred *deferred, const Held *held, const GArray *user_frames)
{
	uint32_t n_kernel = held->sample->n_frames, n_user = user_frames ? user_frames->len : 0;
	RsEvent event = held->event;
	RsSample *sample;

	event.size = (uint32_t)sizeof(*sample) + 8 * (n_kernel + n_user);
	sample = rs_reorder_add(deferred->reorder, &event);
	*sample = (RsSample){ .n_frames = n_kernel + n_user };
	memcpy(sample->words, held->sample->words, (size_t)8 * n_kernel);
	if (n_user)
		memcpy(sample->words + n_kernel, user_frames->data, (size_t)8 * n_user);
}

static gboolean give_up_task(G_GNUC_UNUSED void *tid, void *value, void *deferred)
{
	Task *task = value;

	for (unsigned int i = 0; i < task->held->len; i++)
		send(deferred, &g_array_index(task->held, Held, i), NULL);
	return FALSE;
}

bool rs_perf_deferred_holds_any(const PerfDeferred *deferred)
{
	return deferred->n_held;
}

void rs_perf_deferred_give_up(PerfDeferred *deferred)
{
	g_tree_foreach(deferred->tasks, give_up_task, deferred);
	g_tree_remove_all(deferred->tasks);
	deferred->n_held = 0;
}

void rs_perf_deferred_add_sample(PerfDeferred *deferred, const RsEvent *event, uint64_t cookie,
				 RsSample *sample)
{
	Held held = { *event, cookie, sample };
	Task *task = find_task(deferred, event->tid);

	if (task->frames->len && task->cookie == cookie) {
		send(deferred, &held, task->frames);
		g_free(sample);
		return;
	}
	g_array_append_val(task->held, held);
	if (++deferred->n_held == MOST_HELD)
		rs_perf_deferred_give_up(deferred);
}

void rs_perf_deferred_add_chain(PerfDeferred *deferred, int32_t tid, RsReader *body)
{
	Task *task = find_task(deferred, tid);

	task->cookie = rs_reader_number(body, 8);
	g_array_append_vals(g_array_set_size(task->frames, 0), &(uint64_t){ RS_CONTEXT_USER }, 1);
	for (uint64_t left = rs_reader_number(body, 8); left && !body->overran; left--)
		g_array_append_vals(task->frames, &(uint64_t){ rs_reader_number(body, 8) }, 1);

	for (unsigned int i = task->held->len; i-- > 0;) {
		const Held *held = &g_array_index(task->held, Held, i);

		if (held->cookie == task->cookie) {
			send(deferred, held, task->frames);
			g_array_remove_index(task->held, i);
			deferred->n_held--;
		}
	}
}
