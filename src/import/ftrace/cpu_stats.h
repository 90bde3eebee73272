// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's statistics of one CPU's buffer, from per_cpu/cpuN/stats. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
	int64_t entries, read; /* still in the buffer, and already taken from it */
	int64_t overrun; /* overwritten */
	int64_t dropped, commit_overrun; /* did not fit: in a full buffer, or an interrupt storm */
	int64_t oldest; /* the time of the oldest page that was left, or 0 */
} RsCpuStats;

/* False if the line is not one of theirs. */
bool rs_cpu_stats_read_line(RsCpuStats *stats, const char *line);

RsCpuStats rs_cpu_stats_read(const char *text);
