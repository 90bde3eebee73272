// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/subscription.h"

void rs_subscription_init(RsSubscription *subscription, const RsCapture *capture, bool filtered)
{
	*subscription = (RsSubscription){ .capture = capture,
					  .filtered = filtered,
					  .picked = g_new(uint32_t *, capture->sources->len) };
	for (unsigned int i = 0; i < capture->sources->len; i++)
		subscription->picked[i] =
			g_new0(uint32_t, rs_capture_source(capture, i)->types->len);
}

void rs_subscription_clear(RsSubscription *subscription)
{
	for (unsigned int i = 0; i < subscription->capture->sources->len; i++)
		g_free(subscription->picked[i]);
	g_free(subscription->picked);
}

void rs_subscription_add(RsSubscription *all, const RsSubscription *part)
{
	all->kinds |= part->kinds;
	all->needs_last_names |= part->needs_last_names;
	for (unsigned int i = 0; i < all->capture->sources->len; i++)
		for (unsigned int j = 0; j < rs_capture_source(all->capture, i)->types->len; j++)
			all->picked[i][j] = MAX(all->picked[i][j], part->picked[i][j]);
}
