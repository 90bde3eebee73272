// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/clock_plan.h"

#include <inttypes.h>

#include "base/fail.h"
#include "base/limits.h"
#include "engine/machines.h"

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

static bool share_boot(const RsBuffer *one, const RsBuffer *other)
{
	return !one->last_boot == !other->last_boot;
}

/* Not the same clock for certain, but close enough to merge with a note. */
static bool is_near_perfs(const RsBuffer *one, const RsBuffer *other)
{
	return one->clock_is_perf_default && !other->clock_is_perf_default &&
	       !other->clock_is_dated &&
	       (g_str_equal(other->clock, "local") || g_str_equal(other->clock, "perf"));
}

static bool refuse_clocks(const RsBuffer *one, const RsBuffer *other, GError **error)
{
	return rs_fail(
		error, RS_ERROR_INPUT,
		"%s (clock %s%s) and %s (clock %s%s) cannot share a timeline\n"
		"Record both on one clock: trace-cmd record -C mono, and perf record -k mono\n"
		"If you know how far apart the clocks are, give --offset INPUT=TIME",
		one->source->path, one->clock, one->clock_is_dated ? ", dated" : "",
		other->source->path, other->clock, other->clock_is_dated ? ", dated" : "");
}

/* An input, and the buffer whose clock stands for it: its first selected one that holds data. */
typedef struct {
	const RsBuffer *speaker;
	bool has_offset;
	int64_t offset;
} Input;

/* As in run.zip/guest.dat. */
static bool names_member(const char *path, const RsSource *source)
{
	return source->origin.container && !g_strcmp0(path, source->path) &&
	       g_str_has_prefix(source->path, source->origin.container);
}

/* A stored capture moves as one, on top of what its sources were stored with. */
static bool take_offset(const RsCapture *capture, Input *inputs, const RsOffset *offset,
			GError **error)
{
	const char *container = NULL;
	bool found = false;

	for (unsigned int i = capture->sources->len; i-- > 0;) {
		const RsSource *source = rs_capture_source(capture, i);
		const RsSourceFiles *origin = &source->origin;
		bool is_member = names_member(offset->path, source);

		if (found ? !container || g_strcmp0(origin->container, container) :
			    offset->path && !is_member &&
				    g_strcmp0(offset->path,
					      origin->container ? origin->container : source->path))
			continue;
		found = inputs[i].has_offset = true;
		container = is_member ? NULL : origin->container;
		inputs[i].offset = CLAMP(origin->offset + offset->ns, -RS_MAX_TIME, RS_MAX_TIME);
	}
	return found || rs_fail(error, RS_ERROR_USAGE, "--offset names %s, which is not an input",
				offset->path);
}

static bool take_offsets(const RsCapture *capture, Input *inputs, const RsOffset *offsets,
			 size_t n_offsets, GError **error)
{
	for (unsigned int i = 0; i < capture->sources->len; i++) {
		inputs[i].has_offset = rs_capture_source(capture, i)->origin.has_offset;
		inputs[i].offset = rs_capture_source(capture, i)->origin.offset;
	}
	for (size_t i = 0; i < n_offsets; i++)
		if (!take_offset(capture, inputs, &offsets[i], error))
			return false;
	return true;
}

bool rs_plan_keep_offsets(RsCapture *capture, const RsOffset *offsets, size_t n_offsets,
			  GError **error)
{
	g_autofree Input *inputs = g_new0(Input, capture->sources->len);

	if (!take_offsets(capture, inputs, offsets, n_offsets, error))
		return false;
	for (unsigned int i = 0; i < capture->sources->len; i++) {
		RsSource *source = capture->sources->pdata[i];

		source->origin.has_offset = inputs[i].has_offset;
		source->origin.offset = inputs[i].offset;
	}
	return true;
}

/* Picks the first input without an offset, but prefers a dated clock: others convert to it. */
static const RsBuffer *choose_reference(const RsCapture *capture, const Input *inputs)
{
	const RsBuffer *best = rs_capture_buffer(capture, 0);
	int best_rank = 0;

	for (unsigned int i = 0; i < capture->sources->len; i++) {
		const RsBuffer *speaker = inputs[i].speaker;
		int rank = !speaker ? 0 : inputs[i].has_offset ? 1 : 2 + speaker->clock_is_dated;

		if (rank > best_rank) {
			best = speaker;
			best_rank = rank;
		}
	}
	return best;
}

static bool align(Input *input, const RsBuffer *reference, GError **error)
{
	const RsBuffer *own = input->speaker;

	if (!own || share_clock(reference, own) || is_near_perfs(own, reference) ||
	    is_near_perfs(reference, own))
		return true;
	if (!own->clock_is_time || !reference->clock_is_time)
		return refuse_clocks(reference, own, error);
	if (input->has_offset || (own->clock_is_dated && reference->clock_is_dated))
		return true;
	if (!own->knows_date || !(reference->clock_is_dated || reference->knows_date))
		return refuse_clocks(reference, own, error);
	input->offset =
		CLAMP(own->date_offset - (reference->clock_is_dated ? 0 : reference->date_offset),
		      -RS_MAX_TIME, RS_MAX_TIME);
	return true;
}

static bool plan_clocks(RsReading *reading, Input *inputs, const RsBuffer **reference,
			GError **error)
{
	const RsCapture *capture = reading->capture;
	RsMachines machines = { 0 };

	for (unsigned int i = capture->streams->len; i-- > 0;) {
		const RsStream *stream = rs_capture_stream(capture, i);

		if (stream->stored_size && rs_reading_plan(reading, stream)->selected)
			inputs[stream->buffer->source->index].speaker = stream->buffer;
	}
	for (unsigned int i = 0; i < capture->sources->len; i++)
		if (inputs[i].speaker && !rs_machines_admit(&machines, inputs[i].speaker, error))
			return false;
	*reference = choose_reference(capture, inputs);
	for (unsigned int i = 0; i < capture->sources->len; i++)
		if (!align(&inputs[i], *reference, error))
			return false;
	for (unsigned int i = 0; i < capture->buffers->len; i++) {
		const RsBuffer *buffer = rs_capture_buffer(capture, i);
		const Input *input = &inputs[buffer->source->index];
		const RsBuffer *speaker = input->speaker ? input->speaker : *reference;

		reading->plans[i].on_timeline =
			share_clock(speaker, buffer) && share_boot(speaker, buffer);
		reading->plans[i].offset = input->offset;
	}
	return true;
}

bool rs_plan_buffers(RsReading *reading, const RsFilter *filter, const RsOffset *offsets,
		     size_t n_offsets, GError **error)
{
	const RsCapture *capture = reading->capture;
	g_autoptr(GArray) all =
		g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Input)), capture->sources->len);
	Input *inputs = (Input *)(void *)all->data;
	const RsBuffer *reference;

	for (unsigned int i = 0; i < capture->buffers->len; i++)
		reading->plans[i].selected = !filter->instances;
	for (unsigned int i = 0; filter->instances && i < filter->instances->len; i++)
		if (!select_instance(reading, filter->instances->pdata[i], error))
			return false;
	if (!take_offsets(capture, inputs, offsets, n_offsets, error) ||
	    !plan_clocks(reading, inputs, &reference, error))
		return false;

	reading->reference = reference;
	reading->clock_is_time = reference->clock_is_time;
	if (filter->windows && !reading->clock_is_time)
		return rs_fail(
			error, RS_ERROR_MISSING,
			"%s: the clock %s does not count nanoseconds, so --time cannot apply\n"
			"Record with: trace-cmd record -C mono",
			reference->source->path, reference->clock);
	return true;
}

static void note_alignment(const RsReading *reading, const RsBuffer *buffer, RsHealth *health)
{
	const RsBuffer *reference = reading->reference;
	int64_t offset = reading->plans[buffer->index].offset;

	if (offset)
		rs_health_add(health, RS_HEALTH_CLOCK, RS_ANY_CPU, RS_NO_COUNT,
			      "%s: its times were moved by %" PRId64 " ns", buffer->source->path,
			      offset);
	else if (is_near_perfs(buffer, reference) || is_near_perfs(reference, buffer))
		rs_health_add(health, RS_HEALTH_CLOCK, RS_ANY_CPU, RS_NO_COUNT,
			      "%s and %s: perf's default clock is taken to be ftrace's; to be "
			      "sure, record with trace-cmd record -C mono and perf record -k mono",
			      reference->source->path, buffer->source->path);
}

void rs_plan_add_health(const RsReading *reading, RsHealth *health)
{
	const RsBuffer *noted = NULL;

	for (unsigned int i = 0; i < reading->capture->buffers->len; i++) {
		const RsBuffer *buffer = rs_capture_buffer(reading->capture, i);

		if (!i || buffer->source != rs_capture_buffer(reading->capture, i - 1)->source)
			note_alignment(reading, buffer, health);
	}

	if (!reading->clock_is_time)
		rs_health_add(health, RS_HEALTH_CLOCK, RS_ANY_CPU, RS_NO_COUNT,
			      "the clock %s does not count nanoseconds, so there are counts but no "
			      "times; record with trace-cmd record -C mono",
			      reading->reference->clock);
	for (unsigned int i = 0; i < reading->capture->streams->len; i++) {
		const RsBuffer *buffer = rs_capture_stream(reading->capture, i)->buffer;
		g_autofree char *where = NULL, *why = NULL;

		if (buffer == noted || !reading->stats[i].records ||
		    reading->plans[buffer->index].on_timeline)
			continue;
		noted = buffer;
		where = rs_buffer_describe(buffer);
		if (share_boot(buffer, reading->reference))
			why = g_strdup_printf("its clock is %s, not %s", buffer->clock,
					      reading->reference->clock);
		else
			why = g_strdup_printf("it is from the boot %s the one that is analysed",
					      buffer->last_boot ? "before" : "after");
		rs_health_add(health, RS_HEALTH_CLOCK, RS_ANY_CPU, RS_NO_COUNT,
			      "%s: %s, so its events are only counted; --instance %s analyses them",
			      where, why, buffer->name);
	}
}
