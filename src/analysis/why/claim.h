// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks the causes' rules whose a piece of time is, while a history is read backwards. */
#pragma once

#include "analysis/why/causes.h"

/* For each cause, the interval that was read last on each CPU, of each task, or at all. */
typedef struct {
	RsHistoryEntry *intervals[RS_MAX_CAUSES];
	/* For each activity, the causes to ask in turn. The last is `unknown`, which says yes. */
	uint8_t order[RS_ACTIVITIES][RS_MAX_CAUSES];
} RsClaims;

void rs_claims_init(RsClaims *claims, unsigned int n_cpus, uint32_t n_tasks);
void rs_claims_clear(RsClaims *claims);

/* The cause that an interval, an interrupt or a stack inside an interrupt belongs to. */
uint8_t rs_cause_of_entry(const RsHistoryEntry *entry);

/* All the time after the interval's end must have been claimed first. */
void rs_claims_add(RsClaims *claims, const RsHistoryEntry *interval);

RsCauseKey rs_claims_ask(const RsClaims *claims, RsPiece *piece);
