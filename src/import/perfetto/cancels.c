// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Any thread can cancel a timerfd or a POSIX timer, on any CPU, and the event does not tell which
 * timer that was. This lists the times at which that may have happened, for timers.c.
 */
#include "import/perfetto/index.h"
#include "import/perfetto/records.h"
#include "import/perfetto/timers.h"

RS_DEFINE_ORDER(by_start, RsWindow, from)

void rs_cancels_take(RsIndex *index, const RsLayout *layout, const RsPlainEvent *event)
{
	GArray *cancels = index->cancels;
	uint8_t record[RS_MAX_RECORD];
	uint64_t timer;

	if (layout->part == RS_LEAVES_TIMER ||
	    !rs_record_build(layout, event->payload, &(RsRecordSetting){ 0 }, record))
		return;
	rs_strays_take(index, layout, record, (int64_t)event->time);
	timer = rs_record_get64(layout, RS_AT_TIMER, record);
	if (layout->part == RS_CANCELS_TIMER) {
		g_array_append_vals(cancels, &(RsCancelled){ (int64_t)event->time, timer }, 1);
	} else if (layout->part == RS_ARMS_TIMER) {
		if (rs_timer_is_schedulers(layout, record))
			rs_map_insert(&index->kernel_timers, timer);
	} else if (cancels->len &&
		   g_array_index(cancels, RsCancelled, cancels->len - 1).timer == timer) {
		/* A cancel also comes just before each expiry. */
		g_array_set_size(cancels, cancels->len - 1);
	}
}

/* One window for each bundle keeps the list short. */
void rs_cancels_end_bundle(RsIndex *index)
{
	RsWindow doubt = { RS_AFTER_ALL_TIME, RS_BEFORE_ALL_TIME };

	for (unsigned int i = 0; i < index->cancels->len; i++) {
		const RsCancelled *cancel = &g_array_index(index->cancels, RsCancelled, i);

		if (!rs_map_find(&index->kernel_timers, cancel->timer))
			doubt = (RsWindow){ MIN(doubt.from, cancel->time),
					    MAX(doubt.to, cancel->time) };
	}
	if (doubt.from <= doubt.to && rs_index_spend(index, 2 * sizeof(doubt)))
		g_array_append_val(index->trace->doubts, doubt);
	g_array_set_size(index->cancels, 0);
	if (index->kernel_timers.count) {
		rs_map_clear(&index->kernel_timers);
		rs_map_init(&index->kernel_timers);
	}
}

/* Afterwards each window reaches as far as any before it, so their ends are in order too. */
void rs_cancels_finish(RsIndex *index)
{
	GArray *doubts = index->trace->doubts;

	for (unsigned int i = 0; i < index->ftrace->len; i++) {
		const GPtrArray *lanes = ((RsFtraceSequence *)index->ftrace->pdata[i])->lanes;

		for (unsigned int cpu = 0; cpu < lanes->len; cpu++) {
			const RsLane *lane = lanes->pdata[cpu];

			if (lane)
				g_array_append_vals(doubts, lane->gaps->data, lane->gaps->len);
		}
	}
	g_array_sort(doubts, by_start);
	for (unsigned int i = 1; i < doubts->len; i++) {
		RsWindow *doubt = &g_array_index(doubts, RsWindow, i);

		doubt->to = MAX(doubt->to, doubt[-1].to);
	}
}
