// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/trace_digest.h"

#include <lzma.h>

#include "import/common/vfs.h"
#include "import/tracefs/cpu_files.h"

#define PIECE_SIZE 65536
#define DIGITS 32

/* Records alone count, so that a note or a report put into the directory makes no new trace. */
#define RECORD_FILES \
	"/trace_pipe_raw\\z|^/(traces/cpu\\d+|data(\\.\\d+)?|(perf-cpu|kernel-cpu)?\\d+\\.dat)\\z"
/* The deepest is instances/NAME/per_cpu/cpuN. */
#define RECORD_DIRECTORIES "^/(traces|instances|per_cpu)(?!/.*/events\\z)(/[^/]+){0,3}\\z"

static void add_number(GChecksum *sum, uint64_t number)
{
	number = GUINT64_TO_LE(number);
	g_checksum_update(sum, (const guchar *)&number, sizeof(number));
}

static void add_text(GChecksum *sum, const char *text)
{
	g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* SHA-256 of every byte would take longer than the analysis, so it gets each piece's CRC. */
static void add_file(GChecksum *sum, const RsFile *file)
{
	uint8_t piece[PIECE_SIZE];

	add_number(sum, file->size);
	for (uint64_t at = 0; at < file->size; at += sizeof(piece))
		add_number(sum, lzma_crc64(piece, rs_file_read(file, at, piece, sizeof(piece)), 0));
}

static char *finish(GChecksum *sum)
{
	return g_strndup(g_checksum_get_string(sum), DIGITS);
}

char *rs_digest_file(const RsFile *file)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

	add_file(sum, file);
	return finish(sum);
}

/* False if there is nothing in it. */
static bool add_part(GChecksum *sum, const RsCapture *capture, const char *path, const char *name)
{
	g_autoptr(RsFile) file = rs_vfs_open(capture, path, NULL);

	if (!file || !file->size)
		return false;
	add_text(sum, name);
	add_file(sum, file);
	return true;
}

static void add_directory(GChecksum *sum, const RsCapture *capture, const char *root)
{
	g_autoptr(GRegex) files = g_regex_new(RECORD_FILES, G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) directories = g_regex_new(RECORD_DIRECTORIES, G_REGEX_RAW, 0, NULL);
	g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *absolute = g_canonicalize_filename(root, NULL);
	bool has_records = false;

	g_ptr_array_add(queue, g_strdup(""));
	for (unsigned int i = 0; i < queue->len; i++) {
		const char *below = queue->pdata[i];
		g_autofree char *directory = g_strconcat(root, below, NULL);
		g_autoptr(GPtrArray) names = rs_vfs_list(capture, directory);

		for (unsigned int j = 0; j < names->len; j++) {
			g_autofree char *name = g_strconcat(below, "/", names->pdata[j], NULL);
			g_autofree char *path = g_strconcat(root, name, NULL);

			if (g_regex_match(files, name, 0, NULL))
				has_records |= add_part(sum, capture, path, name);
			else if (g_regex_match(directories, name, 0, NULL))
				g_ptr_array_add(queue, g_steal_pointer(&name));
		}
	}
	/* Two empty recordings must still get different digests. */
	if (!has_records)
		add_text(sum, absolute);
}

char *rs_digest_trace(const RsCapture *capture, const char *path)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GPtrArray) leftovers = NULL;
	g_autoptr(RsFile) file = NULL;

	if (rs_vfs_has_directory(capture, path)) {
		add_directory(sum, capture, path);
		return finish(sum);
	}
	file = rs_vfs_open(capture, path, NULL);
	leftovers = rs_leftovers_find(capture, path);
	if (file)
		add_file(sum, file);
	for (unsigned int i = 0; leftovers && i < leftovers->len; i++)
		add_part(sum, capture, leftovers->pdata[i],
			 (const char *)leftovers->pdata[i] + strlen(path));
	return file || leftovers ? finish(sum) : NULL;
}
