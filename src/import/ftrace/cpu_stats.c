// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/cpu_stats.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/event.h"

/* In seconds and microseconds. A clock that only counts gives 0. */
static int64_t read_time(const char *value)
{
	char *end;
	guint64 seconds = g_ascii_strtoull(value, &end, 10);
	guint64 micro = *end == '.' ? g_ascii_strtoull(end + 1, NULL, 10) : G_USEC_PER_SEC;

	if (seconds >= RS_MAX_TIME / RS_NS_PER_SECOND || micro >= G_USEC_PER_SEC)
		return 0;
	return (int64_t)(seconds * RS_NS_PER_SECOND + micro * 1000);
}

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
	value = rs_after_prefix(line, "oldest event ts:");
	if (value)
		stats->oldest = read_time(value);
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
