// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Groups explained delays into faults, which are the rows of `findings`, and ranks them by what a
 * person would want to hear first. A fault is the delays that share their victim's name, their
 * finding and their main cause.
 */
#pragma once

#include "analysis/why/why.h"

typedef struct {
	unsigned int delay; /* the index of its weightiest */
	const RsCause *cause; /* that delay's main one */
	uint64_t count;
	int64_t sum, max;
	double score;
	bool is_background; /* it hit the recorder or the kernel's housekeeping */
	bool is_played_down; /* it is routine, or another row tells of its origin */
	bool may_be_stall; /* of the whole CPU, by a hypervisor or firmware */
	uint64_t limit; /* which quota or other limit held it back; 0 if none is known */
	GArray *delays; /* their indices */
	GArray *bystanders; /* RsTaskId: one of each other name that it delayed at the same time */
} RsFault;

/* Returns RsFault items, ranked. */
GArray *rs_faults_find(const RsWhy *why);

/* Keeps the first `wanted` faults, and of the delays only one for each, in the same order. */
void rs_faults_keep_first(RsWhy *why, uint64_t wanted);

/* Whether it is more than what any healthy system has. */
bool rs_fault_stands_out(const RsFault *fault);

/* Appends the sentences that say how often it recurred, and whom else it delayed. */
void rs_fault_append_reach(const RsWhy *why, GString *out, const RsFault *fault);
