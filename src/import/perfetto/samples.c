// SPDX-License-Identifier: GPL-2.0-or-later
/* The samples of traced_perf, whose stacks are unwound and named already. */
#include <inttypes.h>

#include "base/text.h"
#include "import/perfetto/user_events.h"

#define LONGEST_NAME 4096
#define LONGEST_EVENT_NAME 128
#define MOST_SAMPLE_TYPES 256
#define SKIPPED_AS_OUT_OF_SCOPE 4

static uint64_t key_of_address(const char *path, size_t length, uint64_t address)
{
	return rs_digest_add(rs_digest_add_text(0, path, length), address);
}

/* `traceconv symbolize` writes these. An address's last line is the function not inlined. */
void rs_samples_take_symbols(RsIndex *index, RsWire symbols)
{
	RsWire path = rs_wire_bytes(symbols, SYMBOLS_PATH), address;
	uint64_t module =
		key_of_address((const char *)path.at, MIN(rs_wire_size(path), LONGEST_NAME), 0);

	while (rs_wire_each(&symbols, SYMBOLS_ADDRESS, &address)) {
		RsWire name = rs_wire_bytes(rs_wire_bytes(address, ADDRESS_LINE), LINE_FUNCTION);
		size_t size = MIN(rs_wire_size(name), LONGEST_NAME);
		uint64_t key = rs_digest_add(module, rs_wire_number(address, ADDRESS_REL_PC));
		uint32_t id;

		if (!size || rs_map_find(&index->late_names, key) ||
		    !rs_index_spend(index, size + 4 * sizeof(RsMapSlot)))
			continue;
		id = rs_names_add(index->texts, (const char *)name.at, size);
		if (id)
			rs_map_add(&index->late_names, key, id);
	}
}

static const char *name_counter(uint64_t counter)
{
	static const char *const names[] = {
		"cpu-clock",
		"cpu-clock",
		"page-faults",
		"task-clock",
		"context-switches",
		"cpu-migrations",
		"minor-faults",
		"major-faults",
		"alignment-faults",
		"emulation-faults",
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
		"dummy",
	};

	return counter < G_N_ELEMENTS(names) ? names[counter] : "unknown";
}

static char *name_event(RsWire timebase)
{
	RsWire tracepoint = rs_wire_bytes(timebase, TIMEBASE_TRACEPOINT);

	if (!rs_wire_is_empty(tracepoint))
		return g_strdelimit(rs_wire_text(rs_wire_bytes(tracepoint, TRACEPOINT_NAME),
						 LONGEST_EVENT_NAME),
				    "/", ':');
	return g_strdup(rs_wire_has(timebase, TIMEBASE_RAW_EVENT) ?
				"raw" :
				name_counter(rs_wire_number(timebase, TIMEBASE_COUNTER)));
}

static RsWire timebase_of(const RsSequenceState *state)
{
	const GByteArray *bytes = state->timebase;

	return bytes->len ? (RsWire){ bytes->data, bytes->data + bytes->len } : (RsWire){ 0 };
}

/*
 * A sample has its CPU's running count, but that also counts the samples of processes that were
 * left out. So a sample weighs its period where that is known, and else one. An export leaves none
 * out.
 */
static void choose_type(RsUserEvents *user, RsSequenceState *state)
{
	const RsPerfetto *trace = user->index->trace;
	RsWire timebase = timebase_of(state);
	g_autofree char *label =
		rs_wire_text(rs_wire_bytes(timebase, TIMEBASE_NAME), LONGEST_EVENT_NAME);
	g_autofree char *event = trace->is_export ? g_strdup(label) : name_event(timebase);
	g_autofree char *name = g_utf8_make_valid(*label ? label : event, -1);
	bool is_clock = g_str_has_prefix(event, "cpu-clock") ||
			g_str_has_prefix(event, "task-clock") ||
			g_str_has_prefix(event, "offcpu-time");
	uint64_t frequency = rs_wire_number(timebase, TIMEBASE_FREQUENCY), key;
	RsWeightKind weight = is_clock ? RS_WEIGHT_NS : RS_WEIGHT_EVENTS;
	int type;

	state->period = rs_wire_number(timebase, TIMEBASE_PERIOD);
	if (is_clock && frequency)
		state->period = RS_NS_PER_SECOND / frequency;
	if (!state->period && !trace->is_export) {
		state->period = 1;
		weight = RS_WEIGHT_ONE;
	}
	key = rs_digest_add_text(weight, name, strlen(name));
	type = (int)rs_map_find(&user->sample_types, key) - 1;
	if (type < 0 && user->sample_types.count < MOST_SAMPLE_TYPES) {
		type = rs_source_add_type(trace->source, "perf", name, RS_EVENT_SAMPLE);
		rs_source_type(trace->source, (unsigned int)type)->weight = weight;
		rs_map_add(&user->sample_types, key, (uint32_t)type + 1);
	}
	state->sample_type = type;
}

static void append_path(GString *path, const RsSequenceState *state, RsWire mapping)
{
	RsWireNumbers parts = { .message = mapping, .number = MAPPING_PATH };
	uint64_t iid;

	while (path->len < LONGEST_NAME && rs_wire_next_number(&parts, &iid)) {
		RsWire part = rs_sequence_text(state, INTERNED_MAPPING_PATHS, iid);

		if (rs_wire_is_empty(part))
			continue;
		if (*part.at != '/')
			g_string_append_c(path, '/');
		g_string_append_len(path, (const char *)part.at,
				    (gssize)MIN(rs_wire_size(part), LONGEST_NAME));
	}
}

static uint64_t name_frame(RsUserEvents *user, const RsSequenceState *state, RsWire frame,
			   bool *is_kernel)
{
	const RsIndex *index = user->index;
	RsWire name = rs_sequence_text(state, INTERNED_FUNCTION_NAMES,
				       rs_wire_number(frame, FRAME_FUNCTION_NAME));
	uint64_t address = rs_wire_number(frame, FRAME_REL_PC);
	GString *path = g_string_truncate(user->text, 0);
	const char *text = (const char *)name.at, *module;
	size_t length = MIN(rs_wire_size(name), LONGEST_NAME);
	char number[24];

	append_path(
		path, state,
		rs_sequence_find(state, INTERNED_MAPPINGS, rs_wire_number(frame, FRAME_MAPPING)));
	module = strrchr(path->str, '/') ? strrchr(path->str, '/') + 1 : "";
	*is_kernel = g_str_equal(path->str, "/kernel") || g_str_equal(module, RS_KERNEL_MODULE);
	module = *is_kernel ? RS_KERNEL_MODULE : module;
	if (!length) {
		uint64_t key = rs_digest_add(key_of_address(path->str, path->len, 0), address);

		text = rs_names_get(index->texts, rs_map_find(&index->late_names, key));
		user->unnamed_frames += !text;
		g_snprintf(number, sizeof(number), "0x%" PRIx64, address);
		text = text ? text : number;
		length = strlen(text);
	}
	return rs_named_code_add(index->trace->source->named_code, text, length, module,
				 strlen(module));
}

/* Each frame is named only once. The lowest bit of its address is set for the kernel's. */
static uint64_t find_frame(RsUserEvents *user, RsSequenceState *state, uint64_t iid)
{
	uint64_t *known =
		rs_sequence_total(user->index, state, rs_digest_add(INTERNED_FRAMES, iid));
	bool is_kernel;

	if (!*known) {
		*known = name_frame(user, state, rs_sequence_find(state, INTERNED_FRAMES, iid),
				    &is_kernel);
		*known |= is_kernel;
	}
	return *known;
}

/* Perfetto lists the outermost frame first. Returns the number of words, markers included. */
static uint32_t read_stack(RsUserEvents *user, RsSequenceState *state, RsWire stack,
			   uint64_t *words)
{
	RsWireNumbers iids = { .message = stack, .number = CALLSTACK_FRAMES };
	uint64_t frames[RS_MAX_DEPTH], iid, context = 0;
	uint32_t count = 0, n_words = 0;

	while (rs_wire_next_number(&iids, &iid))
		frames[count++ % RS_MAX_DEPTH] = iid;
	for (uint32_t i = 0; i < MIN(count, RS_MAX_DEPTH - 2); i++) {
		uint64_t frame = find_frame(user, state, frames[(count - 1 - i) % RS_MAX_DEPTH]);
		uint64_t own = (frame & 1) && context != RS_CONTEXT_USER ? RS_CONTEXT_KERNEL :
									   RS_CONTEXT_USER;

		if (own != context)
			words[n_words++] = context = own;
		words[n_words++] = frame & ~UINT64_C(1);
	}
	return n_words;
}

static void add_sample(RsUserEvents *user, RsSequenceState *state, RsWire message, uint16_t cpu,
		       int64_t time)
{
	uint64_t storage[sizeof(RsSample) / sizeof(uint64_t) + 1 + RS_MAX_DEPTH];
	RsSample *sample = memset(storage, 0, sizeof(*sample));
	RsWire stack = rs_sequence_find(state, INTERNED_CALLSTACKS,
					rs_wire_number(message, SAMPLE_CALLSTACK));
	uint64_t weight = state->period;
	RsEvent event = { .time = time,
			  .tid = rs_as_tid(rs_wire_number(message, SAMPLE_TID)),
			  .type = (uint16_t)state->sample_type,
			  .stream = (uint16_t)(cpu + 1),
			  .cpu = cpu,
			  .kind = RS_EVENT_SAMPLE };

	if (!weight) {
		uint64_t *last = rs_sequence_total(user->index, state, cpu);

		weight = rs_wire_number(message, SAMPLE_COUNT) - *last;
		*last += weight;
	}
	sample->n_frames = read_stack(user, state, stack, sample->words);
	event.size = (uint32_t)(sizeof(*sample) + sample->n_frames * sizeof(uint64_t));
	event.sample.weight = (int64_t)MIN(weight, INT64_MAX);
	event.sample.pid = rs_as_tid(rs_wire_number(message, SAMPLE_PID));
	rs_user_events_add(user, &event, sample);
}

void rs_samples_take(RsUserEvents *user, RsSequenceState *state, RsWire sample, const int64_t *time)
{
	uint64_t cpu = rs_wire_number(sample, SAMPLE_CPU),
		 lost = rs_wire_number(sample, SAMPLE_LOST);
	RsProtoField skipped = rs_wire_find(sample, SAMPLE_SKIPPED);
	RsSampledCpu *sampled;

	if (rs_wire_has(sample, SAMPLE_PRODUCER_EVENT) || skipped.value == SKIPPED_AS_OUT_OF_SCOPE)
		return;
	if (cpu >= RS_MAX_CPUS) {
		user->skipped_samples++;
		return;
	}
	g_array_set_size(user->cpus, MAX(user->cpus->len, (unsigned int)cpu + 1));
	sampled = &g_array_index(user->cpus, RsSampledCpu, cpu);
	if (lost) {
		sampled->gaps++;
		rs_accumulate(&sampled->lost, (int64_t)MIN(lost, INT64_MAX));
		return;
	}
	if (state->sample_type < 0 && time)
		choose_type(user, state);
	if (skipped.number || !time || state->sample_type < 0) {
		user->skipped_samples++;
		return;
	}
	sampled->has_samples = true;
	add_sample(user, state, sample, (uint16_t)cpu, *time);
}
