// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/cpu_stats.h"

#include "base/limits.h"
#include "base/scan.h"
#include "base/text.h"

bool rs_cpu_stats_read_line(RsCpuStats *stats, const char *line)
{
	const struct {
		const char *label;
		int64_t *count;
	} counts[] = { { "entries:", &stats->entries },
		       { "read events:", &stats->read },
		       { "overrun:", &stats->overrun },
		       { "dropped events:", &stats->dropped },
		       { "commit overrun:", &stats->commit_overrun } };
	const char *value;

	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		value = rs_after_prefix(line, counts[i].label);
		if (value) {
			*counts[i].count =
				CLAMP(g_ascii_strtoll(value, NULL, 10), 0, RS_MAX_TIME - 1);
			return true;
		}
	}
	value = rs_scan_blanks(rs_after_prefix(line, "oldest event ts:"));
	/* A clock that only counts has no decimal point. */
	if (rs_scan_text(rs_scan_decimal(value, &(uint64_t){ 0 }), "."))
		rs_scan_time(value, RS_IN_SECONDS, &stats->oldest);
	return value || rs_after_prefix(line, "now ts:") || rs_after_prefix(line, "bytes:");
}

RsCpuStats rs_cpu_stats_read(const char *text)
{
	RsCpuStats stats = { 0 };

	for (const char *line = text; *line; line += strspn(line, "\n")) {
		rs_cpu_stats_read_line(&stats, line);
		line = strchrnul(line, '\n');
	}
	return stats;
}
