// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/tracefs/cpu_files.h"

#include "base/text.h"
#include "import/common/vfs.h"
#include "import/tracedat/tracedat.h"

#define CPU_SUFFIX ".cpu"
#define USUAL_ENDING ".dat"

static const char *find_cpu_suffix(const char *path)
{
	const char *dot = strrchr(path, '.');
	const char *digits = dot ? rs_after_prefix(dot, CPU_SUFFIX) : NULL;

	return digits && *digits && !digits[strspn(digits, G_CSET_DIGITS)] ? dot : NULL;
}

char *rs_leftover_output(const char *path)
{
	const char *suffix = find_cpu_suffix(path), *slash = strrchr(path, '/');
	const char *ending = strstr(slash ? slash : path, USUAL_ENDING ".");

	if (!suffix)
		return NULL;
	return g_strndup(path, (size_t)((ending ? ending + strlen(USUAL_ENDING) : suffix) - path));
}

char *rs_leftover_instance(const char *path, const char *output)
{
	const char *suffix = find_cpu_suffix(path);
	const char *rest = output ? rs_after_prefix(path, output) : NULL;

	if (!suffix || !rest || *rest != '.' || rest >= suffix)
		return g_strdup("");
	return g_strndup(rest + 1, (size_t)(suffix - rest - 1));
}

static GPtrArray *list_files(const RsCapture *capture, const char *output)
{
	g_autofree char *directory = g_path_get_dirname(output);
	g_autofree char *stem = g_path_get_basename(output);
	g_autoptr(GPtrArray) names = rs_vfs_list(capture, directory);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i < names->len; i++) {
		const char *rest = rs_after_prefix(names->pdata[i], stem);

		if (rest && *rest == '.' && find_cpu_suffix(rest))
			g_ptr_array_add(paths, g_strconcat(output, rest, NULL));
	}
	return paths;
}

/* Whether trace-cmd got to the end of writing it. */
static bool is_finished(const RsCapture *capture, const char *path)
{
	g_autoptr(RsFile) file = rs_vfs_open(capture, path, NULL);
	g_autoptr(RsCapture) trial = rs_capture_new();
	RsImport import = { .capture = trial, .options = &(RsImportOptions){ 0 } };

	if (!file || !file->size)
		return false;
	if (!rs_tracedat_importer.probe_file(file))
		return true;
	if (!rs_tracedat_importer.open_file(&import, file, NULL) || !trial->streams->len)
		return false;
	for (unsigned int i = 0; i < trial->streams->len; i++) {
		const RsPageStream *stream = trial->streams->pdata[i];

		if (stream->stream.class == &rs_page_stream_class &&
		    stream->stream.stored_size < stream->extent.size)
			return false;
	}
	return !trial->health->len || !rs_health_is_damage(rs_health_note(trial->health, 0));
}

GPtrArray *rs_leftovers_find(const RsCapture *capture, const char *output)
{
	g_autofree char *first = g_strconcat(output, ".cpu0", NULL);
	g_autoptr(GPtrArray) paths = NULL;

	/* Listing the directory of every input would make `batch` quadratic. */
	if (rs_vfs_is_stored(capture) ||
	    (rs_vfs_has(capture, output) && !rs_vfs_has(capture, first)))
		return NULL;
	paths = list_files(capture, output);
	return paths->len && !is_finished(capture, output) ? g_steal_pointer(&paths) : NULL;
}
