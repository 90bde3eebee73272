// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/rounds.h"

#include "analysis/why/cause_totals.h"

#define CAUSES_IN_ROUND 100000U
#define MOST_GROWTH 8U /* of a round over the one before, whose delays may have been untypical */

RsDelayWords rs_delay_words(const RsWhy *why, const RsExplanation *explanation)
{
	g_autoptr(GString) advice = g_string_new(NULL);
	g_autoptr(GString) summary = g_string_new(NULL);

	rs_why_append_advice(why, advice, explanation);
	rs_why_append_summary(why, summary, explanation);
	return (RsDelayWords){ g_strdup(summary->str), advice->len ? g_strdup(advice->str) : NULL,
			       rs_why_is_sure(why, explanation) };
}

void rs_delay_words_clear(RsDelayWords *words)
{
	g_clear_pointer(&words->summary, g_free);
	g_clear_pointer(&words->advice, g_free);
}

/* The first cause with each remark stays, for the advice on what to record. */
static void drop_causes(RsExplanation *explanation)
{
	GArray *kept = g_array_new(FALSE, FALSE, sizeof(RsCause));
	bool has_remark[RS_REMARKS] = { false };

	for (unsigned int i = 0; i < explanation->causes->len; i++) {
		const RsCause *cause = rs_explanation_cause(explanation, i);

		if (!has_remark[cause->key.remark])
			g_array_append_vals(kept, cause, 1);
		has_remark[cause->key.remark] = true;
	}
	rs_explanation_clear(explanation);
	explanation->causes = kept;
}

/* Returns how many causes it had. */
static unsigned int put_in_words(const RsWhy *why, RsDelay *delay)
{
	RsExplanation *explanation = &delay->explanation;
	unsigned int n_causes = explanation->causes->len;

	explanation->finding = rs_finding_choose(why, explanation);
	delay->words = rs_delay_words(why, explanation);
	drop_causes(explanation);
	return n_causes;
}

bool rs_explain_in_rounds(RsWhy *why, RsRoundFunc *walk, GError **error)
{
	unsigned int room = MAX(CAUSES_IN_ROUND / why->context->tasks->count, 1);

	for (unsigned int first = 0, end; first < why->n_delays; first = end) {
		g_autoptr(GPtrArray) delays = g_ptr_array_new();
		unsigned int most_causes = 1;

		end = first + MIN(room, why->n_delays - first);
		for (unsigned int i = first; i < end; i++)
			g_ptr_array_add(delays, &why->delays[i]);
		if (!first)
			g_ptr_array_extend(delays, why->earlier_jobs, NULL, NULL);
		if (!walk(why, delays, error))
			return false;
		for (unsigned int i = first; i < end; i++) {
			unsigned int n_causes = put_in_words(why, &why->delays[i]);

			most_causes = MAX(most_causes, n_causes);
		}
		/* The longest delays come first, so the next are likely to have no more causes. */
		room = CLAMP(CAUSES_IN_ROUND / most_causes, 1, MOST_GROWTH * room);
	}
	return true;
}
