// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/report_selection.h"

#include "analysis/latency/distribution.h"

void rs_report_selection_clear(RsReportSelection *list)
{
	g_free(list->longest);
}

/* The kernel's stopper threads have the highest priority, but their delays interest nobody. */
bool rs_case_is_urgent(const RsCase *found, const RsTasks *tasks)
{
	const char *name = rs_task_name(tasks, found->task);

	return rs_prio_is_real_time(found->prio) && !(name && g_str_has_prefix(name, "migration/"));
}

/*
 * Makes room for the task with the highest priority, though never at the cost of the longest delay.
 * On PREEMPT_RT the kernel's own threads are real-time too, and wait longer than the user's.
 */
static void include_most_urgent(GArray *cases, unsigned int room)
{
	RsCase *items = (RsCase *)(void *)cases->data;
	unsigned int best = 0;

	for (unsigned int i = 1; i < cases->len; i++)
		best = items[i].prio < items[best].prio ? i : best;
	if (best >= room && room > 1)
		items[room - 1] = items[best];
}

void rs_report_selection_choose(const RsReportSelection *list, const RsTasks *tasks, uint64_t count,
				GArray *chosen)
{
	RsWorst urgent, others;
	unsigned int room;

	rs_worst_init(&urgent, UINT64_MAX);
	rs_worst_init(&others, UINT64_MAX);
	for (uint32_t slot = 0; slot + 1 < list->capacity; slot += 2) {
		const RsCase *normal = &list->longest[slot], *real_time = normal + 1;

		if (real_time->task)
			rs_worst_add(rs_case_is_urgent(real_time, tasks) ? &urgent : &others,
				     real_time);
		if (rs_case_length(normal) > rs_case_length(real_time))
			rs_worst_add(&others, normal);
	}
	rs_worst_sort(&urgent);
	rs_worst_sort(&others);
	room = (unsigned int)MIN(urgent.cases->len, count - (count > 1 && others.cases->len));
	include_most_urgent(urgent.cases, room);
	g_array_append_vals(chosen, urgent.cases->data, room);
	g_array_append_vals(chosen, others.cases->data,
			    (unsigned int)MIN(others.cases->len, count - room));
	rs_worst_clear(&urgent);
	rs_worst_clear(&others);
}
