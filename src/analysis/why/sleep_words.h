// SPDX-License-Identifier: GPL-2.0-or-later
/* What a sentence, its advice and its evidence say about the sleeps in a delay. */
#pragma once

#include "analysis/why/summary.h"

#define RS_RECORD_STACKS "-e sched_switch -R stacktrace"

/* ", 5 ms of it waiting on a futex", if the trace shows what the victim slept on. */
void rs_say_blocked_on(const RsSentence *sentence);

/* The longest D sleep of the chain, if it is long and nothing shows what it was on; or NULL. */
const RsLink *rs_find_blind_sleep(const RsExplanation *explanation);

/* Each appends a sentence of advice and returns true, if it has any. */
bool rs_advise_on_site(const RsSentence *sentence); /* of the victim, for most of the delay */
bool rs_advise_stacks(const RsSentence *sentence);

/* ", waiting on a futex, in futex_wait", as far as that is known. */
void rs_append_sleep_site(const RsWhy *why, GString *out, const RsHistoryEntry *sleep);
