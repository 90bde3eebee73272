// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/irq_names.h"

#include <inttypes.h>

void rs_append_irq_name(GString *out, const RsHook *hook, size_t field, const RsEvent *event)
{
	size_t before = out->len;

	rs_hook_append_text(out, hook, field + 1, event);
	if (out->len == before)
		g_string_append_printf(out, "irq %" PRId64, rs_hook_number(hook, field, event));
}

void rs_append_vector_name(GString *out, const RsEventType *type)
{
	g_string_append_len(out, type->name, strrchr(type->name, '_') - type->name);
}

void rs_append_softirq_name(GString *out, int64_t vector)
{
	/* User space depends on these numbers, so the kernel has not changed them since 2.6.32. */
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	if ((uint64_t)vector < G_N_ELEMENTS(names))
		g_string_append(out, names[vector]);
	else
		g_string_append_printf(out, "softirq %" PRId64, vector);
}

const char *rs_waker_name(const RsWaker *waker)
{
	static const char *const names[] = { [RS_WOKEN_BY_TASK] = "a task",
					     [RS_WOKEN_BY_TIMER] = "a timer",
					     [RS_WOKEN_BY_INTERRUPT] = "an interrupt",
					     [RS_WOKEN_FROM_AFAR] = "another CPU" };

	return waker->kind == RS_WOKEN_BY_INTERRUPT && waker->interrupt ? waker->interrupt :
									  names[waker->kind];
}

const char *rs_waker_function_name(const RsWaker *waker, RsSymbols *symbols)
{
	unsigned int source =
		rs_capture_stream(symbols->capture, waker->stream)->buffer->source->index;
	RsFunctionId function = rs_symbols_in_kernel(symbols, source, waker->function, false);

	return rs_symbols_get(symbols, function)->name;
}
