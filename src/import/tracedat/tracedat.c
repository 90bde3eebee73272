// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/tracedat/tracedat.h"

#include "base/fail.h"
#include "import/ftrace/record_count.h"
#include "import/tracedat/private.h"

#define MAGIC "\x17\x08\x44tracing"

/* NULL if there are none. */
static const GArray *find_all_stats(const Dat *dat, const char *instance)
{
	for (unsigned int i = 0; i < dat->stats->len; i++)
		if (g_str_equal(g_array_index(dat->stats, DatStats, i).name, instance))
			return g_array_index(dat->stats, DatStats, i).cpus;
	return NULL;
}

static RsCpuStats find_stats(const GArray *cpus, unsigned int cpu)
{
	for (unsigned int i = 0; cpus && i < cpus->len; i++)
		if (g_array_index(cpus, DatCpuStats, i).id == cpu)
			return g_array_index(cpus, DatCpuStats, i).stats;
	return (RsCpuStats){ 0 };
}

/* trace-cmd ignores the instance's name, so a file of one buffer need not give the right one. */
static RsLastBoot *find_last_boot(const Dat *dat, const char *instance)
{
	void *text = g_hash_table_lookup(dat->last_boots, instance);
	GHashTableIter any;

	g_hash_table_iter_init(&any, dat->last_boots);
	if (!text && dat->buffers->len == 1)
		g_hash_table_iter_next(&any, NULL, &text);
	return text ? rs_ftrace_read_last_boot(dat->ftrace->capture->pool, text) : NULL;
}

static uint32_t page_size_of(const Dat *dat, const DatBuffer *found)
{
	if (found->page_size && (*found->name || found->page_size != dat->page_size))
		return found->page_size;
	return *found->name ? dat->page_size : dat->ftrace->layout.size;
}

static bool add_streams(Dat *dat, const DatBuffer *found, GError **error)
{
	RsFtrace *ftrace = dat->ftrace;
	const char *clock = *found->clock ? found->clock : dat->clock;
	const GArray *stats = find_all_stats(dat, found->name);
	bool seen[RS_MAX_CPUS] = { false };
	RsBuffer *buffer;

	if (ftrace->timebase.tsc_multiplier && g_str_equal(clock, "x86-tsc"))
		clock = "tsc2nsec";
	buffer = rs_capture_add_buffer(ftrace->capture, ftrace->source, found->name, clock);
	buffer->clock_is_time |= ftrace->timebase.tsc_multiplier != 0;
	buffer->clock_is_dated = dat->has_date;
	buffer->last_boot = find_last_boot(dat, found->name);

	for (unsigned int i = 0; i < found->cpus->len; i++) {
		const DatCpu *cpu = &g_array_index(found->cpus, DatCpu, i);
		RsPageExtent extent = { dat->file, cpu->offset, cpu->size,
					found->compressed ? dat->codec : RS_CODEC_NONE, dat->swap };

		if (!cpu->size)
			continue;
		if (!rs_ftrace_add_cpu(ftrace, buffer, cpu->id, page_size_of(dat, found), &extent,
				       find_stats(stats, cpu->id), error))
			return false;
		if (seen[cpu->id])
			return rs_fail(error, RS_ERROR_INPUT, "damaged: it lists CPU %u twice",
				       cpu->id);
		seen[cpu->id] = true;
	}
	/* A CPU that had events but has no data is one long gap. */
	for (unsigned int i = 0; stats && found->cpus->len && i < stats->len; i++) {
		const DatCpuStats *cpu = &g_array_index(stats, DatCpuStats, i);

		if (!seen[cpu->id] && (cpu->stats.read || cpu->stats.overrun) &&
		    !rs_ftrace_add_cpu(ftrace, buffer, cpu->id, page_size_of(dat, found),
				       &(RsPageExtent){ .file = dat->file }, cpu->stats, error))
			return false;
	}
	rs_page_streams_compare_starts(ftrace->capture, buffer);
	return true;
}

static bool read_start(Dat *dat, RsReader *reader, GError **error)
{
	RsPageLayout *layout = &dat->ftrace->layout;
	uint64_t byte_order;
	char version[16];

	rs_reader_string(reader, version, sizeof(version));
	byte_order = rs_reader_number(reader, 1);
	layout->big_endian = byte_order == 1;
	layout->long_size = (uint8_t)rs_reader_number(reader, 1);
	reader->swap = dat->swap = rs_layout_swaps(layout);
	dat->page_size = (uint32_t)rs_reader_number(reader, 4);

	if (reader->overran || byte_order > 1 || (layout->long_size != 4 && layout->long_size != 8))
		return rs_dat_fail_in("header", error);
	/* perf numbers its copy of this header in its own way. */
	if (dat->file && !g_str_equal(version, "6") && !g_str_equal(version, "7"))
		return rs_fail(error, RS_ERROR_INPUT,
			       "trace.dat version %s is not supported, only 6 and 7", version);
	if (!rs_page_size_is_possible(dat->page_size))
		return rs_fail(error, RS_ERROR_INPUT, "its page size of %u bytes is impossible",
			       dat->page_size);
	dat->version = (unsigned int)(*version - '0');
	return true;
}

static bool read_layout(Dat *dat, GError **error)
{
	RsReader reader = rs_reader_of_file(dat->file, strlen(MAGIC), false);

	return read_start(dat, &reader, error) &&
	       (dat->version == 6 ? rs_dat_read_v6 : rs_dat_read_v7)(dat, &reader, error);
}

static bool add_buffers(Dat *dat, GError **error)
{
	static const char *const v7_variants[] = { [RS_CODEC_NONE] = "version 7",
						   [RS_CODEC_ZLIB] = "version 7, zlib",
						   [RS_CODEC_ZSTD] = "version 7, zstd" };

	if (!dat->buffers->len)
		rs_dat_add_buffer(dat, "");
	for (unsigned int i = 0; i < dat->buffers->len; i++)
		if (!add_streams(dat, &g_array_index(dat->buffers, DatBuffer, i), error))
			return false;
	return rs_ftrace_finish(dat->ftrace,
				dat->version == 6 ? "version 6" : v7_variants[dat->codec], error);
}

bool rs_tracedat_read_embedded(RsFtrace *ftrace, RsReader *reader, GError **error)
{
	Dat dat = { .ftrace = ftrace };

	rs_reader_slice(reader, strlen(MAGIC));
	if (!read_start(&dat, reader, error) || !rs_dat_read_headers(&dat, reader, error) ||
	    !rs_dat_read_ftrace_formats(&dat, reader, error) ||
	    !rs_dat_read_event_formats(&dat, reader, error))
		return false;
	rs_reader_slice(reader, rs_reader_number(reader, 4)); /* kallsyms, which is empty */
	rs_dat_note_printk_formats(&dat, reader);
	/* Older files end here. */
	rs_dat_read_cmdlines(&dat, reader);
	return true;
}

static bool read_with_lists(Dat *dat, GError **error)
{
	g_autoptr(RsPool) pool = rs_pool_new();

	dat->pool = pool;
	dat->buffers = RS_POOL_ARRAY(pool, DatBuffer);
	dat->stats = RS_POOL_ARRAY(pool, DatStats);
	dat->last_boots = rs_pool_table(pool, g_str_hash, g_str_equal, g_free, g_free);
	if (read_layout(dat, error)) {
		if (dat->wants_formats_only)
			return true;
		if (rs_dat_has_only_text(dat))
			return rs_dat_import_text(dat, error);
		if (add_buffers(dat, error))
			return true;
	}
	g_prefix_error(error, "%s: ", dat->file->path);
	return false;
}

/* A file that ends inside the magic number counts, so that it is reported as cut short. */
static bool probe_file(const RsFile *file)
{
	char start[sizeof(MAGIC) - 1];
	size_t size = rs_file_read(file, 0, start, sizeof(start));

	return size && !memcmp(start, MAGIC, size);
}

static bool open_file(const RsImport *import, const RsFile *file, GError **error)
{
	Dat dat = { .ftrace = rs_ftrace_new(import->capture, file->path, "trace.dat"),
		    .file = file,
		    .cancel = import->options->cancel,
		    .clock = "local" };

	return read_with_lists(&dat, error);
}

const RsImporterClass rs_tracedat_importer = {
	.probe_file = probe_file,
	.open_file = open_file,
	.trim = rs_trim_pages,
};

bool rs_tracedat_read_formats(RsFtrace *ftrace, const RsFile *file, char clock[RS_CLOCK_NAME_SIZE],
			      GError **error)
{
	Dat dat = { .ftrace = ftrace, .file = file, .clock = "local", .wants_formats_only = true };

	if (file->size < strlen(MAGIC) || !probe_file(file))
		return rs_fail(error, RS_ERROR_INPUT,
			       "%s: formats come from a copy of tracefs or from a plain trace.dat",
			       file->path);
	if (!read_with_lists(&dat, error))
		return false;
	/* Those conversions were measured for another run. */
	rs_timebase_clear(&ftrace->timebase);
	ftrace->timebase = (RsTimebase){ 0 };
	g_strlcpy(clock, dat.clock, RS_CLOCK_NAME_SIZE);
	return true;
}
