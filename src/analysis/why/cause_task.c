// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `task`: another task held the CPU. */
#include "analysis/why/summary.h"

static bool claim_task(RsPiece *piece, RsCauseKey *key)
{
	key->task = piece->run ? piece->run->task : 0;
	key->remark = piece->entry->first_cpu == RS_NO_CPU ? RS_REMARK_NONE : RS_REMARK_NO_QUEUE;
	return key->task && key->task != piece->task;
}

static int64_t share_of_inversion(const RsCause *cause)
{
	return cause->is_in_chain || cause->is_victim ? 0 : cause->below;
}

static bool has_most(const RsSentence *sentence)
{
	return sentence->sum > sentence->explanation->length / 2;
}

static int64_t share_of_preemption(const RsCause *cause)
{
	return cause->above;
}

static int64_t share_of_contention(const RsCause *cause)
{
	return cause->length - cause->above;
}

const RsCauseClass rs_task_cause = {
	.name = "task",
	.during = RS_WAITS,
	.claim = claim_task,
	.is_last_resort = true,
	.findings = RS_FINDINGS({ "priority_inversion",
				  rs_say_holders,
				  { "tasks of lower priority" },
				  .share = share_of_inversion,
				  .rank = RS_RANK_INVERSION,
				  .applies = has_most,
				  .refines = "cpu_contention",
				  .lead = ", in a priority inversion: " },
				{ "preempted",
				  rs_say_holders,
				  { "tasks of higher priority" },
				  .share = share_of_preemption },
				{ "cpu_contention",
				  rs_say_holders,
				  { "other tasks" },
				  .share = share_of_contention }),
	.before_comm = "waiting for the CPU behind ",
	.without_comm = "waiting for the CPU behind a task",
	.meaning = "behind another task",
	.colour = "task",
	.legend_order = 1,
};
