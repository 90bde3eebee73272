// SPDX-License-Identifier: GPL-2.0-or-later
/* The keys of one kind of latency, and whether --key selects each. */
#pragma once

#include "analysis/latency/kinds.h"
#include "base/names.h"
#include "model/carry.h"

/* Past this many, further keys share one row. */
#define RS_MAX_KEYS 65536

typedef struct {
	const RsLatencyKind *kind;
	const char *const *patterns; /* NULL selects all */
	RsNames *names;
	uint32_t count;
} RsKeySet;

void rs_key_set_init(RsKeySet *keys, const RsLatencyKind *kind, const char *const *patterns);
void rs_key_set_clear(RsKeySet *keys);

bool rs_key_set_selects(const RsKeySet *keys, const char *name);

/* 0 if it is not selected. */
uint32_t rs_key_set_add(RsKeySet *keys, const char *name);

/* Adds to a section's variant what decides the keys, besides the trace. */
uint64_t rs_key_set_variant(const RsKeySet *keys, uint64_t variant);
void rs_key_set_visit(RsKeySet *keys, RsSnapshot *snapshot);
void rs_key_set_add_section(RsKeySet *keys, RsCarry *carry);
