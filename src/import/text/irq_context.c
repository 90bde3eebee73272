// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * trace-cmd report and perf script leave out the flags that tell an interrupt from the task that it
 * landed on. The interrupts' own events, where they were recorded, tell the same.
 */
#include "import/text/private.h"

#define DEEPEST 8

TextRole rs_text_find_role(const char *system, const char *name)
{
	bool is_entry = g_str_has_suffix(name, "_entry");

	if (g_str_equal(system, "sched"))
		return g_str_equal(name, "sched_switch") ? TEXT_SWITCHES :
		       rs_scan_text(name, "sched_wak")	 ? TEXT_WAKES :
							   TEXT_NO_ROLE;
	if (!is_entry && !g_str_has_suffix(name, "_exit"))
		return TEXT_NO_ROLE;
	if (g_str_equal(system, "irq") && rs_scan_text(name, "softirq_"))
		return is_entry ? TEXT_ENTERS_SOFTIRQ : TEXT_LEAVES_SOFTIRQ;
	if (g_str_equal(system, "timer") && rs_scan_text(name, "hrtimer_"))
		return is_entry ? TEXT_ENTERS_TIMER : TEXT_LEAVES_TIMER;
	if (g_str_equal(system, "irq_vectors") || g_str_equal(system, "ipi") ||
	    (g_str_equal(system, "irq") && rs_scan_text(name, "irq_handler_")))
		return is_entry ? TEXT_ENTERS_HARDIRQ : TEXT_LEAVES_HARDIRQ;
	return TEXT_NO_ROLE;
}

uint8_t rs_text_infer_flags(TextContext *context, TextRole role, int32_t tid)
{
	uint8_t flags;

	if (!role && !context->hard && !context->in_softirq && !context->in_timer)
		return 0;
	if (role == TEXT_SWITCHES)
		*context = (TextContext){ 0 };
	context->hard += role == TEXT_ENTERS_HARDIRQ && context->hard < DEEPEST;
	context->in_softirq |= role == TEXT_ENTERS_SOFTIRQ || role == TEXT_LEAVES_SOFTIRQ;
	context->in_timer |= role == TEXT_ENTERS_TIMER;
	flags = context->in_softirq ? RS_EVENT_IN_SOFTIRQ : 0;
	/* The idle task wakes nobody, so such a wake-up came from an interrupt. */
	if (context->hard || role == TEXT_LEAVES_HARDIRQ ||
	    (!flags && (context->in_timer || (role == TEXT_WAKES && !tid))))
		flags |= RS_EVENT_IN_HARDIRQ;
	context->hard -= role == TEXT_LEAVES_HARDIRQ && context->hard;
	context->in_softirq &= role != TEXT_LEAVES_SOFTIRQ;
	context->in_timer &= role != TEXT_LEAVES_TIMER;
	return flags;
}
