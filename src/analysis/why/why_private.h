// SPDX-License-Identifier: GPL-2.0-or-later
/* What the first read of `why` (why.c) hands to its second look (second_look.c). */
#pragma once

#include "analysis/latency/distribution.h"
#include "analysis/why/suspects.h"
#include "analysis/why/task_guess.h"
#include "analysis/why/why.h"
#include "base/sorted_spill.h"

#define RS_DEFAULT_DELAYS 10

typedef struct {
	RsWhy why; /* first, so that the pass's state is also one of these */
	bool sums;
	RsWorst worst;
	RsTaskGuess *guess; /* NULL unless the selected tasks are not known yet */
	RsSuspects *suspects; /* for a report */
	GArray *longest; /* the longest RsCase of each key, if the question asks for that */
	RsSortedSpill *summed; /* RsCase items, by their ends */
	RsHistoryScope scope;
	RsHistoryRecorder *recorder; /* first the main read's, which may be NULL; then the look's */
} Why;

extern const RsSecondLook rs_why_second_look;

void rs_why_add_window(Why *state, const RsCase *found);

static inline uint64_t rs_why_delays_wanted(const RsQuestion *question)
{
	return question->why.delays ? question->why.delays : RS_DEFAULT_DELAYS;
}
