// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf drains the CPUs' buffers in turn, so its file is long runs of records that overlap in time,
 * and one round of them can be hundreds of megabytes. Instead of holding a round to sort it, a
 * scanner goes ahead and cuts the runs into chunks, which are then read earliest first.
 */
#pragma once

#include "import/perf/private.h"

typedef struct {
	int64_t earliest; /* of the events that its records give */
	uint64_t rank; /* the order in which the chunks were found */
	struct PerfScan *scan; /* the queue's: the call of the scanner that found it */
	PerfProgress before;
	int64_t likely; /* without rounds, a guess at the earliest time still to come */
	PerfExtent extent; /* whole records */
	uint8_t *unpacked; /* NULL, or those records, and the extent gives only their size */
	uint64_t stored_size; /* the bytes of input that it accounts for */

	/* A file's last chunk has no records, and says how the file ends. */
	bool is_last, truncated;
	const char *damage;
} PerfChunk;

static inline size_t perf_chunk_size(const PerfChunk *chunk)
{
	return (size_t)(chunk->extent.end - chunk->extent.start);
}

void rs_perf_chunk_free(void *chunk);

/* chunk_scan.c: cuts the chunks, so that each CPU's keep their order when sorted by time. */

typedef struct PerfScanner PerfScanner;

PerfScanner *rs_perf_scanner_new(RsPool *pool, const Perf *perf);

/* The next few chunks, in an array that owns them. NULL after the last. */
GPtrArray *rs_perf_scanner_next(PerfScanner *scanner);

/* Between two such calls. It fails after a compressed record, on which all later ones depend. */
void rs_perf_scanner_visit(PerfScanner *scanner, RsSnapshot *snapshot);

/* chunk_queue.c: keeps them until it is their turn. */

typedef struct PerfChunkQueue PerfChunkQueue;

PerfChunkQueue *rs_perf_queue_new(RsPool *pool, const Perf *perf, bool has_thread);

/* Returns true if the earliest chunk is known. Otherwise it has scanned further; call it again. */
bool rs_perf_queue_prepare(PerfChunkQueue *queue);

/*
 * The earliest chunk, which the caller frees, or NULL after the last. Neither it nor any other has
 * an event up to `settled`.
 */
PerfChunk *rs_perf_queue_take(PerfChunkQueue *queue, int64_t *settled);

/* Whether the chunks have been taken in the order of their times. Only then may it be visited. */
bool rs_perf_queue_is_in_order(const PerfChunkQueue *queue);

/* It saves no chunks, but where the scan found the oldest that waits, and which was taken last. */
void rs_perf_queue_visit(PerfChunkQueue *queue, RsSnapshot *snapshot);
