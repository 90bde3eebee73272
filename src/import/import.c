// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include <errno.h>
#include <unistd.h>

#include "base/fail.h"
#include "import/common/vfs.h"
#include "import/detect.h"
#include "import/nested_archive.h"
#include "import/nested_bundle.h"
#include "import/perf/perf.h"
#include "import/sysprof/sysprof.h"
#include "import/text/text.h"
#include "import/tracedat/tracedat.h"
#include "import/tracefs/cpu_files.h"
#include "import/tracefs/tracefs.h"
#include "import/uftrace/uftrace.h"
#include "import/unsupported.h"

#define USUAL_OUTPUT "trace.dat"

typedef struct {
	RsCapture *capture;
	const RsImportOptions *options;
	GPtrArray *page_files; /* which together make one source, at the end */
} Import;

static bool import_syscap(RsCapture *capture, const RsFile *file, const RsCancel *cancel,
			  GError **error)
{
	g_autoptr(RsSyscapIndex) index = rs_syscap_index_new(file, cancel, error);

	if (!index)
		return false;
	return rs_is_stored(index) ?
		       rs_stored_import(capture, index, cancel, error) :
		       rs_syscap_import(capture, g_steal_pointer(&index), cancel, error);
}

static bool import_without_magic(const Import *import, const RsFile *file, GError **error)
{
	g_autofree char *output = rs_leftover_output(file->path);
	bool has_pages = rs_raw_looks_like_pages(file);
	const char *what = has_pages ? NULL : rs_unsupported_name_file(file);

	if (!has_pages && (what ? rs_text_may_be_trace(file) : file->size && rs_text_is_text(file)))
		return rs_text_import(import->capture, file, import->options->cancel, error);
	if (!what && (import->options->formats || output)) {
		g_ptr_array_add(import->page_files, (void *)file);
		return true;
	}
	if (has_pages)
		what = "raw ring-buffer pages, which need their event formats: give --formats DIR";
	if (!what)
		what = file->size ?
			       "not a trace.dat, a perf.data, nor any other kind of trace that "
			       "can be read" :
			       "empty";
	return rs_fail(error, RS_ERROR_INPUT, "%s: the file is %s", file->path, what);
}

static RsSourceFiles *last_origin(const RsCapture *capture)
{
	return &((RsSource *)capture->sources->pdata[capture->sources->len - 1])->origin;
}

/* The files that have been opened since the last source are the latest one's. */
static void take_noted(RsCapture *capture, const char *formats)
{
	/* A member that has been closed cannot be found again by its path. */
	for (unsigned int i = 0; i < capture->noted->len; i++) {
		RsMember *noted = &g_array_index(capture->noted, RsMember, i);
		const RsMember *member = noted->holder ? NULL : rs_vfs_member(capture, noted->path);

		if (member) {
			noted->holder = member->holder;
			noted->start = member->start;
		}
	}
	last_origin(capture)->formats = g_strdup(formats);
	rs_source_files_add_members(last_origin(capture), capture->noted);
}

/* The sources of a stored capture have their origins already. */
static void set_origin(RsCapture *capture, const char *path, const char *formats)
{
	if (last_origin(capture)->container)
		return;
	g_ptr_array_add(last_origin(capture)->inputs, g_strdup(path));
	take_noted(capture, formats);
}

static bool import_plain(const Import *import, const RsFile *file, GError **error)
{
	RsCapture *capture = import->capture;
	unsigned int n_sources = capture->sources->len;
	RsInputKind kind = rs_detect_file(file);
	bool imported;

	if (kind == RS_INPUT_TRACEDAT)
		imported = rs_tracedat_import(capture, file, import->options->cancel, error);
	else if (kind == RS_INPUT_PERF)
		imported = rs_perf_import(capture, file, NULL, error);
	else if (kind == RS_INPUT_SYSCAP)
		imported = import_syscap(capture, file, import->options->cancel, error);
	else
		imported = import_without_magic(import, file, error);
	if (imported && capture->sources->len > n_sources)
		set_origin(capture, file->path, NULL);
	return imported;
}

static bool import_unpacked(const Import *import, const RsUnpacked *unpacked, const char *root,
			    const char *wanted, GError **error)
{
	RsCapture *capture = import->capture;
	const RsFile *plain;
	bool imported;

	g_array_set_size(capture->noted, 0);
	if (unpacked->is_archive || !unpacked->members->len) {
		imported = rs_packed_import_archive(capture, unpacked, root, wanted,
						    import->options, error);
	} else {
		plain = rs_capture_keep_file(
			capture,
			rs_member_open(&g_array_index(unpacked->members, RsMember, 0), error));
		imported = plain && import_plain(import, plain, error);
	}
	rs_packed_report_flaws(capture, unpacked, error);
	return imported;
}

static bool import_packed(const Import *import, const RsFile *file, GError **error)
{
	g_autoptr(RsUnpacked) unpacked =
		rs_unpack(import->capture, file, 0, import->options->cancel, error);

	return unpacked && import_unpacked(import, unpacked, file->path, NULL, error);
}

static bool has_page_file(const Import *import, const char *path)
{
	for (unsigned int i = 0; i < import->page_files->len; i++)
		if (g_str_equal(((const RsFile *)import->page_files->pdata[i])->path, path))
			return true;
	return false;
}

static bool add_leftovers(const Import *import, const GPtrArray *paths, GError **error)
{
	for (unsigned int i = 0; i < paths->len; i++) {
		const RsFile *file;

		if (has_page_file(import, paths->pdata[i]))
			continue;
		file = rs_capture_keep_file(import->capture,
					    rs_vfs_open(import->capture, paths->pdata[i], error));
		if (!file)
			return false;
		g_ptr_array_add(import->page_files, (void *)file);
	}
	return true;
}

static bool import_directory(RsCapture *capture, const char *path, const RsImportOptions *options,
			     GError **error)
{
	RsInputKind kind = rs_detect_directory(capture, path);
	const char *what =
		kind == RS_INPUT_OTHER ? rs_unsupported_name_directory(capture, path) : NULL;

	if (rs_vfs_is_disk(capture, path) && access(path, R_OK | X_OK))
		return rs_fail(error, RS_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
	if (kind == RS_INPUT_PERF) {
		g_autofree char *header = g_build_filename(path, "data", NULL);
		const RsFile *file =
			rs_capture_keep_file(capture, rs_vfs_open(capture, header, error));

		return file && rs_perf_import(capture, file, path, error);
	}
	if (kind == RS_INPUT_UFTRACE)
		return rs_uftrace_import(capture, path, options->cancel, error);
	if (what)
		return rs_fail(error, RS_ERROR_INPUT, "%s: the directory holds %s", path, what);
	return rs_raw_import_directory(capture, path, options->formats, error);
}

static bool import_path(const Import *import, const char *path, GError **error)
{
	RsCapture *capture = import->capture;
	bool is_directory = rs_vfs_has_directory(capture, path);
	g_autofree char *output = g_build_filename(path, is_directory ? USUAL_OUTPUT : NULL, NULL);
	g_autofree char *own_output = rs_leftover_output(path);
	g_autoptr(GPtrArray) leftovers = NULL;
	const RsFile *file;

	if (!is_directory || rs_detect_directory(capture, path) == RS_INPUT_OTHER)
		leftovers = rs_leftovers_find(capture, output);
	if (leftovers)
		return add_leftovers(import, leftovers, error);
	/* A pattern such as trace.dat* names the output, and then its leftovers again. */
	if (own_output && has_page_file(import, path))
		return true;

	g_array_set_size(capture->noted, 0);
	if (is_directory) {
		if (!import_directory(capture, path, import->options, error))
			return false;
		set_origin(capture, path, import->options->formats);
		return true;
	}
	file = rs_capture_keep_file(
		capture, capture->place ?
				 rs_vfs_open(capture, path, error) :
				 rs_file_open_or_spool(path, import->options->cancel, error));
	if (!file)
		return false;
	return !capture->place && rs_is_packed(file) ? import_packed(import, file, error) :
						       import_plain(import, file, error);
}

static bool import_page_files(RsCapture *capture, const GPtrArray *files, const char *given,
			      GError **error)
{
	g_autofree char *absolute =
		given ? g_canonicalize_filename(given, rs_vfs_is_stored(capture) ? "/" : NULL) :
			NULL;
	/* The tables lie above an events directory, and must be found again from anywhere. */
	const char *formats = absolute && g_str_has_suffix(absolute, "/events") ? absolute : given;

	g_array_set_size(capture->noted, 0);
	if (!rs_raw_import_files(capture, (const RsFile *const *)files->pdata, files->len, formats,
				 error))
		return false;
	for (unsigned int i = 0; i < files->len; i++) {
		const RsFile *file = files->pdata[i];

		g_ptr_array_add(last_origin(capture)->inputs, g_strdup(file->path));
		rs_members_add(capture->noted, file->path, file, 0, file->size);
	}
	take_noted(capture, formats);
	return true;
}

bool rs_import_into(RsCapture *capture, const char *const *paths, const RsImportOptions *options,
		    GError **error)
{
	g_autoptr(GPtrArray) page_files = g_ptr_array_new();
	Import import = { capture, options, page_files };

	for (; *paths; paths++)
		if (!import_path(&import, *paths, error))
			return false;
	return !page_files->len || import_page_files(capture, page_files, options->formats, error);
}

bool rs_import_unpacked(RsCapture *capture, const RsUnpacked *unpacked, const char *root,
			const char *wanted, const RsImportOptions *options, GError **error)
{
	g_autoptr(GPtrArray) page_files = g_ptr_array_new();

	return import_unpacked(&(Import){ capture, options, page_files }, unpacked, root, wanted,
			       error) &&
	       (!page_files->len ||
		import_page_files(capture, page_files, options->formats, error));
}

RsCapture *rs_import(const char *const *paths, const RsImportOptions *options, GError **error)
{
	g_autoptr(RsCapture) capture = rs_capture_new();

	return rs_import_into(capture, paths, options, error) ? g_steal_pointer(&capture) : NULL;
}

bool rs_import_may_be_trace(const char *path)
{
	const RsCapture on_disk = { 0 };
	g_autoptr(RsFile) file = NULL;

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return rs_detect_directory(&on_disk, path) != RS_INPUT_OTHER;
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	file = rs_file_open(path, NULL);
	return !file || (rs_is_packed(file) ? rs_packed_may_be_trace(file) : rs_detect_trace(file));
}
