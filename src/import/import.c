// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include "base/fail.h"
#include "import/perf.h"
#include "import/raw.h"
#include "import/syscap.h"
#include "import/tracedat.h"

#define PROBE_SIZE 64
#define UNPACK "; unpack it first"

/* What a file is, if it is something that users bring and that cannot be read. */
static const char *name_unreadable(const char *start, size_t size)
{
	static const struct {
		const char *magic, *what;
	} kinds[] = {
		{ "PERFFILE", "a perf.data in the format of before 2012, which cannot be read" },
		{ "# tracer:", "ftrace text, which this version cannot read; record a trace.dat" },
		{ "cpus=", "the text of trace-cmd report; give the trace.dat itself" },
		{ "\x1f\x8b", "compressed with gzip" UNPACK },
		{ "\xfd\x37zXZ", "compressed with xz" UNPACK },
		{ "\x28\xb5\x2f\xfd", "compressed with zstd" UNPACK },
		{ "PK\x03\x04", "a zip archive" UNPACK },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (size >= strlen(kinds[i].magic) &&
		    !memcmp(start, kinds[i].magic, strlen(kinds[i].magic)))
			return kinds[i].what;
	return NULL;
}

static bool import_file(RsCapture *capture, const RsFile *file, const RsImportOptions *options,
			GPtrArray *page_files, GError **error)
{
	char start[PROBE_SIZE];
	size_t size = rs_file_read(file, 0, start, sizeof(start));
	const char *what = name_unreadable(start, size);

	if (size && !memcmp(start, RS_TRACEDAT_MAGIC, MIN(size, strlen(RS_TRACEDAT_MAGIC))))
		return rs_tracedat_import(capture, file, error);
	if (rs_perf_has_magic(start, size))
		return rs_perf_import(capture, file, NULL, error);
	if (rs_syscap_has_magic(start, size)) {
		RsSyscapIndex *index = rs_syscap_index_new(file, options->cancel, error);

		return index && rs_syscap_import(capture, index, options->cancel, error);
	}
	/* A page starts with a timestamp, which can pass for any short magic number. */
	if (options->formats && (!what || rs_raw_looks_like_pages(file))) {
		g_ptr_array_add(page_files, (void *)file);
		return true;
	}
	if (rs_raw_looks_like_pages(file))
		what = "raw ring-buffer pages, which need their event formats: give --formats DIR";
	if (!what)
		what = size ? "not a trace.dat, a perf.data, nor any other kind of trace that can "
			      "be read" :
			      "empty";
	return rs_fail(error, RS_ERROR_INPUT, "%s: the file is %s", file->path, what);
}

static bool import_directory(RsCapture *capture, const char *path, const RsImportOptions *options,
			     GError **error)
{
	g_autofree char *header = g_build_filename(path, "data", NULL);
	const RsFile *file = rs_capture_keep_file(capture, rs_file_open(header, NULL));
	char start[PROBE_SIZE];

	if (file && rs_perf_has_magic(start, rs_file_read(file, 0, start, sizeof(start))))
		return rs_perf_import(capture, file, path, error);
	return rs_raw_import_directory(capture, path, options->formats, error);
}

RsCapture *rs_import(const char *const *paths, const RsImportOptions *options, GError **error)
{
	g_autoptr(RsCapture) capture = rs_capture_new();
	g_autoptr(GPtrArray) page_files = g_ptr_array_new();

	for (; *paths; paths++) {
		const RsFile *file;

		if (g_file_test(*paths, G_FILE_TEST_IS_DIR)) {
			if (!import_directory(capture, *paths, options, error))
				return NULL;
			continue;
		}
		file = rs_capture_keep_file(capture,
					    rs_file_open_or_spool(*paths, options->cancel, error));
		if (!file || !import_file(capture, file, options, page_files, error))
			return NULL;
	}
	if (page_files->len &&
	    !rs_raw_import_files(capture, (const RsFile *const *)page_files->pdata, page_files->len,
				 options->formats, error))
		return NULL;
	return g_steal_pointer(&capture);
}
