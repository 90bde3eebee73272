// SPDX-License-Identifier: GPL-2.0-or-later
/* Decompression of data whose plain size is known. */
#pragma once

#include <glib.h>

#include "base/file.h"

typedef enum {
	RS_CODEC_NONE,
	RS_CODEC_ZLIB,
	RS_CODEC_ZSTD,
} RsCodec;

/* One thread's decompression state, made on first use. Start it zeroed. */
typedef struct {
	struct ZSTD_DCtx_s *zstd;
} RsInflater;

void rs_inflater_clear(RsInflater *inflater);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsInflater, rs_inflater_clear)

/* True if the data is sound and unpacks to exactly `plain_size` bytes. */
bool rs_inflate(RsInflater *inflater, RsCodec codec, const void *packed, size_t packed_size,
		void *plain, size_t plain_size);

/* A part of a file, perhaps compressed, that is read only when somebody needs it. */
typedef struct {
	const RsFile *file; /* NULL if there is no such part */
	uint64_t offset, stored_size;
	RsCodec codec;
	uint64_t plain_size;
	unsigned int skip; /* plain bytes before the content */
} RsBlob;

static inline RsBlob rs_blob_of_file(const RsFile *file)
{
	return (RsBlob){ .file = file, .stored_size = file ? file->size : 0 };
}

/* The content with a NUL after it, for g_free(). NULL if it is damaged or over the limit. */
char *rs_blob_load(const RsBlob *blob, size_t *size);
