// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs the events that the causes name into intervals for the history. */
#pragma once

#include "analysis/why/causes.h"

typedef struct RsCauseIntervals RsCauseIntervals;
typedef void RsCauseIntervalFunc(void *data, RsHistoryEntry interval, const char *detail);

void rs_cause_intervals_subscribe(RsSubscription *subscription);

RsCauseIntervals *rs_cause_intervals_new(const RsContext *context, RsCauseIntervalFunc *take,
					 void *data);
void rs_cause_intervals_free(RsCauseIntervals *intervals);

void rs_cause_intervals_take(RsCauseIntervals *intervals, const RsEvent *record);
