// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the copies of stack memory, which hold passwords and the environment, out of samples. */
#pragma once

#include "import/perf/private.h"

/* Whether any event was recorded with the user's registers or stack. */
bool rs_perf_has_user_state(const RsStream *stream);

/* Returns an attr's sample_type without the user's registers and stack. */
uint64_t rs_perf_stripped_type(uint64_t sample_type);

/* Fills `body` with the stripped sample. `stacks` has what was unwound. */
void rs_perf_strip_sample(const Perf *perf, const PerfRecord *record, const RsSymbolCache *stacks,
			  GByteArray *body);
