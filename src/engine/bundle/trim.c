// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/bundle/trim.h"

#include "base/fail.h"
#include "base/limits.h"

/* On the timeline, up to just after its last record. */
static RsWindow extent_of(const RsReading *reading, const RsBuffer *buffer)
{
	RsWindow extent = { reading->buffer_starts[buffer->index], RS_BEFORE_ALL_TIME };

	for (unsigned int i = 0; i < reading->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(reading->capture, i);

		if (stream->buffer == buffer && stream->class)
			extent.to = MAX(extent.to, reading->stats[i].last_time + 1);
	}
	return extent;
}

static RsWindow intersect(RsWindow one, RsWindow other)
{
	return (RsWindow){ MAX(one.from, other.from), MIN(one.to, other.to) };
}

static void cut_buffer(RsBuffer *buffer, const RsReading *reading, const RsSelection *selection)
{
	int64_t offset = reading->plans[buffer->index].offset;
	RsWindow extent = extent_of(reading, buffer);
	const GArray *before = buffer->windows;

	buffer->windows = RS_POOL_ARRAY(reading->capture->pool, RsWindow);
	for (size_t i = 0; i < selection->n_windows; i++) {
		RsWindow asked = intersect(selection->windows[i], extent);

		for (unsigned int j = 0; asked.from < asked.to && j < (before ? before->len : 1);
		     j++) {
			RsWindow own = { asked.from - offset, asked.to - offset };

			own = intersect(own, before ? g_array_index(before, RsWindow, j) :
						      (RsWindow){ -RS_MAX_TIME, RS_MAX_TIME });
			if (own.from < own.to)
				g_array_append_val(buffer->windows, own);
		}
	}
}

/* A broken file is stored whole, so that reading it again shows the same damage. */
static bool has_broken_file(const RsCapture *capture, const RsReading *whole)
{
	for (unsigned int i = 0; i < capture->health->len; i++)
		if (rs_health_note(capture->health, i)->kind == RS_HEALTH_TRUNCATED)
			return true;
	for (unsigned int i = 0; i < capture->streams->len; i++)
		if (whole->stats[i].truncated || whole->stats[i].damaged_places)
			return true;
	return false;
}

bool rs_cut_capture(RsCapture *capture, const RsReading *whole, const RsFilter *filter,
		    bool *may_shrink, RsHealth *health, GError **error)
{
	RsSelection selection = { 0 };
	size_t kept = 0;

	rs_selection_set_place(&selection, filter, whole->start);
	for (unsigned int i = 0; i < capture->buffers->len; i++) {
		RsBuffer *buffer = capture->buffers->pdata[i];

		if (whole->plans[i].on_timeline) {
			cut_buffer(buffer, whole, &selection);
			kept += buffer->windows->len;
		}
	}
	rs_selection_clear(&selection);
	if (!kept)
		return rs_fail(error, RS_ERROR_MISSING, RS_TIME_IS_OUTSIDE);
	if (kept + capture->buffers->len > RS_MAX_WINDOWS)
		return rs_fail(error, RS_ERROR_USAGE, "--time gives too many windows");
	*may_shrink = !has_broken_file(capture, whole);
	if (!*may_shrink)
		rs_health_add(health, RS_HEALTH_UNSUPPORTED, RS_ANY_CPU, RS_NO_COUNT,
			      "an input is cut short or damaged, so the inputs are stored whole; "
			      "--time still limits what is read from them");
	return true;
}
