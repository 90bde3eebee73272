// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/finding.h"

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
	for (const RsFinding *own = rs_causes[cause->key.kind]->findings; own->name; own++)
		if (own == finding)
			return finding->share ? finding->share(cause) : cause->length;
	return 0;
}

static int64_t sum_of(const RsExplanation *explanation, const RsFinding *finding)
{
	int64_t sum = 0;

	for (unsigned int i = 0; i < explanation->causes->len; i++)
		sum += rs_finding_share(rs_explanation_cause(explanation, i), finding);
	return sum;
}

/* The largest kind of cause is chosen first, and then the largest of its findings. */
const RsFinding *rs_finding_of(const RsExplanation *explanation)
{
	const RsFinding *best = rs_causes[RS_CAUSE_UNKNOWN]->findings;
	int64_t largest = 0;

	for (unsigned int kind = 0; kind < rs_n_causes; kind++) {
		const RsFinding *chief = NULL;
		int64_t total = 0, most = 0;

		for (const RsFinding *each = rs_causes[kind]->findings; each->name; each++) {
			int64_t sum = sum_of(explanation, each);

			if (each->refines && sum > explanation->length / 2)
				return each;
			if (each->refines)
				continue;
			total += sum;
			chief = sum >= most ? each : chief;
			most = MAX(most, sum);
		}
		best = total > largest ? chief : best;
		largest = MAX(largest, total);
	}
	return best;
}
