// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/suspends.h"

/* Suspend to RAM, suspend to idle and hibernation all sleep inside this step. */
#define ASLEEP_IN "machine_suspend"

/* After a suspend to RAM, the clock `boot` jumps over the time asleep only in this later step. */
#define CLOCK_JUMPS_IN "syscore_resume"

/* Android's summary of suspend_resume has only the step in which the clock jumps. */
#define SUMMARY "suspend_resume_minimal"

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
	return name ? g_strndup(name, size) : NULL;
}

bool rs_suspends_take(RsSuspends *suspends, const RsEvent *event)
{
	g_autofree char *step = name_step(suspends, event);
	const RsBuffer *buffer = rs_capture_stream(suspends->capture, event->stream)->buffer;
	bool is_summary = g_str_equal(rs_source_type(buffer->source, event->type)->name, SUMMARY);

	suspends->has_steps |= step != NULL;
	if (is_summary ? !suspends->has_steps : !g_strcmp0(step, ASLEEP_IN)) {
		suspends->count += event->suspend.begins;
		return true;
	}
	return !g_strcmp0(step, CLOCK_JUMPS_IN) && g_str_equal(buffer->clock, "boot");
}

void rs_suspends_add_health(const RsSuspends *suspends, RsHealth *health)
{
	if (suspends->count)
		rs_health_add(
			health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, suspends->count,
			"the machine was suspended; only the kind suspend measures across that");
}

RS_SNAPSHOT_KNOWS(sizeof(RsSuspends), 32);

void rs_suspends_visit(RsSuspends *suspends, RsSnapshot *snapshot)
{
	RS_SNAPSHOT_STRUCT(snapshot, suspends, RS_EXCEPT(suspends->capture),
			   RS_EXCEPT(suspends->strings));
}
