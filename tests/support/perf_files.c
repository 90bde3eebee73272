// SPDX-License-Identifier: GPL-2.0-or-later
/* The containers of a perf recording: a file, a pipe's content, and a directory. */
#include <string.h>
#include <zstd.h>

#include "support/perf_data.h"
#include "support/suite.h"
#include "support/trace_files.h"

#define HEADER_SIZE 104
/* Of input for each compressed record: no multiple of 8, so that records straddle. */
#define PIECE_SIZE 100
#define USER_REGISTERS 0x1c1 /* ax, bp, sp, ip */

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_UNKNOWN = 70,
};

enum {
	FLAG_FREQ = 10,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_USE_CLOCKID = 25,
	FLAG_CONTEXT_SWITCH = 26
};

static void put_bytes(Bytes *out, const Bytes *more)
{
	put_data(out, more->array->data, more->array->len);
}

/* A big-endian compiler fills each byte of a bit field from the top. */
static void set_flag(Bytes *out, size_t flags, unsigned int bit, bool value)
{
	out->array->data[flags + bit / 8] |= value << (out->big_endian ? 7 - bit % 8 : bit % 8);
}

static void put_attr(Bytes *out, const Recording *perf, unsigned int index)
{
	const SampledEvent *event = &perf->events[index];
	uint64_t fields = perf_fields(perf, index);
	size_t start = put_number(out, 4, event->type), flags;

	put_number(out, 4, perf->config.attr_size);
	put_number(out, 8, event->config);
	put_number(out, 8, event->period ?: 4000);
	put_number(out, 8, fields);
	put_number(out, 8, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_ID);
	flags = put_number(out, 8, 0);
	set_flag(out, flags, FLAG_FREQ, !event->period);
	set_flag(out, flags, FLAG_SAMPLE_ID_ALL, true);
	set_flag(out, flags, FLAG_CONTEXT_SWITCH, perf->config.has_switch_events);
	set_flag(out, flags, FLAG_USE_CLOCKID, perf->config.has_clock);
	put_fill(out, 0, 24);
	put_number(out, 8, fields & PERF_SAMPLE_BRANCH_STACK ? PERF_SAMPLE_BRANCH_ANY : 0);
	put_number(out, 8, fields & PERF_SAMPLE_REGS_USER ? USER_REGISTERS : 0);
	put_number(out, 4, fields & PERF_SAMPLE_STACK_USER ? 8192 : 0);
	put_number(out, 4, perf->config.clock);
	put_fill(out, 0, 64);
	put_fill(out, 0x5a, perf->config.attr_size);
	g_byte_array_set_size(out->array, start + perf->config.attr_size);
}

static void put_ids(Bytes *out, unsigned int event)
{
	for (unsigned int cpu = 0; cpu < PERF_CPUS; cpu++)
		put_number(out, 8, perf_event_id(event, cpu));
}

static void put_padded_string(Bytes *out, const char *text)
{
	size_t size = round_up(strlen(text) + 1, 64);

	put_number(out, 4, size);
	put_string(out, text);
	put_fill(out, 0, size - strlen(text) - 1);
}

/* A system may come more than once, so each format has one to itself. */
static void put_tracing_data(Bytes *out, const Trace *trace)
{
	g_autofree char *header_page = header_page_text(&trace->config.layout);

	put_data(out, "\x17\x08\x44tracing", 10);
	put_string(out, "0.6");
	put_number(out, 1, out->big_endian);
	put_number(out, 1, trace->config.layout.long_size);
	put_number(out, 4, trace->config.layout.page_size);
	put_string(out, "header_page");
	put_sized_text(out, 8, header_page);
	put_string(out, "header_event");
	put_sized_text(out, 8, "# compressed entry header\n");
	put_number(out, 4, 0);
	put_number(out, 4, trace->formats->len);
	for (unsigned int i = 0; i < trace->formats->len; i++) {
		const EventFormat *format = trace->formats->pdata[i];

		put_string(out, format->system);
		put_number(out, 4, 1);
		put_sized_text(out, 8, format->text->str);
	}
	put_sized_text(out, 4, ""); /* kallsyms */
	put_sized_text(out, 4, ""); /* printk formats */
	put_sized_text(out, 8, trace->cmdlines->str);
}

static void put_event_descriptions(Bytes *out, const Recording *perf)
{
	put_number(out, 4, perf->n_events);
	put_number(out, 4, perf->config.attr_size);
	for (unsigned int i = 0; i < perf->n_events; i++) {
		put_attr(out, perf, i);
		put_number(out, 4, PERF_CPUS);
		put_padded_string(out, perf->events[i].name);
		put_ids(out, i);
	}
}

/* Empty if the recording lacks the feature. */
static Bytes feature_bytes(const Recording *perf, unsigned int bit)
{
	const PerfConfig *config = &perf->config;
	Bytes out = bytes_new(config->big_endian);

	if (bit == FEATURE_TRACING_DATA && perf->formats) {
		put_tracing_data(&out, perf->formats);
	} else if (bit == FEATURE_BUILD_ID) {
		put_bytes(&out, &perf->build_ids);
	} else if (bit == FEATURE_HOSTNAME || bit == FEATURE_UNKNOWN) {
		put_padded_string(&out, "traced");
	} else if (bit == FEATURE_OSRELEASE) {
		put_padded_string(&out, "6.1.0");
	} else if (bit == FEATURE_ARCH) {
		put_padded_string(&out, "x86_64");
	} else if (bit == FEATURE_NRCPUS) {
		put_number(&out, 4, PERF_CPUS);
		put_number(&out, 4, PERF_CPUS);
	} else if (bit == FEATURE_EVENT_DESC) {
		put_event_descriptions(&out, perf);
	} else if (bit == FEATURE_DIR_FORMAT && config->form == PERF_AS_DIRECTORY) {
		put_number(&out, 8, 1);
	} else if (bit == FEATURE_COMPRESSED && config->compression) {
		static const uint32_t version_type_level_ratio_size[] = { 0, 1, 1, 2, 528384 };

		for (size_t i = 0; i < G_N_ELEMENTS(version_type_level_ratio_size); i++)
			put_number(&out, 4, version_type_level_ratio_size[i]);
	} else if (bit == FEATURE_CLOCK_DATA && config->wall_ns) {
		put_number(&out, 4, 1);
		put_number(&out, 4, config->clock);
		put_number(&out, 8, config->wall_ns);
		put_number(&out, 8, config->clock_ns);
	}
	return out;
}

static void put_compressed(Bytes *out, const GByteArray *records, unsigned int type)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();

	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
	for (size_t at = 0; at < records->len; at += PIECE_SIZE) {
		uint8_t packed[4 * PIECE_SIZE];
		ZSTD_inBuffer from = { records->data + at, MIN(PIECE_SIZE, records->len - at), 0 };
		ZSTD_outBuffer to = { packed, sizeof(packed), 0 };
		size_t left = ZSTD_compressStream2(context, &to, &from, ZSTD_e_flush);
		size_t start = perf_begin_record(out, type, 0);

		g_assert_cmpuint(left, ==, 0);
		if (type == RECORD_COMPRESSED2)
			put_number(out, 8, to.pos);
		put_data(out, packed, to.pos);
		if (type == RECORD_COMPRESSED2)
			perf_end_record(out, start);
		else
			store_number(out, start + 6, 2, out->array->len - start);
	}
	ZSTD_freeCCtx(context);
}

static void put_lane(Bytes *out, const Recording *perf, unsigned int lane)
{
	if (perf->config.compression)
		put_compressed(out, perf->lanes[lane].array, perf->config.compression);
	else
		put_bytes(out, &perf->lanes[lane]);
}

static void put_feature_as_records(Bytes *out, const Recording *perf, unsigned int bit)
{
	g_auto(Bytes) feature = feature_bytes(perf, bit);
	size_t start;

	if (bit == FEATURE_BUILD_ID || !feature.array->len) {
		put_bytes(out, &feature);
	} else if (bit == FEATURE_TRACING_DATA) {
		put_padding(&feature, 8);
		start = perf_begin_record(out, RECORD_TRACING_DATA, 0);
		put_number(out, 4, feature.array->len);
		perf_end_record(out, start);
		put_bytes(out, &feature);
	} else {
		start = perf_begin_record(out, RECORD_FEATURE, 0);
		put_number(out, 8, bit);
		put_bytes(out, &feature);
		perf_end_record(out, start);
	}
}

static void put_pipe(Bytes *out, const Recording *perf)
{
	put_number(out, 8, 16);
	for (unsigned int i = 0; i < perf->n_events; i++) {
		size_t start = perf_begin_record(out, RECORD_ATTR, 0);

		put_attr(out, perf, i);
		put_ids(out, i);
		perf_end_record(out, start);
	}
	for (unsigned int bit = 0; bit <= FEATURE_CLOCK_DATA; bit++)
		put_feature_as_records(out, perf, bit);
	put_lane(out, perf, 0);
}

static void put_features(Bytes *out, const Recording *perf, size_t bitmap)
{
	unsigned int word = perf->config.has_short_longs ? 4 : 8, count = 0;
	g_auto(Bytes) contents = bytes_new(out->big_endian);
	size_t starts[FEATURE_UNKNOWN + 2] = { 0 }, base;
	uint64_t words[8] = { 0 };

	for (unsigned int bit = 0; bit <= FEATURE_UNKNOWN; bit++) {
		g_auto(Bytes) feature = feature_bytes(perf, bit);

		if (!feature.array->len)
			continue;
		words[bit / (8 * word)] |= UINT64_C(1) << bit % (8 * word);
		put_bytes(&contents, &feature);
		starts[++count] = contents.array->len;
	}
	for (size_t i = 0; i < 32 / word; i++)
		store_number(out, bitmap + i * word, word, words[i]);
	base = out->array->len + 16 * count;
	for (unsigned int i = 0; i < count; i++) {
		put_number(out, 8, base + starts[i]);
		put_number(out, 8, starts[i + 1] - starts[i]);
	}
	put_bytes(out, &contents);
}

static void put_file(Bytes *out, const Recording *perf)
{
	size_t ids_size = 8 * PERF_CPUS, entry_size = perf->config.attr_size + 16;
	size_t attrs = HEADER_SIZE + perf->n_events * ids_size;
	size_t data = attrs + perf->n_events * entry_size, data_size, bitmap;

	put_number(out, 8, HEADER_SIZE);
	put_number(out, 8, entry_size);
	put_number(out, 8, attrs);
	put_number(out, 8, data - attrs);
	put_number(out, 8, data);
	data_size = put_number(out, 8, 0);
	put_fill(out, 0, 16);
	bitmap = out->array->len;
	put_fill(out, 0, 32);
	for (unsigned int i = 0; i < perf->n_events; i++)
		put_ids(out, i);
	for (unsigned int i = 0; i < perf->n_events; i++) {
		put_attr(out, perf, i);
		put_number(out, 8, HEADER_SIZE + i * ids_size);
		put_number(out, 8, ids_size);
	}
	put_lane(out, perf, 0);
	if (perf->config.form == PERF_AS_DIRECTORY)
		perf_end_record(out, perf_begin_record(out, RECORD_FINISHED_INIT, 0));
	if (perf->config.is_unfinished)
		return;
	store_number(out, data_size, 8, out->array->len - data);
	put_features(out, perf, bitmap);
}

Bytes perf_bytes(const Recording *perf)
{
	Bytes out = bytes_new(perf->config.big_endian);

	put_data(&out, out.big_endian ? "2ELIFREP" : "PERFILE2", 8);
	(perf->config.form == PERF_AS_PIPE ? put_pipe : put_file)(&out, perf);
	return out;
}

const char *perf_save(const Recording *perf, const char *name)
{
	g_autofree char *header = g_build_filename(name, "data", NULL);
	g_auto(Bytes) file = perf_bytes(perf);

	scratch_remove(name);
	if (perf->config.form != PERF_AS_DIRECTORY)
		return scratch_write(name, file.array->data, file.array->len);
	scratch_write(header, file.array->data, file.array->len);
	for (unsigned int cpu = 0; cpu < PERF_CPUS; cpu++) {
		g_autofree char *part = g_strdup_printf("%s.%u", header, cpu);
		g_auto(Bytes) lane = bytes_new(file.big_endian);

		put_lane(&lane, perf, 1 + cpu);
		scratch_write(part, lane.array->data, lane.array->len);
	}
	return scratch_path(name);
}
