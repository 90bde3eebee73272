// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a compressed file or an archive into plain members, in one temporary file with no name. */
#pragma once

#include "model/capture.h"

#define RS_TAR_BLOCK 512

typedef struct {
	char *path; /* of the member or the inner archive that it concerns */
	bool is_cut; /* or else damaged */
	char *detail;
} RsUnpackFlaw;

typedef struct {
	GArray *members; /* RsMember. Each path is the input's, or starts with it and a slash */
	GArray *flaws; /* RsUnpackFlaw */
	bool is_archive; /* or else there is one member, with the input's path */
	bool is_sampled; /* `sample_size` left something out */
} RsUnpacked;

bool rs_is_packed(const RsFile *file);

extern const char *const rs_compression_suffixes[];
void rs_drop_compression_suffix(char *path);

/* Unless `sample_size` is 0, each stream stops near it. The capture keeps the members' data. */
RsUnpacked *rs_unpack(RsCapture *capture, const RsFile *file, uint64_t sample_size,
		      const RsCancel *cancel, GError **error);

/* The same, but the data goes to the end of a temporary file of the caller's. */
RsUnpacked *rs_unpack_into(RsFile *store, const RsFile *file, uint64_t sample_size, GError **error);

RsUnpacked *rs_unpacked_new(void);
void rs_unpacked_note(RsUnpacked *unpacked, const char *path, bool is_cut, const char *detail);
void rs_unpacked_free(RsUnpacked *unpacked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsUnpacked, rs_unpacked_free)
