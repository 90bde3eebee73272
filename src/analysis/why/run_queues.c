// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/run_queues.h"

void rs_run_queues_init(RsRunQueues *queues, unsigned int n_cpus)
{
	*queues = (RsRunQueues){ .n_cpus = n_cpus, .cpus = g_new0(RsQueueCpu, n_cpus) };
	for (RsQueueCpu *cpu = queues->cpus; cpu < queues->cpus + n_cpus; cpu++)
		cpu->idle_until = cpu->reached = cpu->stray_exit = RS_BEFORE_ALL_TIME;
}

void rs_run_queues_clear(RsRunQueues *queues)
{
	for (unsigned int cpu = 0; cpu < queues->n_cpus; cpu++)
		rs_recent_spans_clear(&queues->cpus[cpu].spans);
	g_free(queues->cpus);
	rs_paged_free(queues->tasks);
}

/*
 * A migration during a wake-up only chooses the first run queue. Without sched_wakeup, only its
 * closeness to sched_waking tells it from a later pull by the waker's CPU as that goes idle.
 */
static bool is_placement(const RsQueueCpu *cpu, const RsEvent *move)
{
	return cpu->woken == move->wake.task && cpu->waker == move->task &&
	       cpu->waking_level == rs_event_level(move) &&
	       move->time - cpu->waking_time <= RS_LONGEST_PLACEMENT_NS;
}

static void change_stay(RsQueuedState *task, const RsEvent *move)
{
	if (move->time - task->stay.from > (task->has_left ? task->left_at - task->left.from : 0)) {
		task->left = task->stay;
		task->left_at = move->time;
		task->has_left = true;
	}
	task->stay.from = move->time;
	task->stay.queued_since = move->time + RS_LONGEST_PLACEMENT_NS;
	task->stay.cpu = move->wake.target_cpu;
	task->stay.is_unconfirmed = false;
}

bool rs_run_queues_take_move(RsRunQueues *queues, const RsEvent *move)
{
	RsQueuedState *task = &queues->tasks[move->wake.task];
	RsQueueCpu *cpu = &queues->cpus[move->cpu];
	bool is_move = !is_placement(cpu, move);

	if (!task->is_waiting || (task->has_queue && task->stay.cpu == move->wake.target_cpu))
		return false;
	if (task->stay.cpu != move->wake.target_cpu)
		change_stay(task, move);
	task->moved = is_move ? move->time : task->moved;
	task->has_queue = true;
	cpu->woken = 0;
	return is_move;
}

/* Only the spans since then can matter to a wait that has yet to end. */
static int64_t start_of_waits(const RsRunQueues *queues)
{
	int64_t start = RS_AFTER_ALL_TIME;

	for (RsTaskId id = rs_idle_task(queues->n_cpus); id < queues->capacity; id++) {
		const RsQueuedState *task = &queues->tasks[id];

		if (task->is_waiting)
			start = MIN(start, task->has_left ? task->left.from : task->stay.from);
	}
	return start;
}

RS_SNAPSHOT_KNOWS(sizeof(RsQueuedState) + sizeof(RsQueueCpu) - sizeof(RsRecentSpans), 152);

void rs_run_queues_visit(RsRunQueues *queues, RsSnapshot *snapshot)
{
	int64_t since;

	RS_SNAPSHOT_GROWING(snapshot, queues->tasks, queues->capacity);
	if (snapshot->has_failed)
		return;
	since = rs_snapshot_restores(snapshot) ? 0 : start_of_waits(queues);
	for (RsQueueCpu *cpu = queues->cpus; cpu < queues->cpus + queues->n_cpus; cpu++) {
		RS_SNAPSHOT_STRUCT(snapshot, cpu, RS_EXCEPT(cpu->spans));
		rs_recent_spans_visit(&cpu->spans, since, snapshot);
	}
}
