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

/* Gathers a finding's causes. `out` may be NULL if nothing is to be said. */
RsSentence rs_sentence_of(const RsWhy *why, const RsExplanation *explanation,
			  const RsFinding *finding, GString *out);

static inline void rs_say(const RsSentence *sentence, const char *words)
{
	g_string_append(sentence->out, words);
}

/* Whether the largest cause has three quarters of the finding's time. */
bool rs_is_mostly_one(const RsSentence *sentence);

/* The finding's clause, and that of the second largest group of causes. */
void rs_say_causes(const RsWhy *why, GString *out, const RsExplanation *explanation);

/* In cause_task.c: whether a wait this long is far more than a switch takes in this trace. */
bool rs_outlasts_switch(const RsSentence *sentence, int64_t length);

/* `prio` may be RS_NO_PRIO. */
void rs_say_task(const RsSentence *sentence, RsTaskId task, int16_t prio);
/* Says "it" for the victim, and names any other task of the chain. */
void rs_say_subject(const RsSentence *sentence, RsTaskId task);
/* ", most of all" the pool of threads that had most of the time, or else the largest task. */
void rs_say_chief(const RsSentence *sentence);
/* " in FUNCTIONS" if the largest cause has a stack, after how much of its time was there. */
void rs_say_stack(const RsSentence *sentence);
/* Appends `lead`, the length, and its share of the delay. */
void rs_say_time(const RsSentence *sentence, const char *lead, int64_t length);

/* In notes.c. Gives advice and returns true, if affinity may have kept a task off an idle CPU. */
bool rs_advise_on_affinity(const RsSentence *sentence);

/* "TASK held CPU 1 for 5 ms", or "3 WORDS[0] held the CPU for 5 ms". */
void rs_say_holders(const RsSentence *sentence);
/* "TASK WORDS[0] 5 ms WORDS[1] DETAIL WORDS[2]". */
void rs_say_state(const RsSentence *sentence);
void rs_say_unknown(const RsSentence *sentence);
