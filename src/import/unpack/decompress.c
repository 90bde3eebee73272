// SPDX-License-Identifier: GPL-2.0-or-later
/* Unpacks gzip, xz and zstd files, and the output of `atrace -z`. */
#include "import/unpack/private.h"

#define ATRACE_MARK "TRACE:"
#define ATRACE_PROBE_SIZE 1024

typedef struct {
	const RsFile *file;
	uint64_t offset; /* of the next input */
	size_t added_returns;
	RsDecompressor decoder;
	uint8_t in[UNPACK_PIECE_SIZE];
} Stream;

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

/* adb's terminal turns each line feed into what follows the mark: CR LF, or CR CR LF. */
static size_t count_added_returns(const RsFile *file, uint64_t start)
{
	char before[3] = { 0 };

	rs_file_read(file, start - sizeof(before), before, sizeof(before));
	return before[1] != '\r' ? 0 : before[0] != '\r' ? 1 : 2;
}

static void refill(Stream *stream)
{
	size_t size = rs_file_read(stream->file, stream->offset, stream->in, sizeof(stream->in));
	size_t returns = stream->added_returns, kept = 0;
	bool is_full = size == sizeof(stream->in);

	/* Carriage returns at the end are left for the next read, which shows what follows. */
	for (size_t i = 0; is_full && i < returns && stream->in[size - 1] == '\r'; i++)
		size--;
	stream->offset += size;
	for (size_t i = 0; returns && i < size; i++) {
		if (size - i > returns &&
		    !memcmp(stream->in + i, &"\r\r\n"[2 - returns], returns + 1))
			i += returns;
		stream->in[kept++] = stream->in[i];
	}
	stream->decoder.in = (ZSTD_inBuffer){ stream->in, returns ? kept : size, 0 };
}

/* As gzip does, this takes anything else after a stream for padding. */
static bool has_next_stream(const Stream *stream)
{
	const RsDecompressor *decoder = &stream->decoder;

	return decoder->in.size &&
	       (decoder->compression == RS_ZSTD ||
		(decoder->compression == RS_GZIP && stream->in[decoder->in.pos] == 0x1f));
}

/* Returns RS_DECOMPRESS_MORE if the input is cut short. */
static RsDecompressStatus decode(Unpacker *unpacker, Stream *stream)
{
	RsDecompressor *decoder = &stream->decoder;
	RsDecompressStatus status = RS_DECOMPRESS_MORE;

	do {
		if (decoder->in.pos == decoder->in.size)
			refill(stream);
		if (status == RS_DECOMPRESS_END && !has_next_stream(stream))
			break;
		status = rs_decompress(decoder);
		if (!rs_unpacker_put(unpacker, decoder->out, decoder->produced))
			return RS_DECOMPRESS_END;
	} while (status != RS_DECOMPRESS_DAMAGED && (decoder->in.size || decoder->produced));
	return status;
}

void rs_unpack_stream(Unpacker *unpacker, const RsFile *file, Packing packing)
{
	g_autofree Stream *stream = g_new0(Stream, 1);
	RsDecompressStatus status = RS_DECOMPRESS_DAMAGED;

	stream->file = file;
	if (packing == PACKING_ATRACE) {
		stream->offset = rs_atrace_find_stream(file);
		stream->added_returns = count_added_returns(file, stream->offset);
	}
	if (rs_decompressor_init(&stream->decoder, (RsCompression)packing))
		status = decode(unpacker, stream);
	if (status != RS_DECOMPRESS_END)
		rs_unpacked_note(unpacker->result, file->path, status == RS_DECOMPRESS_MORE,
				 status == RS_DECOMPRESS_MORE ?
					 "its compressed data is cut short" :
					 "its compressed data is damaged, or fails its checksum");
	rs_decompressor_clear(&stream->decoder);
}
