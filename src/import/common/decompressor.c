// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/common/decompressor.h"

#include <glib.h>

#define GZIP_WRAPPER 16
#define LARGEST_WINDOW_BITS 30

bool rs_decompressor_init(RsDecompressor *decoder, RsCompression compression)
{
	decoder->compression = compression;
	if (compression == RS_XZ)
		return lzma_stream_decoder(&decoder->xz, UINT64_C(2) << LARGEST_WINDOW_BITS,
					   LZMA_CONCATENATED) == LZMA_OK;
	if (compression != RS_ZSTD)
		return inflateInit2(&decoder->zlib,
				    MAX_WBITS + (compression == RS_GZIP ? GZIP_WRAPPER : 0)) ==
		       Z_OK;
	decoder->zstd = ZSTD_createDCtx();
	return decoder->zstd && !ZSTD_isError(ZSTD_DCtx_setParameter(
					decoder->zstd, ZSTD_d_windowLogMax, LARGEST_WINDOW_BITS));
}

void rs_decompressor_clear(RsDecompressor *decoder)
{
	inflateEnd(&decoder->zlib);
	lzma_end(&decoder->xz);
	ZSTD_freeDCtx(decoder->zstd);
}

static RsDecompressStatus step_zlib(RsDecompressor *decoder)
{
	z_stream *zlib = &decoder->zlib;
	int status;

	zlib->next_in = (uint8_t *)decoder->in.src + decoder->in.pos;
	zlib->avail_in = (uInt)(decoder->in.size - decoder->in.pos);
	zlib->next_out = decoder->out;
	zlib->avail_out = sizeof(decoder->out);
	status = inflate(zlib, Z_NO_FLUSH);
	decoder->in.pos = decoder->in.size - zlib->avail_in;
	decoder->produced = sizeof(decoder->out) - zlib->avail_out;
	if (status == Z_STREAM_END)
		return inflateReset(zlib) == Z_OK ? RS_DECOMPRESS_END : RS_DECOMPRESS_DAMAGED;
	return status == Z_OK || status == Z_BUF_ERROR ? RS_DECOMPRESS_MORE : RS_DECOMPRESS_DAMAGED;
}

static RsDecompressStatus step_xz(RsDecompressor *decoder)
{
	lzma_stream *xz = &decoder->xz;
	lzma_ret status;

	xz->next_in = (const uint8_t *)decoder->in.src + decoder->in.pos;
	xz->avail_in = decoder->in.size - decoder->in.pos;
	xz->next_out = decoder->out;
	xz->avail_out = sizeof(decoder->out);
	status = lzma_code(xz, decoder->in.size ? LZMA_RUN : LZMA_FINISH);
	decoder->in.pos = decoder->in.size - xz->avail_in;
	decoder->produced = sizeof(decoder->out) - xz->avail_out;
	if (status == LZMA_STREAM_END)
		return RS_DECOMPRESS_END;
	return status == LZMA_OK || status == LZMA_BUF_ERROR ? RS_DECOMPRESS_MORE :
							       RS_DECOMPRESS_DAMAGED;
}

static RsDecompressStatus step_zstd(RsDecompressor *decoder)
{
	ZSTD_inBuffer in = decoder->in;
	/* A call that fails does not say what it wrote, so the checksum gets a call of its own. */
	ZSTD_outBuffer out = { decoder->out, sizeof(decoder->out), 0 };
	size_t status;

	if (in.size - in.pos > 1)
		in.size = MAX(in.pos + 1, in.size - 4);
	status = ZSTD_decompressStream(decoder->zstd, &out, &in);
	decoder->in.pos = in.pos;
	decoder->produced = out.pos;
	if (ZSTD_isError(status))
		return RS_DECOMPRESS_DAMAGED;
	return status ? RS_DECOMPRESS_MORE : RS_DECOMPRESS_END;
}

RsDecompressStatus rs_decompress(RsDecompressor *decoder)
{
	if (decoder->compression == RS_XZ)
		return step_xz(decoder);
	return decoder->compression == RS_ZSTD ? step_zstd(decoder) : step_zlib(decoder);
}
