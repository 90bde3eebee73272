// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `timer`: a sleep that a timer ended, or a timer that fired late. */
#include "analysis/why/summary.h"

static bool claim_timer(RsPiece *piece, RsCauseKey *key)
{
	if (piece->activity == RS_SLEEPS)
		return piece->entry->ending == RS_ENDED_BY_TIMER && rs_claim_sleep(piece, key);
	key->remark = RS_REMARK_LATE;
	if (piece->run) {
		key->task = rs_run_is_idle(piece->run) || piece->is_summed ? 0 : piece->run->task;
		key->detail = piece->run->detail;
	}
	return true;
}

static void say_timer(const RsSentence *sentence)
{
	if (sentence->largest->key.remark != RS_REMARK_LATE) {
		rs_say_state(sentence);
		return;
	}
	rs_say_time(sentence, "the timer fired ", sentence->sum);
	g_string_append(sentence->out, " late");
}

const RsCauseClass rs_timer_cause = {
	.name = "timer",
	.during = RS_TIMER_IS_DUE | RS_SLEEPS,
	.claim = claim_timer,
	.findings = RS_FINDINGS({ "timer", say_timer,
				  .words = { " slept on a timer for ", ", until ", " fired" } }),
	.before_comm = "a timer of ",
	.without_comm = "a timer of a task",
	.meaning = "timer",
	.colour = "timer",
	.legend_order = 6,
};
