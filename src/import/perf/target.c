// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether perf watched whole CPUs, or followed certain tasks. No header says so outright. */
#include "import/perf/private.h"

#define MOST_RECORDS 65536

enum {
	CPUS_AS_LIST,
	CPUS_AS_MASK,
	CPUS_AS_RANGE
};

typedef enum {
	UNKNOWN,
	CPUS,
	TASKS
} Target;

static Target target_shown_by(const Perf *perf, const PerfRecord *record)
{
	/* A count, and then the first thread, which is -1 for any. */
	if (record->type == PERF_THREAD_MAP && record->size >= 16)
		return (int32_t)rs_load64(record->body + 8, perf->swap) == -1 ? CPUS : TASKS;
	if (record->type == PERF_RECORD_SWITCH)
		return TASKS;
	return record->type == PERF_RECORD_SWITCH_CPU_WIDE ? CPUS : UNKNOWN;
}

static void choose_cpu(Perf *perf, uint64_t cpu)
{
	if (cpu < perf->ftrace->source->n_cpus)
		perf->chosen_cpus[cpu] = true;
}

static void read_cpu_mask(Perf *perf, RsReader *map)
{
	uint64_t count = rs_reader_number(map, 2);
	unsigned int size = rs_reader_number(map, 2) == 8 ? 8 : 4;

	rs_reader_slice(map, size - 4);
	for (uint64_t i = 0; i < count && !map->overran; i++) {
		uint64_t word = rs_reader_number(map, size);

		for (unsigned int bit = 0; bit < 8 * size; bit++)
			if (word >> bit & 1)
				choose_cpu(perf, i * 8 * size + bit);
	}
}

static void read_cpu_map(Perf *perf, const PerfRecord *record)
{
	RsReader map = rs_reader_of_memory(record->body, record->size, perf->swap);
	unsigned int n_cpus = perf->ftrace->source->n_cpus, n_chosen = 0;
	uint64_t form = rs_reader_number(&map, 2);

	perf->chosen_cpus = g_new0(bool, n_cpus);
	if (form == CPUS_AS_LIST) {
		for (uint64_t left = rs_reader_number(&map, 2); left && !map.overran; left--)
			choose_cpu(perf, rs_reader_number(&map, 2));
	} else if (form == CPUS_AS_MASK) {
		read_cpu_mask(perf, &map);
	} else if (form == CPUS_AS_RANGE && !rs_reader_number(&map, 2)) {
		uint64_t first = rs_reader_number(&map, 2), last = rs_reader_number(&map, 2);

		for (uint64_t cpu = first; cpu <= last; cpu++)
			choose_cpu(perf, cpu);
	}
	for (unsigned int cpu = 0; cpu < n_cpus; cpu++)
		n_chosen += perf->chosen_cpus[cpu];
	/* A map of "any CPU" names none. */
	if (map.overran || !n_chosen || n_chosen >= perf->n_online)
		g_clear_pointer(&perf->chosen_cpus, g_free);
}

/* perf writes its thread and CPU maps before any sample. Without them, an early switch tells. */
static Target search_records(Perf *perf)
{
	Target target = UNKNOWN;
	g_auto(PerfCursor) cursor =
		rs_perf_cursor_of(&g_array_index(perf->extents, PerfExtent, 0), perf->swap, true);
	PerfRecord record;

	for (int i = 0; i < MOST_RECORDS && rs_perf_cursor_next(&cursor, &record); i++) {
		if (record.type == PERF_CPU_MAP && !perf->chosen_cpus)
			read_cpu_map(perf, &record);
		target = target ? target : target_shown_by(perf, &record);
		if (target && record.type == PERF_RECORD_SAMPLE)
			break;
	}
	return target;
}

void rs_perf_find_target(Perf *perf)
{
	Target target = search_records(perf);
	bool waits_for_exec = false;

	for (unsigned int i = 0; i < perf->attrs->len; i++) {
		waits_for_exec |= perf_attr(perf, i)->waits_for_exec;
		perf->has_switch_records |= perf_attr(perf, i)->has_switch_records;
	}
	perf->follows_tasks = target ? target == TASKS : waits_for_exec;
}
