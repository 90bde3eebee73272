// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/search.h"

#include "import/common/vfs.h"
#include "import/detect.h"
#include "import/tracefs/cpu_files.h"
#include "import/tracefs/tracefs.h"
#include "import/unpack/unpack.h"

#define LFS_POINTER "version https://git-lfs.github.com/spec/"
#define PIECE_SIZE 16384

RsHit *rs_hit_new(const char *path, const char *problem)
{
	return g_memdup2(&(RsHit){ g_strdup(path), g_strdup(problem) }, sizeof(RsHit));
}

void rs_hit_free(void *data)
{
	RsHit *hit = data;

	g_free(hit->path);
	g_free(hit->problem);
	g_free(hit);
}

static bool ends_with_one_of(const char *path, const char *const *endings)
{
	g_autofree char *plain = g_strconcat("/", path, NULL);

	rs_drop_compression_suffix(plain);
	for (; *endings; endings++)
		if (g_str_has_suffix(plain, *endings))
			return true;
	return false;
}

bool rs_is_named_like_trace(const char *path)
{
	/* `perf record --threads` makes a directory, with its header in `data`. */
	return ends_with_one_of(path, (const char *[]){ ".dat", ".data", ".data/data", ".syscap",
							".pftrace", "/trace.txt", NULL });
}

bool rs_is_named_like_archive(const char *path)
{
	return ends_with_one_of(path, (const char *[]){ ".tar", ".tgz", ".txz", ".tbz2", ".tzst",
							".zip", ".7z", NULL });
}

bool rs_may_be_trace_of_its_own(const char *path)
{
	/* In a copy of tracefs, trace.txt only repeats the pages beside it. */
	return rs_is_named_like_archive(path) ||
	       (rs_is_named_like_trace(path) &&
		!ends_with_one_of(path, (const char *[]){ "/trace.txt", NULL }));
}

static bool is_all_zeros(const RsFile *file)
{
	static const char zeros[PIECE_SIZE];
	char piece[PIECE_SIZE];

	for (uint64_t at = 0; at < file->size; at += sizeof(piece))
		if (memcmp(piece, zeros, rs_file_read(file, at, piece, sizeof(piece))) != 0)
			return false;
	return true;
}

/* Explains a file that is named like a trace and holds no data. Returns NULL if it has some. */
static const char *explain_blank(const RsFile *file)
{
	char start[sizeof(LFS_POINTER)] = { 0 };

	if (!file->size)
		return "the file is empty";
	rs_file_read(file, 0, start, sizeof(start) - 1);
	if (file->size == 1 || strspn(start, " \t\r\n") == file->size)
		return "the file is all but empty";
	if (g_str_equal(start, LFS_POINTER))
		return "the file is a Git LFS pointer; fetch its content with git lfs pull";
	return is_all_zeros(file) ? "the file holds nothing but zeros" : NULL;
}

static bool has_output(const RsCapture *capture, const char *output)
{
	g_autoptr(RsFile) file = rs_vfs_open(capture, output, NULL);

	for (const char *const *suffix = rs_compression_suffixes; *suffix; suffix++) {
		g_autofree char *compressed = g_strconcat(output, *suffix, NULL);

		if (rs_vfs_has(capture, compressed))
			return true;
	}
	return file && rs_detect_trace(file);
}

RsHit *rs_search_file(const RsCapture *capture, const RsFile *file)
{
	g_autofree char *plain = g_strdup(file->path), *output = NULL;
	const char *problem = NULL;

	if (rs_detect_trace(file))
		return rs_hit_new(file->path, NULL);
	rs_drop_compression_suffix(plain);
	output = rs_leftover_output(plain);
	if (output && (rs_is_named_like_trace(output) || rs_raw_looks_like_pages(file)) &&
	    !has_output(capture, output))
		return rs_hit_new(output, "trace-cmd did not finish it, and left only .cpuN files; "
					  "to read those, name it and give --formats");
	if (rs_is_named_like_trace(plain) || rs_is_named_like_archive(plain))
		problem = explain_blank(file);
	/* A tar's magic number comes late in its first header. */
	if (!problem && rs_is_named_like_archive(plain) && file->size < RS_TAR_BLOCK)
		problem = "the archive is cut short";
	/* Other programs write *.dat too, but not under the recorders' own names. */
	if (!problem &&
	    ends_with_one_of(plain, (const char *[]){ "/trace.dat", "/perf.data", NULL }))
		problem = "the file does not start as a recording does";
	return problem ? rs_hit_new(file->path, problem) : NULL;
}

typedef struct {
	const RsCapture *capture;
	GPtrArray *hits;
	GPtrArray *queue; /* of directories */
} Search;

/* A copy of tracefs that has no pages may still have its text. */
static bool has_only_text(const RsCapture *capture, const char *directory)
{
	g_autoptr(RsFile) text = rs_vfs_open_in(capture, directory, "trace");

	return text && rs_detect_trace(text) && !rs_raw_has_pages(capture, directory) &&
	       !rs_raw_is_unfinished(capture, directory);
}

static void search_directory(const Search *search, const char *directory)
{
	const RsCapture *capture = search->capture;
	const RsImporterClass *importer = rs_detect_directory(capture, directory);
	bool is_tracefs = importer == &rs_tracefs_importer;
	bool is_trace = importer && !(is_tracefs && has_only_text(capture, directory));
	g_autoptr(GPtrArray) names = NULL;

	if (is_trace)
		g_ptr_array_add(search->hits, rs_hit_new(directory, NULL));
	if (is_trace && !is_tracefs)
		return;
	names = rs_vfs_list(capture, directory);
	for (unsigned int i = 0; i < names->len; i++) {
		g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);
		g_autoptr(RsFile) file = NULL;
		RsHit *hit;

		if (is_trace && !rs_may_be_trace_of_its_own(path))
			continue;
		file = rs_vfs_open(capture, path, NULL);
		hit = file ? rs_search_file(capture, file) : NULL;
		if (hit)
			g_ptr_array_add(search->hits, hit);
		/* per_cpu repeats the text beside it. */
		if (rs_vfs_has_directory(capture, path) &&
		    !(is_tracefs && g_str_equal(names->pdata[i], "per_cpu")))
			g_ptr_array_add(search->queue, g_steal_pointer(&path));
	}
}

void rs_search_archive(const RsCapture *capture, const char *root, GPtrArray *hits)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(g_free);
	Search search = { capture, hits, queue };

	g_ptr_array_add(queue, g_strdup(root));
	for (unsigned int i = 0; i < queue->len; i++)
		search_directory(&search, queue->pdata[i]);
}
