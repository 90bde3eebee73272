// SPDX-License-Identifier: GPL-2.0-or-later
/* The causes `hardirq` and `softirq`. */
#include "analysis/why/summary.h"

static const RsFinding irq_storm[] = { { "irq_storm", .say = rs_say_interrupts },
				       { .name = NULL } };

const RsCauseClass rs_hardirq_cause = {
	.name = "hardirq",
	.level = RS_IN_HARDIRQ,
	.during = RS_ON_CPU,
	.claim = rs_claim_interval,
	.findings = irq_storm,
	.letter = '!',
	.meaning = "hard interrupt",
	.colour = "hardirq",
	.legend_order = 3,
};

const RsCauseClass rs_softirq_cause = {
	.name = "softirq",
	.level = RS_IN_SOFTIRQ,
	.during = RS_ON_CPU,
	.claim = rs_claim_interval,
	.findings = irq_storm,
	.letter = '~',
	.meaning = "soft interrupt",
	.colour = "softirq",
	.legend_order = 4,
};
