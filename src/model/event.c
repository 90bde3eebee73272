// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/event.h"

#include <string.h>

const char *rs_state_name(RsTaskState state)
{
	static const char *const names[] = {
		[RS_STATE_RUNNABLE] = "R", [RS_STATE_PREEMPTED] = "R+", [RS_STATE_BLOCKED] = "D",
		[RS_STATE_SLEEPING] = "S", [RS_STATE_STOPPED] = "T",	[RS_STATE_TRACED] = "t",
		[RS_STATE_PARKED] = "P",   [RS_STATE_IDLE] = "I",	[RS_STATE_ZOMBIE] = "Z",
		[RS_STATE_DEAD] = "X",
	};

	return names[state];
}

#define KINDS_PAUSE (RS_KIND(RS_EVENT_WAIT) | RS_KIND(RS_EVENT_OFF_CPU))

static size_t copy_pauses(const RsBatch *batch, size_t from, size_t to, RsEventList *list)
{
	memcpy(list->events + list->count, batch->pauses.events + from,
	       (to - from) * sizeof(const RsEvent *));
	list->count += to - from;
	return to;
}

/* This looks at no frequent event. */
static void list_rare(const RsBatch *batch, RsKindSet kinds, RsEventList *list)
{
	size_t copied = 0;

	list->count = 0;
	for (size_t i = 0; i < batch->rare.count; i++) {
		if (!(kinds & RS_KIND(batch->rare.events[i]->kind)))
			continue;
		if (kinds & KINDS_PAUSE)
			copied = copy_pauses(batch, copied, batch->pauses_before[i], list);
		list->events[list->count++] = batch->rare.events[i];
	}
	if (kinds & KINDS_PAUSE)
		copy_pauses(batch, copied, batch->pauses.count, list);
}

const RsEventList *rs_batch_list(const RsBatch *batch, RsKindSet kinds, RsEventList *scratch)
{
	RsKindSet pauses = batch->kinds & KINDS_PAUSE;

	kinds &= batch->kinds;
	if (kinds == RS_KIND(RS_EVENT_SPAN))
		return &batch->spans;
	if (kinds == RS_KIND(RS_EVENT_WAIT))
		return &batch->waits;
	if (kinds == pauses)
		return &batch->pauses;
	if ((kinds & RS_KINDS_FREQUENT) && (kinds & RS_KINDS_FREQUENT) != pauses)
		scratch->count = rs_batch_select(batch, kinds, scratch->events);
	else
		list_rare(batch, kinds, scratch);
	return scratch;
}
