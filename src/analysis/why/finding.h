// SPDX-License-Identifier: GPL-2.0-or-later
/* The one word for what made a delay. */
#pragma once

#include "analysis/why/explanation.h"

/* Each is also a group of causes. A cause is in exactly one of those after the first. */
typedef enum {
	RS_FINDING_INVERSION,
	RS_FINDING_PREEMPTED,
	RS_FINDING_CONTENTION,
	RS_FINDING_IRQ_STORM,
	RS_FINDING_IDLE_EXIT,
	RS_FINDING_SLOW_WAKER,
	RS_FINDING_OWN_WORK,
	RS_FINDING_IO_WAIT,
	RS_FINDING_TIMER,
	RS_FINDING_UNKNOWN,
	RS_FINDINGS
} RsFinding;

const char *rs_finding_name(RsFinding finding);
const char *rs_cause_name(RsCauseKind kind);

void rs_sum_causes(const RsExplanation *explanation, int64_t sums[RS_CAUSE_KINDS]);

RsFinding rs_finding_of(const RsExplanation *explanation);

/* How much of a cause's time speaks for a finding. */
int64_t rs_finding_share(const RsExplanation *explanation, const RsCause *cause, RsFinding finding);
int64_t rs_finding_sum(const RsExplanation *explanation, RsFinding finding);
