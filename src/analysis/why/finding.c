// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/finding.h"

const char *rs_finding_name(RsFinding finding)
{
	static const char *const names[RS_FINDINGS] = {
		"priority_inversion", "preempted", "cpu_contention", "irq_storm", "idle_exit",
		"slow_waker",	      "own_work",  "io_wait",	     "timer",	  "unknown",
	};

	return names[finding];
}

const char *rs_cause_name(RsCauseKind kind)
{
	static const char *const names[RS_CAUSE_KINDS] = {
		"task", "hardirq", "softirq", "idle", "running", "io", "timer", "unknown",
	};

	return names[kind];
}

int64_t rs_finding_share(const RsExplanation *explanation, const RsCause *cause, RsFinding finding)
{
	static const RsFinding by_kind[RS_CAUSE_KINDS] = {
		[RS_CAUSE_HARDIRQ] = RS_FINDING_IRQ_STORM,
		[RS_CAUSE_SOFTIRQ] = RS_FINDING_IRQ_STORM,
		[RS_CAUSE_IDLE] = RS_FINDING_IDLE_EXIT,
		[RS_CAUSE_RUNNING] = RS_FINDING_SLOW_WAKER,
		[RS_CAUSE_IO] = RS_FINDING_IO_WAIT,
		[RS_CAUSE_TIMER] = RS_FINDING_TIMER,
		[RS_CAUSE_UNKNOWN] = RS_FINDING_UNKNOWN,
	};
	bool is_victim = cause->key.task == explanation->victim;

	if (cause->key.kind == RS_CAUSE_RUNNING && is_victim)
		return finding == RS_FINDING_OWN_WORK ? cause->length : 0;
	if (cause->key.kind != RS_CAUSE_TASK)
		return finding == by_kind[cause->key.kind] ? cause->length : 0;
	if (finding == RS_FINDING_INVERSION)
		return cause->is_in_chain || is_victim ? 0 : cause->below;
	if (finding == RS_FINDING_PREEMPTED)
		return cause->above;
	return finding == RS_FINDING_CONTENTION ? cause->length - cause->above : 0;
}

int64_t rs_finding_sum(const RsExplanation *explanation, RsFinding finding)
{
	int64_t sum = 0;

	for (unsigned int i = 0; i < explanation->causes->len; i++)
		sum += rs_finding_share(explanation, rs_explanation_cause(explanation, i), finding);
	return sum;
}

void rs_sum_causes(const RsExplanation *explanation, int64_t sums[RS_CAUSE_KINDS])
{
	memset(sums, 0, RS_CAUSE_KINDS * sizeof(*sums));
	for (unsigned int i = 0; i < explanation->causes->len; i++) {
		const RsCause *cause = rs_explanation_cause(explanation, i);

		rs_accumulate(&sums[cause->key.kind], cause->length);
	}
}

RsFinding rs_finding_of(const RsExplanation *explanation)
{
	/* Two findings share a kind of cause, which has to be the largest before either can be. */
	static const RsFinding kinds[][2] = {
		{ RS_FINDING_CONTENTION, RS_FINDING_PREEMPTED },
		{ RS_FINDING_IRQ_STORM },
		{ RS_FINDING_IDLE_EXIT },
		{ RS_FINDING_OWN_WORK, RS_FINDING_SLOW_WAKER },
		{ RS_FINDING_IO_WAIT },
		{ RS_FINDING_TIMER },
		{ RS_FINDING_UNKNOWN },
	};
	RsFinding best = RS_FINDING_UNKNOWN;
	int64_t largest = 0;

	if (rs_finding_sum(explanation, RS_FINDING_INVERSION) > explanation->length / 2)
		return RS_FINDING_INVERSION;
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		int64_t first = rs_finding_sum(explanation, kinds[i][0]);
		int64_t second = kinds[i][1] ? rs_finding_sum(explanation, kinds[i][1]) : 0;

		if (first + second > largest) {
			largest = first + second;
			best = kinds[i][second > first];
		}
	}
	return best;
}
