// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/chunk_queue.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/read_ahead.h"

#define MOST_WAITING (128 << 10) /* chunks: gigabytes of a real file */
#define MOST_UNPACKED (24 << 20) /* in memory; more goes to a temporary file */
#define MUCH_UNPACKED (16 << 20) /* above this, trust a chunk's `likely` */
#define MOST_FOR_SCANS (1 << 20) /* bytes of the scanner's saved states */
#define DISK_BLOCK 4096 /* the unit of FALLOC_FL_PUNCH_HOLE */

/* One call of the scanner. */
typedef struct PerfScan {
	GPtrArray *chunks; /* until the queue takes them */
	unsigned int n_waiting;
	/* The scanner and the queue before it. The first is empty if it could not be saved. */
	GByteArray *scanner;
	int64_t promised;
	bool is_broken;
} PerfScan;

struct PerfChunkQueue {
	PerfScanner *scanner;
	bool has_thread;
	RsReadAhead *ahead; /* NULL until the first scan after the start or a jump */
	GQueue scans; /* from the oldest whose chunks wait, or else the latest */
	PerfChunk taken; /* the time and rank of the last */
	bool has_taken, is_out_of_order;
	bool passes_over; /* after a jump, the chunks up to that one are found again */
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

static void free_scan(void *data)
{
	PerfScan *scan = data;

	g_clear_pointer(&scan->chunks, g_ptr_array_unref);
	g_byte_array_unref(scan->scanner);
	g_free(scan);
}

static void *scan_further(void *scanner)
{
	PerfScan *scan = g_new0(PerfScan, 1);
	RsSnapshot snapshot = rs_snapshot_to(scan->scanner = g_byte_array_new());

	rs_perf_scanner_visit(scanner, &snapshot);
	if (snapshot.has_failed)
		g_byte_array_set_size(scan->scanner, 0);
	scan->chunks = rs_perf_scanner_next(scanner);
	if (!scan->chunks)
		g_clear_pointer(&scan, free_scan);
	return scan;
}

static void stop_scanning(PerfChunkQueue *queue)
{
	if (queue->ahead)
		rs_read_ahead_free(g_steal_pointer(&queue->ahead), free_scan);
	g_queue_clear_full(&queue->scans, free_scan);
}

static void stop(PerfChunkQueue *queue)
{
	stop_scanning(queue);
	g_tree_unref(queue->waiting);
	rs_file_free(queue->spill);
}

PerfChunkQueue *rs_perf_queue_new(RsPool *pool, const Perf *perf, bool has_thread)
{
	PerfChunkQueue *queue = RS_POOL_NEW(pool, PerfChunkQueue, 1);

	queue->scanner = rs_perf_scanner_new(pool, perf);
	queue->has_thread = has_thread;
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

static bool precedes_taken(const PerfChunkQueue *queue, const PerfChunk *chunk)
{
	return queue->has_taken && compare_chunks(chunk, &queue->taken, NULL) <= 0;
}

static void keep(PerfChunkQueue *queue, PerfChunk *chunk, PerfScan *scan)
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
	if (queue->passes_over && precedes_taken(queue, chunk)) {
		rs_perf_chunk_free(chunk);
		return;
	}
	chunk->scan = scan;
	scan->n_waiting++;
	g_tree_insert(queue->waiting, chunk, NULL);
}

static void keep_all(PerfChunkQueue *queue, PerfScan *scan)
{
	g_autoptr(GPtrArray) chunks = g_steal_pointer(&scan->chunks);

	scan->promised = queue->promised;
	scan->is_broken = queue->is_broken;
	queue->is_out_of_order |= !scan->scanner->len;
	/* An earlier scan can stand for this one, since a rescan from there finds these too. */
	if ((uint64_t)queue->scans.length * (sizeof(*scan) + scan->scanner->len) > MOST_FOR_SCANS)
		free_scan(scan);
	else
		g_queue_push_tail(&queue->scans, scan);
	g_ptr_array_set_free_func(chunks, NULL);
	for (unsigned int i = 0; i < chunks->len; i++)
		keep(queue, chunks->pdata[i], g_queue_peek_tail(&queue->scans));
}

static PerfChunk *earliest(const PerfChunkQueue *queue)
{
	GTreeNode *first = g_tree_node_first(queue->waiting);

	return first ? g_tree_node_key(first) : NULL;
}

bool rs_perf_queue_prepare(PerfChunkQueue *queue)
{
	const PerfChunk *next = earliest(queue);
	PerfScan *found;

	if (queue->has_all || (next && next->earliest <= queue->promised) ||
	    g_tree_nnodes(queue->waiting) >= MOST_WAITING ||
	    (queue->spill_failed && queue->unpacked_size >= MOST_UNPACKED))
		return true;
	if (!queue->ahead)
		queue->ahead = rs_read_ahead_new(scan_further, queue->scanner, queue->has_thread);
	found = rs_read_ahead_next(queue->ahead);
	queue->has_all = !found;
	if (found)
		keep_all(queue, found);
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
	queue->is_out_of_order |= precedes_taken(queue, chunk) || chunk->unpacked;
	queue->taken = (PerfChunk){ .earliest = chunk->earliest, .rank = chunk->rank };
	queue->has_taken = true;
	chunk->scan->n_waiting--;
	while (queue->scans.length > 1 && !((PerfScan *)queue->scans.head->data)->n_waiting)
		free_scan(g_queue_pop_head(&queue->scans));
	if (chunk->unpacked)
		queue->unpacked_size -= perf_chunk_size(chunk);
	else if (chunk->extent.file == queue->spill)
		queue->lent = chunk->extent;
	*settled = MIN(queue->promised, MAX(chunk->earliest, RS_BEFORE_ALL_TIME + 1) - 1);
	return chunk;
}

bool rs_perf_queue_is_in_order(const PerfChunkQueue *queue)
{
	return !queue->is_out_of_order;
}

void rs_perf_queue_visit(PerfChunkQueue *queue, RsSnapshot *snapshot)
{
	PerfScan *oldest;

	if (rs_snapshot_restores(snapshot)) {
		stop_scanning(queue);
		g_tree_remove_all(queue->waiting);
		queue->has_all = false;
		queue->passes_over = true;
	}
	oldest = g_queue_peek_head(&queue->scans);
	RS_SNAPSHOT_VALUE(snapshot, queue->taken.earliest);
	RS_SNAPSHOT_VALUE(snapshot, queue->taken.rank);
	rs_snapshot_flag(snapshot, &queue->has_taken);
	RS_SNAPSHOT_VALUE(snapshot, *(oldest ? &oldest->promised : &queue->promised));
	rs_snapshot_flag(snapshot, oldest ? &oldest->is_broken : &queue->is_broken);
	if (oldest)
		rs_snapshot_bytes(snapshot, oldest->scanner->data, oldest->scanner->len);
	else if (rs_snapshot_expect(snapshot, !queue->ahead))
		rs_perf_scanner_visit(queue->scanner, snapshot);
}
