// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of causes. Each is defined in a file cause_NAME.c. */
#include "analysis/why/causes.h"

extern const RsCauseClass rs_throttled_cause;
extern const RsCauseClass rs_slack_cause;
extern const RsCauseClass rs_task_cause;
extern const RsCauseClass rs_hardirq_cause;
extern const RsCauseClass rs_softirq_cause;
extern const RsCauseClass rs_irqs_off_cause;
extern const RsCauseClass rs_preempt_off_cause;
extern const RsCauseClass rs_idle_cause;
extern const RsCauseClass rs_memory_cause;
extern const RsCauseClass rs_running_cause;
extern const RsCauseClass rs_io_cause;
extern const RsCauseClass rs_timer_cause;
extern const RsCauseClass rs_blocked_cause;
extern const RsCauseClass rs_unknown_cause;

/*
 * The rules are asked from the top down, with the last resorts after all the others. The first
 * that says yes gets the time. `unknown` always does, and must stay at the end.
 */
/* clang-format off */
const RsCauseClass *const rs_causes[] = {
	&rs_throttled_cause,
	&rs_slack_cause,
	&rs_task_cause,
	&rs_hardirq_cause,
	&rs_softirq_cause,
	&rs_irqs_off_cause,
	&rs_preempt_off_cause,
	&rs_idle_cause,
	&rs_memory_cause,
	&rs_running_cause,
	&rs_io_cause,
	&rs_timer_cause,
	&rs_blocked_cause,
	&rs_unknown_cause,
};
/* clang-format on */

const unsigned int rs_n_causes = G_N_ELEMENTS(rs_causes);

_Static_assert(G_N_ELEMENTS(rs_causes) <= RS_MAX_CAUSES, "raise RS_MAX_CAUSES");

bool rs_claim_interval(RsPiece *piece, RsCauseKey *key)
{
	const RsHistoryEntry *interval = piece->interval;

	if (!rs_entry_covers(interval, piece->to))
		return false;
	piece->from = MAX(piece->from, interval->start);
	key->task = interval->task;
	key->detail = interval->detail;
	return true;
}

bool rs_claim_sleep(RsPiece *piece, RsCauseKey *key)
{
	key->task = piece->entry->task;
	key->detail = piece->entry->detail;
	return true;
}
