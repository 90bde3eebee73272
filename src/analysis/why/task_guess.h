// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lets a list of the longest delays do without a survey. --task and --pid go by what the end of the
 * trace says of a task. This goes by what is known at the time of each case, and keeps enough to
 * tell at the end whether that can have changed the list.
 */
#pragma once

#include "analysis/latency/distribution.h"
#include "analysis/pass.h"

typedef struct RsTaskGuess RsTaskGuess;

/* For a context with `guessed_tasks`. */
RsTaskGuess *rs_task_guess_new(const RsContext *context);
void rs_task_guess_free(RsTaskGuess *guess);

/* Whether the case's task seems selected. `is_delay` says that it would go straight to the list. */
bool rs_task_guess_admits(RsTaskGuess *guess, const RsCase *found, bool is_delay);

/*
 * Call it once the context's selection has the tasks. It makes `worst` what it would have been with
 * that selection from the start, or returns false.
 */
bool rs_task_guess_settle(const RsTaskGuess *guess, RsWorst *worst);
