// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds up a delay's causes, and chooses its finding. */
#pragma once

#include "analysis/why/causes.h"

/* NULL if this release has no such cause, as can happen with a name from a store. */
const RsCauseClass *rs_cause_named(const char *name);

int64_t rs_cause_time(const RsExplanation *explanation, const RsCauseClass *kind);

struct RsWhy;
const RsFinding *rs_finding_choose(const struct RsWhy *why, const RsExplanation *explanation);

/* How much of a cause's time counts for a finding. */
int64_t rs_finding_share(const RsCause *cause, const RsFinding *finding);
