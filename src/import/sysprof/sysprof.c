// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/sysprof/sysprof.h"

#include "base/limits.h"
#include "import/sysprof/decode.h"
#include "import/sysprof/embedded_files.h"

bool rs_syscap_probe(const RsFile *file)
{
	uint8_t magic[4] = { 0 };

	rs_file_read(file, 0, magic, sizeof(magic));
	return rs_load32(magic, false) == RS_SYSCAP_MAGIC ||
	       rs_load32(magic, true) == RS_SYSCAP_MAGIC;
}

static void describe(RsSource *source, const RsSyscapIndex *index)
{
	const char *cpus = g_hash_table_lookup(index->metadata, "n-cpu");
	const char *release = g_hash_table_lookup(index->metadata, "uname.release");
	const char *machine = g_hash_table_lookup(index->metadata, "uname.machine");
	guint64 n_cpus = 0;

	if (cpus)
		g_ascii_string_to_unsigned(cpus, 10, 1, RS_MAX_CPUS, &n_cpus, NULL);
	source->n_cpus = MAX(index->n_cpus, (unsigned int)n_cpus);
	source->variant = g_strdup_printf("version %d, %s-endian", RS_SYSCAP_VERSION,
					  index->swap != RS_HOST_IS_BIG ? "big" : "little");
	if (release)
		source->kernel = g_strjoin(" ", "Linux", release, machine, NULL);
	for (unsigned int i = 0; i < index->files->len; i++) {
		const RsSyscapFile *file = index->files->pdata[i];
		RsEmbeddedFile listed = { file->path, file->size, file->is_whole };

		g_array_append_val(source->embedded_files, listed);
	}
}

/* Leaves `file` NULL if it is absent or damaged. */
static bool unpack(RsCapture *capture, const RsSyscapIndex *index, const char *path,
		   const RsCancel *cancel, RsFile **file, GError **error)
{
	const RsSyscapFile *embedded = rs_syscap_find_file(index, path);
	bool is_sound;

	if (!embedded)
		return true;
	*file = rs_syscap_unpack(index, embedded, RS_MAX_SECTION_SIZE, cancel, &is_sound, error);
	if (!*file)
		return false;
	if (!is_sound) {
		g_clear_pointer(file, rs_file_free);
		rs_health_remark(capture->health, RS_HEALTH_DAMAGED,
				 "%s: its copy of %s cannot be unpacked", index->file->path, path);
	}
	return true;
}

static void read_symbols(RsSource *source, const RsSyscapIndex *index, const RsFile *file)
{
	size_t size = 0;
	char *content = rs_pool_add(index->pool,
				    rs_file_read_text(file, RS_MAX_SECTION_SIZE, &size), g_free);

	source->recorded_names = rs_recorded_names_new(index->pool);
	for (size_t at = 0; at + sizeof(RsPackedSymbol) <= size; at += sizeof(RsPackedSymbol)) {
		const uint8_t *symbol = (const uint8_t *)content + at;
		uint64_t name = RS_NUMBER_AT(index, symbol, RsPackedSymbol, name_offset);
		uint64_t end = RS_NUMBER_AT(index, symbol, RsPackedSymbol, end);

		if (!end)
			break;
		/* Sysprof's stand-in for a name that it did not find. */
		if (name && name < size && !g_str_has_prefix(content + name, "In File "))
			rs_recorded_names_add(
				source->recorded_names,
				(int32_t)RS_NUMBER_AT(index, symbol, RsPackedSymbol, pid),
				RS_NUMBER_AT(index, symbol, RsPackedSymbol, start), end,
				content + name);
	}
	rs_recorded_names_sort(source->recorded_names);
}

bool rs_syscap_import(RsCapture *capture, RsSyscapIndex *index, const RsCancel *cancel,
		      GError **error)
{
	RsSource *source = rs_capture_add_source(capture, index->file->path, "syscap");
	RsStream *stream;
	g_autoptr(RsFile) symbols = NULL;
	RsFile *kallsyms = NULL;

	source->importer_data = index;
	source->jit_names = index->jit_names;
	describe(source, index);
	rs_syscap_add_types(source);

	if (!unpack(capture, index, "__symbols__", cancel, &symbols, error) ||
	    !unpack(capture, index, "/proc/kallsyms", cancel, &kallsyms, error))
		return false;
	if (symbols)
		read_symbols(source, index, symbols);
	if (kallsyms) {
		g_ptr_array_add(capture->files, kallsyms);
		source->kallsyms = rs_blob_of_file(kallsyms);
	}

	stream = g_new0(RsStream, 1);
	stream->class = &rs_syscap_stream_class;
	stream->buffer = rs_capture_add_buffer(capture, source, "", "mono");
	stream->stored_size = index->file->size - sizeof(RsSyscapHeader);
	return rs_capture_add_shared_stream(capture, stream, error);
}
