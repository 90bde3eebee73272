// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/switch_time.h"

#include "model/tasks.h"

static void visit_times(void *data, RsSnapshot *snapshot)
{
	RS_SNAPSHOT_VALUE(snapshot, ((RsSwitchTime *)data)->waits);
}

void rs_switch_time_add_section(RsSwitchTime *times, RsCarry *carry)
{
	rs_carry_add(carry, "switch times", 0, visit_times, times);
}

void rs_switch_time_consume(RsSwitchTime *times, const RsBatch *batch)
{
	const RsEvent *const *waits = batch->waits.events;
	size_t count = batch->waits.count;

	for (size_t i = 0; i < count; i++) {
		uint64_t length = (uint64_t)waits[i]->time - (uint64_t)waits[i]->interval.start;

		if (!waits[i]->flags)
			rs_switch_time_add(times, length,
					   rs_prio_is_real_time(waits[i]->interval.prio));
	}
}

static int64_t median_of(const uint64_t *waits, size_t steps)
{
	uint64_t total = 0, passed = 0;
	size_t step = 0;

	for (size_t i = 0; i < steps; i++)
		total += waits[i];
	/* A lone wait may be the very delay that is to be judged. */
	while (total > 1 && 2 * passed < total)
		passed += waits[step++];
	return (int64_t)step * RS_SWITCH_STEP_NS;
}

int64_t rs_switch_time_usual(const RsSwitchTime *times)
{
	int64_t real_time = median_of(times->waits[1], G_N_ELEMENTS(times->waits[1]));

	return real_time ? real_time : median_of(times->waits[0], G_N_ELEMENTS(times->waits[0]));
}
