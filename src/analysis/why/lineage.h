// SPDX-License-Identifier: GPL-2.0-or-later
/* Which task forked which, and when. Threads count as children too. */
#pragma once

#include "model/carry.h"

typedef struct {
	int64_t time;
	RsTaskId parent; /* 0 if its fork is not in the trace */
	/* Its descendants are the next `size - 1` tasks in the order of `place`. */
	uint32_t place, size;
} RsBirth;

/* Zero it first. */
typedef struct {
	RsBirth *births;
	uint32_t capacity;
} RsLineage;

/* `carry` may be NULL. */
void rs_lineage_add_section(RsLineage *lineage, RsCarry *carry);
void rs_lineage_clear(RsLineage *lineage);
void rs_lineage_consume(RsLineage *lineage, const RsBatch *batch);

/* Call it after the last batch, and before the questions below. */
void rs_lineage_finish(RsLineage *lineage, uint32_t n_tasks);

/* A task is in its own tree. */
static inline bool rs_lineage_is_in_tree(const RsLineage *lineage, RsTaskId root, RsTaskId task)
{
	return lineage->births[task].place - lineage->births[root].place <
	       lineage->births[root].size;
}
