// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns a compressed file or an archive into plain members, which importers reach through vfs.h.
 *
 * unpack.c recognises each layer by its magic number, and peels layers until all members are plain.
 * decompress.c reads gzip, xz, zstd and atrace; archive.c reads the rest through libarchive. A
 * tar's members are read where they lie. Everything else goes through sink.c into one unnamed
 * temporary file, so no name in an archive ever reaches the file system. A cut or damaged layer is
 * a flaw, not an error: whatever came before it is kept.
 */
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
	bool is_sampled; /* a stream was stopped at `sample_size` */
} RsUnpacked;

bool rs_is_packed(const RsFile *file);

extern const char *const rs_compression_suffixes[];
void rs_drop_compression_suffix(char *path);

/* Unless `sample_size` is 0, each stream stops near it. The capture keeps the members' data. */
RsUnpacked *rs_unpack(RsCapture *capture, const RsFile *file, uint64_t sample_size,
		      const RsCancel *cancel, GError **error);

/* Here the data is appended to the caller's temporary file. */
RsUnpacked *rs_unpack_into(RsFile *store, const RsFile *file, uint64_t sample_size, GError **error);

RsUnpacked *rs_unpacked_new(void);
void rs_unpacked_note(RsUnpacked *unpacked, const char *path, bool is_cut, const char *detail);
void rs_unpacked_free(RsUnpacked *unpacked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsUnpacked, rs_unpacked_free)
