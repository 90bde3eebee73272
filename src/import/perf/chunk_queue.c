// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/chunk_queue.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/read_ahead.h"

#define MOST_WAITING (128 << 10) /* chunks: gigabytes of a real file */
#define MOST_UNPACKED (24 << 20) /* in memory; more goes to a temporary file */
#define MUCH_UNPACKED (16 << 20) /* above this, trust a chunk's `likely` */
#define DISK_BLOCK 4096 /* the unit of FALLOC_FL_PUNCH_HOLE */

struct PerfChunkQueue {
	RsReadAhead *ahead;
	GTree *waiting; /* as keys, earliest first */
	int64_t promised; /* nothing earlier is still to be found */
	bool has_all, is_unfinished;
	bool is_broken; /* a gap may start at any CPU's last record, so `promised` stays */

	size_t unpacked_size; /* in memory */
	RsFile *spill;
	PerfExtent lent; /* the part of the spill file that holds the chunk taken last */
	bool spill_failed;
};

static int compare_chunks(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	const PerfChunk *first = a, *second = b;

	if (first->earliest != second->earliest)
		return first->earliest < second->earliest ? -1 : 1;
	return RS_COMPARE(first->rank, second->rank);
}

static void *scan_further(void *scanner)
{
	return rs_perf_scanner_next(scanner);
}

static void stop(PerfChunkQueue *queue)
{
	rs_read_ahead_free(queue->ahead, (GDestroyNotify)g_ptr_array_unref);
	g_tree_unref(queue->waiting);
	rs_file_free(queue->spill);
}

PerfChunkQueue *rs_perf_queue_new(RsPool *pool, const Perf *perf, bool has_thread)
{
	PerfChunkQueue *queue = RS_POOL_NEW(pool, PerfChunkQueue, 1);

	queue->ahead = rs_read_ahead_new(scan_further, rs_perf_scanner_new(pool, perf), has_thread);
	queue->waiting = g_tree_new_full(compare_chunks, NULL, rs_perf_chunk_free, NULL);
	queue->promised = RS_BEFORE_ALL_TIME;
	queue->is_unfinished = perf->is_unfinished;
	return RS_POOL_ADD(pool, queue, stop);
}

/* A compressed file cannot be read again from the middle, so excess chunks go to a file. */
static bool spill_chunk(PerfChunkQueue *queue, PerfChunk *chunk)
{
	size_t size = perf_chunk_size(chunk);
	uint64_t start;

	if (!queue->spill)
		queue->spill = rs_file_new_temporary(chunk->extent.file->path, NULL);
	if (!queue->spill || !rs_file_may_grow(queue->spill))
		return false;
	start = rs_round_up(queue->spill->size, DISK_BLOCK);
	if (pwrite(queue->spill->fd, chunk->unpacked, size, (off_t)start) != (ssize_t)size)
		return false;
	queue->spill->size = start + size;
	chunk->extent = (PerfExtent){ queue->spill, start, start + size };
	g_clear_pointer(&chunk->unpacked, g_free);
	return true;
}

static void keep(PerfChunkQueue *queue, PerfChunk *chunk)
{
	if (chunk->unpacked && queue->unpacked_size >= MOST_UNPACKED && !queue->spill_failed)
		queue->spill_failed = !spill_chunk(queue, chunk);
	if (chunk->unpacked)
		queue->unpacked_size += perf_chunk_size(chunk);
	if (!queue->is_broken)
		queue->promised = MAX(queue->promised, chunk->before.promised);
	if (queue->unpacked_size >= MUCH_UNPACKED)
		queue->promised = MAX(queue->promised, chunk->likely);
	queue->is_broken |=
		chunk->truncated || chunk->damage || (chunk->is_last && queue->is_unfinished);
	g_tree_insert(queue->waiting, chunk, NULL);
}

static PerfChunk *earliest(const PerfChunkQueue *queue)
{
	GTreeNode *first = g_tree_node_first(queue->waiting);

	return first ? g_tree_node_key(first) : NULL;
}

bool rs_perf_queue_prepare(PerfChunkQueue *queue)
{
	const PerfChunk *next = earliest(queue);
	g_autoptr(GPtrArray) found = NULL;

	if (queue->has_all || (next && next->earliest <= queue->promised) ||
	    g_tree_nnodes(queue->waiting) >= MOST_WAITING ||
	    (queue->spill_failed && queue->unpacked_size >= MOST_UNPACKED))
		return true;
	found = rs_read_ahead_next(queue->ahead);
	queue->has_all = !found;
	if (found) {
		g_ptr_array_set_free_func(found, NULL);
		for (unsigned int i = 0; i < found->len; i++)
			keep(queue, found->pdata[i]);
	}
	if (queue->has_all && !queue->is_broken)
		queue->promised = RS_AFTER_ALL_TIME;
	return false;
}

PerfChunk *rs_perf_queue_take(PerfChunkQueue *queue, int64_t *settled)
{
	PerfChunk *chunk = earliest(queue);

	/* If the file system cannot punch holes, the spill file merely grows. */
	if (queue->lent.file)
		fallocate(queue->spill->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)queue->lent.start,
			  (off_t)rs_round_up(queue->lent.end - queue->lent.start, DISK_BLOCK));
	queue->lent.file = NULL;
	if (!chunk)
		return NULL;
	g_tree_steal(queue->waiting, chunk);
	if (chunk->unpacked)
		queue->unpacked_size -= perf_chunk_size(chunk);
	else if (chunk->extent.file == queue->spill)
		queue->lent = chunk->extent;
	*settled = MIN(queue->promised, MAX(chunk->earliest, RS_BEFORE_ALL_TIME + 1) - 1);
	return chunk;
}
