// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/archive_contents.h"

#include "base/text.h"
#include "import/common/vfs.h"
#include "import/tracefs/cpu_files.h"

static RsMember *member_at(const RsUnpacked *unpacked, unsigned int index)
{
	return &g_array_index(unpacked->members, RsMember, index);
}

static int compare_members(const void *a, const void *b)
{
	return strcmp(((const RsMember *)a)->path, ((const RsMember *)b)->path);
}

/* `tar -r` repeats names, and so do trace.dat and trace.dat.gz once they are unpacked. */
void rs_contents_order(RsUnpacked *unpacked)
{
	unsigned int repeats = 0;

	g_array_sort(unpacked->members, compare_members);
	for (unsigned int i = 1; i < unpacked->members->len; i++) {
		RsMember *earlier = member_at(unpacked, i - 1), *later = member_at(unpacked, i);
		bool is_link = earlier->holder == later->holder && earlier->start == later->start;

		if (!g_str_equal(earlier->path, later->path)) {
			repeats = 0;
		} else if (!is_link) {
			g_free(earlier->path);
			earlier->path = g_strdup_printf("%s~%u", later->path, ++repeats);
		}
	}
	g_array_sort(unpacked->members, compare_members);
}

static void add_with_prefix(GPtrArray *members, const RsUnpacked *unpacked, const char *prefix)
{
	size_t count = unpacked->members->len;

	for (size_t at = RS_BISECT(i, count, strcmp(member_at(unpacked, i)->path, prefix) >= 0);
	     at < count && g_str_has_prefix(member_at(unpacked, at)->path, prefix); at++)
		g_ptr_array_add(members, member_at(unpacked, at));
}

/* The files of a directory start with its path, and so do the leftovers of a trace.dat. */
GPtrArray *rs_contents_members(const RsUnpacked *unpacked, const char *path)
{
	GPtrArray *members = g_ptr_array_new();

	add_with_prefix(members, unpacked, path ? path : "");
	return members;
}

static bool is_within(const char *path, const char *outer)
{
	const char *rest = rs_after_prefix(path, outer);

	return rest && (!*rest || *rest == '/');
}

/* A file that lies before a cut is whole, but a directory may have had more files after it. */
bool rs_contents_flaw_reaches(const RsCapture *capture, const RsUnpackFlaw *flaw, const char *path)
{
	g_autofree char *plain = g_strdup(flaw->path), *output = rs_leftover_output(flaw->path);

	rs_drop_compression_suffix(plain);
	return is_within(flaw->path, path) || g_str_equal(plain, path) ||
	       !g_strcmp0(output, path) ||
	       ((is_within(path, flaw->path) || is_within(path, plain)) &&
		(!flaw->is_cut || !rs_vfs_member(capture, path)));
}

bool rs_contents_may_hide_trace(const RsUnpackFlaw *flaw, uint64_t size)
{
	return !flaw->is_cut || size < RS_TAR_BLOCK || rs_is_named_like_trace(flaw->path) ||
	       rs_is_named_like_archive(flaw->path);
}

/* The hit at a path, or at a directory or an archive that holds it. */
static RsHit *find_holder(GHashTable *by_path, const char *path)
{
	g_autofree char *outer = g_strdup(path);
	RsHit *hit;

	while (!(hit = g_hash_table_lookup(by_path, outer)) && strrchr(outer, '/'))
		*strrchr(outer, '/') = '\0';
	return hit;
}

/* An archive's flaws sort before its members' flaws, so that one row stands for them all. */
static int compare_flaws(const void *a, const void *b)
{
	return strcmp(((const RsUnpackFlaw *)a)->path, ((const RsUnpackFlaw *)b)->path);
}

GPtrArray *rs_contents_list(const RsCapture *capture, const RsUnpacked *unpacked, const char *root)
{
	g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *hits = g_ptr_array_new_with_free_func(rs_hit_free);

	rs_search_archive(capture, root, hits);
	/* The leftover files of every CPU name the same output, so keep only one hit. */
	for (unsigned int i = 0; i < hits->len;) {
		RsHit *hit = hits->pdata[i];

		if (g_hash_table_contains(by_path, hit->path))
			g_ptr_array_remove_index(hits, i);
		else
			g_hash_table_insert(by_path, hit->path, hits->pdata[i++]);
	}
	g_array_sort(unpacked->flaws, compare_flaws);
	for (unsigned int i = 0; i < unpacked->flaws->len; i++) {
		const RsUnpackFlaw *flaw = &g_array_index(unpacked->flaws, RsUnpackFlaw, i);
		const RsMember *file = rs_vfs_member(capture, flaw->path);
		RsHit *hit;

		if (find_holder(by_path, flaw->path) ||
		    (file && !rs_contents_may_hide_trace(flaw, file->size)))
			continue;
		hit = rs_hit_new(flaw->path, flaw->detail);
		g_ptr_array_add(hits, hit);
		g_hash_table_insert(by_path, hit->path, hit);
	}
	return hits;
}
