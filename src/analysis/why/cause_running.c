// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `running`: the victim, or a task that it was waiting for, was at work. */
#include "analysis/why/summary.h"

static bool claim_running(RsPiece *piece, RsCauseKey *key)
{
	key->task = piece->task;
	return piece->run && piece->run->task == piece->task;
}

static int64_t share_of_wakers(const RsCause *cause)
{
	return cause->is_victim ? 0 : cause->length;
}

static int64_t share_of_victim(const RsCause *cause)
{
	return cause->is_victim ? cause->length : 0;
}

const RsCauseClass rs_running_cause = {
	.name = "running",
	.during = RS_RUNS,
	.claim = claim_running,
	.findings = RS_FINDINGS({ "slow_waker", rs_say_work, .share = share_of_wakers },
				{ "own_work", rs_say_work, .share = share_of_victim }),
	.before_comm = "the work of ",
	.without_comm = "its own work",
	.meaning = "at work",
	.colour = "running",
	.legend_order = 2,
};
