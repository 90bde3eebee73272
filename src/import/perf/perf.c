// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/perf.h"

#include "base/fail.h"
#include "base/text.h"
#include "import/common/per_task.h"
#include "import/common/vfs.h"
#include "import/perf/strip_stacks.h"

#define MAGIC_SIZE 8
#define OLD_HEADER_SIZE 72
#define FEATURE_BITS 256
#define FEATURE_HOSTNAME 3
#define FEATURE_CPUS 7
#define FEATURE_DIRECTORY 24
#define SECTION_SIZE 16

static bool probe_file(const RsFile *file)
{
	char magic[MAGIC_SIZE + 1] = { 0 };

	rs_file_read(file, 0, magic, MAGIC_SIZE);
	return g_str_equal(magic, "PERFILE2") || g_str_equal(magic, "2ELIFREP");
}

/* `perf record --threads` writes a directory, with the header in `data`. */
static bool probe_directory(const RsCapture *capture, const char *path)
{
	g_autoptr(RsFile) header = rs_vfs_open_in(capture, path, "data");

	return header && probe_file(header);
}

static void clear_attr(void *attr)
{
	g_free(((PerfAttr *)attr)->name);
}

static Perf *new_perf(RsCapture *capture, const char *path)
{
	Perf *perf = RS_POOL_NEW(capture->pool, Perf, 1);

	perf->ftrace = rs_ftrace_new(capture, path, "perf.data");
	perf->ftrace->source->importer_data = perf;
	perf->extents = RS_POOL_ARRAY(capture->pool, PerfExtent);
	perf->attrs = RS_POOL_ARRAY(capture->pool, PerfAttr);
	perf->missing_files = RS_POOL_ARRAY(capture->pool, unsigned int);
	g_array_set_clear_func(perf->attrs, clear_attr);
	perf->event_names = rs_pool_pointers(capture->pool, g_free);
	perf->build_ids = rs_pool_table(capture->pool, g_str_hash, g_str_equal, g_free, g_free);
	rs_pool_init_map(capture->pool, &perf->attrs_by_id);
	rs_pool_add_growing(capture->pool, &perf->chosen_cpus);
	rs_pool_add_growing(capture->pool, &perf->arch);
	rs_pool_add_growing(capture->pool, &perf->release);
	rs_pool_add_growing(capture->pool, &perf->version);
	return perf;
}

/* Reads an offset and a size, and returns a reader of that part of the file. */
static RsReader follow(RsReader *section)
{
	RsReader reader =
		rs_reader_of_file(section->file, rs_reader_number(section, 8), section->swap);
	uint64_t size = rs_reader_number(section, 8);

	reader.overran = section->overran;
	return rs_reader_slice(&reader, size);
}

static bool read_attrs(Perf *perf, RsReader *attrs, uint64_t entry_size, GError **error)
{
	if (entry_size <= SECTION_SIZE || !rs_reader_left(attrs))
		return rs_fail(error, RS_ERROR_INPUT,
			       "it lists no events: it is cut short, or perf was stopped before it "
			       "wrote them");
	while (rs_reader_left(attrs)) {
		RsReader attr = rs_reader_slice(attrs, entry_size - SECTION_SIZE),
			 ids = follow(attrs);

		if (!rs_perf_add_attr(perf, &attr, &ids, error))
			return false;
	}
	return true;
}

/* The bitmap is made of the writer's longs, whose size shows in where the host name's bit is. */
static bool has_feature(const Perf *perf, const uint8_t *bitmap, unsigned int bit)
{
	unsigned int word =
		bitmap[7] >> FEATURE_HOSTNAME & 1 || !(bitmap[3] >> FEATURE_HOSTNAME & 1) ? 8 : 4;

	return bitmap[perf->big_endian ? (bit / 8) ^ (word - 1) : bit / 8] >> bit % 8 & 1;
}

static void read_android_records(const Perf *perf, const PerfExtent *data, PerfAndroid *android)
{
	g_auto(PerfCursor) cursor = rs_perf_cursor_of(data, perf->swap, true);
	PerfRecord record;

	while (rs_perf_cursor_next(&cursor, &record))
		rs_perf_android_read_record(android, data->file, &record);
}

static void read_features(Perf *perf, const uint8_t *bitmap, const PerfExtent *data,
			  PerfAndroid *android)
{
	RsReader sections = rs_reader_of_file(data->file, data->end, perf->swap);

	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++) {
		RsReader feature;

		if (!has_feature(perf, bitmap, bit))
			continue;
		feature = follow(&sections);
		if (feature.overran) {
			rs_ftrace_note(
				perf->ftrace, RS_HEALTH_TRUNCATED,
				"it is cut short in the part that holds build ids and tracepoints' "
				"formats");
			return;
		}
		if (bit >= PERF_FIRST_ANDROID_FEATURE)
			rs_perf_android_read_feature(android, bit, &feature);
		else
			rs_perf_read_feature(perf, bit, &feature);
	}
}

static bool add_directory(Perf *perf, const char *directory, GError **error)
{
	g_autoptr(GPtrArray) names = rs_vfs_list(perf->ftrace->capture, directory);
	guint64 highest = 0, listed;

	for (unsigned int i = 0; i < names->len; i++) {
		const char *digits = rs_after_prefix(names->pdata[i], "data.");

		if (digits &&
		    g_ascii_string_to_unsigned(digits, 10, 0, RS_MAX_CPUS - 1, &listed, NULL))
			highest = MAX(highest, listed);
	}
	for (unsigned int number = 0; number <= highest; number++) {
		g_autofree char *path = g_strdup_printf("%s/data.%u", directory, number);
		PerfExtent extent = { 0 };

		if (highest && !rs_vfs_has(perf->ftrace->capture, path)) {
			rs_health_remark(perf->ftrace->capture->health, RS_HEALTH_TRUNCATED,
					 "%s is missing", path);
			g_array_append_val(perf->missing_files, number);
			continue;
		}
		extent.file = rs_capture_keep_file(perf->ftrace->capture,
						   rs_vfs_open(perf->ftrace->capture, path, error));
		if (!extent.file)
			return false;
		extent.end = extent.file->size;
		g_array_append_val(perf->extents, extent);
	}
	return true;
}

static bool read_file_header(Perf *perf, RsReader *header, uint64_t header_size,
			     const char *directory, GError **error)
{
	uint64_t entry_size = rs_reader_number(header, 8), size;
	RsReader attrs = follow(header);
	PerfExtent data = { header->file, rs_reader_number(header, 8), 0 };
	uint8_t bitmap[FEATURE_BITS / 8] = { 0 };
	g_autofree char *parent = g_path_get_dirname(header->file->path);
	PerfAndroid *android;

	size = rs_reader_number(header, 8);
	rs_reader_slice(header, 16); /* a list of event types, no longer used */
	if (header_size > OLD_HEADER_SIZE)
		rs_reader_bytes(header, bitmap, sizeof(bitmap));
	if (header->overran || header_size < OLD_HEADER_SIZE || data.start > INT64_MAX ||
	    size > INT64_MAX)
		return rs_fail(error, RS_ERROR_INPUT, "cut short or damaged in its header");
	if (!read_attrs(perf, &attrs, entry_size, error))
		return false;

	perf->is_unfinished = !size;
	data.end = size ? data.start + size : MAX(data.start, data.file->size);
	g_array_append_val(perf->extents, data);
	android = rs_perf_android_new(perf);
	/* perf always gives the number of CPUs, and simpleperf never does. */
	if (!has_feature(perf, bitmap, FEATURE_CPUS))
		read_android_records(perf, &data, android);
	if (size)
		read_features(perf, bitmap, &data, android);
	else
		rs_ftrace_note(
			perf->ftrace, RS_HEALTH_TRUNCATED,
			"perf never finished it, so it has no build ids or tracepoints' formats");
	rs_perf_android_finish(android);
	return !has_feature(perf, bitmap, FEATURE_DIRECTORY) ||
	       add_directory(perf, directory ? directory : parent, error);
}

/* A pipe has records in place of a header, anywhere in it. */
static bool read_header_records(Perf *perf, GError **error)
{
	const PerfExtent *extent = &g_array_index(perf->extents, PerfExtent, 0);
	bool sound = true;
	g_auto(PerfCursor) cursor = rs_perf_cursor_of(extent, perf->swap, false);
	PerfRecord record;

	while (sound && rs_perf_cursor_next(&cursor, &record))
		sound = record.type < PERF_ATTR ||
			rs_perf_read_header_record(perf, extent->file, &record, error);
	return sound &&
	       (perf->attrs->len ||
		rs_fail(error, RS_ERROR_INPUT, "it lists no events: it is cut short or damaged"));
}

/* Counts the CPUs from the records, for a file whose header does not say. */
static unsigned int count_cpus(const Perf *perf)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < perf->extents->len; i++) {
		g_auto(PerfCursor) cursor = rs_perf_cursor_of(
			&g_array_index(perf->extents, PerfExtent, i), perf->swap, true);
		PerfRecord record;

		while (rs_perf_cursor_next(&cursor, &record)) {
			uint32_t cpu = rs_perf_read_stamp(perf, &record).cpu;

			if (cpu < RS_MAX_CPUS)
				count = MAX(count, cpu + 1);
		}
	}
	return count;
}

static bool add_type(Perf *perf, const char *name, RsEventKind kind, uint16_t *index,
		     GError **error)
{
	int added = rs_source_add_type(perf->ftrace->source, "perf", name, kind);

	*index = (uint16_t)added;
	return added >= 0 || rs_fail(error, RS_ERROR_INPUT, "it has too many types of event");
}

static bool add_attr_type(Perf *perf, unsigned int index, GError **error)
{
	PerfAttr *attr = perf_attr(perf, index);
	const char *listed = index < perf->event_names->len ? perf->event_names->pdata[index] : "";
	unsigned int number =
		attr->type == PERF_TYPE_TRACEPOINT && attr->config <= RS_MAX_EVENT_ID ?
			perf->ftrace->schema.types_by_id[attr->config] :
			0;
	bool is_clock = attr->type == PERF_TYPE_SOFTWARE && attr->config <= 1;
	RsEventType *type;

	if (!attr->name)
		attr->name = *listed ? g_strdup(listed) : rs_perf_usual_name(attr);
	attr->is_off_cpu = attr->type == PERF_TYPE_SOFTWARE &&
			   g_str_has_prefix(attr->name, PERF_OFF_CPU_EVENT);
	attr->arch = rs_perf_find_arch(perf, attr);
	attr->has_format = number && (attr->sample_type & PERF_SAMPLE_RAW);
	attr->event_type = (uint16_t)(number - 1);
	if (!attr->has_format &&
	    !add_type(perf, attr->name,
		      attr->type == PERF_TYPE_TRACEPOINT ? RS_EVENT_GENERIC : RS_EVENT_SAMPLE,
		      &attr->event_type, error))
		return false;

	type = rs_source_type(perf->ftrace->source, attr->event_type);
	type->is_sampled = attr->type == PERF_TYPE_TRACEPOINT;
	if ((attr->sample_type & PERF_SAMPLE_PERIOD) || (attr->period && !attr->by_frequency))
		type->weight = is_clock || attr->is_off_cpu ? RS_WEIGHT_NS : RS_WEIGHT_EVENTS;
	perf->has_switch_tracepoint |= type->kind == RS_EVENT_SWITCH;
	return true;
}

static bool add_types(Perf *perf, GError **error)
{
	static const char *const names[PERF_KERNEL_TYPES] = {
		NULL,
		"MMAP",
		"LOST",
		"COMM",
		"EXIT",
		"THROTTLE",
		"UNTHROTTLE",
		"FORK",
		"READ",
		NULL,
		"MMAP2",
		"AUX",
		"ITRACE_START",
		"LOST_SAMPLES",
		"SWITCH",
		"SWITCH_CPU_WIDE",
		"NAMESPACES",
		"KSYMBOL",
		"BPF_EVENT",
		"CGROUP",
		"TEXT_POKE",
		"AUX_OUTPUT_HW_ID",
		"CALLCHAIN_DEFERRED",
	};
	const RsPageLayout *layout = &perf->ftrace->layout;
	RsSource *source = perf->ftrace->source;

	if (!rs_schema_bind(&perf->ftrace->schema, source,
			    layout->long_size ? layout->long_size : 8, perf->big_endian, error))
		return false;
	for (unsigned int i = 0; i < perf->attrs->len; i++)
		if (!add_attr_type(perf, i, error))
			return false;
	for (unsigned int i = 0; i < PERF_KERNEL_TYPES; i++) {
		/* sched_switch says more than SWITCH, but misses a followed task's arrivals. */
		bool switches =
			(perf->has_switch_tracepoint ?
				 i == PERF_RECORD_SWITCH && perf->follows_tasks :
				 i == PERF_RECORD_SWITCH || i == PERF_RECORD_SWITCH_CPU_WIDE) &&
			(perf_attr(perf, 0)->sample_type & PERF_SAMPLE_CPU);

		if (names[i] &&
		    !add_type(perf, names[i], switches ? RS_EVENT_SWITCH : RS_EVENT_GENERIC,
			      &perf->record_types[i], error))
			return false;
	}
	rs_source_type(source, perf->record_types[PERF_RECORD_COMM])->text[0] =
		(RsField){ 0, PERF_COMM_SIZE, RS_FIELD_INLINE, false };
	return true;
}

static const char *name_clock(const PerfAttr *attr)
{
	static const char *const names[] = {
		[0] = "realtime", [1] = "mono", [4] = "mono_raw", [7] = "boot", [11] = "tai"
	};

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return "none";
	if (!attr->has_clock)
		return "perf";
	return (uint32_t)attr->clock < G_N_ELEMENTS(names) && names[attr->clock] ?
		       names[attr->clock] :
		       "unknown";
}

static bool add_stream(Perf *perf, const char *form, GError **error)
{
	RsSource *source = perf->ftrace->source;
	const PerfAttr *first = perf_attr(perf, 0);
	RsBuffer *buffer =
		rs_capture_add_buffer(perf->ftrace->capture, source, "", name_clock(first));
	PerfStream *stream = g_new0(PerfStream, 1);

	source->variant =
		g_strdup_printf("%s%s, %s-endian%s%s", form, perf->is_compressed ? ", zstd" : "",
				perf->big_endian ? "big" : "little",
				perf->version	 ? ", from perf " :
				perf->is_android ? ", from simpleperf" :
						   "",
				perf->version ? perf->version : "");
	if (perf->follows_tasks && perf->has_switch_tracepoint && !perf->has_switch_records)
		rs_ftrace_note(perf->ftrace, RS_HEALTH_NOT_RECORDED, RS_ARRIVALS_ARE_MISSING)
			->blindness = RS_MISSES_ARRIVALS;
	if (perf->release)
		source->kernel = g_strjoin(" ", "Linux", perf->release, perf->arch, NULL);
	buffer->clock_is_perf_default = buffer->clock_is_time && !first->has_clock;
	buffer->clock_is_dated = g_str_equal(buffer->clock, "realtime");
	buffer->has_ragged_start = true;
	buffer->follows_tasks = perf->follows_tasks;
	buffer->knows_date = perf->knows_date;
	buffer->date_offset = perf->date_offset;

	stream->stream.class =
		perf->is_compressed ? &rs_compressed_perf_stream_class : &rs_perf_stream_class;
	stream->stream.buffer = buffer;
	stream->perf = perf;
	for (unsigned int i = 0; i < perf->extents->len; i++) {
		const PerfExtent *extent = &g_array_index(perf->extents, PerfExtent, i);

		stream->stream.stored_size += MIN(extent->end, extent->file->size) -
					      MIN(extent->start, extent->file->size);
	}
	if (!rs_capture_add_shared_stream(perf->ftrace->capture, &stream->stream, error))
		return false;
	for (unsigned int cpu = 0; perf->chosen_cpus && cpu < source->n_cpus; cpu++) {
		RsStream *own =
			perf->ftrace->capture->streams->pdata[stream->stream.index + 1 + cpu];

		own->is_empty = own->is_untraced = !perf->chosen_cpus[cpu];
	}
	return true;
}

static bool read_file(Perf *perf, const RsFile *file, const char *directory, GError **error)
{
	RsReader header = rs_reader_of_file(file, 0, false);
	RsSource *source = perf->ftrace->source;
	bool has_cpus = false;
	char magic[MAGIC_SIZE];
	uint64_t header_size;

	rs_reader_bytes(&header, magic, sizeof(magic));
	perf->big_endian = *magic == '2';
	header.swap = perf->swap = perf->big_endian != RS_HOST_IS_BIG;
	header_size = rs_reader_number(&header, 8);
	if (header_size == PERF_PIPE_HEADER_SIZE) {
		g_array_append_vals(perf->extents,
				    &(PerfExtent){ file, PERF_PIPE_HEADER_SIZE, file->size }, 1);
		if (!read_header_records(perf, error))
			return false;
	} else if (!read_file_header(perf, &header, header_size, directory, error)) {
		return false;
	}

	rs_perf_lay_out(perf);
	rs_perf_find_target(perf);
	for (unsigned int i = 0; i < perf->attrs->len; i++)
		has_cpus |= (perf_attr(perf, i)->sample_type & PERF_SAMPLE_CPU) != 0;
	if (!source->n_cpus && has_cpus)
		source->n_cpus = count_cpus(perf);
	return add_types(perf, error) && add_stream(perf,
						    header_size == PERF_PIPE_HEADER_SIZE ? "pipe" :
						    perf->extents->len > 1 ? "directory" :
									     "file",
						    error);
}

static bool open_perf(RsCapture *capture, const RsFile *file, const char *directory, GError **error)
{
	const char *path = directory ? directory : file->path;

	if (read_file(new_perf(capture, path), file, directory, error))
		return true;
	g_prefix_error(error, "%s: ", path);
	return false;
}

static bool open_file(const RsImport *import, const RsFile *file, GError **error)
{
	return open_perf(import->capture, file, NULL, error);
}

static bool open_directory(const RsImport *import, const char *path, GError **error)
{
	RsCapture *capture = import->capture;
	g_autofree char *header = g_build_filename(path, "data", NULL);
	const RsFile *file = rs_capture_keep_file(capture, rs_vfs_open(capture, header, error));

	return file && open_perf(capture, file, path, error);
}

const RsImporterClass rs_perf_importer = {
	.probe_file = probe_file,
	.open_file = open_file,
	.probe_directory = probe_directory,
	.open_directory = open_directory,
	.trim = rs_trim_perf,
	.has_stack_memory = rs_perf_has_user_state,
};
