// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds stacks up into a profile for each event, since the weights of two events never mix. */
#pragma once

#include "analysis/callgraph/profile.h"
#include "analysis/pass.h"

typedef struct {
	char *name;
	RsEventKind kind;
	RsProfileUnit unit;
	uint64_t records; /* selected or not */
	const RsSource *source; /* of the latest record */
	uint64_t turns; /* how often the source has changed */
	RsProfile profile;
} RsSampledEvent;

typedef struct RsSampling RsSampling;

RsSampling *rs_sampling_new(const RsContext *context);

/* Takes a sample, a stack record or an allocation. */
void rs_sampling_take(RsSampling *sampling, const RsEvent *record);
void rs_sampling_finish(RsSampling *sampling);

/* The event of one of these kinds that the question names, or else the likeliest. May be NULL. */
RsSampledEvent *rs_sampling_choose(const RsSampling *sampling, RsKindSet kinds);

/* The names of the events of these kinds, but for `except`, as a list. For g_free(). */
char *rs_sampling_list(const RsSampling *sampling, RsKindSet kinds, const RsSampledEvent *except);
