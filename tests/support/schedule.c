// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/schedule.h"

#define STEPS_PER_LOSS 100
#define LONGEST_LOSS 12

typedef struct {
	Schedule *schedule;
	Trace *trace, *lost; /* the second takes the records that go missing */
	GRand *random;
	int64_t now;
	Interval on_cpu[TRACE_MAX_CPUS];
	int left_to_lose[TRACE_MAX_CPUS];
} Player;

static void change_activity(Player *player, int tid, Activity activity)
{
	TaskModel *task = &player->schedule->tasks[tid];

	if (task->since)
		task->time_in[task->activity] += player->now - task->since;
	task->activity = activity;
	task->since = player->now;
}

static void end_span(Player *player, unsigned int cpu, int next)
{
	player->on_cpu[cpu].end = player->now;
	g_array_append_val(player->schedule->spans, player->on_cpu[cpu]);
	player->on_cpu[cpu] = (Interval){ next, cpu, player->now, 0 };
}

static Trace *recorder(Player *player, unsigned int cpu)
{
	Trace *trace = player->trace;

	if (player->left_to_lose[cpu]) {
		player->left_to_lose[cpu]--;
		ring_lose(trace_ring(trace, cpu), UNCOUNTED);
		trace = player->lost;
	}
	trace->running[cpu] = player->on_cpu[cpu].tid;
	return trace;
}

static void switch_in(Player *player, unsigned int cpu, int tid)
{
	TaskModel *task = &player->schedule->tasks[tid];
	Interval wakeup = { tid, cpu, task->since, player->now };

	if (task->woken) {
		g_array_append_val(player->schedule->wakeups, wakeup);
		task->wakeups++;
		task->longest_wakeup = MAX(task->longest_wakeup, wakeup.end - wakeup.start);
	}
	task->woken = false;
	change_activity(player, tid, RUNS);
}

static void switch_to(Player *player, unsigned int cpu, int next)
{
	static const uint64_t states[] = {
		[WAITS] = PREEMPTED, [SLEEPS] = ASLEEP, [BLOCKS] = BLOCKED
	};
	Activity after = g_rand_int_range(player->random, WAITS, N_ACTIVITIES);
	int prev = player->on_cpu[cpu].tid;

	if (prev == next)
		return;
	emit_switch(recorder(player, cpu), cpu, player->now, prev, prev ? states[after] : RUNNABLE,
		    next);
	end_span(player, cpu, next);
	if (prev) {
		change_activity(player, prev, after);
		player->schedule->tasks[prev].switches++;
		player->schedule->tasks[prev].preemptions += after == WAITS;
	}
	if (next)
		switch_in(player, cpu, next);
}

/* Moves a random task on to whatever comes next for it. */
static void step(Player *player, unsigned int cpu)
{
	int tid = g_rand_int_range(player->random, 1, 1 + SCHEDULE_TASKS);
	TaskModel *task = &player->schedule->tasks[tid];

	if (task->since && task->activity <= WAITS) {
		switch_to(player, cpu, task->activity == WAITS ? tid : IDLE);
		return;
	}
	emit_waking(recorder(player, cpu), cpu, player->now, tid);
	change_activity(player, tid, WAITS);
	task->woken = true;
}

Schedule *schedule_play(Trace *trace, unsigned int seed, unsigned int steps, bool loses_events)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(Trace) lost = trace_new(&trace->config);
	Schedule *schedule = g_new0(Schedule, 1);
	Player player = { .schedule = schedule,
			  .trace = trace,
			  .lost = lost,
			  .random = random,
			  .now = SCHEDULE_START };
	unsigned int cpus = trace->config.cpus;

	schedule->spans = g_array_new(FALSE, FALSE, sizeof(Interval));
	schedule->wakeups = g_array_new(FALSE, FALSE, sizeof(Interval));
	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		player.on_cpu[cpu] = (Interval){ IDLE, cpu, player.now, 0 };
		emit_tick(trace, cpu, player.now);
	}
	for (unsigned int i = 0; i < steps; i++) {
		unsigned int cpu = g_rand_int(random) % cpus;

		player.now += g_rand_int_range(random, 1, 5000);
		if (loses_events && g_rand_int(random) % STEPS_PER_LOSS == 0)
			player.left_to_lose[cpu] = g_rand_int_range(random, 1, LONGEST_LOSS);
		step(&player, cpu);
	}
	schedule->end = ++player.now;
	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		trace->running[cpu] = player.on_cpu[cpu].tid;
		emit_tick(trace, cpu, player.now);
		end_span(&player, cpu, IDLE);
	}
	for (int tid = 1; tid <= SCHEDULE_TASKS; tid++)
		change_activity(&player, tid, SLEEPS);
	return schedule;
}

void schedule_free(Schedule *schedule)
{
	g_array_unref(schedule->spans);
	g_array_unref(schedule->wakeups);
	g_free(schedule);
}
