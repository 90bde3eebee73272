// SPDX-License-Identifier: GPL-2.0-or-later
/* What is missing from a trace, as far as only its statistics and its end can show that. */
#include "import/perfetto/index.h"

enum {
	PHASE_START = 1,
	PHASE_END
};

#define NOTE(index, kind, count, format, ...) \
	rs_health_add((index)->capture->health, kind, RS_ANY_CPU, (int64_t)(count), "%s: " format, \
		      (index)->trace->source->path, ##__VA_ARGS__)

void rs_index_take_ftrace_stats(RsIndex *index, RsWire stats)
{
	uint64_t phase = rs_wire_number(stats, FTRACE_STATS_PHASE);
	RsWire one;

	index->has_end_stats |= phase == PHASE_END;
	index->keeps_earlier_events |= rs_wire_number(stats, FTRACE_STATS_PRESERVED) != 0;
	while (rs_wire_each(&stats, FTRACE_STATS_CPU, &one)) {
		uint64_t cpu = rs_wire_number(one, CPU_STATS_CPU);
		RsOverruns *overruns;

		if (cpu >= RS_MAX_CPUS)
			continue;
		g_array_set_size(index->overruns, MAX(index->overruns->len, (unsigned int)cpu + 1));
		overruns = &g_array_index(index->overruns, RsOverruns, cpu);
		*(phase == PHASE_START ? &overruns->at_start : &overruns->at_end) =
			rs_wire_number(one, CPU_STATS_OVERRUN);
	}
}

void rs_index_take_trace_stats(RsIndex *index, RsWire stats)
{
	RsWire buffer;

	while (rs_wire_each(&stats, TRACE_STATS_BUFFER, &buffer)) {
		index->was_overwritten |= rs_wire_number(buffer, BUFFER_STATS_OVERWRITTEN) != 0;
		index->was_full |= rs_wire_number(buffer, BUFFER_STATS_DISCARDED) != 0;
	}
}

static void add_gap(RsLane *lane, int64_t from, int64_t to)
{
	g_array_append_vals(lane->gaps, &(RsWindow){ from, to }, 1);
}

static void count_overruns(const RsIndex *index, RsLane *lane, unsigned int cpu)
{
	const RsOverruns *overruns = cpu < index->overruns->len ?
					     &g_array_index(index->overruns, RsOverruns, cpu) :
					     NULL;

	if (!overruns || overruns->at_end <= overruns->at_start)
		return;
	lane->lost_events = (int64_t)MIN(overruns->at_end - overruns->at_start, INT64_MAX);
	/* The kernel does not flag the first page of a buffer that wrapped before it was read. */
	if (!lane->kernel_gaps && lane->bundles->len)
		add_gap(lane, RS_BEFORE_ALL_TIME, lane->first_time);
	lane->kernel_gaps = MAX(lane->kernel_gaps, 1);
}

/* Another session may have left these in the kernel's buffer, with other events enabled. */
static bool has_earlier_events(const RsIndex *index, const RsFtraceSequence *ftrace)
{
	if (index->keeps_earlier_events || index->clocks.ftrace_clock)
		return false;
	for (unsigned int cpu = 0; cpu < ftrace->lanes->len; cpu++) {
		const RsLane *lane = ftrace->lanes->pdata[cpu];

		if (lane && lane->first_time < index->started)
			return true;
	}
	return false;
}

/* The CPUs are read in turn, so where the packets stop early, each CPU stops at another time. */
static void settle_sequence(RsIndex *index, const RsFtraceSequence *ftrace, bool stops_early)
{
	const RsSequence *sequence = g_hash_table_lookup(index->sequences, &ftrace->id);
	bool may_have_wrapped =
		sequence->lacks_start && !ftrace->marks_ends && index->was_overwritten;
	bool starts_early = has_earlier_events(index, ftrace);

	for (unsigned int cpu = 0; cpu < ftrace->lanes->len; cpu++) {
		RsLane *lane = ftrace->lanes->pdata[cpu];
		bool follows_drop;

		if (!lane)
			continue;
		count_overruns(index, lane, cpu);
		follows_drop = lane->drops_seen != sequence->drops;
		if (!lane->bundles->len && !lane->skipped_bundle)
			continue;
		if (may_have_wrapped || starts_early)
			add_gap(lane, RS_BEFORE_ALL_TIME,
				MAX(may_have_wrapped ? lane->first_time : 0, index->started));
		if (stops_early || follows_drop || lane->skipped_bundle ||
		    lane->damage_seen != index->damaged_places ||
		    (lane->awaits_gap && !index->trace->is_export))
			add_gap(lane, lane->last_time, RS_AFTER_ALL_TIME);
		index->dropped_places += may_have_wrapped || follows_drop;
		rs_lane_sort(lane);
	}
}

static bool names_functions(const RsPerfetto *trace)
{
	for (unsigned int i = 0; i < trace->layouts.all->len; i++) {
		const RsLayout *layout = trace->layouts.all->pdata[i];

		for (unsigned int slot = 0; slot < layout->n_slots; slot++)
			if (layout->slots[slot].letter == 'f')
				return true;
	}
	return false;
}

/* On x86 the timer's interrupt has no handler, and so needs events of its own. */
static bool shows_interrupts(const RsPerfetto *trace)
{
	const char *kernel = trace->source->kernel;
	bool may_be_x86 = !kernel || strstr(kernel, " x86") || g_str_has_suffix(kernel, "86");

	/* A short trace may have no device's interrupt at all, but softirqs show that irq was on.
	 */
	return (trace->has_part[RS_LEAVES_HARDIRQ] || trace->has_part[RS_LEAVES_SOFTIRQ]) &&
	       (trace->has_part[RS_LEAVES_TIMER] || trace->layouts.typed[FTRACE_LOCAL_TIMER_EXIT] ||
		(!may_be_x86 && trace->has_part[RS_LEAVES_HARDIRQ]));
}

static void note_blind_spots(const RsIndex *index)
{
	const RsPerfetto *trace = index->trace;

	if (!trace->symbols->len && names_functions(trace))
		NOTE(index, RS_HEALTH_UNRESOLVED, RS_NO_COUNT,
		     "kernel functions have no names%s; record with symbolize_ksyms: true",
		     trace->has_part[RS_ARMS_TIMER] ?
			     ", so only some timers can be paired with their expiries" :
			     "");
	if (index->has_bare_wakes && !index->has_wake_flags && !trace->is_export &&
	    !shows_interrupts(trace))
		NOTE(index, RS_HEALTH_NOT_RECORDED, RS_NO_COUNT,
		     "wake-ups lack their flags, so one by an unrecorded interrupt is put "
		     "down to the task that it landed on; record with compact_sched, or "
		     "with the events of irq and timer");
	if (index->foreign_packets)
		NOTE(index, RS_HEALTH_UNSUPPORTED, index->foreign_packets,
		     "packets from other machines than the host were left out");
}

#define LARGER_HELPS "; a larger one (buffers.size_kb) or write_into_file helps"

/* The statistics do not say which buffer was ftrace's, so any that is full counts. */
void rs_index_settle_losses(RsIndex *index)
{
	bool lacks_end = index->has_config && !index->has_end_stats && index->ftrace->len;

	for (unsigned int i = 0; i < index->ftrace->len; i++)
		settle_sequence(index, index->ftrace->pdata[i],
				index->is_cut || index->was_full || lacks_end);
	if (index->is_cut)
		NOTE(index, RS_HEALTH_TRUNCATED, RS_NO_COUNT, "the file is cut short");
	if (index->damaged_places)
		NOTE(index, RS_HEALTH_DAMAGED, index->damaged_places, "the file is damaged: %s",
		     index->first_damage);
	if (index->dropped_places)
		NOTE(index, RS_HEALTH_LOST_EVENTS, RS_NO_COUNT,
		     "Perfetto's own buffer overwrote or dropped events" LARGER_HELPS);
	if (index->was_full)
		NOTE(index, RS_HEALTH_LOST_EVENTS, RS_NO_COUNT,
		     "Perfetto's own buffer filled up, so the end is missing" LARGER_HELPS);
	else if (lacks_end && !index->is_cut)
		NOTE(index, RS_HEALTH_NOT_RECORDED, RS_NO_COUNT,
		     "ftrace's closing statistics are missing, so each CPU is unknown after "
		     "its last event");
	if (index->unparsed_bundles)
		NOTE(index, RS_HEALTH_LOST_EVENTS, RS_NO_COUNT,
		     "Perfetto could not parse some of the kernel's pages, so the bundles "
		     "that held them were left out");
	note_blind_spots(index);
}
