// SPDX-License-Identifier: GPL-2.0-or-later
/* Not through libarchive, which checks no gzip checksum and drops the last block of a cut file. */
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "import/unpack/private.h"

#define ATRACE_MARK "TRACE:"
#define ATRACE_PROBE_SIZE 1024
#define GZIP_WRAPPER 16
#define LARGEST_WINDOW_BITS 30

typedef enum {
	GOES_ON,
	AT_END, /* of one stream; another may follow */
	IS_DAMAGED,
} Progress;

typedef struct {
	const RsFile *file;
	Packing packing;
	uint64_t offset; /* of the next input */
	size_t produced;
	z_stream zlib;
	lzma_stream xz;
	ZSTD_DCtx *zstd;
	size_t in_at, in_size;
	uint8_t in[UNPACK_PIECE_SIZE], out[UNPACK_PIECE_SIZE];
} Decoder;

size_t rs_atrace_find_stream(const RsFile *file)
{
	char start[ATRACE_PROBE_SIZE + 1] = { 0 };
	const char *at;

	rs_file_read(file, 0, start, ATRACE_PROBE_SIZE);
	at = strstr(start, ATRACE_MARK);
	if (!at)
		return 0;
	at += strlen(ATRACE_MARK);
	at += strspn(at, "\r\n");
	/* zlib's header is a multiple of 31. */
	return *at == 0x78 && at[1] && at[1] != ' ' && (0x7800 | (uint8_t)at[1]) % 31 == 0 ?
		       (size_t)(at - start) :
		       0;
}

static Progress step_zlib(Decoder *decoder)
{
	z_stream *zlib = &decoder->zlib;
	int status;

	zlib->next_in = decoder->in + decoder->in_at;
	zlib->avail_in = (uInt)(decoder->in_size - decoder->in_at);
	zlib->next_out = decoder->out;
	zlib->avail_out = sizeof(decoder->out);
	status = inflate(zlib, Z_NO_FLUSH);
	decoder->in_at = decoder->in_size - zlib->avail_in;
	decoder->produced = sizeof(decoder->out) - zlib->avail_out;
	if (status == Z_STREAM_END)
		return inflateReset(zlib) == Z_OK ? AT_END : IS_DAMAGED;
	return status == Z_OK || status == Z_BUF_ERROR ? GOES_ON : IS_DAMAGED;
}

static Progress step_xz(Decoder *decoder)
{
	lzma_stream *xz = &decoder->xz;
	lzma_ret status;

	xz->next_in = decoder->in + decoder->in_at;
	xz->avail_in = decoder->in_size - decoder->in_at;
	xz->next_out = decoder->out;
	xz->avail_out = sizeof(decoder->out);
	status = lzma_code(xz, decoder->in_size ? LZMA_RUN : LZMA_FINISH);
	decoder->in_at = decoder->in_size - xz->avail_in;
	decoder->produced = sizeof(decoder->out) - xz->avail_out;
	if (status == LZMA_STREAM_END)
		return AT_END;
	return status == LZMA_OK || status == LZMA_BUF_ERROR ? GOES_ON : IS_DAMAGED;
}

static Progress step_zstd(Decoder *decoder)
{
	ZSTD_inBuffer in = { decoder->in, decoder->in_size, decoder->in_at };
	/* A call that fails does not say what it wrote, so the checksum gets a call of its own. */
	ZSTD_outBuffer out = { decoder->out, sizeof(decoder->out), 0 };
	size_t status;

	if (in.size - in.pos > 1)
		in.size = MAX(in.pos + 1, in.size - 4);
	status = ZSTD_decompressStream(decoder->zstd, &out, &in);
	decoder->in_at = in.pos;
	decoder->produced = out.pos;
	if (ZSTD_isError(status))
		return IS_DAMAGED;
	return status ? GOES_ON : AT_END;
}

static bool start(Decoder *decoder)
{
	if (decoder->packing == PACKING_XZ)
		return lzma_stream_decoder(&decoder->xz, UINT64_C(2) << LARGEST_WINDOW_BITS,
					   LZMA_CONCATENATED) == LZMA_OK;
	if (decoder->packing == PACKING_ZSTD) {
		decoder->zstd = ZSTD_createDCtx();
		return decoder->zstd &&
		       !ZSTD_isError(ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax,
							    LARGEST_WINDOW_BITS));
	}
	if (decoder->packing == PACKING_GZIP)
		return inflateInit2(&decoder->zlib, MAX_WBITS + GZIP_WRAPPER) == Z_OK;
	decoder->offset = rs_atrace_find_stream(decoder->file);
	return inflateInit(&decoder->zlib) == Z_OK;
}

/* adb's terminal turns each line feed into what follows the mark: CR LF, or CR CR LF. */
static size_t count_added_returns(const Decoder *decoder)
{
	char before[3] = { 0 };

	if (decoder->packing != PACKING_ATRACE)
		return 0;
	rs_file_read(decoder->file, decoder->offset - sizeof(before), before, sizeof(before));
	return before[1] != '\r' ? 0 : before[0] != '\r' ? 1 : 2;
}

static void refill(Decoder *decoder, size_t added_returns)
{
	size_t size =
		rs_file_read(decoder->file, decoder->offset, decoder->in, sizeof(decoder->in));
	bool is_full = size == sizeof(decoder->in);
	size_t kept = 0;

	/* Returns at the end wait for what follows them. */
	for (size_t i = 0; is_full && i < added_returns && decoder->in[size - 1] == '\r'; i++)
		size--;
	decoder->offset += size;
	for (size_t i = 0; added_returns && i < size; i++) {
		if (size - i > added_returns &&
		    !memcmp(decoder->in + i, &"\r\r\n"[2 - added_returns], added_returns + 1))
			i += added_returns;
		decoder->in[kept++] = decoder->in[i];
	}
	decoder->in_at = 0;
	decoder->in_size = added_returns ? kept : size;
}

/* As gzip does, this takes anything else after a stream for padding. */
static bool has_next_stream(const Decoder *decoder)
{
	return decoder->in_size &&
	       (decoder->packing == PACKING_ZSTD ||
		(decoder->packing == PACKING_GZIP && decoder->in[decoder->in_at] == 0x1f));
}

/* GOES_ON means that the input ran out. */
static Progress decode(Unpacker *unpacker, Decoder *decoder)
{
	size_t added_returns = count_added_returns(decoder);
	Progress progress = GOES_ON;

	do {
		if (decoder->in_at == decoder->in_size)
			refill(decoder, added_returns);
		if (progress == AT_END && !has_next_stream(decoder))
			break;
		progress = decoder->packing == PACKING_XZ   ? step_xz(decoder) :
			   decoder->packing == PACKING_ZSTD ? step_zstd(decoder) :
							      step_zlib(decoder);
		if (!rs_unpacker_put(unpacker, decoder->out, decoder->produced))
			return AT_END;
	} while (progress != IS_DAMAGED && (decoder->in_size || decoder->produced));
	return progress;
}

void rs_unpack_stream(Unpacker *unpacker, const RsFile *file, Packing packing)
{
	g_autofree Decoder *decoder = g_new0(Decoder, 1);
	Progress progress;

	decoder->file = file;
	decoder->packing = packing;
	progress = start(decoder) ? decode(unpacker, decoder) : IS_DAMAGED;
	if (progress != AT_END)
		rs_unpacked_note(unpacker->result, file->path, progress == GOES_ON,
				 progress == GOES_ON ?
					 "its compressed data is cut short" :
					 "its compressed data is damaged, or fails its checksum");
	inflateEnd(&decoder->zlib);
	lzma_end(&decoder->xz);
	ZSTD_freeDCtx(decoder->zstd);
}
