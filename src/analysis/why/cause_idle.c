// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `idle`: the task was runnable on a CPU that ran nothing. */
#include "analysis/why/summary.h"

static bool claim_idle(RsPiece *piece, RsCauseKey *key)
{
	if (!rs_run_is_idle(piece->run))
		return false;
	if (piece->activity == RS_WAITS && rs_wait_is_held_back(piece->entry))
		key->remark = RS_REMARK_HELD_BACK;
	key->detail = piece->run->detail;
	return true;
}

static void say_idle(const RsSentence *sentence)
{
	g_string_append_printf(sentence->out, "CPU %u was still idle", sentence->largest->cpu);
	rs_say_time(sentence, " for ", sentence->sum);
	if (sentence->largest->key.remark == RS_REMARK_HELD_BACK)
		g_string_append(sentence->out, " although there was work for it");
}

const RsCauseClass rs_idle_cause = {
	.name = "idle",
	.during = RS_RUNS | RS_WAITS,
	.claim = claim_idle,
	.findings = RS_FINDINGS({ "idle_exit", .say = say_idle }),
	.without_detail = "the CPU was waking",
	.without_comm = "the CPU waking from idle",
	.letter = '.',
	.meaning = "CPU waking",
	.colour = "idle",
	.legend_order = 7,
};
