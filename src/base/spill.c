// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/spill.h"

#include "base/fail.h"

#define CHUNK_SIZE (2 << 20)
#define NAME "the events inside the delays"

void rs_spill_init(RsSpill *spill, size_t item_size)
{
	*spill = (RsSpill){ .item_size = item_size, .chunk_items = CHUNK_SIZE / item_size };
}

void rs_spill_clear(RsSpill *spill)
{
	g_clear_pointer(&spill->newest, g_free);
	g_clear_pointer(&spill->file, rs_file_free);
	g_clear_error(&spill->error);
}

static size_t chunk_size(const RsSpill *spill)
{
	return spill->chunk_items * spill->item_size;
}

static void write_chunk(RsSpill *spill)
{
	spill->n_newest = 0;
	if (!spill->file && !spill->error)
		spill->file = rs_file_new_temporary(NAME, &spill->error);
	if (!spill->error &&
	    rs_file_append(spill->file, spill->newest, chunk_size(spill), &spill->error))
		spill->n_chunks++;
}

void *rs_spill_add(RsSpill *spill)
{
	if (G_UNLIKELY(!spill->newest))
		spill->newest = g_malloc(chunk_size(spill));
	if (G_UNLIKELY(spill->n_newest == spill->chunk_items))
		write_chunk(spill);
	return spill->newest + spill->n_newest++ * spill->item_size;
}

bool rs_spill_is_whole(const RsSpill *spill, GError **error)
{
	return !spill->error || rs_fail(error, RS_ERROR_OUTPUT, "%s\nTMPDIR names another place",
					spill->error->message);
}

void rs_spill_open(RsSpillCursor *cursor, RsSpill *spill)
{
	*cursor = (RsSpillCursor){ spill, spill->newest, spill->n_newest, spill->n_chunks, NULL };
}

void rs_spill_close(RsSpillCursor *cursor)
{
	g_clear_pointer(&cursor->chunk, g_free);
}

static bool read_chunk(RsSpillCursor *cursor)
{
	RsSpill *spill = cursor->spill;
	size_t size = chunk_size(spill);

	if (!cursor->chunks_left || spill->error)
		return false;
	if (!cursor->chunk)
		cursor->chunk = g_malloc(size);
	if (rs_file_read(spill->file, --cursor->chunks_left * size, cursor->chunk, size) < size)
		return rs_fail(&spill->error, RS_ERROR_OUTPUT,
			       NAME ": the copy in %s cannot be read", g_get_tmp_dir());
	cursor->items = cursor->chunk;
	cursor->left = spill->chunk_items;
	return true;
}

const void *rs_spill_previous(RsSpillCursor *cursor)
{
	if (G_UNLIKELY(!cursor->left) && !read_chunk(cursor))
		return NULL;
	return cursor->items + --cursor->left * cursor->spill->item_size;
}
