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
