// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "import/common/decompressor.h"
#include "import/unpack/unpack.h"

#define UNPACK_PIECE_SIZE (128 << 10)

typedef enum {
	PACKING_NONE = -1,
	PACKING_GZIP = RS_GZIP,
	PACKING_ATRACE = RS_ZLIB,
	PACKING_XZ = RS_XZ,
	PACKING_ZSTD = RS_ZSTD,
	/* From here on, libarchive reads them. */
	PACKING_BZIP2,
	PACKING_LZ4,
	/* From here on, they have members. */
	PACKING_TAR,
	PACKING_ZIP,
	PACKING_7ZIP,
} Packing;

typedef struct {
	RsCapture *capture;
	const RsFile *input;
	const RsCancel *cancel;
	RsUnpacked *result;
	RsFile *store; /* made on first use */
	uint64_t stream_start; /* in the store */
	uint64_t sample_size, last_room_check;
	size_t n_entries;
	GError *error; /* once it is set, all work stops */
} Unpacker;

/* sink.c: a stream is begun, put piece by piece until that returns false, and ended. */
bool rs_unpacker_begin(Unpacker *unpacker);
bool rs_unpacker_put(Unpacker *unpacker, const void *data, size_t size);
void rs_unpacker_end(const Unpacker *unpacker, GArray *members, const char *path);
bool rs_unpacker_may_go_on(Unpacker *unpacker);

/* decompress.c: puts the content of a gzip, atrace, xz or zstd file. */
void rs_unpack_stream(Unpacker *unpacker, const RsFile *file, Packing packing);

/* Where the zlib stream of `atrace -z` starts, or 0 if the file is no such thing. */
size_t rs_atrace_find_stream(const RsFile *file);

/* archive.c: the rest, through libarchive. `file` is `whole`, opened. */
void rs_unpack_archive(Unpacker *unpacker, const RsMember *whole, const RsFile *file,
		       Packing packing, GArray *members);
