// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/summary.h"

const RsCauseClass *rs_cause_named(const char *name)
{
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		if (g_str_equal(name, rs_causes[kind]->name))
			return rs_causes[kind];
	return NULL;
}

int64_t rs_cause_time(const RsExplanation *explanation, const RsCauseClass *kind)
{
	int64_t sum = 0;

	for (unsigned int i = 0; i < explanation->causes->len; i++)
		if (rs_causes[rs_explanation_cause(explanation, i)->key.kind] == kind)
			rs_accumulate(&sum, rs_explanation_cause(explanation, i)->length);
	return sum;
}

int64_t rs_finding_share(const RsCause *cause, const RsFinding *finding)
{
	if (finding->is_of_any_cause)
		return finding->share(cause);
	for (const RsFinding *own = rs_causes[cause->key.kind]->findings; own->name; own++)
		if (own == finding)
			return finding->share ? finding->share(cause) : cause->length;
	return 0;
}

RsSentence rs_sentence_of(const RsWhy *why, const RsExplanation *explanation,
			  const RsFinding *finding, GString *out)
{
	RsSentence sentence = { why, explanation, finding, .out = out };

	for (unsigned int i = 0; i < explanation->causes->len; i++) {
		const RsCause *cause = rs_explanation_cause(explanation, i);
		int64_t share = rs_finding_share(cause, finding);

		sentence.sum += share;
		sentence.count += share > 0;
		if (share > sentence.largest_share) {
			sentence.largest = cause;
			sentence.largest_share = share;
		}
	}
	return sentence;
}

/* The largest kind of cause is chosen first, and then the largest of its findings. */
static const RsFinding *find_largest(const RsWhy *why, const RsExplanation *explanation)
{
	const RsFinding *best = rs_causes[RS_CAUSE_UNKNOWN]->findings;
	int64_t largest = 0;

	for (unsigned int kind = 0; kind < rs_n_causes; kind++) {
		const RsFinding *chief = NULL;
		int64_t total = 0, most = 0;

		for (const RsFinding *each = rs_causes[kind]->findings; each->name; each++) {
			int64_t sum;

			if (each->refines)
				continue;
			sum = rs_sentence_of(why, explanation, each, NULL).sum;
			total += sum;
			chief = sum >= most ? each : chief;
			most = MAX(most, sum);
		}
		best = total > largest ? chief : best;
		largest = MAX(largest, total);
	}
	return best;
}

static bool applies(const RsWhy *why, const RsExplanation *explanation, const RsFinding *finding)
{
	RsSentence sentence = rs_sentence_of(why, explanation, finding, NULL);

	return sentence.largest && finding->applies(&sentence);
}

const RsFinding *rs_finding_choose(const RsWhy *why, const RsExplanation *explanation)
{
	const RsFinding *largest = find_largest(why, explanation);

	for (RsRank rank = RS_RANK_NONE + 1; rank < RS_RANKS; rank++)
		for (unsigned int kind = 0; kind < rs_n_causes; kind++)
			for (const RsFinding *each = rs_causes[kind]->findings; each->name; each++)
				if (each->rank == rank &&
				    (each->applies ? applies(why, explanation, each) :
						     each == largest))
					return each;
	return largest;
}
