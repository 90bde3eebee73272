// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/detect.h"

#include "import/common/vfs.h"
#include "import/perf/perf.h"
#include "import/sysprof/sysprof.h"
#include "import/text/text.h"
#include "import/tracedat/tracedat.h"
#include "import/tracefs/cpu_files.h"
#include "import/tracefs/tracefs.h"
#include "import/uftrace/uftrace.h"
#include "import/unsupported.h"

#define PROBE_SIZE 64
#define OLD_SUFFIX ".old"

RsInputKind rs_detect_file(const RsFile *file)
{
	char start[PROBE_SIZE];
	size_t size = rs_file_read(file, 0, start, sizeof(start));

	if (size && !memcmp(start, RS_TRACEDAT_MAGIC, MIN(size, strlen(RS_TRACEDAT_MAGIC))))
		return RS_INPUT_TRACEDAT;
	if (rs_perf_has_magic(start, size))
		return RS_INPUT_PERF;
	return rs_syscap_has_magic(start, size) ? RS_INPUT_SYSCAP : RS_INPUT_OTHER;
}

RsInputKind rs_detect_directory(const RsCapture *capture, const char *path)
{
	g_autoptr(RsFile) header = rs_vfs_open_in(capture, path, "data");

	if (header && rs_detect_file(header) == RS_INPUT_PERF)
		return RS_INPUT_PERF;
	if (rs_uftrace_is_directory(capture, path))
		return RS_INPUT_UFTRACE;
	return rs_raw_is_directory(capture, path) ? RS_INPUT_RAW : RS_INPUT_OTHER;
}

bool rs_detect_trace(const RsFile *file)
{
	return file->size > 1 &&
	       (rs_detect_file(file) != RS_INPUT_OTHER || rs_text_may_be_trace(file));
}

typedef struct {
	const RsCapture *capture;
	RsContents *contents;
	GPtrArray *queue; /* of directories */
	GPtrArray *texts; /* in the directory at hand */
	GHashTable *outputs; /* of trace-cmd, that are among the traces */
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

	if (!file || file->size <= 1)
		return;
	if (rs_detect_file(file) != RS_INPUT_OTHER) {
		if (g_hash_table_add(search->outputs, g_strdup(path)))
			add(search->contents->traces, path);
	} else if (rs_text_may_be_trace(file)) {
		add(search->texts, path);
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
	RsInputKind kind = rs_detect_directory(search->capture, path);

	if (kind == RS_INPUT_RAW && !rs_raw_has_pages(search->capture, path) &&
	    !rs_raw_is_unfinished(search->capture, path)) {
		note_nearest(search, path);
		return false;
	}
	if (kind != RS_INPUT_OTHER)
		add(search->contents->traces, path);
	return kind != RS_INPUT_OTHER;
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
