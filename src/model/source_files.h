// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that a source was read from: all that it takes to read it again, elsewhere. */
#pragma once

#include "base/file.h"

typedef struct {
	char *path;
	const RsFile *holder; /* the open file that holds it; NULL to open it by its path */
	uint64_t start, size; /* in the holder */
} RsMember;

typedef struct {
	GPtrArray *inputs; /* as the user named them; ends with NULL */
	char *formats; /* the option of that name, or NULL */
	GArray *members;
	char *container; /* the stored capture or archive that it came out of, or NULL */
	bool has_offset; /* the --offset that it was stored with */
	int64_t offset;
} RsSourceFiles;

GArray *rs_members_new(void);
void rs_members_add(GArray *members, const char *path, const RsFile *holder, uint64_t start,
		    uint64_t size);

RsFile *rs_member_open(const RsMember *member, GError **error);

void rs_source_files_init(RsSourceFiles *origin);
void rs_source_files_clear(RsSourceFiles *origin);

/* Adds copies of those members that it does not have yet. */
void rs_source_files_add_members(RsSourceFiles *origin, const GArray *members);

static inline RsMember *rs_source_files_member(const RsSourceFiles *origin, unsigned int index)
{
	return &g_array_index(origin->members, RsMember, index);
}
