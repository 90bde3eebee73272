// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the causes' intervals for the history, from their pairs of events and their followers. */
#pragma once

#include "analysis/why/causes.h"

typedef struct RsCauseIntervals RsCauseIntervals;
typedef void RsCauseIntervalFunc(void *data, RsHistoryEntry interval, const char *detail);

void rs_cause_intervals_subscribe(RsSubscription *subscription);

RsCauseIntervals *rs_cause_intervals_new(const RsContext *context, const RsCpusUsed *cpus_used,
					 RsCauseIntervalFunc *take, void *data);
void rs_cause_intervals_free(RsCauseIntervals *intervals);

/* The kinds of event that rs_cause_intervals_follow() wants. */
RsKindSet rs_cause_intervals_followed(const RsCauseIntervals *intervals);
void rs_cause_intervals_follow(RsCauseIntervals *intervals, const RsEvent *event);

/* Takes a picked record or a break. */
void rs_cause_intervals_take(RsCauseIntervals *intervals, const RsEvent *record);
