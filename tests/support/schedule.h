// SPDX-License-Identifier: GPL-2.0-or-later
/* Plays a random schedule into a trace, and keeps what really happened. */
#pragma once

#include "support/events.h"

#define SCHEDULE_START 1000
#define SCHEDULE_TASKS 24 /* their tids count from 1 */

typedef enum {
	RUNS,
	WAITS,
	SLEEPS,
	BLOCKS,
	N_ACTIVITIES
} Activity;

typedef struct {
	int tid;
	unsigned int cpu;
	int64_t start, end;
} Interval;

typedef struct {
	int64_t time_in[N_ACTIVITIES];
	int64_t switches, preemptions, wakeups, longest_wakeup;
	Activity activity;
	int64_t since; /* 0 before its first event */
	bool woken;
} TaskModel;

typedef struct {
	TaskModel tasks[1 + SCHEDULE_TASKS];
	GArray *spans, *wakeups; /* Interval */
	int64_t end;
} Schedule;

/* With `loses_events`, stretches of each CPU's records are replaced by the kernel's loss flag. */
Schedule *schedule_play(Trace *trace, unsigned int seed, unsigned int steps, bool loses_events);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)
