// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include <errno.h>
#include <unistd.h>

#include "base/fail.h"
#include "import/common/vfs.h"
#include "import/detect.h"
#include "import/nested_archive.h"
#include "import/text/text.h"
#include "import/tracefs/cpu_files.h"
#include "import/tracefs/tracefs.h"
#include "import/unsupported.h"

#define USUAL_OUTPUT "trace.dat"

typedef struct {
	RsImport import;
	GPtrArray *page_files; /* they make one source together, after all other inputs */
} Inputs;

/* A file that no importer accepts may still be loose pages. Otherwise this says what it is. */
static bool import_unknown(const Inputs *inputs, const RsFile *file, GError **error)
{
	g_autofree char *output = rs_leftover_output(file->path);
	bool has_pages = rs_raw_looks_like_pages(file);
	const char *what = has_pages ? NULL : rs_unsupported_name_file(file);

	if (!what && (inputs->import.options->formats || output)) {
		g_ptr_array_add(inputs->page_files, (void *)file);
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

static RsSource *last_source(const RsCapture *capture)
{
	return capture->sources->pdata[capture->sources->len - 1];
}

/* Gives the newest source the files that have been opened since the one before it. */
static void finish_source(RsCapture *capture, const RsImporterClass *importer, const char *formats)
{
	RsSource *source = last_source(capture);

	/* A member that has been closed cannot be found again by its path. */
	for (unsigned int i = 0; i < capture->noted->len; i++) {
		RsMember *noted = &g_array_index(capture->noted, RsMember, i);
		const RsMember *member = noted->holder ? NULL : rs_vfs_member(capture, noted->path);

		if (member) {
			noted->holder = member->holder;
			noted->start = member->start;
		}
	}
	source->importer = importer;
	source->origin.formats = g_strdup(formats);
	rs_source_files_add_members(&source->origin, capture->noted);
}

static bool import_plain(const Inputs *inputs, const RsFile *file, GError **error)
{
	const RsImporterClass *importer = rs_detect_file(file);
	RsCapture *capture = inputs->import.capture;

	/* The text probe sees only the first lines, and a trace can lie far down in a log. */
	if (!importer && rs_text_is_text(file) && !rs_raw_looks_like_pages(file) &&
	    !rs_unsupported_name_file(file))
		importer = &rs_text_importer;
	if (!importer)
		return import_unknown(inputs, file, error);
	if (!importer->open_file(&inputs->import, file, error))
		return false;
	/* The sources of a bundle were finished when it imported them. */
	if (!last_source(capture)->importer) {
		g_ptr_array_add(last_source(capture)->origin.inputs, g_strdup(file->path));
		finish_source(capture, importer, NULL);
	}
	return true;
}

static bool import_unpacked(const Inputs *inputs, const RsUnpacked *unpacked, const char *root,
			    const char *wanted, GError **error)
{
	RsCapture *capture = inputs->import.capture;
	const RsFile *plain;
	bool imported;

	g_array_set_size(capture->noted, 0);
	if (unpacked->is_archive || !unpacked->members->len) {
		imported = rs_packed_import_archive(&inputs->import, unpacked, root, wanted, error);
	} else {
		plain = rs_capture_keep_file(
			capture,
			rs_member_open(&g_array_index(unpacked->members, RsMember, 0), error));
		imported = plain && import_plain(inputs, plain, error);
	}
	rs_packed_report_flaws(capture, unpacked, error);
	return imported;
}

static bool import_packed(const Inputs *inputs, const RsFile *file, GError **error)
{
	g_autoptr(RsUnpacked) unpacked =
		rs_unpack(inputs->import.capture, file, 0, inputs->import.options->cancel, error);

	return unpacked && import_unpacked(inputs, unpacked, file->path, NULL, error);
}

static bool has_page_file(const Inputs *inputs, const char *path)
{
	for (unsigned int i = 0; i < inputs->page_files->len; i++)
		if (g_str_equal(((const RsFile *)inputs->page_files->pdata[i])->path, path))
			return true;
	return false;
}

static bool add_leftovers(const Inputs *inputs, const GPtrArray *paths, GError **error)
{
	for (unsigned int i = 0; i < paths->len; i++) {
		const RsFile *file;

		if (has_page_file(inputs, paths->pdata[i]))
			continue;
		file = rs_capture_keep_file(
			inputs->import.capture,
			rs_vfs_open(inputs->import.capture, paths->pdata[i], error));
		if (!file)
			return false;
		g_ptr_array_add(inputs->page_files, (void *)file);
	}
	return true;
}

static bool import_directory(const RsImport *import, const char *path, GError **error)
{
	RsCapture *capture = import->capture;
	const RsImporterClass *importer = rs_detect_directory(capture, path);
	const char *what = importer ? NULL : rs_unsupported_name_directory(capture, path);

	if (rs_vfs_is_disk(capture, path) && access(path, R_OK | X_OK))
		return rs_fail(error, RS_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
	if (what)
		return rs_fail(error, RS_ERROR_INPUT, "%s: the directory holds %s", path, what);
	/* The tracefs importer says which files an unknown directory lacks. */
	if (!importer)
		importer = &rs_tracefs_importer;
	if (!importer->open_directory(import, path, error))
		return false;
	g_ptr_array_add(last_source(capture)->origin.inputs, g_strdup(path));
	finish_source(capture, importer, import->options->formats);
	return true;
}

static bool import_path(const Inputs *inputs, const char *path, GError **error)
{
	RsCapture *capture = inputs->import.capture;
	bool is_directory = rs_vfs_has_directory(capture, path);
	g_autofree char *output = g_build_filename(path, is_directory ? USUAL_OUTPUT : NULL, NULL);
	g_autofree char *own_output = rs_leftover_output(path);
	g_autoptr(GPtrArray) leftovers = NULL;
	const RsFile *file;

	if (!is_directory || !rs_detect_directory(capture, path))
		leftovers = rs_leftovers_find(capture, output);
	if (leftovers)
		return add_leftovers(inputs, leftovers, error);
	/* A pattern such as trace.dat* names the output, and then its leftovers again. */
	if (own_output && has_page_file(inputs, path))
		return true;

	g_array_set_size(capture->noted, 0);
	if (is_directory)
		return import_directory(&inputs->import, path, error);
	file = rs_capture_keep_file(
		capture,
		capture->vfs ? rs_vfs_open(capture, path, error) :
			       rs_file_open_or_spool(path, inputs->import.options->cancel, error));
	if (!file)
		return false;
	return !capture->vfs && rs_is_packed(file) ? import_packed(inputs, file, error) :
						     import_plain(inputs, file, error);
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

		g_ptr_array_add(last_source(capture)->origin.inputs, g_strdup(file->path));
		rs_members_add(capture->noted, file->path, file, 0, file->size);
	}
	finish_source(capture, &rs_tracefs_importer, formats);
	return true;
}

bool rs_import_into(RsCapture *capture, const char *const *paths, const RsImportOptions *options,
		    GError **error)
{
	g_autoptr(GPtrArray) page_files = g_ptr_array_new();
	Inputs inputs = { { capture, options, rs_import_into }, page_files };

	for (; *paths; paths++)
		if (!import_path(&inputs, *paths, error))
			return false;
	return !page_files->len || import_page_files(capture, page_files, options->formats, error);
}

bool rs_import_unpacked(RsCapture *capture, const RsUnpacked *unpacked, const char *root,
			const char *wanted, const RsImportOptions *options, GError **error)
{
	g_autoptr(GPtrArray) page_files = g_ptr_array_new();
	Inputs inputs = { { capture, options, rs_import_into }, page_files };

	return import_unpacked(&inputs, unpacked, root, wanted, error) &&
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
		return rs_detect_directory(&on_disk, path) != NULL;
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	file = rs_file_open(path, NULL);
	return !file || rs_is_packed(file) || rs_detect_trace(file);
}
