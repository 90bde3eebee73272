// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/bundle/syscap_writer.h"

#include <errno.h>
#include <zstd.h>

#include "base/encoding.h"
#include "base/numbers.h"

/* Old readers keep a frame's length in a signed number. */
#define CHUNK_SIZE 32000
#define LONGEST_TEXT 16384
#define ZSTD_LEVEL 3

struct RsPacker {
	RsSyscapWriter *writer;
	RsFrame head;
	RsFrameFileChunk chunk;
	ZSTD_CCtx *zstd;
	ZSTD_outBuffer packed;
	uint8_t bytes[CHUNK_SIZE];
};

void rs_syscap_writer_init(RsSyscapWriter *writer, RsPool *pool, int fd, int64_t date,
			   int64_t start, int64_t end)
{
	g_autoptr(GDateTime) when = g_date_time_new_from_unix_utc(date);
	g_autofree char *text = when ? g_date_time_format_iso8601(when) : NULL;
	RsSyscapHeader header = { .magic = RS_SYSCAP_MAGIC,
				  .version = RS_SYSCAP_VERSION,
				  .little_endian = !RS_HOST_IS_BIG,
				  .start = start,
				  .end = end };

	RS_SET_TEXT(header.date, text ? text : "");
	writer->out = (RsOut){ fd, rs_pool_string(pool), 0 };
	g_string_append_len(writer->out.text, (const char *)&header, sizeof(header));
	writer->size = sizeof(header);
}

void rs_syscap_write(RsSyscapWriter *writer, RsFrame head, const void *body, size_t body_size,
		     const void *tail, size_t tail_size)
{
	static const char zeros[RS_FRAME_ALIGN];
	size_t size = sizeof(head) + body_size + tail_size, padding = -size % RS_FRAME_ALIGN;
	GString *out = writer->out.text;

	g_assert(size <= RS_MAX_FRAME_SIZE);
	head.size = (uint16_t)(size + padding);
	g_string_append_len(out, (const char *)&head, sizeof(head));
	g_string_append_len(out, body, (gssize)body_size);
	g_string_append_len(out, tail, (gssize)tail_size);
	g_string_append_len(out, zeros, (gssize)padding);
	writer->size += head.size;
	rs_out_drain(&writer->out);
}

void rs_syscap_set_text(char *field, size_t size, const char *text)
{
	g_autofree char *repaired = NULL;
	const char *valid = rs_as_utf8(text, &repaired), *end;

	/* A text that does not fit is cut between two characters. */
	g_utf8_validate_len(valid, strnlen(valid, size - 1), &end);
	*(char *)mempcpy(field, valid, (size_t)(end - valid)) = '\0';
}

void rs_syscap_write_text(RsSyscapWriter *writer, RsFrame head, const void *body, size_t body_size,
			  const char *text)
{
	char tail[LONGEST_TEXT];

	RS_SET_TEXT(tail, text);
	rs_syscap_write(writer, head, body, body_size, tail, strlen(tail) + 1);
}

RsPacker *rs_packer_new(RsSyscapWriter *writer, const char *path, int64_t time)
{
	RsPacker *packer = g_new0(RsPacker, 1);

	packer->writer = writer;
	packer->head = (RsFrame){ .cpu = -1, .pid = -1, .time = time, .type = RS_FRAME_FILE_CHUNK };
	RS_SET_TEXT(packer->chunk.path, path);
	packer->packed = (ZSTD_outBuffer){ packer->bytes, CHUNK_SIZE, 0 };
	packer->zstd = ZSTD_createCCtx();
	if (!packer->zstd) {
		writer->out.error = ENOMEM;
		return packer;
	}
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
	return packer;
}

static void write_chunk(RsPacker *packer, bool is_last)
{
	packer->chunk.flags = is_last ? RS_LAST_CHUNK(RS_HOST_IS_BIG) : 0;
	packer->chunk.size = (uint16_t)packer->packed.pos;
	rs_syscap_write(packer->writer, packer->head, &packer->chunk, sizeof(packer->chunk),
			packer->bytes, packer->packed.pos);
	packer->packed.pos = 0;
}

static void compress(RsPacker *packer, ZSTD_inBuffer *in, ZSTD_EndDirective step)
{
	size_t left = 1;

	while (!packer->writer->out.error && (step == ZSTD_e_end ? left : in->pos < in->size)) {
		if (packer->packed.pos == CHUNK_SIZE)
			write_chunk(packer, false);
		left = ZSTD_compressStream2(packer->zstd, &packer->packed, in, step);
		if (ZSTD_isError(left))
			packer->writer->out.error = ENOMEM;
	}
}

void rs_packer_put(RsPacker *packer, const void *data, size_t size)
{
	compress(packer, &(ZSTD_inBuffer){ data, size, 0 }, ZSTD_e_continue);
}

void rs_packer_finish(RsPacker *packer)
{
	compress(packer, &(ZSTD_inBuffer){ "", 0, 0 }, ZSTD_e_end);
	write_chunk(packer, true);
	ZSTD_freeCCtx(packer->zstd);
	g_free(packer);
}
