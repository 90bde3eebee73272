// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Streaming decompression. libarchive's filters are about as fast, but 3.6 does not check gzip's
 * CRC, and on a cut file it drops its last buffer: of a trace's text cut at 8 kB, it gave none of
 * the 53 kB that zlib gives, and 66 of the 79 kB that liblzma gives.
 */
#pragma once

#include <lzma.h>
#include <stdbool.h>
#include <zlib.h>
#include <zstd.h>

typedef enum {
	RS_GZIP,
	RS_ZLIB,
	RS_XZ,
	RS_ZSTD,
} RsCompression;

typedef enum {
	RS_DECOMPRESS_MORE,
	RS_DECOMPRESS_END, /* of one stream; another may follow */
	RS_DECOMPRESS_DAMAGED,
} RsDecompressStatus;

typedef struct {
	RsCompression compression;
	z_stream zlib;
	lzma_stream xz;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer in; /* the caller sets it; a size of 0 means the end of the input */
	size_t produced;
	uint8_t out[128 << 10];
} RsDecompressor;

/* It must be zeroed before, and cleared afterwards even if this fails. */
bool rs_decompressor_init(RsDecompressor *decoder, RsCompression compression);
void rs_decompressor_clear(RsDecompressor *decoder);

/* Takes some of `in`, and leaves `produced` bytes in `out`. */
RsDecompressStatus rs_decompress(RsDecompressor *decoder);
