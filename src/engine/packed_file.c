// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/packed_file.h"

#include <zstd.h>

#define QUICKEST_LEVEL (-8)
#define SCAN_SIZE (64 << 10)

void rs_packed_file_clear(RsPackedFile *packed)
{
	rs_file_free(packed->file);
	ZSTD_freeCCtx(packed->packer);
	rs_inflater_clear(&packed->inflater);
	*packed = (RsPackedFile){ 0 };
}

bool rs_packed_file_scan(const RsPackedFile *packed,
			 bool (*take)(void *data, const void *bytes, size_t size), void *data)
{
	uint8_t bytes[SCAN_SIZE];

	for (uint64_t at = 0; at < packed->size; at += SCAN_SIZE) {
		size_t size = (size_t)MIN(SCAN_SIZE, packed->size - at);

		if (rs_file_read(packed->file, at, bytes, size) != size || !take(data, bytes, size))
			return false;
	}
	return true;
}

static bool append(void *file, const void *bytes, size_t size)
{
	return rs_file_append(file, bytes, size, NULL);
}

/* Other runs may be reading a file from the cache, so it is copied before it grows. */
static bool make_own(RsPackedFile *packed)
{
	g_autoptr(RsFile) copy = rs_file_new_temporary("the checkpoints", NULL);

	if (!copy || !rs_file_may_grow(copy) || !rs_packed_file_scan(packed, append, copy))
		return false;
	rs_file_free(packed->file);
	packed->file = g_steal_pointer(&copy);
	packed->packer = ZSTD_createCCtx();
	packed->is_own = true;
	return true;
}

bool rs_packed_file_add(RsPackedFile *packed, const void *plain, uint32_t size, uint32_t most,
			RsPiece *piece)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	size_t used;

	if ((!packed->is_own && !make_own(packed)) || !packed->packer ||
	    packed->file->size != packed->size)
		return false;
	g_byte_array_set_size(bytes, (unsigned int)ZSTD_compressBound(size));
	used = ZSTD_compressCCtx(packed->packer, bytes->data, bytes->len, plain, size,
				 QUICKEST_LEVEL);
	if (ZSTD_isError(used) || (uint64_t)packed->size + used > most ||
	    !append(packed->file, bytes->data, used))
		return false;
	*piece = (RsPiece){ packed->size, (uint32_t)used, size };
	packed->size += (uint32_t)used;
	return true;
}

bool rs_packed_file_read(RsPackedFile *packed, RsPiece piece, GByteArray *into, uint32_t most)
{
	g_autofree void *bytes = NULL;
	unsigned int before = into->len;

	if (!piece.packed_size || (uint64_t)piece.offset + piece.packed_size > packed->size ||
	    (uint64_t)before + piece.plain_size > most)
		return false;
	if (!piece.plain_size)
		return true;
	bytes = g_malloc(piece.packed_size);
	g_byte_array_set_size(into, before + piece.plain_size);
	return rs_file_read(packed->file, piece.offset, bytes, piece.packed_size) ==
		       piece.packed_size &&
	       rs_inflate(&packed->inflater, RS_CODEC_ZSTD, bytes, piece.packed_size,
			  into->data + before, piece.plain_size);
}
