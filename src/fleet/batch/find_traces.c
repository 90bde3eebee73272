// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/find_traces.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/encoding.h"
#include "base/fail.h"
#include "base/text.h"
#include "import/detect.h"
#include "import/search.h"
#include "import/tracefs/cpu_files.h"
#include "import/tracefs/tracefs.h"
#include "import/unpack/unpack.h"

/* A file's times move in steps of a clock tick, or on some file systems of two seconds. */
#define FINE_STEP_US 20000
#define COARSE_STEP_US 2000000

static const RsCapture on_disk;

static void free_found(void *data)
{
	RsFound *found = data;

	g_free(found->path);
	g_free(found->name);
	g_free(found->location);
	g_free(found->stamp);
	g_free(found->problem);
	g_free(found);
}

void rs_finder_init(RsFinder *finder, unsigned int shard, unsigned int n_shards)
{
	*finder = (RsFinder){ .shard = shard,
			      .n_shards = n_shards,
			      .traces = g_ptr_array_new_with_free_func(free_found),
			      .locations = g_hash_table_new(g_str_hash, g_str_equal) };
}

void rs_finder_clear(RsFinder *finder)
{
	g_clear_pointer(&finder->locations, g_hash_table_unref);
	g_clear_pointer(&finder->traces, g_ptr_array_unref);
}

/* Bad bytes are escaped, not replaced, so that different names stay different. */
static void append_name(GString *out, const char *name)
{
	bool is_plain = g_utf8_validate(name, -1, NULL);

	for (; *name; name++)
		if (g_str_has_prefix(name, "\\x") || (!is_plain && (unsigned char)*name > 0x7f))
			g_string_append_printf(out, "\\x%02x", (unsigned char)*name);
		else
			g_string_append_c(out, *name);
}

char *rs_tidy_path(const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", 0);
	GString *tidied = g_string_new(NULL);

	for (char **part = parts; *part; part++) {
		if (!**part || g_str_equal(*part, "."))
			continue;
		if (tidied->len || *path == '/')
			g_string_append_c(tidied, '/');
		append_name(tidied, *part);
	}
	if (!tidied->len)
		g_string_assign(tidied, *path == '/' ? "/" : ".");
	return g_string_free(tidied, FALSE);
}

static bool is_in_shard(const RsFinder *finder, const char *relative)
{
	g_autofree char *name = NULL, *digest = NULL;

	if (!finder->n_shards)
		return true;
	name = rs_tidy_path(relative);
	digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
	digest[8] = '\0';
	return g_ascii_strtoull(digest, NULL, 16) % finder->n_shards + 1 == finder->shard;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Pushes a directory's entries so that they come off in order. False if it cannot be read. */
static bool push_entries(GPtrArray *stack, const char *path)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	const char *name;

	while (directory && (name = g_dir_read_name(directory)))
		g_ptr_array_add(entries, g_build_filename(path, name, NULL));
	g_ptr_array_sort(entries, compare_paths);
	for (unsigned int i = entries->len; i-- > 0;)
		g_ptr_array_add(stack, entries->pdata[i]);
	return directory;
}

static int64_t to_ns(struct timespec time)
{
	return CLAMP(time.tv_sec, 0, INT64_MAX / RS_NS_PER_SECOND - 1) * RS_NS_PER_SECOND +
	       time.tv_nsec;
}

static void measure(RsFound *found)
{
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	int64_t changed_ns = 0;
	uint64_t inodes = 0;

	g_ptr_array_add(stack, g_strdup(found->path));
	for (bool is_top = true; stack->len; is_top = false) {
		g_autofree char *path = g_ptr_array_steal_index(stack, stack->len - 1);
		struct stat status = { 0 };
		bool is_input = g_str_equal(path, "-");

		if (!is_input && stat(path, &status)) {
			found->is_missing |= is_top;
			continue;
		}
		if (is_top && (is_input || S_ISFIFO(status.st_mode))) {
			found->is_stream = true;
			found->modified_ns = g_get_real_time() * 1000;
			continue;
		}
		found->modified_ns = MAX(found->modified_ns, to_ns(status.st_mtim));
		changed_ns = MAX(changed_ns, to_ns(status.st_ctim));
		inodes += status.st_ino;
		found->is_directory |= S_ISDIR(status.st_mode);
		if (!S_ISDIR(status.st_mode))
			found->size += status.st_size;
		else if (is_top || !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			push_entries(stack, path);
	}
	found->stamp = g_strdup_printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRIu64, found->size,
				       found->modified_ns, changed_ns, inodes);
	found->settled_us = MIN(changed_ns / 1000, g_get_real_time()) +
			    (changed_ns % RS_NS_PER_SECOND ? FINE_STEP_US : COARSE_STEP_US);
}

bool rs_found_is_unchanged(const RsFound *found)
{
	RsFound again = { .path = found->path };
	bool is_same;

	measure(&again);
	is_same = g_str_equal(again.stamp, found->stamp);
	g_free(again.stamp);
	return is_same;
}

/* Resolves links in the directory, so that two paths to one trace compare equal. For g_free(). */
static char *locate(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path), *name = g_path_get_basename(path);
	bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
	g_autofree char *real = realpath(is_directory ? path : directory, NULL);

	return real ? g_build_filename(real, is_directory ? NULL : name, NULL) :
		      g_canonicalize_filename(path, NULL);
}

/* NULL if it is in another shard. */
static RsFound *add_trace(RsFinder *finder, const char *path, const char *relative)
{
	g_autofree char *absolute = NULL, *location = NULL;
	RsFound *found;

	if (!is_in_shard(finder, relative)) {
		finder->in_other_shards++;
		return NULL;
	}
	absolute = locate(path);
	location = rs_tidy_path(absolute);
	found = g_hash_table_lookup(finder->locations, location);
	if (found)
		return found;
	found = g_new(RsFound, 1);
	*found = (RsFound){ .path = g_strdup(path),
			    .name = rs_tidy_path(path),
			    .location = g_steal_pointer(&location) };
	measure(found);
	g_hash_table_insert(finder->locations, found->location, found);
	g_ptr_array_add(finder->traces, found);
	return found;
}

static void push_traces_among_pages(GPtrArray *stack, const char *path)
{
	unsigned int first = stack->len;

	if (rs_detect_directory(&on_disk, path) != &rs_tracefs_importer)
		return;
	push_entries(stack, path);
	for (unsigned int i = stack->len; i-- > first;)
		if (!rs_may_be_trace_of_its_own(stack->pdata[i]))
			g_free(g_ptr_array_steal_index(stack, i));
}

/* Examines one path without searching in it. Returns NULL if it is to be skipped. */
static RsHit *look_at(const char *path, bool *is_packed)
{
	g_autoptr(RsFile) file = NULL;
	struct stat status;

	/* git-annex leaves such a link for a file that has not been fetched. */
	if (stat(path, &status))
		return errno != ENOENT || (g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
					   (rs_is_named_like_trace(path) ||
					    rs_is_named_like_archive(path))) ?
			       rs_hit_new(path, NULL) :
			       NULL;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) && rs_detect_directory(&on_disk, path) ?
			       rs_hit_new(path, NULL) :
			       NULL;
	file = rs_file_open(path, NULL);
	if (!file)
		return g_file_test(path, G_FILE_TEST_EXISTS) ? rs_hit_new(path, NULL) : NULL;
	*is_packed = rs_is_packed(file);
	return *is_packed ? rs_hit_new(path, NULL) : rs_search_file(&on_disk, file);
}

static void add_named(RsFinder *finder, const char *path)
{
	RsFound *found = add_trace(finder, path, path);
	g_autoptr(RsHit) hit = found && !found->is_stream ? look_at(path, &found->is_packed) : NULL;
	g_autoptr(GPtrArray) leftovers =
		hit && hit->problem ? rs_leftovers_find(&on_disk, path) : NULL;

	if (found)
		found->is_expected = true;
	/* Leftovers may be beside it, and the importer tries those. */
	if (hit && !found->problem && g_str_equal(hit->path, path) && !leftovers)
		found->problem = g_strdup(hit->problem);
}

bool rs_path_is_inside(const char *path, const char *directory)
{
	g_autofree char *inner = realpath(path, NULL), *outer = realpath(directory, NULL);
	const char *rest = inner && outer ? rs_after_prefix(inner, outer) : NULL;

	return rest && *rest == '/';
}

void rs_finder_add(RsFinder *finder, const char *root)
{
	g_autoptr(GPtrArray) stack = g_ptr_array_new();

	if (!g_file_test(root, G_FILE_TEST_IS_DIR) || rs_detect_directory(&on_disk, root) ||
	    !push_entries(stack, root))
		add_named(finder, root);
	if (g_file_test(root, G_FILE_TEST_IS_DIR))
		push_traces_among_pages(stack, root);
	while (stack->len) {
		g_autofree char *path = g_ptr_array_steal_index(stack, stack->len - 1);
		/* A link such as `latest` would count its traces twice, or lead in a circle. */
		bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK), is_packed = false;
		size_t skipped = strlen(root) + (path[strlen(root)] == '/');
		g_autoptr(RsHit) hit = NULL;
		RsFound *found;

		if (is_link && rs_path_is_inside(path, root))
			continue;
		if (is_link || !g_file_test(path, G_FILE_TEST_IS_DIR))
			hit = look_at(path, &is_packed);
		else if (rs_detect_directory(&on_disk, path) || !push_entries(stack, path))
			hit = rs_hit_new(path, NULL);
		else
			continue;
		if (hit && g_file_test(path, G_FILE_TEST_IS_DIR))
			push_traces_among_pages(stack, path);
		finder->passed_over += !hit;
		found = hit ? add_trace(finder, hit->path, hit->path + skipped) : NULL;
		if (found && !found->is_expected && !found->problem) {
			found->is_packed = is_packed;
			found->problem = g_steal_pointer(&hit->problem);
		}
	}
}

uint64_t rs_finder_count_passed_over(const RsFinder *finder)
{
	uint64_t count = finder->passed_over;

	for (unsigned int i = 0; i < finder->traces->len; i++)
		count += ((const RsFound *)finder->traces->pdata[i])->is_passed_over;
	return count;
}

/* Returns NULL with errno set if it fails. */
static GString *read_list(FILE *file)
{
	g_autoptr(GString) text = g_string_new(NULL);
	char piece[BUFSIZ];
	size_t size;

	while ((size = fread(piece, 1, sizeof(piece), file)))
		g_string_append_len(text, piece, (gssize)size);
	if (ferror(file))
		return NULL;
	if (!rs_decode_text(text)) {
		errno = EILSEQ;
		return NULL;
	}
	return g_steal_pointer(&text);
}

/* Lists that were joined with cat have a byte order mark in the middle too. */
static void add_listed(RsFinder *finder, const char *entry, size_t length, bool is_line)
{
	g_autofree char *text =
		g_strndup(entry, length - (is_line && length && entry[length - 1] == '\r'));
	const char *path =
		g_str_has_prefix(text, RS_UTF8_MARK) ? text + strlen(RS_UTF8_MARK) : text;

	if (path[strspn(path, " \t\r\n\v\f")])
		rs_finder_add(finder, path);
}

bool rs_finder_add_list(RsFinder *finder, const char *list, char separator, GError **error)
{
	FILE *file = g_str_equal(list, "-") ? stdin : fopen(list, "re");
	g_autoptr(GString) text = file ? read_list(file) : NULL;
	int failure = errno;

	if (file && file != stdin)
		(void)fclose(file);
	if (!text)
		return rs_fail(error, RS_ERROR_INPUT, "%s: %s", list, g_strerror(failure));
	if (separator && strlen(text->str) != text->len)
		return rs_fail(error, RS_ERROR_INPUT, "%s: its paths end with NUL bytes; give -0",
			       list);
	for (const char *at = text->str, *end; at < text->str + text->len; at = end + 1) {
		end = strchrnul(at, separator);
		add_listed(finder, at, (size_t)(end - at), separator);
	}
	return true;
}
