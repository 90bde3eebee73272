// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/place.h"

#include "base/fail.h"

/* Both go by paths without "." and "..". */
struct RsPlace {
	GHashTable *files; /* RsMember */
	GHashTable *directories; /* sets of names */
};

static char *key_of(const char *path)
{
	return g_canonicalize_filename(path, "/");
}

static void free_names(void *names)
{
	g_hash_table_unref(names);
}

static void add_to_directories(RsPlace *place, const char *key)
{
	g_autofree char *path = g_strdup(key);

	for (char *slash; (slash = strrchr(path, '/'));) {
		const char *directory = slash == path ? "/" : path;
		GHashTable *names;

		*slash = '\0';
		names = g_hash_table_lookup(place->directories, directory);
		if (!names) {
			names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
			g_hash_table_insert(place->directories, g_strdup(directory), names);
		}
		if (!g_hash_table_add(names, g_strdup(slash + 1)))
			return;
	}
}

void rs_place_enter(RsCapture *capture, const GArray *members)
{
	RsPlace *place = capture->place = g_new(RsPlace, 1);

	place->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	place->directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_names);
	for (unsigned int i = 0; i < members->len; i++) {
		RsMember *member = &g_array_index(members, RsMember, i);
		char *key = key_of(member->path);

		add_to_directories(place, key);
		g_hash_table_replace(place->files, key, member);
	}
}

void rs_place_leave(RsCapture *capture)
{
	g_hash_table_unref(capture->place->files);
	g_hash_table_unref(capture->place->directories);
	g_clear_pointer(&capture->place, g_free);
}

static void *look_up(GHashTable *table, const char *path)
{
	g_autofree char *key = key_of(path);

	return g_hash_table_lookup(table, key);
}

bool rs_place_has_directory(const RsCapture *capture, const char *path)
{
	return capture->place ? look_up(capture->place->directories, path) != NULL :
				g_file_test(path, G_FILE_TEST_IS_DIR);
}

bool rs_place_has(const RsCapture *capture, const char *path)
{
	if (!capture->place)
		return g_file_test(path, G_FILE_TEST_EXISTS);
	return look_up(capture->place->files, path) || rs_place_has_directory(capture, path);
}

RsFile *rs_place_open(const RsCapture *capture, const char *path, GError **error)
{
	const RsMember *member;

	if (!capture->place)
		return rs_file_open(path, error);
	member = look_up(capture->place->files, path);
	if (member)
		return rs_file_slice(member->holder, member->start, member->size, path, error);
	rs_set_error(error, RS_ERROR_INPUT, "%s: not among the stored files", path);
	return NULL;
}

GPtrArray *rs_place_list(const RsCapture *capture, const char *path)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	GHashTable *stored = capture->place ? look_up(capture->place->directories, path) : NULL;
	g_autoptr(GDir) directory = capture->place ? NULL : g_dir_open(path, 0, NULL);
	g_autofree void **keys = stored ? g_hash_table_get_keys_as_array(stored, NULL) : NULL;
	const char *name;

	for (size_t i = 0; keys && keys[i]; i++)
		g_ptr_array_add(names, g_strdup(keys[i]));
	while (directory && (name = g_dir_read_name(directory)))
		g_ptr_array_add(names, g_strdup(name));
	return names;
}
