// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/source_files.h"

static void clear_member(void *member)
{
	g_free(((RsMember *)member)->path);
}

GArray *rs_members_new(void)
{
	GArray *members = g_array_new(FALSE, TRUE, sizeof(RsMember));

	g_array_set_clear_func(members, clear_member);
	return members;
}

void rs_members_add(GArray *members, const char *path, const RsFile *holder, uint64_t start,
		    uint64_t size)
{
	g_array_append_vals(members, &(RsMember){ g_strdup(path), holder, start, size }, 1);
}

RsFile *rs_member_open(const RsMember *member, GError **error)
{
	return member->holder ? rs_file_slice(member->holder, member->start, member->size,
					      member->path, error) :
				rs_file_open(member->path, error);
}

void rs_source_files_init(RsSourceFiles *origin)
{
	*origin = (RsSourceFiles){ .inputs = g_ptr_array_new_null_terminated(1, g_free, TRUE),
				   .members = rs_members_new() };
}

void rs_source_files_clear(RsSourceFiles *origin)
{
	g_ptr_array_unref(origin->inputs);
	g_array_unref(origin->members);
	g_free(origin->formats);
	g_free(origin->container);
}

void rs_source_files_add_members(RsSourceFiles *origin, const GArray *members)
{
	g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned int i = 0; i < origin->members->len; i++)
		g_hash_table_add(paths, rs_source_files_member(origin, i)->path);
	for (unsigned int i = 0; i < members->len; i++) {
		const RsMember *member = &g_array_index(members, RsMember, i);

		if (g_hash_table_add(paths, member->path))
			rs_members_add(origin->members, member->path, member->holder, member->start,
				       member->size);
	}
}
