// SPDX-License-Identifier: GPL-2.0-or-later
/* From the timestamps in pages to the times that trace-cmd shows. */
#pragma once

#include "base/reader.h"

/* A zeroed one leaves timestamps unchanged. */
typedef struct {
	GPtrArray *shifts; /* a guest's corrections towards its host: an array for each CPU */
	bool interpolate;
	uint32_t tsc_multiplier, tsc_shift;
	uint64_t offset; /* wraps, so that it can be negative */
} RsTimebase;

void rs_timebase_clear(RsTimebase *timebase);

/* Reads the TIME_SHIFT option. */
void rs_timebase_read_shifts(RsTimebase *timebase, RsReader *option);

static inline bool rs_timebase_converts(const RsTimebase *timebase)
{
	return timebase->shifts || timebase->tsc_multiplier || timebase->offset;
}

uint64_t rs_timebase_convert(const RsTimebase *timebase, unsigned int cpu, uint64_t time);
