// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/task_roles.h"

static const char *const housekeeping[] = { "cpuhp/*",
					    "idle_inject/*",
					    "irq/*",
					    "irq_work/*",
					    "jbd2/*",
					    "kauditd",
					    "kdamond*",
					    "kcompactd*",
					    "kdevtmpfs",
					    "khugepaged",
					    "khungtaskd",
					    "ksmd",
					    "ksoftirqd/*",
					    "kswapd*",
					    "kthreadd",
					    "ktimers/*",
					    "ktimersoftd/*",
					    "kworker/*",
					    "migration/*",
					    "oom_reaper",
					    "pool_workqueue_*",
					    "posixcputmr/*",
					    "pr/*",
					    "psimon",
					    "rcu_*",
					    "rcub/*",
					    "rcuc/*",
					    "rcuo?/*",
					    "watchdog/*",
					    "watchdogd",
					    NULL };

static const char *const recorders[] = { "atrace",    "perf",	  "perf-exec",	"perfetto",
					 "ringside",  "rtla",	  "simpleperf", "sysprof*",
					 "trace-cmd", "tracebox", "traced",	"traced_*",
					 "uftrace",   NULL };

static bool matches(const char *const *globs, const char *name)
{
	for (; name && *globs; globs++)
		if (g_pattern_match_simple(*globs, name))
			return true;
	return false;
}

RsTaskRole rs_task_role(const RsTasks *tasks, RsTaskId task)
{
	const char *name = rs_task_name(tasks, task);

	if (matches(recorders, name))
		return RS_RECORDER;
	return matches(housekeeping, name) ? RS_HOUSEKEEPING : RS_WORKLOAD;
}
