// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/plan.h"

#include "base/fail.h"

static bool select_instance(RsReading *reading, const char *pattern, GError **error)
{
	const RsCapture *capture = reading->capture;
	g_autoptr(GString) names = g_string_new(NULL);
	bool found = false;

	for (unsigned int i = 0; i < capture->buffers->len; i++) {
		const char *name = rs_capture_buffer(capture, i)->name;

		if (rs_name_matches(pattern, name))
			found = reading->plans[i].selected = true;
		g_string_append_printf(names, "%s%s", i ? ", " : "", name);
	}
	return found || rs_fail(error, RS_ERROR_MISSING, "%s has no instance '%s', only: %s",
				rs_capture_source(capture, 0)->path, pattern, names->str);
}

static bool share_clock(const RsBuffer *one, const RsBuffer *other)
{
	return g_str_equal(one->clock, other->clock) &&
	       one->clock_is_time == other->clock_is_time &&
	       one->clock_is_dated == other->clock_is_dated;
}

static bool refuse_clocks(const RsBuffer *one, const RsBuffer *other, GError **error)
{
	return rs_fail(error, RS_ERROR_INPUT,
		       "%s (clock %s%s) and %s (clock %s%s) cannot share a timeline\n"
		       "Record both on one clock: trace-cmd record -C mono",
		       one->source->path, one->clock, one->clock_is_dated ? ", dated" : "",
		       other->source->path, other->clock, other->clock_is_dated ? ", dated" : "");
}

/* Each input's first selected buffer that holds data speaks for it. */
static bool find_reference(const RsReading *reading, const RsBuffer **reference, GError **error)
{
	const RsSource *previous = NULL;

	for (unsigned int i = 0; i < reading->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(reading->capture, i);

		if (!stream->stored_size || !rs_reading_plan(reading, stream)->selected ||
		    stream->buffer->source == previous)
			continue;
		if (!previous)
			*reference = stream->buffer;
		else if (!share_clock(*reference, stream->buffer))
			return refuse_clocks(*reference, stream->buffer, error);
		previous = stream->buffer->source;
	}
	return true;
}

bool rs_plan_buffers(RsReading *reading, const RsFilter *filter, GError **error)
{
	const RsCapture *capture = reading->capture;
	const RsBuffer *reference = rs_capture_buffer(capture, 0);

	for (unsigned int i = 0; i < capture->buffers->len; i++)
		reading->plans[i].selected = !filter->instances;
	for (unsigned int i = 0; filter->instances && i < filter->instances->len; i++)
		if (!select_instance(reading, filter->instances->pdata[i], error))
			return false;
	if (!find_reference(reading, &reference, error))
		return false;

	for (unsigned int i = 0; i < capture->buffers->len; i++)
		reading->plans[i].on_timeline =
			share_clock(reference, rs_capture_buffer(capture, i));
	reading->clock = reference->clock;
	reading->clock_is_time = reference->clock_is_time;
	if (filter->windows && !reading->clock_is_time)
		return rs_fail(
			error, RS_ERROR_MISSING,
			"%s: the clock %s does not count nanoseconds, so --time cannot apply\n"
			"Record with: trace-cmd record -C mono",
			reference->source->path, reference->clock);
	return true;
}

void rs_plan_add_health(const RsReading *reading, RsHealth *health)
{
	const RsBuffer *noted = NULL;

	if (!reading->clock_is_time)
		rs_health_add(health, RS_HEALTH_CLOCK, RS_ANY_CPU, RS_NO_COUNT,
			      "the clock %s does not count nanoseconds, so there are counts but no "
			      "times; record with trace-cmd record -C mono",
			      reading->clock);
	for (unsigned int i = 0; i < reading->capture->streams->len; i++) {
		const RsBuffer *buffer = rs_capture_stream(reading->capture, i)->buffer;
		g_autofree char *where = NULL;

		if (buffer == noted || !reading->stats[i].records ||
		    reading->plans[buffer->index].on_timeline)
			continue;
		noted = buffer;
		where = rs_buffer_describe(buffer);
		rs_health_add(health, RS_HEALTH_CLOCK, RS_ANY_CPU, RS_NO_COUNT,
			      "%s: its clock is %s, not %s, so its events are only counted; "
			      "--instance %s analyses them",
			      where, buffer->clock, reading->clock, buffer->name);
	}
}
