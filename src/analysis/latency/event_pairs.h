// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs records into cases, by the rules of the chosen kinds. */
#pragma once

#include "analysis/latency/interval.h"
#include "analysis/latency/key_set.h"
#include "analysis/pass.h"

typedef struct RsPairs RsPairs;

void rs_pairs_subscribe(const RsLatencyKinds *kinds, RsSubscription *subscription);

/*
 * `keys` has a set for each kind. The pairs add a section to the context's carry, which covers the
 * keys of the kinds with rules, and they note their cases as RS_REACH_OF_PASS.
 */
RsPairs *rs_pairs_new(const RsContext *context, const RsLatencyKinds *kinds, RsKeySet *keys,
		      RsCaseFunc *take, void *data);
void rs_pairs_free(RsPairs *pairs);

/* The kinds of event that it takes. */
RsKindSet rs_pairs_kinds(const RsPairs *pairs);
void rs_pairs_take(RsPairs *pairs, const RsEvent *event);

/* Hands on the cases that are still open. */
void rs_pairs_finish(RsPairs *pairs);

void rs_pairs_add_health(const RsPairs *pairs, RsHealth *health);
