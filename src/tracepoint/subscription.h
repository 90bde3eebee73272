// SPDX-License-Identifier: GPL-2.0-or-later
/* What the passes ask of a read. */
#pragma once

#include "model/capture.h"
#include "model/carry.h"

struct RsSubscription {
	const RsCapture *capture;
	bool filtered; /* the selection leaves something out */

	RsKindSet kinds;
	uint32_t **picked; /* for each source, as RsStreamOptions has it */
	bool needs_last_names; /* of the tasks, from the start; that costs a read */

	/*
	 * NULL, or lets the read skip what it says no to. Whatever the pass learns from the skipped
	 * events all the same must be in a section (model/carry.h).
	 */
	RsNeedsFunc *needs;

	/*
	 * NULL, or lets the read go without a survey for the selected tasks. The selection then has
	 * all tasks, and the pass goes by the context's `guessed_tasks`. This is called after the
	 * read, with the true selection. If it returns false, the read starts over with that.
	 */
	bool (*settle_guess)(void *state);
};

void rs_subscription_init(RsSubscription *subscription, const RsCapture *capture, bool filtered);
void rs_subscription_clear(RsSubscription *subscription);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsSubscription, rs_subscription_clear)

void rs_subscription_add(RsSubscription *all, const RsSubscription *part);

/* The type's records are to come as RS_EVENT_PICKED. One that is shorter than `size` is a gap. */
static inline void rs_subscription_pick(RsSubscription *subscription, const RsSource *source,
					unsigned int type, uint32_t size)
{
	uint32_t *needed = &subscription->picked[source->index][type];

	*needed = MAX(*needed, size ? size : 1);
}
