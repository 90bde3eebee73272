// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `blocked`: a D sleep that is shown not to be I/O, and that leads to no other task. */
#include "analysis/why/evidence.h"
#include "analysis/why/sleep_words.h"

static bool claim_blocked(RsPiece *piece, RsCauseKey *key)
{
	const RsHistoryEntry *sleep = piece->entry;

	if (sleep->state != RS_STATE_BLOCKED || sleep->io != RS_NOT_IO ||
	    sleep->ending == RS_NOT_ENDED || sleep->ending == RS_ENDED_BY_TIMER)
		return false;
	key->task = sleep->task;
	key->detail = sleep->function;
	return true;
}

static const char *function_of(const RsSentence *sentence)
{
	return rs_names_get(sentence->why->history.details, sentence->largest->key.detail);
}

static void say_blocked(const RsSentence *sentence)
{
	if (!rs_is_mostly_one(sentence)) {
		rs_say_time(sentence, "D sleeps that were not for I/O took ", sentence->sum);
		return;
	}
	rs_say_subject(sentence, sentence->largest->key.task);
	rs_say_time(sentence, " was blocked for ", sentence->largest_share);
	if (sentence->largest->stack && function_of(sentence))
		g_string_append_printf(sentence->out, " in %s", function_of(sentence));
	g_string_append(sentence->out, ", not on I/O");
}

static void doubt_blocked(const RsSentence *sentence)
{
	if (rs_sentence_proof(sentence)->entry.ending == RS_ENDED_UNRECORDED)
		g_string_append(sentence->out,
				"Its wake-up is not recorded, so it may have spent some of that "
				"time waiting for a CPU; record sched_waking to tell.");
}

static void advise_on_blocked(const RsSentence *sentence)
{
	RsEnding ending = rs_sentence_proof(sentence)->entry.ending;

	if (ending == RS_ENDED_UNRECORDED || ending == RS_ENDED_FROM_AFAR)
		g_string_append(sentence->out, "Record sched_waking to see what ends this sleep.");
	else if (!rs_advise_on_site(sentence))
		g_string_append_printf(sentence->out,
				       "Move the call that blocks in %s off this path, or look at "
				       "why that function sleeps.",
				       function_of(sentence) ? function_of(sentence) :
							       "the kernel");
}

const RsCauseClass rs_blocked_cause = {
	.name = "blocked",
	.during = RS_SLEEPS,
	.claim = claim_blocked,
	.findings = RS_FINDINGS(
		{ "blocked", say_blocked, .advise = advise_on_blocked, .doubt = doubt_blocked }),
	.meaning = "blocked, not on I/O",
	.colour = "sleep",
	.legend_order = 5,
};
