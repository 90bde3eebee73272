// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/suspends.h"

/* Suspend to RAM, suspend to idle and hibernation all sleep inside this step. */
#define ASLEEP_IN "machine_suspend"

void rs_suspends_init(RsPool *pool, RsSuspends *suspends, const RsCapture *capture)
{
	*suspends = (RsSuspends){
		.capture = capture,
		.strings = rs_pool_pointers(pool, NULL),
	};
	for (unsigned int i = 0; i < capture->sources->len; i++)
		g_ptr_array_add(suspends->strings,
				rs_printk_new(pool, rs_capture_source(capture, i), NULL));
}

/* The kernel's record points to one of its constant strings. Text holds the name itself. */
static char *name_step(const RsSuspends *suspends, const RsEvent *event)
{
	const RsSource *source = rs_event_source(suspends->capture, event);
	const RsField *field = &rs_source_type(source, event->type)->text[0];
	const char *name;
	size_t size;

	if (field->storage == RS_FIELD_INLINE)
		return g_strdup(rs_printk_string(suspends->strings->pdata[source->index],
						 event->suspend.action));
	name = rs_field_text(field, event->payload, event->size, &size);
	return g_strndup(name, size);
}

bool rs_suspends_take(RsSuspends *suspends, const RsEvent *event)
{
	g_autofree char *step = name_step(suspends, event);

	if (g_strcmp0(step, ASLEEP_IN) != 0)
		return false;
	suspends->count += event->suspend.begins;
	return true;
}

void rs_suspends_add_health(const RsSuspends *suspends, RsHealth *health)
{
	if (suspends->count)
		rs_health_add(
			health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, suspends->count,
			"the machine was suspended; only the kind suspend measures across that");
}

RS_SNAPSHOT_KNOWS(sizeof(RsSuspends), 24);

void rs_suspends_visit(RsSuspends *suspends, RsSnapshot *snapshot)
{
	RS_SNAPSHOT_STRUCT(snapshot, suspends, RS_EXCEPT(suspends->capture),
			   RS_EXCEPT(suspends->strings));
}
