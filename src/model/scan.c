// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/scan.h"

#include <inttypes.h>

#include "base/text.h"

RsReading *rs_reading_new(const RsCapture *capture)
{
	RsReading *reading = g_new0(RsReading, 1);

	reading->capture = capture;
	reading->plans = g_new0(RsBufferPlan, capture->buffers->len);
	reading->start = RS_AFTER_ALL_TIME;
	reading->end = RS_BEFORE_ALL_TIME;
	reading->buffer_starts = g_new(int64_t, capture->buffers->len);
	for (unsigned int i = 0; i < capture->buffers->len; i++)
		reading->buffer_starts[i] = RS_AFTER_ALL_TIME;
	reading->stats = g_new0(RsStreamStats, capture->streams->len);
	for (unsigned int i = 0; i < capture->streams->len; i++) {
		const RsSource *source = rs_capture_stream(capture, i)->buffer->source;

		reading->stats[i].type_counts = g_new0(uint64_t, source->types->len);
		reading->stats[i].shortest = g_new0(uint32_t, source->types->len);
		reading->stats[i].first_time = RS_AFTER_ALL_TIME;
		reading->stats[i].last_time = RS_BEFORE_ALL_TIME;
	}
	return reading;
}

void rs_reading_free(RsReading *reading)
{
	for (unsigned int i = 0; i < reading->capture->streams->len; i++) {
		g_free(reading->stats[i].type_counts);
		g_free(reading->stats[i].shortest);
	}
	g_free(reading->stats);
	g_free(reading->buffer_starts);
	g_free(reading->plans);
	g_free(reading);
}

RsKindSet rs_reading_kinds(const RsReading *reading, bool selected_only)
{
	RsKindSet kinds = 0;

	for (unsigned int i = 0; i < reading->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(reading->capture, i);
		const RsBufferPlan *plan = rs_reading_plan(reading, stream);
		const RsSource *source = stream->buffer->source;

		if (!plan->on_timeline || (selected_only && !plan->selected))
			continue;
		for (unsigned int index = 0; index < source->types->len; index++) {
			const RsEventType *type = rs_source_type(source, index);

			if (!reading->stats[i].type_counts[index])
				continue;
			kinds |= type->problem ? 0 : RS_KIND(type->kind);
			kinds |= type->is_sampled ? RS_KIND(RS_EVENT_TRACEPOINT_SAMPLE) : 0;
		}
	}
	return kinds;
}

uint64_t rs_reading_type_count(const RsReading *reading, const RsSource *source, unsigned int type)
{
	uint64_t count = 0;

	for (unsigned int i = 0; i < reading->capture->streams->len; i++)
		if (rs_capture_stream(reading->capture, i)->buffer->source == source)
			count += reading->stats[i].type_counts[type];
	return count;
}

static void add_loss(RsHealth *health, const RsStreamStats *stats, int cpu, const char *where,
		     const char *option)
{
	g_autoptr(GString) amount = g_string_new(NULL);

	if (stats->lost_events)
		rs_append_count(g_string_assign(amount, stats->uncounted_gaps ? "at least " : ""),
				stats->lost_events);
	else
		g_string_assign(amount, "an unknown number of");
	rs_health_add(health, RS_HEALTH_LOST_EVENTS, cpu,
		      stats->lost_events ? stats->lost_events : RS_NO_COUNT,
		      "%s: the kernel lost %s event%s, in %s%" PRIu64
		      " place%s; a larger buffer (%s) helps",
		      where, amount->str, rs_plural((uint64_t)stats->lost_events),
		      stats->gaps_are_guessed ? "up to " : "", stats->gaps, rs_plural(stats->gaps),
		      option)
		->may_be_more = stats->uncounted_gaps;
}

static const char *size_option(const RsBuffer *buffer)
{
	if (g_str_equal(buffer->source->format, "uftrace"))
		return "uftrace record --kernel-buffer";
	if (g_str_equal(buffer->source->format, "perfetto"))
		return "buffer_size_kb for ftrace, ring_buffer_pages for samples";
	return buffer->has_ragged_start ? "perf record -m" : "trace-cmd record -b";
}

static void add_stream_health(RsHealth *health, const RsStream *stream, const RsStreamStats *stats)
{
	g_autofree char *where = rs_buffer_describe(stream->buffer);
	int cpu = stream->cpu == RS_NO_CPU ? RS_ANY_CPU : stream->cpu;
	g_autofree char *data = cpu == RS_ANY_CPU ? g_strdup("its data") :
						    g_strdup_printf("the data of CPU %d", cpu);
	const struct {
		RsHealthKind kind;
		uint64_t count;
		const char *detail;
	} notes[] = {
		{ RS_HEALTH_CLOCK, stats->steps_back,
		  "the clock steps back; nothing is measured across a step" },
		{ RS_HEALTH_UNKNOWN_EVENTS, stats->unknown_records,
		  "records whose id has no format were stepped over" },
		{ RS_HEALTH_INCONSISTENT, stats->foreign_tids,
		  "perf ran in a pid namespace, so its own records and the tracepoints number "
		  "tasks differently; names and pids may be mixed up" },
		{ RS_HEALTH_INCONSISTENT, stats->late_records,
		  "records are too far out of order to be sorted" },
		{ RS_HEALTH_NOT_RECORDED, (uint64_t)stats->trimmed_events, RS_CPU_IS_TRIMMED },
		{ RS_HEALTH_NOT_RECORDED, stats->throttles,
		  "the kernel throttled the sampling, so some time has no samples; a lower rate "
		  "(perf record -F) helps" },
	};

	if (stats->truncated)
		rs_health_add(health, RS_HEALTH_TRUNCATED, cpu, RS_NO_COUNT, "%s: %s is cut short",
			      where, data);
	if (stats->damaged_places)
		rs_health_add(health, RS_HEALTH_DAMAGED, cpu, (int64_t)stats->damaged_places,
			      "%s: %s is damaged: %s", where, data, stats->first_damage);
	if (stats->gaps)
		add_loss(health, stats, cpu, where, size_option(stream->buffer));
	for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
		if (notes[i].count)
			rs_health_add(health, notes[i].kind, cpu, (int64_t)notes[i].count, "%s: %s",
				      where, notes[i].detail);
}

void rs_reading_add_health(const RsReading *reading, RsHealth *health)
{
	const RsCapture *capture = reading->capture;

	for (unsigned int i = 0; i < capture->streams->len; i++)
		add_stream_health(health, rs_capture_stream(capture, i), &reading->stats[i]);

	for (unsigned int i = 0; i < capture->sources->len; i++) {
		const RsSource *source = rs_capture_source(capture, i);

		for (unsigned int type = 0; type < source->types->len; type++) {
			const char *problem = rs_source_type(source, type)->problem;
			uint64_t count = problem ? rs_reading_type_count(reading, source, type) : 0;

			if (count)
				rs_health_add(health, RS_HEALTH_DAMAGED, RS_ANY_CPU, (int64_t)count,
					      "%s: %s", source->path, problem);
		}
	}
}
