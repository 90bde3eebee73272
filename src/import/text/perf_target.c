// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf script does not say what was recorded, but its switches show it. Where only certain tasks
 * were followed, the idle task never leaves a CPU, and other tasks arrive and are never seen again.
 */
#include "import/text/private.h"

static int32_t find_tid(const TextType *type, const RsTextValues *values, const char *name)
{
	for (unsigned int i = 0; i < type->layout.count; i++)
		if (values->found >> i & 1 && g_str_equal(type->layout.fields[i].name, name))
			return rs_as_tid(values->numbers[i]);
	return RS_NO_TID;
}

static bool has_left(const TextTarget *target, int32_t tid)
{
	return rs_map_find(&target->have_left, (uint32_t)tid);
}

void rs_text_note_switch(Text *text, TextCpu *cpu, const TextType *type, const RsTextValues *values)
{
	TextTarget *target = &text->target;
	int32_t prev = find_tid(type, values, "prev_pid");

	if (cpu->has_switched && cpu->arrived != prev && cpu->losses == cpu->losses_at_switch &&
	    cpu->breaks == cpu->breaks_at_switch)
		g_hash_table_add(target->have_vanished, GINT_TO_POINTER(cpu->arrived));
	if (!has_left(target, prev))
		rs_map_add(&target->have_left, (uint32_t)prev, 1);
	target->has_idle |= !prev;
	cpu->has_switched = true;
	cpu->losses_at_switch = cpu->losses;
	cpu->breaks_at_switch = cpu->breaks;
	cpu->arrived = target->has_arrivals ? 0 : find_tid(type, values, "next_pid");
}

void rs_text_read_own_switch(Text *text, const TextPrefix *prefix, int type, const char *own)
{
	TextCpu *cpu = rs_text_cpu(text, prefix->instance, prefix->cpu);
	bool is_in = rs_scan_text(own, "IN");

	/* If the task's sched_switch came first, its own record adds nothing. */
	if (!cpu || (!is_in && cpu->arrived != prefix->tid))
		return;
	/* The task before has exited, which the text does not show. */
	if (is_in && cpu->arrived && text->target.has_arrivals)
		rs_text_end_run(text, cpu);
	text->target.has_arrivals = true;
	cpu->arrived = is_in ? prefix->tid : 0;
	rs_text_add_switch(text, prefix, type,
			   is_in		  ? RS_STATE_UNKNOWN :
			   strstr(own, "preempt") ? RS_STATE_RUNNABLE :
						    RS_STATE_SLEEPING);
}

static gboolean never_leaves(void *tid, G_GNUC_UNUSED void *value, void *target)
{
	return !has_left(target, GPOINTER_TO_INT(tid));
}

static bool has_vanished_task(TextTarget *target)
{
	return g_hash_table_foreach_remove(target->have_vanished, never_leaves, target) > 0;
}

void rs_text_find_target(Text *text)
{
	TextTarget *target = &text->target;

	text->follows_tasks =
		target->has_arrivals || (!target->has_idle && has_vanished_task(target));
	for (unsigned int i = 0; text->follows_tasks && i < text->cpus->len; i++) {
		TextCpu *cpu = &g_array_index(text->cpus, TextCpu, i);

		if (cpu->arrived && (target->has_arrivals || has_left(target, cpu->arrived)))
			rs_text_end_run(text, cpu);
	}
}
