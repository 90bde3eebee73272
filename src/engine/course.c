// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/course.h"

#include "base/map.h"
#include "state/tracker.h"

/* These are delivered as they are, so only a record's size can make it unreadable. */
#define KINDS_UNDECODED (RS_KIND(RS_EVENT_GENERIC) | RS_KIND(RS_EVENT_PICKED))

static void add_to_key(GChecksum *key, uint64_t value)
{
	g_checksum_update(key, (const guchar *)&value, sizeof(value));
}

/* Renaming a directory changes no file in it, so the layout of the capture counts too. */
void rs_course_add_to_key(const RsReading *reading, RsDecoder decoder, GChecksum *key)
{
	const RsCapture *capture = reading->capture;

	add_to_key(key, decoder);
	add_to_key(key, capture->n_cpus);
	for (unsigned int i = 0; i < capture->buffers->len; i++) {
		const RsSource *source = rs_capture_buffer(capture, i)->source;
		uint64_t types = 0;

		for (unsigned int type = 0; type < source->types->len; type++)
			types = rs_digest_add(types, rs_source_type(source, type)->kind);
		add_to_key(key, types);
		add_to_key(key, reading->plans[i].selected);
		add_to_key(key, reading->plans[i].on_timeline);
		add_to_key(key, (uint64_t)reading->plans[i].offset);
	}
	for (unsigned int i = 0; i < capture->streams->len; i++) {
		add_to_key(key, rs_capture_stream(capture, i)->buffer->index);
		add_to_key(key, rs_capture_stream(capture, i)->cpu);
		add_to_key(key, rs_capture_stream(capture, i)->stored_size);
	}
}

uint64_t rs_course_plan(const RsReading *reading)
{
	uint64_t digest = 0;

	for (unsigned int i = 0; i < reading->capture->buffers->len; i++) {
		const RsBufferPlan *plan = &reading->plans[i];
		unsigned int n_types = rs_capture_buffer(reading->capture, i)->source->types->len;

		digest = rs_digest_add(digest, plan->kinds & RS_KINDS_UNDERIVED);
		for (unsigned int type = 0; plan->picked && type < n_types; type++)
			digest = rs_digest_add(digest, plan->picked[type]);
	}
	return digest;
}

void rs_course_clear(RsCourse *course)
{
	g_clear_pointer(&course->shortest, g_free);
}

/* The buffers on the timeline all have the same plan, unless some are not selected. */
static RsKindSet decoded_kinds(const RsReading *reading)
{
	RsKindSet kinds = 0;

	for (unsigned int i = 0; i < reading->capture->buffers->len; i++)
		kinds |= reading->plans[i].kinds;
	return kinds & RS_KINDS_UNDERIVED;
}

/* The index of a source's first type, among those of all sources. */
static uint32_t first_type(const RsCapture *capture, unsigned int source)
{
	uint32_t count = 0;

	for (unsigned int i = 0; i < source; i++)
		count += rs_capture_source(capture, i)->types->len;
	return count;
}

static void take_stream(RsCourse *course, const RsReading *reading, const RsStream *stream)
{
	const RsSource *source = stream->buffer->source;
	const RsStreamStats *stats = &reading->stats[stream->index];
	const RsBufferPlan *plan = rs_reading_plan(reading, stream);
	uint32_t *shortest = course->shortest + first_type(reading->capture, source->index);

	course->is_shareable &= !stats->damaged_places && !stats->foreign_tids &&
				(plan->selected || !plan->on_timeline);
	for (unsigned int type = 0; type < source->types->len; type++) {
		if (stats->type_counts[type])
			shortest[type] = MIN(shortest[type], stats->shortest[type]);
		/* Where there can be maps, a fork or an exec also changes them. */
		if (rs_source_type(source, type)->kind == RS_EVENT_MAP)
			course->present |= RS_KIND(RS_EVENT_MAP);
	}
}

void rs_course_finish(RsCourse *course, const RsReading *reading, const RsCarry *tracker)
{
	const RsCapture *capture = reading->capture;

	rs_course_clear(course);
	course->is_shareable = true;
	course->decoded = decoded_kinds(reading);
	course->present = rs_reading_kinds(reading, false);
	course->inert = tracker->samples_gave_pids ? 0 : RS_KINDS_SAMPLE;
	course->n_types = first_type(capture, capture->sources->len);
	course->shortest = g_new(uint32_t, course->n_types + 1);
	memset(course->shortest, 0xff, course->n_types * sizeof(*course->shortest));
	for (unsigned int i = 0; i < capture->streams->len; i++)
		take_stream(course, reading, rs_capture_stream(capture, i));
}

static bool can_read_picked(const RsCourse *course, const RsReading *reading)
{
	for (unsigned int i = 0; i < reading->capture->buffers->len; i++) {
		const RsSource *source = rs_capture_buffer(reading->capture, i)->source;
		const uint32_t *picked = reading->plans[i].picked;
		uint32_t first = first_type(reading->capture, source->index);

		for (unsigned int type = 0; picked && type < source->types->len; type++)
			if (first + type >= course->n_types ||
			    picked[type] > course->shortest[first + type])
				return false;
	}
	return true;
}

bool rs_course_is_taken_by(const RsCourse *course, const RsReading *reading)
{
	RsKindSet present = course->present & ~KINDS_UNDECODED;
	RsKindSet own = decoded_kinds(reading) & present, theirs = course->decoded & present;

	return course->plan == rs_course_plan(reading) ||
	       (course->is_shareable && !(own & ~theirs) &&
		!((own ^ theirs) & ~course->inert & rs_tracker_shaping_kinds(reading)) &&
		can_read_picked(course, reading));
}

void rs_course_visit(RsCourse *course, RsSnapshot *snapshot)
{
	RS_SNAPSHOT_STRUCT(snapshot, course, RS_EXCEPT(course->shortest),
			   RS_EXCEPT(course->n_types));
	course->shortest = rs_snapshot_growing(snapshot, course->shortest, &course->n_types,
					       sizeof(*course->shortest), UINT32_MAX);
}
