// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `unknown`, which takes the time that no other rule claims. */
#include "analysis/why/summary.h"

static bool claim_unknown(RsPiece *piece, RsCauseKey *key)
{
	static const RsRemark remarks[] = { [RS_ENDED_BY_TASK] = RS_REMARK_NO_WAKER,
					    [RS_ENDED_BY_INTERRUPT] = RS_REMARK_INTERRUPT,
					    [RS_ENDED_FROM_AFAR] = RS_REMARK_NO_WAKER,
					    [RS_ENDED_UNRECORDED] = RS_REMARK_NO_WAKE,
					    [RS_NOT_ENDED] = RS_REMARK_NOT_WOKEN };

	if (piece->activity != RS_SLEEPS) {
		key->remark = RS_REMARK_NO_RECORD;
		return true;
	}
	key->remark = remarks[piece->entry->ending];
	return rs_claim_sleep(piece, key);
}

const RsCauseClass rs_unknown_cause = {
	.name = "unknown",
	.during = RS_ON_CPU | RS_AWAITS_IO | RS_SLEEPS | RS_NOT_SEEN,
	.claim = claim_unknown,
	.is_last_resort = true,
	.findings = RS_FINDINGS({ "unknown", .say = rs_say_unknown }),
	.without_comm = "unknown",
	.letter = '?',
	.meaning = "unknown",
	.colour = "unknown",
	.legend_order = 8,
};
