// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Explains many delays of which only the words are wanted. In a crowd, every task is a cause of
 * every delay. So the history is walked for a few delays at a time, whose causes are then dropped.
 */
#pragma once

#include "analysis/why/why.h"

/* Walks the history for these RsDelay items, which it may reorder. */
typedef bool RsRoundFunc(RsWhy *why, GPtrArray *delays, GError **error);

/* Gives each delay its finding and its `words`. */
bool rs_explain_in_rounds(RsWhy *why, RsRoundFunc *walk, GError **error);

/* The delay must still have its causes. */
RsDelayWords rs_delay_words(const RsWhy *why, const RsExplanation *explanation);
void rs_delay_words_clear(RsDelayWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsDelayWords, rs_delay_words_clear)
