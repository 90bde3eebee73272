// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/sysprof/embedded_files.h"

#include <errno.h>
#include <unistd.h>

#include "base/fail.h"
#include "import/common/decompressor.h"

typedef struct {
	RsFile *into;
	uint64_t limit;
	int failure; /* an errno */
	bool is_compressed, ended;
	RsDecompressor decoder;
	uint8_t packed[UINT16_MAX];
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

static bool put_compressed(Unpacker *unpacker, size_t size)
{
	RsDecompressor *decoder = &unpacker->decoder;
	bool may_have_more = false;

	decoder->in = (ZSTD_inBuffer){ unpacker->packed, size, 0 };
	while (decoder->in.pos < size || may_have_more) {
		RsDecompressStatus status;

		/* What follows a gzip stream is padding. */
		if (unpacker->ended && decoder->compression == RS_GZIP)
			break;
		status = rs_decompress(decoder);
		if (status == RS_DECOMPRESS_DAMAGED ||
		    !put(unpacker, decoder->out, decoder->produced))
			return false;
		unpacker->ended = status == RS_DECOMPRESS_END;
		may_have_more = !unpacker->ended && decoder->produced == sizeof(decoder->out);
	}
	return true;
}

static bool put_chunks(Unpacker *unpacker, const RsFile *from, const GArray *chunks,
		       const RsCancel *cancel)
{
	for (unsigned int i = 0; i < chunks->len; i++) {
		const RsSyscapChunk *chunk = &g_array_index(chunks, RsSyscapChunk, i);
		size_t size = rs_file_read(from, chunk->offset, unpacker->packed, chunk->size);
		bool taken = unpacker->is_compressed ? put_compressed(unpacker, size) :
						       put(unpacker, unpacker->packed, size);

		if (!taken || size < chunk->size || rs_cancel_triggered(cancel))
			return false;
	}
	return unpacker->ended || !unpacker->is_compressed;
}

RsFile *rs_syscap_unpack(const RsSyscapIndex *index, const RsSyscapFile *embedded, uint64_t limit,
			 const RsCancel *cancel, bool *is_sound, GError **error)
{
	g_autoptr(RsFile) into = rs_file_new_temporary(index->file->path, error);
	bool is_gzip = g_str_has_suffix(embedded->path, ".gz");
	Unpacker *unpacker;
	int failure;

	if (!into)
		return NULL;
	unpacker = g_new0(Unpacker, 1);
	unpacker->into = into;
	unpacker->limit = limit;
	unpacker->is_compressed = is_gzip || g_str_has_suffix(embedded->path, ".zst");
	if (!rs_decompressor_init(&unpacker->decoder, is_gzip ? RS_GZIP : RS_ZSTD))
		unpacker->failure = ENOMEM;
	*is_sound =
		!unpacker->failure && put_chunks(unpacker, index->file, embedded->chunks, cancel);
	rs_decompressor_clear(&unpacker->decoder);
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
