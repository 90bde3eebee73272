// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts from which a finding builds its clause in the sentence about a delay. */
#pragma once

#include "analysis/why/why.h"

/* The causes that count for one finding. */
struct RsSentence {
	const RsWhy *why;
	const RsExplanation *explanation;
	const RsFinding *finding;
	const RsCause *largest;
	int64_t largest_share, sum;
	unsigned int count;
	GString *out;
};

/* Appends `lead`, the length, and its share of the delay. */
void rs_say_time(const RsSentence *sentence, const char *lead, int64_t length);

/* "TASK held CPU 1 for 5 ms", or "3 WORDS[0] held the CPU for 5 ms". */
void rs_say_holders(const RsSentence *sentence);
/* "TASK WORDS[0] 5 ms WORDS[1] DETAIL WORDS[2]". */
void rs_say_state(const RsSentence *sentence);
void rs_say_interrupts(const RsSentence *sentence);
void rs_say_work(const RsSentence *sentence);
void rs_say_unknown(const RsSentence *sentence);
