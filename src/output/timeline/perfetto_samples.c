// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Perfetto keeps the samples of one sequence of packets apart from another's, so each event has its
 * own. What is interned holds for one sequence, and is written with the first sample that needs it.
 */
#include "output/timeline/perfetto.h"

#define UNKNOWN_MODULE "[unknown]"

typedef struct {
	uint32_t caller;
	uint32_t function; /* the same for every frame with this name and module */
	uint32_t name, module;
} Frame;

struct RsPerfettoSamples {
	GString *out;
	RsNames *texts, *events;
	Frame *frames;
	uint32_t frame_capacity;
	RsMap functions;
	RsMap written; /* by sequence, field and id */
	RsMap count_places; /* by sequence and CPU */
	int64_t *counts;
	uint32_t count_capacity;
	GArray *path; /* the functions of the stack at hand, innermost first */
};

RsPerfettoSamples *rs_perfetto_samples_new(const RsWriter *writer)
{
	RsPool *pool = writer->pool;
	RsPerfettoSamples *samples = RS_POOL_NEW(pool, RsPerfettoSamples, 1);

	samples->out = writer->out.text;
	samples->texts = rs_pool_names(pool);
	samples->events = rs_pool_names(pool);
	samples->path = RS_POOL_ARRAY(pool, uint32_t);
	rs_pool_init_map(pool, &samples->functions);
	rs_pool_init_map(pool, &samples->written);
	rs_pool_init_map(pool, &samples->count_places);
	rs_pool_add_growing(pool, &samples->frames);
	rs_pool_add_growing(pool, &samples->counts);
	return samples;
}

static uint32_t keep_text(RsNames *names, const char *text, const char *instead)
{
	return rs_names_add(names, text && *text ? text : instead, SIZE_MAX);
}

void rs_perfetto_add_frame(RsPerfettoSamples *samples, const RsActivity *frame)
{
	uint32_t name = keep_text(samples->texts, frame->name, "?");
	uint32_t module = keep_text(samples->texts, frame->group, UNKNOWN_MODULE);

	RS_RESERVE(samples->frames, samples->frame_capacity, frame->frame + 1);
	samples->frames[frame->frame] = (Frame){
		frame->caller,
		rs_map_number(&samples->functions, (uint64_t)module << 32 | name),
		name,
		module,
	};
}

/* True only on the first call for this entry. */
static bool is_new(RsPerfettoSamples *samples, uint32_t sequence, unsigned int field, uint32_t id)
{
	return rs_map_insert(&samples->written,
			     (uint64_t)sequence << 40 | (uint64_t)field << 32 | id);
}

static void intern_function(RsPerfettoSamples *samples, uint32_t sequence, const Frame *frame)
{
	GString *out = samples->out;
	size_t entry;

	if (is_new(samples, sequence, INTERNED_MAPPINGS, frame->module)) {
		rs_perfetto_intern_text(out, INTERNED_MAPPING_PATHS, frame->module,
					rs_names_get(samples->texts, frame->module));
		entry = rs_proto_open(out, INTERNED_MAPPINGS);
		rs_proto_number(out, ENTRY_IID, frame->module);
		rs_proto_number(out, MAPPING_PATH, frame->module);
		rs_proto_close(out, entry);
	}
	rs_perfetto_intern_text(out, INTERNED_FUNCTION_NAMES, frame->function,
				rs_names_get(samples->texts, frame->name));
	entry = rs_proto_open(out, INTERNED_FRAMES);
	rs_proto_number(out, ENTRY_IID, frame->function);
	rs_proto_number(out, FRAME_FUNCTION_NAME, frame->function);
	rs_proto_number(out, FRAME_MAPPING, frame->module);
	/* Perfetto requires rel_pc, and merges the functions of a module that share one. */
	rs_proto_number(out, FRAME_REL_PC, frame->function);
	rs_proto_close(out, entry);
}

static void intern_stack(RsPerfettoSamples *samples, uint32_t sequence, uint32_t innermost)
{
	GString *out = samples->out;
	size_t interned = rs_proto_open(out, PACKET_INTERNED_DATA), entry;

	g_array_set_size(samples->path, 0);
	for (uint32_t id = innermost; id; id = samples->frames[id].caller) {
		const Frame *frame = &samples->frames[id];

		if (is_new(samples, sequence, INTERNED_FRAMES, frame->function))
			intern_function(samples, sequence, frame);
		g_array_append_vals(samples->path, &frame->function, 1);
	}
	entry = rs_proto_open(out, INTERNED_CALLSTACKS);
	rs_proto_number(out, ENTRY_IID, innermost);
	for (unsigned int i = samples->path->len; i-- > 0;)
		rs_proto_number(out, CALLSTACK_FRAMES, g_array_index(samples->path, uint32_t, i));
	rs_proto_close(out, entry);
	rs_proto_close(out, interned);
}

static void start_sequence(GString *out, uint32_t sequence, const RsActivity *sample)
{
	size_t packet =
		rs_perfetto_open_packet(out, sequence, sample->start, SEQUENCE_STATE_CLEARED);
	size_t defaults = rs_proto_open(out, PACKET_DEFAULTS);
	size_t sample_defaults = rs_proto_open(out, DEFAULTS_PERF_SAMPLE);
	size_t timebase = rs_proto_open(out, SAMPLE_DEFAULTS_TIMEBASE);

	rs_proto_text(out, TIMEBASE_NAME, sample->name);
	rs_proto_close(out, timebase);
	rs_proto_close(out, sample_defaults);
	rs_proto_close(out, defaults);
	rs_proto_close(out, packet);
}

/* Perfetto wants the event's running count on the CPU, rather than a period. */
static int64_t count_up(RsPerfettoSamples *samples, uint32_t sequence, uint16_t cpu, double weight)
{
	uint32_t place = rs_map_number(&samples->count_places, (uint64_t)sequence << 16 | cpu);

	RS_RESERVE(samples->counts, samples->count_capacity, place + 1);
	rs_accumulate(&samples->counts[place], (int64_t)CLAMP(weight, 0, 0x1p62));
	return samples->counts[place];
}

void rs_perfetto_add_sample(RsPerfettoSamples *samples, const RsActivity *sample)
{
	uint32_t sequence =
		RS_PERFETTO_MAIN_SEQUENCE + keep_text(samples->events, sample->name, "?");
	uint16_t cpu = sample->cpu == RS_NO_CPU ? 0 : sample->cpu;
	bool has_thread = rs_activity_has_thread(sample);
	GString *out = samples->out;
	size_t packet, body;

	if (is_new(samples, sequence, PACKET_DEFAULTS, 0))
		start_sequence(out, sequence, sample);
	packet = rs_perfetto_open_packet(out, sequence, sample->start, SEQUENCE_NEEDS_STATE);
	if (sample->frame && is_new(samples, sequence, INTERNED_CALLSTACKS, sample->frame))
		intern_stack(samples, sequence, sample->frame);
	body = rs_proto_open(out, PACKET_PERF_SAMPLE);
	rs_proto_number(out, SAMPLE_CPU, cpu);
	rs_proto_number(out, SAMPLE_PID, has_thread ? rs_activity_process(sample) : 0);
	rs_proto_number(out, SAMPLE_TID, has_thread ? sample->tid : 0);
	if (sample->frame)
		rs_proto_number(out, SAMPLE_CALLSTACK, sample->frame);
	rs_proto_number(out, SAMPLE_TIMEBASE_COUNT,
			count_up(samples, sequence, cpu, sample->value));
	rs_proto_close(out, body);
	rs_proto_close(out, packet);
}
