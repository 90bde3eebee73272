// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `unknown`, which takes the time that no other rule claims. */
#include "analysis/why/evidence.h"
#include "analysis/why/sleep_words.h"

static bool claim_unknown(RsPiece *piece, RsCauseKey *key)
{
	static const RsRemark remarks[] = { [RS_ENDED_BY_TASK] = RS_REMARK_NO_WAKER,
					    [RS_ENDED_BY_INTERRUPT] = RS_REMARK_INTERRUPT,
					    [RS_ENDED_FROM_AFAR] = RS_REMARK_NO_WAKER,
					    [RS_ENDED_UNRECORDED] = RS_REMARK_NO_WAKE,
					    [RS_NOT_ENDED] = RS_REMARK_NOT_WOKEN,
					    [RS_MEASURED] = RS_REMARK_NO_NOISE,
					    [RS_STALLED] = RS_REMARK_STALL };

	if (piece->activity != RS_SLEEPS) {
		key->remark = piece->activity == RS_WAITS && piece->entry->ending >= RS_MEASURED ?
				      remarks[piece->entry->ending] :
				      RS_REMARK_NO_RECORD;
		return true;
	}
	key->remark = remarks[piece->entry->ending];
	return rs_claim_sleep(piece, key);
}

static void advise_on_unknown(const RsSentence *sentence)
{
	RsRemark remark = sentence->largest->key.remark;
	const char *remedy = rs_why_remedy(sentence->why, remark);
	const RsProof *proof = rs_explanation_proof(sentence->explanation, RS_CAUSE_UNKNOWN);

	if (remedy)
		g_string_append_printf(sentence->out, "To explain this, %s", remedy);
	else if (remark == RS_REMARK_STALL)
		g_string_append(sentence->out,
				"Look for SMIs and firmware's power management, or, in a "
				"virtual machine, give this CPU a core of its own on the host.");
	else if (rs_advise_stacks(sentence))
		return;
	else if (remark == RS_REMARK_NOT_WOKEN)
		g_string_append(sentence->out, "Record for longer, since only the wake-up shows "
					       "what a sleep was waiting for.");
	else if (proof->entry.host &&
		 !rs_reading_has_types(sentence->why->context->reading, "irq:softirq_raise", false))
		g_string_append(
			sentence->out,
			"Record irq:softirq_raise to see whether a task raised the softirq.");
	else
		g_string_append(sentence->out,
				"What it waited for came from a device or another machine, so "
				"trace that end too.");
}

const RsCauseClass rs_unknown_cause = {
	.name = "unknown",
	.during = RS_ON_CPU | RS_AWAITS_IO | RS_SLEEPS | RS_NOT_SEEN,
	.claim = claim_unknown,
	.is_last_resort = true,
	.findings = RS_FINDINGS({ "unknown", .say = rs_say_unknown, .advise = advise_on_unknown }),
	.without_comm = "unknown",
	.letter = '?',
	.meaning = "unknown",
	.colour = "unknown",
	.legend_order = 8,
};
