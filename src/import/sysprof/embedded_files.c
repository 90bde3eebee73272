// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/sysprof/embedded_files.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/fail.h"

#define PIECE_SIZE (128 << 10)
#define GZIP_WINDOW (MAX_WBITS + 16)

typedef struct {
	RsFile *into;
	uint64_t limit;
	int failure; /* an errno */
	bool is_gzip, ended;
	z_stream gzip;
	ZSTD_DCtx *zstd;
	uint8_t packed[UINT16_MAX], plain[PIECE_SIZE];
} Unpacker;

const RsSyscapFile *rs_syscap_find_file(const RsSyscapIndex *index, const char *path)
{
	g_autofree char *packed = g_strconcat(path, ".gz", NULL);
	const RsSyscapFile *file = g_hash_table_lookup(index->files_by_path, path);

	return file ? file : g_hash_table_lookup(index->files_by_path, packed);
}

/* What `import --time` left out is zeros, which need no room on the disk. */
static bool put(Unpacker *unpacker, const uint8_t *data, size_t size)
{
	bool is_hole = size && !data[0] && !memcmp(data, data + 1, size - 1);
	RsFile *into = unpacker->into;

	if (size > unpacker->limit - into->size)
		return false;
	if (is_hole ? lseek(into->fd, (off_t)size, SEEK_CUR) < 0 :
		      !rs_write_all(into->fd, data, size)) {
		unpacker->failure = errno;
		return false;
	}
	into->size += size;
	return true;
}

static bool put_gzip(Unpacker *unpacker, size_t size)
{
	z_stream *gzip = &unpacker->gzip;

	gzip->next_in = unpacker->packed;
	gzip->avail_in = (uInt)size;
	while (!unpacker->ended) {
		int result;

		gzip->next_out = unpacker->plain;
		gzip->avail_out = PIECE_SIZE;
		result = inflate(gzip, Z_NO_FLUSH);
		unpacker->ended = result == Z_STREAM_END;
		if ((result != Z_OK && result != Z_BUF_ERROR && !unpacker->ended) ||
		    !put(unpacker, unpacker->plain, PIECE_SIZE - gzip->avail_out))
			return false;
		if (gzip->avail_out)
			break;
	}
	return true;
}

static bool put_zstd(Unpacker *unpacker, size_t size)
{
	ZSTD_inBuffer in = { unpacker->packed, size, 0 };
	bool is_full = false;

	while (in.pos < in.size || (is_full && !unpacker->ended)) {
		ZSTD_outBuffer out = { unpacker->plain, PIECE_SIZE, 0 };
		size_t result = ZSTD_decompressStream(unpacker->zstd, &out, &in);

		if (ZSTD_isError(result) || !put(unpacker, unpacker->plain, out.pos))
			return false;
		unpacker->ended = !result;
		is_full = out.pos == out.size;
	}
	return true;
}

static bool put_chunks(Unpacker *unpacker, const RsFile *from, const GArray *chunks,
		       const RsCancel *cancel)
{
	for (unsigned int i = 0; i < chunks->len; i++) {
		const RsSyscapChunk *chunk = &g_array_index(chunks, RsSyscapChunk, i);
		size_t size = rs_file_read(from, chunk->offset, unpacker->packed, chunk->size);
		bool taken = unpacker->is_gzip ? put_gzip(unpacker, size) :
			     unpacker->zstd    ? put_zstd(unpacker, size) :
						 put(unpacker, unpacker->packed, size);

		if (!taken || size < chunk->size || rs_cancel_triggered(cancel))
			return false;
	}
	return unpacker->ended || (!unpacker->is_gzip && !unpacker->zstd);
}

RsFile *rs_syscap_unpack(const RsSyscapIndex *index, const RsSyscapFile *embedded, uint64_t limit,
			 const RsCancel *cancel, bool *is_sound, GError **error)
{
	g_autoptr(RsFile) into = rs_file_new_temporary(index->file->path, error);
	Unpacker *unpacker;
	int failure;

	if (!into)
		return NULL;
	unpacker = g_new0(Unpacker, 1);
	unpacker->into = into;
	unpacker->limit = limit;
	if (g_str_has_suffix(embedded->path, ".gz")) {
		unpacker->is_gzip = inflateInit2(&unpacker->gzip, GZIP_WINDOW) == Z_OK;
		unpacker->failure = unpacker->is_gzip ? 0 : ENOMEM;
	} else if (g_str_has_suffix(embedded->path, ".zst")) {
		unpacker->zstd = ZSTD_createDCtx();
		unpacker->failure = unpacker->zstd ? 0 : ENOMEM;
	}
	*is_sound =
		!unpacker->failure && put_chunks(unpacker, index->file, embedded->chunks, cancel);
	if (unpacker->is_gzip)
		inflateEnd(&unpacker->gzip);
	ZSTD_freeDCtx(unpacker->zstd);
	failure = unpacker->failure;
	g_free(unpacker);

	if (!failure && ftruncate(into->fd, (off_t)into->size))
		failure = errno;
	if (rs_cancel_triggered(cancel))
		rs_set_error(error, RS_ERROR_CANCELLED, "cancelled");
	else if (failure)
		rs_set_error(error, RS_ERROR_INPUT, "%s: cannot unpack it in %s: %s",
			     index->file->path, g_get_tmp_dir(), g_strerror(failure));
	else
		return g_steal_pointer(&into);
	return NULL;
}
