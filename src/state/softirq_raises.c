// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/softirq_raises.h"

/*
 * HI, NET_TX, NET_RX, BLOCK, IRQ_POLL and TASKLET do the work that their raiser has queued. TIMER,
 * SCHED, HRTIMER and RCU do whatever has come due, for anybody.
 */
#define VECTORS_WITH_QUEUE 0x7dU

static bool has_queue(uint64_t vector)
{
	return vector < RS_SOFTIRQ_VECTORS && (VECTORS_WITH_QUEUE >> vector & 1);
}

void rs_softirq_raise(RsSoftirqRaises *raises, uint64_t vector, RsRaise raise)
{
	RsRaise *pending;

	if (!has_queue(vector))
		return;
	pending = &raises->pending[vector];
	if ((raises->mask >> vector & 1) &&
	    (pending->by != raise.by || pending->task != raise.task))
		raise = (RsRaise){ .by = RS_RAISER_UNKNOWN };
	*pending = raise;
	raises->mask |= 1U << vector;
}

RsRaise rs_softirq_begin(RsSoftirqRaises *raises, uint64_t vector)
{
	bool is_pending;

	if (!has_queue(vector))
		return (RsRaise){ .by = RS_RAISER_NO_TASK };
	is_pending = raises->mask >> vector & 1;
	raises->mask &= ~(1U << vector);
	return is_pending ? raises->pending[vector] : (RsRaise){ .by = RS_RAISER_UNKNOWN };
}

void rs_softirq_note_run(RsSoftirqRaises *raises, RsTaskId task)
{
	for (size_t vector = 0; vector < RS_SOFTIRQ_VECTORS; vector++)
		if (raises->pending[vector].by == RS_RAISER_TASK &&
		    raises->pending[vector].task != task)
			raises->pending[vector] = (RsRaise){ .by = RS_RAISER_UNKNOWN };
}
