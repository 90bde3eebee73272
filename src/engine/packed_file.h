// SPDX-License-Identifier: GPL-2.0-or-later
/* A file of separately compressed pieces, in which checkpoints are kept out of memory. */
#pragma once

#include "base/inflate.h"

typedef struct {
	uint32_t offset, packed_size, plain_size;
} RsPiece;

/* Start it zeroed. */
typedef struct {
	RsFile *file; /* NULL while it is empty */
	uint32_t size; /* of the pieces, which may be followed by other data */
	bool is_own; /* it is a temporary file, which can grow */
	struct ZSTD_CCtx_s *packer;
	RsInflater inflater;
} RsPackedFile;

void rs_packed_file_clear(RsPackedFile *packed);

/* False if the file would exceed `most` bytes, or if there is no room on the disk. */
bool rs_packed_file_add(RsPackedFile *packed, const void *plain, uint32_t size, uint32_t most,
			RsPiece *piece);

/* Appends a piece's plain bytes. False if it is damaged, or if they would exceed `most`. */
bool rs_packed_file_read(RsPackedFile *packed, RsPiece piece, GByteArray *into, uint32_t most);

/* Hands all the pieces to `take` as they are stored, until that returns false. */
bool rs_packed_file_scan(const RsPackedFile *packed,
			 bool (*take)(void *data, const void *bytes, size_t size), void *data);
