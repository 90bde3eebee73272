// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/chunk_queue.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/read_ahead.h"

#define MOST_WAITING (128 << 10) /* pieces: gigabytes of a real file */
#define MOST_UNPACKED (24 << 20) /* in memory; more goes to a temporary file */
#define MUCH_UNPACKED (16 << 20) /* above this, trust a chunk's `likely` */
#define DISK_BLOCK 4096 /* the unit of FALLOC_FL_PUNCH_HOLE */

struct PerfPieces {
	PerfScout *scout;
	RsReadAhead *ahead;
	GTree *waiting; /* as keys, earliest first */
	int64_t promised; /* nothing earlier is still to be found */
	bool has_all, is_unfinished;
	bool is_broken; /* a gap may start at any CPU's last record, so `promised` stays */

	size_t unpacked_size; /* in memory */
	RsFile *shelf;
	PerfExtent lent; /* the part of the spill file that holds the chunk taken last */
	bool shelf_failed;
};

static int compare_pieces(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	const PerfPiece *first = a, *second = b;

	if (first->earliest != second->earliest)
		return first->earliest < second->earliest ? -1 : 1;
	return RS_COMPARE(first->rank, second->rank);
}

static void *scout_further(void *scout)
{
	return rs_perf_scout_next(scout);
}

PerfPieces *rs_perf_pieces_new(const Perf *perf, bool has_thread)
{
	PerfPieces *pieces = g_new0(PerfPieces, 1);

	pieces->scout = rs_perf_scout_new(perf);
	pieces->ahead = rs_read_ahead_new(scout_further, pieces->scout, has_thread);
	pieces->waiting = g_tree_new_full(compare_pieces, NULL, rs_perf_piece_free, NULL);
	pieces->promised = RS_BEFORE_ALL_TIME;
	pieces->is_unfinished = perf->is_unfinished;
	return pieces;
}

void rs_perf_pieces_free(PerfPieces *pieces)
{
	rs_read_ahead_free(pieces->ahead, (GDestroyNotify)g_ptr_array_unref);
	rs_perf_scout_free(pieces->scout);
	g_tree_unref(pieces->waiting);
	g_clear_pointer(&pieces->shelf, rs_file_free);
	g_free(pieces);
}

static uint64_t in_whole_blocks(uint64_t size)
{
	return (size + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
}

/* A compressed file cannot be read again from the middle, so excess chunks go to a file. */
static bool shelve(PerfPieces *pieces, PerfPiece *piece)
{
	size_t size = perf_piece_size(piece);
	uint64_t start;

	if (!pieces->shelf)
		pieces->shelf = rs_file_new_temporary(piece->extent.file->path, NULL);
	if (!pieces->shelf || !rs_file_may_grow(pieces->shelf))
		return false;
	start = in_whole_blocks(pieces->shelf->size);
	if (pwrite(pieces->shelf->fd, piece->unpacked, size, (off_t)start) != (ssize_t)size)
		return false;
	pieces->shelf->size = start + size;
	piece->extent = (PerfExtent){ pieces->shelf, start, start + size };
	g_clear_pointer(&piece->unpacked, g_free);
	return true;
}

static void keep(PerfPieces *pieces, PerfPiece *piece)
{
	if (piece->unpacked && pieces->unpacked_size >= MOST_UNPACKED && !pieces->shelf_failed)
		pieces->shelf_failed = !shelve(pieces, piece);
	if (piece->unpacked)
		pieces->unpacked_size += perf_piece_size(piece);
	if (!pieces->is_broken)
		pieces->promised = MAX(pieces->promised, piece->before.promised);
	if (pieces->unpacked_size >= MUCH_UNPACKED)
		pieces->promised = MAX(pieces->promised, piece->likely);
	pieces->is_broken |=
		piece->truncated || piece->damage || (piece->is_last && pieces->is_unfinished);
	g_tree_insert(pieces->waiting, piece, NULL);
}

static PerfPiece *earliest(const PerfPieces *pieces)
{
	GTreeNode *first = g_tree_node_first(pieces->waiting);

	return first ? g_tree_node_key(first) : NULL;
}

bool rs_perf_pieces_prepare(PerfPieces *pieces)
{
	const PerfPiece *next = earliest(pieces);
	g_autoptr(GPtrArray) found = NULL;

	if (pieces->has_all || (next && next->earliest <= pieces->promised) ||
	    g_tree_nnodes(pieces->waiting) >= MOST_WAITING ||
	    (pieces->shelf_failed && pieces->unpacked_size >= MOST_UNPACKED))
		return true;
	found = rs_read_ahead_next(pieces->ahead);
	pieces->has_all = !found;
	if (found) {
		g_ptr_array_set_free_func(found, NULL);
		for (unsigned int i = 0; i < found->len; i++)
			keep(pieces, found->pdata[i]);
	}
	if (pieces->has_all && !pieces->is_broken)
		pieces->promised = RS_AFTER_ALL_TIME;
	return false;
}

PerfPiece *rs_perf_pieces_take(PerfPieces *pieces, int64_t *settled)
{
	PerfPiece *piece = earliest(pieces);

	/* If the file system cannot punch holes, the spill file merely grows. */
	if (pieces->lent.file)
		fallocate(pieces->shelf->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)pieces->lent.start,
			  (off_t)in_whole_blocks(pieces->lent.end - pieces->lent.start));
	pieces->lent.file = NULL;
	if (!piece)
		return NULL;
	g_tree_steal(pieces->waiting, piece);
	if (piece->unpacked)
		pieces->unpacked_size -= perf_piece_size(piece);
	else if (piece->extent.file == pieces->shelf)
		pieces->lent = piece->extent;
	*settled = MIN(pieces->promised, MAX(piece->earliest, RS_BEFORE_ALL_TIME + 1) - 1);
	return piece;
}
