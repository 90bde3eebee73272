// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The finding `overrun`. What made a job too long may be over before the next one is due, so that
 * job is explained as a whole, beside the delay.
 */
#pragma once

#include "analysis/why/summary.h"

/* Adds the jobs behind the listed delays to `earlier_jobs`, for the walk to explain too. */
void rs_overrun_add_jobs(RsWhy *why);

/* The earlier job, with its own finding. The explanation must have one. */
RsExplanation rs_overrun_job(const RsWhy *why, const RsExplanation *explanation);

int64_t rs_overrun_share(const RsCause *cause);
bool rs_overrun_applies(const RsSentence *sentence);
void rs_overrun_say(const RsSentence *sentence);
void rs_overrun_doubt(const RsSentence *sentence);
void rs_overrun_advise(const RsSentence *sentence);
void rs_overrun_prove(RsEvidence *evidence);
