// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/tracefs/tracefs.h"

#include "base/fail.h"
#include "base/text.h"
#include "import/common/vfs.h"
#include "import/ftrace/record_count.h"
#include "import/ftrace/source.h"
#include "import/tracedat/tracedat.h"
#include "import/tracefs/cpu_files.h"

#define PAGES_TO_JUDGE 16

typedef struct {
	const RsFile *file;
	uint64_t cpu;
	RsCpuStats stats;
} RawCpu;

typedef struct {
	char *name;
	char clock[RS_CLOCK_NAME_SIZE];
	uint32_t page_size;
	RsLastBoot *last_boot;
	bool may_lack_cpus;
	GArray *cpus; /* RawCpu */
} RawBuffer;

typedef struct {
	RsFtrace *ftrace;
	const char *root; /* holds the tables: saved_cmdlines and the like */
	GArray *buffers; /* RawBuffer */
	bool is_schedviz;
	char clock[RS_CLOCK_NAME_SIZE]; /* of a trace.dat that gave the formats, or empty */
} Raw;

static bool exists(const Raw *raw, const char *directory, const char *name)
{
	return rs_vfs_has_in(raw->ftrace->capture, directory, name);
}

static RsFile *open_if_present(Raw *raw, const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autoptr(GError) error = NULL;
	RsFile *file = rs_vfs_open(raw->ftrace->capture, path, &error);

	if (!file && exists(raw, directory, name))
		rs_health_remark(raw->ftrace->capture->health, RS_HEALTH_DAMAGED, "%s",
				 error->message);
	return file;
}

/* Empty if the file is absent. For g_free(). */
static char *read_text(Raw *raw, const char *directory, const char *name, size_t limit)
{
	g_autoptr(RsFile) file = open_if_present(raw, directory, name);
	char *text = file ? rs_file_read_text(file, limit, NULL) : NULL;

	if (file)
		rs_capture_note_file(raw->ftrace->capture, file);
	if (text)
		rs_capture_note_text(raw->ftrace->capture, text);
	return text ? text : g_strdup("");
}

static void read_system(Raw *raw, const char *events, const char *system)
{
	g_autofree char *path = g_build_filename(events, system, NULL);
	g_autoptr(GPtrArray) names = rs_vfs_list(raw->ftrace->capture, path);

	for (unsigned int i = 0; i < names->len; i++) {
		g_autofree char *format = g_build_filename(names->pdata[i], "format", NULL);

		rs_schema_add(&raw->ftrace->schema, raw->ftrace->source, system,
			      read_text(raw, path, format, RS_MAX_FORMAT_SIZE));
	}
}

/* The directory is a copy of tracefs, SchedViz's, or an events directory itself. For g_free(). */
static char *find_events(const Raw *raw, const char *directory)
{
	if (exists(raw, directory, "events"))
		return g_build_filename(directory, "events", NULL);
	if (exists(raw, directory, "formats/header_page"))
		return g_build_filename(directory, "formats", NULL);
	return g_build_filename(directory, NULL);
}

static bool read_directory_formats(Raw *raw, const char *directory, GError **error)
{
	g_autofree char *events = find_events(raw, directory);
	g_autofree char *header_page = read_text(raw, events, "header_page", RS_MAX_FORMAT_SIZE);
	g_autoptr(GPtrArray) systems = rs_vfs_list(raw->ftrace->capture, events);

	if (!rs_ftrace_read_header_page(&raw->ftrace->layout, header_page))
		return rs_fail(
			error, RS_ERROR_INPUT,
			"%s has no usable events/header_page, which gives the format of the "
			"pages; copy tracefs's files with cat or cp, since tar leaves them empty",
			directory);
	for (unsigned int i = 0; i < systems->len; i++)
		read_system(raw, events, systems->pdata[i]);
	return raw->ftrace->source->types->len ||
	       rs_fail(error, RS_ERROR_INPUT,
		       "%s has no event formats (events/SYSTEM/EVENT/format)", directory);
}

static bool read_formats(Raw *raw, const char *path, GError **error)
{
	RsCapture *capture = raw->ftrace->capture;
	const RsFile *file = rs_capture_keep_file(capture, rs_vfs_open(capture, path, NULL));

	return file ? rs_tracedat_read_formats(raw->ftrace, file, raw->clock, error) :
		      read_directory_formats(raw, path, error);
}

static void read_tables(Raw *raw)
{
	g_autofree char *cmdlines =
		read_text(raw, raw->root, "saved_cmdlines", RS_MAX_SECTION_SIZE);
	g_autofree char *tgids = read_text(raw, raw->root, "saved_tgids", RS_MAX_SECTION_SIZE);
	const RsFile *kallsyms = rs_capture_keep_file(raw->ftrace->capture,
						      open_if_present(raw, raw->root, "kallsyms"));
	const RsFile *printk = rs_capture_keep_file(
		raw->ftrace->capture, open_if_present(raw, raw->root, "printk_formats"));

	/* No command uses this, but reading it makes it part of what `import` stores. */
	g_free(read_text(raw, raw->root, "events/header_event", RS_MAX_FORMAT_SIZE));
	rs_ftrace_read_cmdlines(raw->ftrace, cmdlines);
	rs_ftrace_read_tgids(raw->ftrace, tgids);
	if (kallsyms)
		raw->ftrace->source->kallsyms = rs_blob_of_file(kallsyms);
	if (printk)
		raw->ftrace->source->printk_formats = rs_blob_of_file(printk);
}

static RawBuffer *add_buffer(Raw *raw, const char *name, const char *directory)
{
	RsPool *pool = raw->ftrace->capture->pool;
	g_autofree char *clock = read_text(raw, directory, "trace_clock", RS_MAX_FORMAT_SIZE);
	g_autofree char *header =
		read_text(raw, directory, "events/header_page", RS_MAX_FORMAT_SIZE);
	g_autofree char *boot = read_text(raw, directory, "last_boot_info", RS_MAX_FORMAT_SIZE);
	RawBuffer buffer = { .name = rs_pool_add(pool, g_strdup(name), g_free),
			     .clock = "local",
			     .last_boot = rs_ftrace_read_last_boot(pool, boot) };
	RsPageLayout layout = raw->ftrace->layout;

	if (*raw->clock)
		g_strlcpy(buffer.clock, raw->clock, sizeof(buffer.clock));
	rs_ftrace_read_clock(clock, buffer.clock);
	/* An instance can have pages of its own size. */
	rs_ftrace_read_header_page(&layout, header);
	buffer.page_size = layout.size;
	buffer.cpus = RS_POOL_ARRAY(pool, RawCpu);
	g_array_append_val(raw->buffers, buffer);
	return &g_array_index(raw->buffers, RawBuffer, raw->buffers->len - 1);
}

/* One more CPU, which is all gap, stands for those that the archive may have lost. */
static void note_if_cut(Raw *raw, RawBuffer *buffer, const char *per_cpu)
{
	RsCapture *capture = raw->ftrace->capture;
	RawCpu next = { .file = rs_capture_keep_file(capture,
						     open_if_present(raw, per_cpu, RS_CUT_FILE)) };

	if (!next.file)
		return;
	for (unsigned int i = 0; i < buffer->cpus->len; i++)
		next.cpu += g_array_index(buffer->cpus, RawCpu, i).cpu == next.cpu;
	g_array_append_val(buffer->cpus, next);
	buffer->may_lack_cpus = true;
	rs_health_remark(
		capture->health, RS_HEALTH_TRUNCATED,
		"%s: the archive breaks off here, so CPU %u stands for any that are missing",
		per_cpu, (unsigned int)next.cpu);
}

static bool read_instance(Raw *raw, const char *name, const char *directory, GError **error)
{
	g_autofree char *per_cpu =
		g_build_filename(directory, raw->is_schedviz ? "traces" : "per_cpu", NULL);
	g_autoptr(GPtrArray) entries = rs_vfs_list(raw->ftrace->capture, per_cpu);
	RawBuffer *buffer = add_buffer(raw, name, directory);

	for (unsigned int i = 0; i < entries->len; i++) {
		const char *number = rs_after_prefix(entries->pdata[i], "cpu");
		g_autofree char *home = g_build_filename(per_cpu, entries->pdata[i], NULL);
		g_autofree char *path =
			g_build_filename(home, raw->is_schedviz ? NULL : "trace_pipe_raw", NULL);
		g_autofree char *stats_name =
			raw->is_schedviz ?
				g_build_filename("stats", entries->pdata[i], NULL) :
				g_build_filename("per_cpu", entries->pdata[i], "stats", NULL);
		g_autofree char *stats = NULL;
		RawCpu cpu = { 0 };

		if (!number || !rs_vfs_has(raw->ftrace->capture, path) ||
		    !g_ascii_string_to_unsigned(number, 10, 0, UINT32_MAX, &cpu.cpu, NULL))
			continue;
		cpu.file = rs_capture_keep_file(raw->ftrace->capture,
						rs_vfs_open(raw->ftrace->capture, path, error));
		if (!cpu.file)
			return false;
		stats = read_text(raw, directory, stats_name, RS_MAX_FORMAT_SIZE);
		cpu.stats = rs_cpu_stats_read(stats);
		g_array_append_val(buffer->cpus, cpu);
	}
	note_if_cut(raw, buffer, per_cpu);
	return true;
}

/* Nothing in tracefs states the byte order, but pages make sense in only one. */
static bool pages_are_big_endian(const Raw *raw)
{
	RsPageLayout layout = raw->ftrace->layout;
	uint64_t votes[2] = { 0, 0 };

	for (unsigned int i = 0; i < raw->buffers->len; i++) {
		const RawBuffer *buffer = &g_array_index(raw->buffers, RawBuffer, i);

		layout.size = buffer->page_size;
		for (unsigned int j = 0; j < buffer->cpus->len; j++) {
			for (int big = 0; big < 2; big++) {
				layout.big_endian = big;
				votes[big] += rs_raw_count_sound_pages(
					g_array_index(buffer->cpus, RawCpu, j).file, &layout,
					PAGES_TO_JUDGE);
			}
			if (MAX(votes[0], votes[1]) >= PAGES_TO_JUDGE)
				return votes[1] > votes[0];
		}
	}
	return votes[1] > votes[0];
}

static bool note_if_unfinished(Raw *raw)
{
	if (!rs_raw_is_unfinished(raw->ftrace->capture, raw->root))
		return false;
	/* Reading it makes it part of what `import` stores. */
	g_free(read_text(raw, raw->root, RS_UNFINISHED_FILE, RS_MAX_FORMAT_SIZE));
	rs_health_remark(
		raw->ftrace->capture->health, RS_HEALTH_TRUNCATED,
		"%s: `ringside snapshot` did not finish it, so the latest events are missing",
		raw->root);
	return true;
}

static bool finish(Raw *raw, const char *variant, GError **error)
{
	RsFtrace *ftrace = raw->ftrace;
	/* An extent one byte longer than its file reads as cut, so the CPU ends with a gap. */
	bool is_unfinished = note_if_unfinished(raw);
	bool sound = true;

	read_tables(raw);
	ftrace->layout.big_endian = pages_are_big_endian(raw);
	for (unsigned int i = 0; sound && i < raw->buffers->len; i++) {
		RawBuffer *found = &g_array_index(raw->buffers, RawBuffer, i);
		RsBuffer *buffer = rs_capture_add_buffer(ftrace->capture, ftrace->source,
							 found->name, found->clock);

		buffer->last_boot = found->last_boot;
		for (unsigned int j = 0; sound && j < found->cpus->len; j++) {
			const RawCpu *cpu = &g_array_index(found->cpus, RawCpu, j);
			RsPageExtent extent = { .file = cpu->file,
						.size = cpu->file->size +
							(is_unfinished || found->may_lack_cpus) };

			sound = rs_ftrace_add_cpu(ftrace, buffer, cpu->cpu, found->page_size,
						  &extent, cpu->stats, error);
		}
		rs_page_streams_compare_starts(ftrace->capture, buffer);
	}
	if (sound && rs_ftrace_finish(ftrace, variant, error))
		return true;
	g_prefix_error(error, "%s: ", ftrace->source->path);
	return false;
}

static bool open_directory(const RsImport *import, const char *path, GError **error)
{
	RsCapture *capture = import->capture;
	const char *formats = import->options->formats;
	g_autofree char *instances = g_build_filename(path, "instances", NULL);
	g_autoptr(GPtrArray) names = rs_vfs_list(capture, instances);
	GArray *buffers = RS_POOL_ARRAY(capture->pool, RawBuffer);
	Raw raw = { rs_ftrace_new(capture, path, "raw"), path, buffers,
		    rs_raw_is_schedviz(capture, path), "" };
	size_t n_cpus = 0;

	if (rs_vfs_is_disk(capture, path) && rs_raw_is_live(path))
		return rs_fail(
			error, RS_ERROR_INPUT,
			"%s: reading a live tracefs would consume its events; save them with "
			"ringside snapshot -o DIR",
			path);
	if (rs_raw_is_unfinished(capture, path) && !rs_raw_has_pages(capture, path))
		return rs_fail(error, RS_ERROR_INPUT,
			       "%s: `ringside snapshot` was stopped before it saved any events",
			       path);
	if (!exists(&raw, path, "per_cpu") && !names->len && !raw.is_schedviz)
		return rs_fail(error, RS_ERROR_INPUT,
			       "%s: not a copy of tracefs: it has no per_cpu/cpuN/trace_pipe_raw",
			       path);
	if (!read_formats(&raw, formats ? formats : path, error) ||
	    !read_instance(&raw, "", path, error))
		return false;
	for (unsigned int i = 0; i < names->len; i++) {
		g_autofree char *directory = g_build_filename(instances, names->pdata[i], NULL);

		if (!read_instance(&raw, names->pdata[i], directory, error))
			return false;
	}
	for (unsigned int i = 0; i < buffers->len; i++)
		n_cpus += g_array_index(buffers, RawBuffer, i).cpus->len;
	if (!n_cpus)
		return rs_fail(error, RS_ERROR_INPUT, "%s: it has no %s", path,
			       raw.is_schedviz ? "traces/cpuN" : "per_cpu/cpuN/trace_pipe_raw");
	return finish(&raw, raw.is_schedviz ? "SchedViz directory" : "tracefs directory", error);
}

const RsImporterClass rs_tracefs_importer = {
	.probe_directory = rs_raw_is_directory,
	.open_directory = open_directory,
	.trim = rs_trim_pages,
};

/* The number after the last "cpu" in a file's name or in its directory's. */
static bool find_cpu_in_path(const char *path, uint64_t *cpu)
{
	int slashes = 0;

	for (size_t at = strlen(path); at-- > 0 && (slashes += path[at] == '/') < 2;) {
		const char *number;

		if (g_ascii_strncasecmp(path + at, "cpu", 3))
			continue;
		number = path + at + 3;
		number += *number == '_' || *number == '-' || *number == '.';
		if (g_ascii_isdigit(*number)) {
			*cpu = g_ascii_strtoull(number, NULL, 10);
			return true;
		}
	}
	return false;
}

static bool add_loose_file(RawBuffer *buffer, const RsFile *file, GError **error)
{
	RawCpu cpu = { .file = file, .cpu = buffer->cpus->len };

	find_cpu_in_path(file->path, &cpu.cpu);
	for (unsigned int i = 0; i < buffer->cpus->len; i++) {
		const RawCpu *other = &g_array_index(buffer->cpus, RawCpu, i);

		if (other->cpu == cpu.cpu)
			return rs_fail(error, RS_ERROR_INPUT,
				       "%s and %s would be the same CPU; put cpuN in their names",
				       other->file->path, file->path);
	}
	g_array_append_val(buffer->cpus, cpu);
	return true;
}

static RawBuffer *find_buffer(Raw *raw, const char *name)
{
	g_autofree char *directory =
		g_build_filename(raw->root, *name ? "instances" : NULL, name, NULL);

	for (unsigned int i = 0; i < raw->buffers->len; i++)
		if (g_str_equal(g_array_index(raw->buffers, RawBuffer, i).name, name))
			return &g_array_index(raw->buffers, RawBuffer, i);
	return add_buffer(raw, name, directory);
}

/* Returns trace-cmd's output, or NULL. It is the shortest, since an instance adds to the name. */
static char *find_output(const RsFile *const *files, size_t n_files)
{
	char *shortest = NULL;

	for (size_t i = 0; i < n_files; i++) {
		g_autofree char *output = rs_leftover_output(files[i]->path);

		if (output && (!shortest || strlen(output) < strlen(shortest))) {
			g_free(shortest);
			shortest = g_steal_pointer(&output);
		}
	}
	return shortest;
}

static bool are_empty(const RsFile *const *files, size_t n_files)
{
	for (size_t i = 0; i < n_files; i++)
		if (files[i]->size)
			return false;
	return true;
}

static bool read_formats_beside(Raw *raw, const char *output, GError **error)
{
	RsCapture *capture = raw->ftrace->capture;

	if (!rs_vfs_has(capture, output) || !read_formats(raw, output, NULL))
		return rs_fail(
			error, RS_ERROR_INPUT,
			"%s: trace-cmd did not finish it, and its .cpuN files lack the event "
			"formats. On the traced machine, before it reboots, run `trace-cmd "
			"restore -c -o formats.dat`; then give --formats formats.dat. Any "
			"trace.dat or copy of tracefs from that kernel will also do",
			output);
	rs_health_remark(
		capture->health, RS_HEALTH_TRUNCATED,
		"%s: the events are from the .cpuN files of a run that trace-cmd did not "
		"finish; the formats, names and clock are from this file, and are right only "
		"if it is of the same boot",
		output);
	return true;
}

bool rs_raw_import_files(RsCapture *capture, const RsFile *const *files, size_t n_files,
			 const char *formats, GError **error)
{
	g_autofree char *output = find_output(files, n_files);
	g_autofree char *root = formats && g_str_has_suffix(formats, "/events") ?
					g_path_get_dirname(formats) :
					g_strdup(formats ? formats : output);
	GArray *buffers = RS_POOL_ARRAY(capture->pool, RawBuffer);
	Raw raw = { rs_ftrace_new(capture, files[0]->path, "raw"), root, buffers, false, "" };

	if (!formats && are_empty(files, n_files))
		return rs_fail(
			error, RS_ERROR_INPUT,
			"%s: trace-cmd did not finish it, and its .cpuN files are empty. The "
			"events may still be in the kernel: run `trace-cmd extract` there",
			output);
	if (!(formats ? read_formats(&raw, formats, error) :
			read_formats_beside(&raw, output, error)))
		return false;
	find_buffer(&raw, "");
	for (size_t i = 0; i < n_files; i++) {
		g_autofree char *instance = rs_leftover_instance(files[i]->path, output);

		if (!add_loose_file(find_buffer(&raw, instance), files[i], error))
			return false;
	}
	return finish(&raw, "page files", error);
}
