// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/common/vfs.h"

#include "base/fail.h"
#include "base/text.h"

/* The keys are canonical paths, without "." and "..". */
struct RsVfs {
	GHashTable *files; /* RsMember */
	GHashTable *directories; /* sets of names */
	char *root; /* of an archive; NULL in a stored capture */
	RsVfs *outer;
};

static char *key_of(const char *path)
{
	return g_canonicalize_filename(path, "/");
}

static void add_to_directories(RsVfs *vfs, const char *key)
{
	g_autofree char *path = g_strdup(key);

	for (char *slash; (slash = strrchr(path, '/'));) {
		const char *directory = slash == path ? "/" : path;
		GHashTable *names;

		*slash = '\0';
		names = g_hash_table_lookup(vfs->directories, directory);
		if (!names) {
			names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
			g_hash_table_insert(vfs->directories, g_strdup(directory), names);
		}
		if (!g_hash_table_add(names, g_strdup(slash + 1)))
			return;
	}
}

void rs_vfs_enter(RsCapture *capture, const GArray *members, const char *root)
{
	RsVfs *vfs = g_new0(RsVfs, 1);

	vfs->root = root ? key_of(root) : NULL;
	vfs->outer = capture->vfs;
	capture->vfs = vfs;
	vfs->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	vfs->directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)g_hash_table_unref);
	for (unsigned int i = 0; i < members->len; i++) {
		RsMember *member = &g_array_index(members, RsMember, i);
		char *key = key_of(member->path);

		add_to_directories(vfs, key);
		g_hash_table_replace(vfs->files, key, member);
	}
}

void rs_vfs_leave(RsCapture *capture)
{
	RsVfs *vfs = capture->vfs;

	capture->vfs = vfs->outer;
	g_hash_table_unref(vfs->files);
	g_hash_table_unref(vfs->directories);
	g_free(vfs->root);
	g_free(vfs);
}

bool rs_vfs_is_stored(const RsCapture *capture)
{
	return capture->vfs && !capture->vfs->root;
}

bool rs_vfs_is_disk(const RsCapture *capture, const char *path)
{
	g_autofree char *key = NULL;
	const char *rest;

	if (!capture->vfs || !capture->vfs->root)
		return !capture->vfs;
	key = key_of(path);
	rest = rs_after_prefix(key, capture->vfs->root);
	return !rest || (*rest && *rest != '/');
}

static void *look_up(GHashTable *table, const char *path)
{
	g_autofree char *key = key_of(path);

	return g_hash_table_lookup(table, key);
}

const RsMember *rs_vfs_member(const RsCapture *capture, const char *path)
{
	return capture->vfs ? look_up(capture->vfs->files, path) : NULL;
}

bool rs_vfs_has_directory(const RsCapture *capture, const char *path)
{
	if (rs_vfs_is_disk(capture, path))
		return g_file_test(path, G_FILE_TEST_IS_DIR);
	return look_up(capture->vfs->directories, path) != NULL;
}

bool rs_vfs_has(const RsCapture *capture, const char *path)
{
	if (rs_vfs_is_disk(capture, path))
		return g_file_test(path, G_FILE_TEST_EXISTS);
	return rs_vfs_member(capture, path) || rs_vfs_has_directory(capture, path);
}

RsFile *rs_vfs_open(const RsCapture *capture, const char *path, GError **error)
{
	const RsMember *member = rs_vfs_member(capture, path);

	if (member)
		return rs_file_slice(member->holder, member->start, member->size, path, error);
	if (rs_vfs_is_disk(capture, path))
		return rs_file_open(path, error);
	rs_set_error(error, RS_ERROR_INPUT, "%s: not among the %s files", path,
		     rs_vfs_is_stored(capture) ? "stored" : "archived");
	return NULL;
}

bool rs_vfs_has_in(const RsCapture *capture, const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);

	return rs_vfs_has(capture, path);
}

RsFile *rs_vfs_open_in(const RsCapture *capture, const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);

	return rs_vfs_open(capture, path, NULL);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *rs_vfs_list(const RsCapture *capture, const char *path)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	bool is_disk = rs_vfs_is_disk(capture, path);
	GHashTable *stored = is_disk ? NULL : look_up(capture->vfs->directories, path);
	g_autoptr(GDir) directory = is_disk ? g_dir_open(path, 0, NULL) : NULL;
	g_autofree void **keys = stored ? g_hash_table_get_keys_as_array(stored, NULL) : NULL;
	const char *name;

	for (size_t i = 0; keys && keys[i]; i++)
		g_ptr_array_add(names, g_strdup(keys[i]));
	while (directory && (name = g_dir_read_name(directory)))
		g_ptr_array_add(names, g_strdup(name));
	g_ptr_array_sort(names, compare_names);
	return names;
}
