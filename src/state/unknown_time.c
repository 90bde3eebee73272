// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/unknown_time.h"

struct RsUnknownTime {
	const RsReading *reading;
	RsBatchBuilder *builder;
	int64_t *covered_until; /* for each CPU; RS_BEFORE_ALL_TIME stands for the trace's start */
	RsWindow *suspends; /* in order; the last may have no end yet */
	uint32_t count, capacity;
};

RsUnknownTime *rs_unknown_time_new(RsPool *pool, const RsReading *reading, RsBatchBuilder *builder)
{
	RsUnknownTime *unknown = RS_POOL_NEW(pool, RsUnknownTime, 1);

	*unknown = (RsUnknownTime){ reading, builder,
				    .covered_until =
					    RS_POOL_NEW(pool, int64_t, reading->capture->n_cpus) };
	for (unsigned int cpu = 0; cpu < reading->capture->n_cpus; cpu++)
		unknown->covered_until[cpu] = RS_BEFORE_ALL_TIME;
	rs_pool_add_growing(pool, &unknown->suspends);
	return unknown;
}

static void fill_until(RsUnknownTime *unknown, RsEventKind kind, unsigned int cpu, int64_t time)
{
	int64_t start = MAX(unknown->covered_until[cpu], unknown->reading->start);

	if (start >= time)
		return;
	*rs_builder_add(unknown->builder, kind) = (RsEvent){
		.time = time, .cpu = (uint16_t)cpu, .kind = kind, .interval.start = start
	};
	unknown->covered_until[cpu] = time;
}

void rs_unknown_time_cover(RsUnknownTime *unknown, unsigned int cpu, RsWindow known)
{
	uint32_t i = unknown->count;

	while (i && unknown->suspends[i - 1].to > unknown->covered_until[cpu])
		i--;
	for (; i < unknown->count; i++) {
		fill_until(unknown, RS_EVENT_CPU_UNKNOWN, cpu,
			   MIN(unknown->suspends[i].from, known.from));
		fill_until(unknown, RS_EVENT_CPU_SUSPENDED, cpu,
			   MIN(unknown->suspends[i].to, known.from));
	}
	fill_until(unknown, RS_EVENT_CPU_UNKNOWN, cpu, known.from);
	unknown->covered_until[cpu] = MAX(unknown->covered_until[cpu], known.to);
}

void rs_unknown_time_set_suspended(RsUnknownTime *unknown, int64_t time, bool is_suspended)
{
	RsWindow *last = unknown->count ? &unknown->suspends[unknown->count - 1] : NULL;

	if (last && last->to == RS_AFTER_ALL_TIME)
		last->to = MAX(time, last->from);
	if (!is_suspended)
		return;
	RS_RESERVE(unknown->suspends, unknown->capacity, unknown->count + 1);
	unknown->suspends[unknown->count++] = (RsWindow){ time, RS_AFTER_ALL_TIME };
}

void rs_unknown_time_finish(RsUnknownTime *unknown)
{
	int64_t end = unknown->reading->end;

	for (unsigned int cpu = 0; cpu < unknown->reading->capture->n_cpus; cpu++)
		rs_unknown_time_cover(unknown, cpu, (RsWindow){ end, end });
}
