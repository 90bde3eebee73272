// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/nested_bundle.h"

#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "import/bundle_manifest.h"
#include "import/common/vfs.h"
#include "import/sysprof/embedded_files.h"
#include "import/sysprof/sysprof.h"

typedef struct {
	const RsImport *import;
	RsCapture *capture;
	const RsSyscapIndex *index;
	const char *path;
	const RsCancel *cancel;
	bool lacks_part;
} Bundle;

bool rs_is_stored(const RsSyscapIndex *index)
{
	return g_hash_table_contains(index->metadata, RS_STORED_VERSION_ID);
}

static bool check_version(const Bundle *bundle, GError **error)
{
	const char *text = g_hash_table_lookup(bundle->index->metadata, RS_STORED_VERSION_ID);
	guint64 version;

	if (!g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &version, NULL))
		return rs_fail(error, RS_ERROR_INPUT, "%s: damaged in its format's version",
			       bundle->path);
	return version <= RS_STORED_VERSION ||
	       rs_fail(error, RS_ERROR_INPUT,
		       "%s: a newer Ringside wrote it, in format %u; this one reads up to format "
		       "%d",
		       bundle->path, (unsigned int)version, RS_STORED_VERSION);
}

static void note_part(Bundle *bundle, bool is_whole, const char *what)
{
	bundle->lacks_part = true;
	rs_health_remark(bundle->capture->health,
			 is_whole ? RS_HEALTH_DAMAGED : RS_HEALTH_TRUNCATED, "%s: its %s %s",
			 bundle->path, what, is_whole ? "are damaged" : "are cut short");
}

/* Leaves `text` NULL if the part is absent or damaged. */
static bool read_text(const Bundle *bundle, const char *name, size_t limit, char **text,
		      GError **error)
{
	const RsSyscapFile *embedded = rs_syscap_find_file(bundle->index, name);
	g_autoptr(RsFile) file = NULL;
	bool is_sound = false;

	if (!embedded)
		return true;
	file = rs_syscap_unpack(bundle->index, embedded, limit, bundle->cancel, &is_sound, error);
	if (file && is_sound)
		*text = rs_file_read_text(file, limit, NULL);
	return file != NULL;
}

static const RsFile *unpack_sources(Bundle *bundle, uint64_t size, GError **error)
{
	const RsSyscapFile *embedded = rs_syscap_find_file(bundle->index, RS_STORED_SOURCES);
	bool is_sound;
	RsFile *file;

	if (!embedded) {
		rs_set_error(error, RS_ERROR_INPUT, "%s: cut short or damaged before its sources",
			     bundle->path);
		return NULL;
	}
	file = rs_syscap_unpack(bundle->index, embedded, size, bundle->cancel, &is_sound, error);
	if (!file)
		return NULL;
	g_ptr_array_add(bundle->capture->files, file);
	if (!is_sound || file->size < size)
		note_part(bundle, embedded->is_whole, "stored sources");
	return file;
}

static void set_windows(const Bundle *bundle, const GArray *windows, unsigned int first_buffer)
{
	const GPtrArray *buffers = bundle->capture->buffers;
	int64_t kept = 0;

	for (unsigned int i = 0; i < windows->len; i++) {
		const RsStoredWindow *item = &g_array_index(windows, RsStoredWindow, i);
		RsBuffer *buffer;

		if (item->buffer >= buffers->len - first_buffer)
			break;
		buffer = buffers->pdata[first_buffer + item->buffer];
		if (!buffer->windows)
			buffer->windows = RS_POOL_ARRAY(bundle->capture->pool, RsWindow);
		if (item->window.from < item->window.to)
			g_array_append_val(buffer->windows, item->window);
		kept = MAX(kept, buffer->windows->len);
	}
	if (windows->len && first_buffer < buffers->len)
		rs_health_add(
			bundle->capture->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, kept,
			"%s: import --time kept %d window%s of %s; nothing is measured across "
			"a cut",
			bundle->path, (int)kept, rs_plural((uint64_t)kept),
			rs_capture_buffer(bundle->capture, first_buffer)->source->path);
}

static bool import_source(const Bundle *bundle, RsStoredSource *listed, const RsFile *holder,
			  GError **error)
{
	RsCapture *capture = bundle->capture;
	RsImportOptions options = { .formats = listed->origin.formats, .cancel = bundle->cancel };
	unsigned int index = capture->sources->len, first_buffer = capture->buffers->len;
	RsSourceFiles *origin, found;
	bool imported;

	for (unsigned int i = 0; i < listed->origin.members->len; i++)
		rs_source_files_member(&listed->origin, i)->holder = holder;
	rs_vfs_enter(capture, listed->origin.members, NULL);
	imported = bundle->import->import_into(
		capture, (const char *const *)listed->origin.inputs->pdata, &options, error);
	rs_vfs_leave(capture);
	if (!imported)
		return false;
	if (capture->sources->len != index + 1)
		return rs_fail(error, RS_ERROR_INPUT, "its manifest is damaged");

	origin = &((RsSource *)capture->sources->pdata[index])->origin;
	found = *origin;
	*origin = listed->origin;
	listed->origin = found;
	origin->container = g_strdup(bundle->path);
	set_windows(bundle, listed->windows, first_buffer);
	return true;
}

static bool read_findings(Bundle *bundle, unsigned int sources_before, GError **error)
{
	const RsSyscapFile *embedded = rs_syscap_find_file(bundle->index, RS_STORED_FINDINGS);
	RsCapture *capture = bundle->capture;
	g_autofree char *text = NULL;

	if (!read_text(bundle, RS_STORED_FINDINGS, RS_MAX_SECTION_SIZE, &text, error))
		return false;
	if (!capture->findings)
		capture->findings = rs_symbol_cache_new(capture->pool);
	if (!text || !rs_symbol_cache_read(capture->findings, text, sources_before))
		note_part(bundle, embedded && embedded->is_whole, "stored names of functions");
	return true;
}

static bool open_bundle(const RsImport *import, const RsSyscapIndex *index, GError **error)
{
	RsCapture *capture = import->capture;
	Bundle bundle = {
		import, capture, index, index->file->path, import->options->cancel, false
	};
	unsigned int sources_before = capture->sources->len;
	g_autoptr(GArray) sources = NULL;
	g_autofree char *manifest = NULL;
	const RsFile *holder;
	uint64_t size = 0;

	/* `import` stores a bundle's sources, never the bundle itself. */
	if (rs_vfs_is_stored(capture))
		return rs_fail(error, RS_ERROR_INPUT, "%s: a stored capture within another",
			       bundle.path);
	if (!check_version(&bundle, error) ||
	    !read_text(&bundle, RS_STORED_MANIFEST, RS_LARGEST_MANIFEST, &manifest, error))
		return false;
	sources = manifest ? rs_manifest_read(manifest, &size) : NULL;
	if (!sources)
		return rs_fail(error, RS_ERROR_INPUT, "%s: cut short or damaged in its manifest",
			       bundle.path);
	holder = unpack_sources(&bundle, size, error);
	if (!holder)
		return false;
	for (unsigned int i = 0; i < sources->len; i++) {
		if (!import_source(&bundle, &g_array_index(sources, RsStoredSource, i), holder,
				   error)) {
			g_prefix_error(error, "%s%s: ", bundle.path,
				       bundle.lacks_part ? " is cut short or damaged" : "");
			return false;
		}
	}
	if (!read_findings(&bundle, sources_before, error))
		return false;
	if (!bundle.lacks_part && (index->flaws.damaged_places || index->flaws.truncated))
		note_part(&bundle, !index->flaws.truncated, "frames for Sysprof");
	return true;
}

static bool open_file(const RsImport *import, const RsFile *file, GError **error)
{
	const RsCancel *cancel = import->options->cancel;
	RsSyscapIndex *index = rs_syscap_index_new(import->capture->pool, file, cancel, error);

	if (!index)
		return false;
	if (rs_is_stored(index))
		return open_bundle(import, index, error);
	return rs_syscap_import(import->capture, index, cancel, error);
}

const RsImporterClass rs_syscap_importer = {
	.probe_file = rs_syscap_probe,
	.open_file = open_file,
	.trim = rs_trim_syscap,
};
