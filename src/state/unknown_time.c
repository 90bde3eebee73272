// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/unknown_time.h"

RS_SNAPSHOT_KNOWS(sizeof(RsUnknownTime), 32);

static void visit(void *data, RsSnapshot *snapshot)
{
	RsUnknownTime *unknown = data;

	RS_SNAPSHOT_ITEMS(snapshot, unknown->covered_until, unknown->reading->capture->n_cpus);
	rs_snapshot_array(snapshot, unknown->suspends);
}

RsUnknownTime *rs_unknown_time_new(RsPool *pool, const RsReading *reading, RsBatchBuilder *builder)
{
	RsUnknownTime *unknown = RS_POOL_NEW(pool, RsUnknownTime, 1);

	*unknown = (RsUnknownTime){ reading, builder,
				    .covered_until =
					    RS_POOL_NEW(pool, int64_t, reading->capture->n_cpus) };
	for (unsigned int cpu = 0; cpu < reading->capture->n_cpus; cpu++)
		unknown->covered_until[cpu] = RS_BEFORE_ALL_TIME;
	unknown->suspends = RS_POOL_ARRAY(pool, RsWindow);
	rs_carry_add(&builder->carry, "unknown time", 0, visit, unknown);
	return unknown;
}

static void fill_until(RsUnknownTime *unknown, RsEventKind kind, unsigned int cpu, int64_t time)
{
	int64_t start = MAX(unknown->covered_until[cpu], unknown->reading->start);

	if (start >= time)
		return;
	if (rs_carry_is_before(&unknown->builder->carry, start))
		rs_carry_note(&unknown->builder->carry, (RsReach){ start, time, .kind = kind });
	if (rs_builder_wants(unknown->builder, kind))
		*rs_builder_add(unknown->builder, kind) = (RsEvent){
			.time = time, .cpu = (uint16_t)cpu, .kind = kind, .interval.start = start
		};
	unknown->covered_until[cpu] = time;
}

void rs_unknown_time_fill(RsUnknownTime *unknown, unsigned int cpu, int64_t until)
{
	const RsWindow *suspends = (const void *)unknown->suspends->data;
	uint32_t i = unknown->suspends->len;

	while (i && suspends[i - 1].to > unknown->covered_until[cpu])
		i--;
	for (; i < unknown->suspends->len; i++) {
		fill_until(unknown, RS_EVENT_CPU_UNKNOWN, cpu, MIN(suspends[i].from, until));
		fill_until(unknown, RS_EVENT_CPU_SUSPENDED, cpu, MIN(suspends[i].to, until));
	}
	fill_until(unknown, RS_EVENT_CPU_UNKNOWN, cpu, until);
}

void rs_unknown_time_set_suspended(RsUnknownTime *unknown, int64_t time, bool is_suspended)
{
	GArray *suspends = unknown->suspends;
	RsWindow *last =
		suspends->len ? &g_array_index(suspends, RsWindow, suspends->len - 1) : NULL;

	if (last && last->to == RS_AFTER_ALL_TIME)
		last->to = MAX(time, last->from);
	if (is_suspended)
		g_array_append_vals(suspends, &(RsWindow){ time, RS_AFTER_ALL_TIME }, 1);
}

void rs_unknown_time_finish(RsUnknownTime *unknown)
{
	int64_t end = unknown->reading->end;

	for (unsigned int cpu = 0; cpu < unknown->reading->capture->n_cpus; cpu++)
		rs_unknown_time_cover(unknown, cpu, (RsWindow){ end, end });
}
