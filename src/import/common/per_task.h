// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf without -a or -C records only while certain tasks run. So its sched_switch shows one of them
 * leaving, and nothing of what the next task does.
 */
#pragma once

#include "base/map.h"
#include "model/event.h"

#define RS_ARRIVALS_ARE_MISSING \
	"perf followed only certain tasks, so it shows when they left a CPU but not when they " \
	"came back; record with --switch-events, or with -a"

/*
 * Clears a switch's next task, unless it is followed and nothing else records its arrival.
 * `have_left` collects the tids that have left a CPU. With `has_arrivals`, each task's own SWITCH
 * record tells when it comes.
 */
static inline void rs_keep_to_followed(RsEvent *change, RsMap *have_left, bool has_arrivals)
{
	uint32_t prev = (uint32_t)change->change.prev_tid;

	if (!rs_map_find(have_left, prev))
		rs_map_add(have_left, prev, 1);
	if (has_arrivals || !rs_map_find(have_left, (uint32_t)change->change.next_tid))
		change->change.next_tid = RS_NO_TID;
}

/* Fills in the switch that one of perf's own records stands for. Those have no priorities. */
static inline void rs_set_bare_switch(RsEvent *event, int32_t prev, int32_t next, RsTaskState state)
{
	event->kind = RS_EVENT_SWITCH;
	event->change.prev_tid = prev;
	event->change.next_tid = next;
	event->change.prev_prio = event->change.next_prio = RS_NO_PRIO;
	event->change.prev_state = state;
	event->change.comms[0] = event->change.comms[1] = 0;
}
