// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/lineage.h"

#include "base/paged.h"

RS_SNAPSHOT_KNOWS(sizeof(RsLineage) + sizeof(RsBirth), 40);

static void visit_lineage(void *data, RsSnapshot *snapshot)
{
	RsLineage *lineage = data;

	RS_SNAPSHOT_GROWING(snapshot, lineage->births, lineage->capacity);
	for (RsTaskId task = 0; task < lineage->capacity && !snapshot->has_failed; task++)
		rs_snapshot_expect(snapshot, lineage->births[task].parent < MAX(task, 1));
}

void rs_lineage_add_section(RsLineage *lineage, RsCarry *carry)
{
	rs_carry_add(carry, "lineage", 0, visit_lineage, lineage);
}

void rs_lineage_clear(RsLineage *lineage)
{
	rs_paged_free(lineage->births);
}

void rs_lineage_consume(RsLineage *lineage, const RsBatch *batch)
{
	for (size_t i = 0; (batch->kinds & RS_KIND(RS_EVENT_FORK)) && i < batch->count; i++) {
		const RsEvent *fork = batch->events[i];

		/* Ids are given out in order, so this also rules out a loop. */
		if (fork->kind != RS_EVENT_FORK || fork->task >= fork->life.task)
			continue;
		RS_RESERVE_PAGED(lineage->births, lineage->capacity, fork->life.task + 1);
		if (!lineage->births[fork->life.task].parent)
			lineage->births[fork->life.task] =
				(RsBirth){ .time = fork->time, .parent = fork->task };
	}
}

void rs_lineage_finish(RsLineage *lineage, uint32_t n_tasks)
{
	RsBirth *births;

	RS_RESERVE_PAGED(lineage->births, lineage->capacity, n_tasks);
	births = lineage->births;
	/* A parent comes before its children, and task 0 stands above all that have none. */
	for (RsTaskId task = 0; task < n_tasks; task++) {
		rs_page_out_at(task);
		births[task].size = 1;
	}
	for (RsTaskId task = n_tasks; --task > 0;) {
		rs_page_out_at(task);
		births[task].place = births[births[task].parent].size;
		births[births[task].parent].size += births[task].size;
	}
	for (RsTaskId task = 1; task < n_tasks; task++) {
		rs_page_out_at(task);
		births[task].place += births[births[task].parent].place;
	}
}
