// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/timestamps.h"

#include "base/limits.h"
#include "base/numbers.h"

#define SHIFT_INTERPOLATES 1

typedef struct {
	uint64_t time, offset, scaling, fraction_bits;
} Shift;

void rs_timebase_clear(RsTimebase *timebase)
{
	g_clear_pointer(&timebase->shifts, g_ptr_array_unref);
}

static void read_member(GArray *shifts, size_t member, RsReader *option)
{
	for (unsigned int i = 0; i < shifts->len; i++)
		G_STRUCT_MEMBER(uint64_t, &g_array_index(shifts, Shift, i), member) =
			rs_reader_number(option, 8);
}

RS_DEFINE_ORDER(compare_shifts, Shift, time)

static void sort_and_drop_repeats(GArray *shifts)
{
	unsigned int kept = 0;

	g_array_sort(shifts, compare_shifts);
	for (unsigned int i = 0; i < shifts->len; i++) {
		Shift shift = g_array_index(shifts, Shift, i);

		if (!kept || shift.time != g_array_index(shifts, Shift, kept - 1).time)
			g_array_index(shifts, Shift, kept++) = shift;
	}
	g_array_set_size(shifts, kept);
}

void rs_timebase_read_shifts(RsTimebase *timebase, RsReader *option)
{
	uint64_t n_cpus;
	bool has_fractions;

	rs_timebase_clear(timebase);
	rs_reader_number(option, 8); /* the host's trace id */
	timebase->interpolate = rs_reader_number(option, 4) & SHIFT_INTERPOLATES;
	n_cpus = rs_reader_number(option, 4);
	option->overran |= n_cpus > RS_MAX_CPUS;

	timebase->shifts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	while (timebase->shifts->len < n_cpus && !option->overran) {
		uint64_t count = rs_reader_number(option, 4);
		GArray *shifts = g_array_new(FALSE, TRUE, sizeof(Shift));

		g_ptr_array_add(timebase->shifts, shifts);
		option->overran |= count > MIN(rs_reader_left(option), RS_MAX_SECTION_SIZE) / 24;
		g_array_set_size(shifts, option->overran ? 0 : (unsigned int)count);
		read_member(shifts, offsetof(Shift, time), option);
		read_member(shifts, offsetof(Shift, offset), option);
		read_member(shifts, offsetof(Shift, scaling), option);
	}
	has_fractions = rs_reader_left(option) > 0;
	for (unsigned int cpu = 0; cpu < timebase->shifts->len; cpu++) {
		if (has_fractions)
			read_member(timebase->shifts->pdata[cpu], offsetof(Shift, fraction_bits),
				    option);
		sort_and_drop_repeats(timebase->shifts->pdata[cpu]);
	}
	if (option->overran)
		rs_timebase_clear(timebase);
}

/* The change of the offset between two samples, at `time`, rounded as trace-cmd rounds it. */
static uint64_t drift(const Shift *before, const Shift *after, uint64_t time)
{
	int64_t length = (int64_t)(after->time - before->time);
	uint64_t product = (time - before->time) * (after->offset - before->offset);

	return length > 0 ? (uint64_t)((int64_t)(product + (uint64_t)length / 2) / length) : 0;
}

static uint64_t shift_time(const GArray *shifts, bool interpolate, uint64_t time)
{
	const Shift *all = (const Shift *)(void *)shifts->data;
	size_t low;

	if (shifts->len < 2)
		return shifts->len ? time + all->offset : time;
	low = RS_BISECT(i, shifts->len - 2, all[i + 1].time > time);
	return rs_multiply_shift(time, all[low].scaling, (unsigned int)all[low].fraction_bits) +
	       all[low].offset + (interpolate ? drift(&all[low], &all[low + 1], time) : 0);
}

uint64_t rs_timebase_convert(const RsTimebase *timebase, unsigned int cpu, uint64_t time)
{
	if (timebase->shifts && cpu < timebase->shifts->len)
		time = shift_time(timebase->shifts->pdata[cpu], timebase->interpolate, time);
	if (timebase->tsc_multiplier)
		time = rs_multiply_shift(time, timebase->tsc_multiplier, timebase->tsc_shift);
	return time + timebase->offset;
}
