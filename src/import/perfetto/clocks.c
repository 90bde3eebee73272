// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/clocks.h"

#include "import/perfetto/private.h"

/* A snapshot's clocks are not read at one instant. Following that jitter could reorder events. */
#define LEAST_STEP_NS 100000

/* From `time` on, add `offset`. */
typedef struct {
	int64_t time, offset;
} Step;

RS_DEFINE_ORDER(by_time, Step, time)

void rs_clocks_init(RsPool *pool, RsClocks *clocks)
{
	for (size_t i = 0; i < G_N_ELEMENTS(clocks->to_boot); i++)
		clocks->to_boot[i] = RS_POOL_ARRAY(pool, Step);
	clocks->to_ftrace = RS_POOL_ARRAY(pool, Step);
}

static size_t add_step(GArray *steps, uint64_t from, uint64_t to)
{
	Step step;

	if (!rs_is_valid_time(from) || !rs_is_valid_time(to))
		return 0;
	step = (Step){ (int64_t)from, (int64_t)to - (int64_t)from };
	if (steps->len &&
	    ABS(step.offset - g_array_index(steps, Step, steps->len - 1).offset) < LEAST_STEP_NS)
		return 0;
	g_array_append_val(steps, step);
	return 2 * sizeof(step);
}

size_t rs_clocks_take_snapshot(RsClocks *clocks, RsWire snapshot)
{
	RsWire rest = snapshot, clock;
	uint64_t boot = UINT64_MAX;
	size_t size = 0;

	while (rs_wire_each(&rest, SNAPSHOT_CLOCK, &clock))
		if (rs_wire_number(clock, CLOCK_ID) == BOOT_CLOCK)
			boot = rs_wire_number(clock, CLOCK_TIME);
	while (rs_wire_each(&snapshot, SNAPSHOT_CLOCK, &clock)) {
		uint64_t id = rs_wire_number(clock, CLOCK_ID);

		if (id < FIRST_OWN_CLOCK && id != BOOT_CLOCK)
			size += add_step(clocks->to_boot[id], rs_wire_number(clock, CLOCK_TIME),
					 boot);
	}
	clocks->has_snapshots |= size != 0;
	return size;
}

size_t rs_clocks_take_ftrace(RsClocks *clocks, uint64_t clock, uint64_t time, uint64_t boot_time)
{
	if (!clocks->has_ftrace)
		clocks->ftrace_clock = clock;
	clocks->has_ftrace = true;
	return clock && time ? add_step(clocks->to_ftrace, boot_time, time) : 0;
}

void rs_clocks_finish(RsClocks *clocks)
{
	for (size_t i = 0; i < G_N_ELEMENTS(clocks->to_boot); i++)
		g_array_sort(clocks->to_boot[i], by_time);
	g_array_sort(clocks->to_ftrace, by_time);
}

static bool follow(const GArray *steps, uint64_t *time)
{
	const Step *all = (const Step *)(void *)steps->data;
	size_t later = RS_BISECT(i, steps->len, (uint64_t)all[i].time > *time);

	if (!steps->len)
		return false;
	*time += (uint64_t)all[MAX(later, 1) - 1].offset;
	return rs_is_valid_time(*time);
}

static bool is_traces_clock(RsClocks *clocks, uint32_t clock)
{
	if (clocks->has_ftrace || clocks->has_snapshots)
		return clocks->ftrace_clock == FTRACE_CLOCK_RAW && clock == RAW_CLOCK;
	clocks->only_clock = clocks->only_clock ? clocks->only_clock : clock;
	return clock == clocks->only_clock;
}

bool rs_clocks_convert(RsClocks *clocks, uint32_t clock, uint64_t time, int64_t *converted)
{
	if (!rs_is_valid_time(time) || clock >= FIRST_OWN_CLOCK)
		return false;
	if (!is_traces_clock(clocks, clock) &&
	    (clocks->only_clock ||
	     (clock != BOOT_CLOCK && !follow(clocks->to_boot[clock], &time)) ||
	     (clocks->ftrace_clock && !follow(clocks->to_ftrace, &time))))
		return false;
	*converted = (int64_t)time;
	return true;
}

const char *rs_clocks_name(const RsClocks *clocks)
{
	static const char *const ftrace_names[] = { "boot", "unknown", "global", "local",
						    "mono_raw" };

	switch (clocks->only_clock) {
	case 0:
	case BOOT_CLOCK:
		return clocks->ftrace_clock < G_N_ELEMENTS(ftrace_names) ?
			       ftrace_names[clocks->ftrace_clock] :
			       "unknown";
	case REALTIME_CLOCK:
		return "realtime";
	case MONOTONIC_CLOCK:
		return "mono";
	default:
		return clocks->only_clock == RAW_CLOCK ? "mono_raw" : "unknown";
	}
}

bool rs_clocks_date_offset(RsClocks *clocks, int64_t *offset)
{
	const GArray *steps = clocks->to_boot[REALTIME_CLOCK];
	int64_t date = steps->len ? g_array_index(steps, Step, 0).time : 0, time;

	if (!steps->len || !rs_clocks_convert(clocks, REALTIME_CLOCK, (uint64_t)date, &time))
		return false;
	*offset = date - time;
	return true;
}
