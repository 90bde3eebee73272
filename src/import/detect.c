// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/detect.h"

#include "import/common/vfs.h"
#include "import/nested_bundle.h"
#include "import/perf/perf.h"
#include "import/perfetto/perfetto.h"
#include "import/text/text.h"
#include "import/tracedat/tracedat.h"
#include "import/tracefs/cpu_files.h"
#include "import/tracefs/tracefs.h"
#include "import/uftrace/uftrace.h"
#include "import/unsupported.h"

#define OLD_SUFFIX ".old"

/* The first whose probe accepts an input opens it. */
static const RsImporterClass *const importers[] = {
	&rs_tracedat_importer,
	&rs_perf_importer,
	&rs_syscap_importer,
	&rs_uftrace_importer,
	/* These have no magic number, so they come last. */
	&rs_perfetto_importer,
	&rs_tracefs_importer,
	&rs_text_importer,
};

const RsImporterClass *rs_detect_file(const RsFile *file)
{
	for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
		if (importers[i]->probe_file && importers[i]->probe_file(file))
			return importers[i];
	return NULL;
}

const RsImporterClass *rs_detect_directory(const RsCapture *capture, const char *path)
{
	for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
		if (importers[i]->probe_directory && importers[i]->probe_directory(capture, path))
			return importers[i];
	return NULL;
}

bool rs_detect_trace(const RsFile *file)
{
	return file->size > 1 && rs_detect_file(file);
}

typedef struct {
	const RsCapture *capture;
	RsContents *contents;
	GPtrArray *queue; /* of directories */
	GPtrArray *texts; /* in the current directory */
	GHashTable *outputs; /* the traces so far, which trace-cmd's .cpuN files must not repeat */
} Search;

static void add(GPtrArray *paths, const char *path)
{
	g_ptr_array_add(paths, g_strdup(path));
}

static void note_nearest(const Search *search, const char *path)
{
	if (!search->contents->nearest)
		search->contents->nearest = g_strdup(path);
}

static void look_at_file(Search *search, const char *path)
{
	g_autoptr(RsFile) file = rs_vfs_open(search->capture, path, NULL);
	g_autofree char *output = rs_leftover_output(path);
	const RsImporterClass *importer;

	if (!file || file->size <= 1)
		return;
	importer = rs_detect_file(file);
	if (importer == &rs_text_importer) {
		add(search->texts, path);
	} else if (importer) {
		if (g_hash_table_add(search->outputs, g_strdup(path)))
			add(search->contents->traces, path);
	} else if (!rs_raw_looks_like_pages(file)) {
		if (rs_unsupported_name_file(file))
			note_nearest(search, path);
	} else if (!output) {
		add(search->contents->pages, path);
	} else if (g_hash_table_add(search->outputs, g_strdup(output))) {
		add(search->contents->traces, output);
	}
}

/* A copy of tracefs that has no pages may still have its text. */
static bool take_directory(const Search *search, const char *path)
{
	const RsImporterClass *importer = rs_detect_directory(search->capture, path);

	if (importer == &rs_tracefs_importer && !rs_raw_has_pages(search->capture, path) &&
	    !rs_raw_is_unfinished(search->capture, path)) {
		note_nearest(search, path);
		return false;
	}
	if (importer)
		add(search->contents->traces, path);
	return importer != NULL;
}

/* perf and uftrace keep the recording before the last under such a name. */
static bool is_superseded(const Search *search, const char *path)
{
	g_autofree char *newer = g_str_has_suffix(path, OLD_SUFFIX) ?
					 g_strndup(path, strlen(path) - strlen(OLD_SUFFIX)) :
					 NULL;

	return newer && rs_vfs_has(search->capture, newer);
}

static void search_directory(Search *search, const char *directory)
{
	g_autoptr(GPtrArray) names = rs_vfs_list(search->capture, directory);
	RsContents *contents = search->contents;
	unsigned int n_before = contents->traces->len;
	GPtrArray *for_texts;

	for (unsigned int i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		g_autofree char *path = g_build_filename(directory, name, NULL);

		/* per_cpu repeats the text beside it. */
		if (g_str_equal(name, "__MACOSX") || g_str_equal(name, "per_cpu"))
			continue;
		if (is_superseded(search, path))
			add(contents->copies, path);
		else if (!rs_vfs_has_directory(search->capture, path))
			look_at_file(search, path);
		else if (!take_directory(search, path))
			add(search->queue, path);
	}
	/* Text beside a recording is nearly always its report. */
	for_texts = contents->traces->len > n_before ? contents->copies : contents->traces;
	for (unsigned int i = 0; i < search->texts->len; i++)
		add(for_texts, search->texts->pdata[i]);
	g_ptr_array_set_size(search->texts, 0);
}

void rs_contents_find(RsContents *contents, const RsCapture *capture, const char *root)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) outputs =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Search search = { capture, contents, queue, texts, outputs };

	*contents = (RsContents){ .traces = g_ptr_array_new_null_terminated(1, g_free, TRUE),
				  .copies = g_ptr_array_new_with_free_func(g_free),
				  .pages = g_ptr_array_new_null_terminated(1, g_free, TRUE) };
	if (!take_directory(&search, root))
		add(queue, root);
	for (unsigned int i = 0; i < queue->len; i++)
		search_directory(&search, queue->pdata[i]);
}

void rs_contents_clear(RsContents *contents)
{
	g_clear_pointer(&contents->traces, g_ptr_array_unref);
	g_clear_pointer(&contents->copies, g_ptr_array_unref);
	g_clear_pointer(&contents->pages, g_ptr_array_unref);
	g_clear_pointer(&contents->nearest, g_free);
}
