// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells pages, and the directories that hold them, from other things. */
#include "import/tracefs/tracefs.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "import/common/vfs.h"

#define SMALLEST_USUAL_PAGE 4096
#define LARGEST_USUAL_PAGE 65536

unsigned int rs_raw_count_sound_pages(const RsFile *file, const RsPageLayout *layout,
				      unsigned int most)
{
	RsPage page = { .records = g_new(RsPageRecord, rs_page_max_records(layout)) };
	uint8_t *bytes = g_malloc(layout->size);
	unsigned int sound = 0;

	for (uint64_t i = 0; i < most; i++) {
		size_t size = rs_file_read(file, i * layout->size, bytes, layout->size);

		sound += !rs_page_walk(layout, bytes, size, &page) && page.count;
	}
	g_free(bytes);
	g_free(page.records);
	return sound;
}

bool rs_raw_looks_like_pages(const RsFile *file)
{
	for (unsigned int i = 0; i < 4; i++) {
		RsPageLayout layout = { LARGEST_USUAL_PAGE, i & 1 ? 4 : 8, i & 2, false };

		if (file->size % SMALLEST_USUAL_PAGE == 0 &&
		    rs_raw_count_sound_pages(file, &layout, 1))
			return true;
	}
	return false;
}

bool rs_raw_is_schedviz(const RsCapture *capture, const char *path)
{
	return rs_vfs_has_in(capture, path, "traces") &&
	       rs_vfs_has_in(capture, path, "formats/header_page");
}

static bool has_directory(const RsCapture *capture, const char *path, const char *name)
{
	g_autofree char *inner = g_build_filename(path, name, NULL);

	return rs_vfs_has_directory(capture, inner);
}

/* Release 0.1.0 left only the name as a sign. */
bool rs_raw_is_unfinished(const RsCapture *capture, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return rs_vfs_has_in(capture, path, RS_UNFINISHED_FILE) ||
	       (g_pattern_match_simple("*.partial-??????", name) &&
		has_directory(capture, path, "events"));
}

bool rs_raw_is_directory(const RsCapture *capture, const char *path)
{
	return has_directory(capture, path, "per_cpu") || rs_raw_is_schedviz(capture, path) ||
	       rs_raw_is_unfinished(capture, path) ||
	       (has_directory(capture, path, "instances") &&
		has_directory(capture, path, "events"));
}

static bool instance_has_pages(const RsCapture *capture, const char *directory)
{
	g_autofree char *per_cpu = g_build_filename(directory, "per_cpu", NULL);
	g_autoptr(GPtrArray) names = rs_vfs_list(capture, per_cpu);

	for (unsigned int i = 0; i < names->len; i++) {
		g_autofree char *name = g_build_filename(names->pdata[i], "trace_pipe_raw", NULL);
		g_autoptr(RsFile) file = rs_vfs_open_in(capture, per_cpu, name);

		if (file && file->size)
			return true;
	}
	return false;
}

bool rs_raw_has_pages(const RsCapture *capture, const char *path)
{
	g_autofree char *instances = g_build_filename(path, "instances", NULL);
	g_autoptr(GPtrArray) names = rs_vfs_list(capture, instances);

	for (unsigned int i = 0; i < names->len; i++) {
		g_autofree char *directory = g_build_filename(instances, names->pdata[i], NULL);

		if (instance_has_pages(capture, directory))
			return true;
	}
	return rs_raw_is_schedviz(capture, path) || instance_has_pages(capture, path);
}

bool rs_raw_is_live(const char *path)
{
	struct statfs status;

	return !statfs(path, &status) &&
	       (status.f_type == TRACEFS_MAGIC || status.f_type == DEBUGFS_MAGIC);
}
