// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses the delays that a report explains, before it knows their causes. A series is one task's
 * cases of one kind and key. The suspects are the longest cases of the series that matter most.
 */
#pragma once

#include "analysis/latency/interval.h"
#include "analysis/latency/kinds.h"
#include "analysis/pass.h"

typedef struct {
	RsCase delay;
	int64_t usual; /* the geometric mean for tasks of this name; 0 if they had too few cases */
} RsSuspect;

typedef struct RsSuspects RsSuspects;

RsSuspects *rs_suspects_new(const RsContext *context, const RsLatencyKinds *kinds);
void rs_suspects_free(RsSuspects *suspects);

void rs_suspects_consume(RsSuspects *suspects, const RsBatch *batch);

/* `prio` is the task's, which some cases lack. */
void rs_suspects_add(RsSuspects *suspects, const RsCase *found, int16_t prio);

/* Returns RsSuspect items, enough to find `wanted` faults among them. */
GArray *rs_suspects_choose(RsSuspects *suspects, uint64_t wanted);

/* How much a nanosecond of this case matters, beside one of an ordinary task's wake-up. */
double rs_case_weight(const RsCase *found, const RsLatencyKind *kind);

/* The doublings from the usual length to this one, within bounds. */
double rs_surprise(int64_t length, int64_t usual);
