// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/chunk_queue.h"
#include "import/perf/fast_path.h"

#define LARGEST_CHUNK (64 << 10)
#define SMALLEST_CHUNK (4 << 10)
#define CHUNKS_BUDGET (2 << 20) /* for one chunk of each CPU, which are held together */

/* One call ends after this much input, decompressed data, or chunks. */
#define STEP_SIZE (2 << 20)
#define STEP_UNPACKED (256 << 10)
#define STEP_CHUNKS 1024
/* A directory's files share these limits between them. */
#define TURN_UNPACKED (4 << 20)
#define TURN_CHUNKS 32768

/* The scan of one file. */
typedef struct {
	PerfCursor cursor;
	uint64_t accounted; /* chunks account for the input up to this offset */
	PerfProgress progress;
	int64_t latest_at_last_round;
	int64_t passed; /* the latest time before its last call */
	uint32_t cpu; /* of its last record with a time */
	bool ended;
} Walk;

struct PerfScanner {
	const Perf *perf;
	size_t chunk_size;
	unsigned int n_cpus;
	int64_t *cpu_times; /* of each CPU's last sample or switch */
	uint64_t n_chunks;
	Walk *walks, *walk;
	unsigned int n_walks;
	bool seems_in_order; /* each file by itself, but for a CPU's own small steps back */
	int64_t likely;

	PerfChunk *chunk; /* being cut, or NULL */
	uint32_t chunk_cpu; /* of its first record */
	bool has_one_cpu;
	bool is_unpacked;
	RsScratch unpacked;

	GPtrArray *step; /* the chunks of this call */
	uint64_t step_size, step_unpacked;
};

void rs_perf_chunk_free(void *chunk)
{
	g_free(((PerfChunk *)chunk)->unpacked);
	g_free(chunk);
}

PerfScanner *rs_perf_scanner_new(RsPool *pool, const Perf *perf)
{
	PerfScanner *scanner = RS_POOL_NEW(pool, PerfScanner, 1);

	rs_pool_add_growing(pool, &scanner->unpacked.bytes);
	scanner->perf = perf;
	scanner->n_cpus = perf->ftrace->source->n_cpus;
	scanner->chunk_size =
		CLAMP(CHUNKS_BUDGET / MAX(scanner->n_cpus, 1), SMALLEST_CHUNK, LARGEST_CHUNK);
	scanner->cpu_times = RS_POOL_NEW(pool, int64_t, scanner->n_cpus);
	for (unsigned int cpu = 0; cpu < scanner->n_cpus; cpu++)
		scanner->cpu_times[cpu] = RS_BEFORE_ALL_TIME;
	scanner->n_walks = perf->extents->len;
	/* A directory has no rounds, and simpleperf sorts its records instead. */
	scanner->seems_in_order = scanner->n_walks > 1 || perf->is_android;
	scanner->walks = RS_POOL_NEW(pool, Walk, scanner->n_walks);
	for (unsigned int i = 0; i < scanner->n_walks; i++) {
		const PerfExtent *extent = &g_array_index(perf->extents, PerfExtent, i);
		const int64_t none = RS_BEFORE_ALL_TIME;

		scanner->walks[i] = (Walk){ .accounted = extent->start,
					    .progress = { none, none, none },
					    .latest_at_last_round = none,
					    .passed = none };
		scanner->walks[i].cursor = rs_perf_cursor_of(extent, perf->swap, true);
		RS_POOL_ADD(pool, &scanner->walks[i].cursor, rs_perf_cursor_clear);
	}
	return scanner;
}

static void end_chunk(PerfScanner *scanner)
{
	PerfChunk *chunk = g_steal_pointer(&scanner->chunk);
	uint64_t offset = rs_perf_cursor_offset(&scanner->walk->cursor);

	if (!chunk)
		return;
	if (scanner->is_unpacked) {
		chunk->unpacked = g_memdup2(scanner->unpacked.bytes, perf_chunk_size(chunk));
		scanner->step_unpacked += perf_chunk_size(chunk);
	}
	chunk->stored_size = offset - scanner->walk->accounted;
	scanner->walk->accounted = offset;
	scanner->step_size += chunk->stored_size;
	g_ptr_array_add(scanner->step, chunk);
}

static PerfChunk *begin_chunk(PerfScanner *scanner, int64_t earliest, uint64_t offset,
			      bool is_unpacked)
{
	end_chunk(scanner);
	scanner->is_unpacked = is_unpacked;
	scanner->chunk = g_new(PerfChunk, 1);
	*scanner->chunk =
		(PerfChunk){ .earliest = earliest,
			     .rank = scanner->n_chunks++,
			     .before = scanner->walk->progress,
			     .likely = scanner->likely,
			     .extent = { scanner->walk->cursor.extent.file, offset, offset } };
	return scanner->chunk;
}

/* Whether the record lies right after the chunk's others, in the file or among the unpacked. */
static bool adjoins(const PerfScanner *scanner, const PerfRecord *record)
{
	return scanner->chunk && scanner->is_unpacked == !record->trailer &&
	       (scanner->is_unpacked ||
		scanner->chunk->extent.end + PERF_HEADER_SIZE + record->size == record->trailer);
}

/* A chunk that can overtake earlier ones holds one CPU only, or it would reorder the others. */
static bool fits(const PerfScanner *scanner, int64_t earliest, uint32_t cpu)
{
	const PerfChunk *chunk = scanner->chunk;
	bool is_same_cpu = cpu == scanner->chunk_cpu;

	if (perf_chunk_size(chunk) >= scanner->chunk_size)
		return false;
	/* perf record --overwrite writes each CPU's records backwards. */
	if (earliest < chunk->earliest)
		return is_same_cpu && scanner->has_one_cpu;
	return is_same_cpu || chunk->earliest >= chunk->before.latest;
}

static void add_plain_samples(PerfScanner *scanner, const PerfStamp *after)
{
	size_t used = perf_chunk_size(scanner->chunk);
	PerfRun run;

	if (!perf_run_begin(&run, scanner->perf, &scanner->walk->cursor, after))
		return;
	for (; used < scanner->chunk_size && perf_run_has_next(&run); used += run.next_size)
		perf_run_pass(&run);
	scanner->chunk->extent.end +=
		perf_run_end(&run, &scanner->walk->cursor, &scanner->walk->progress);
	if (after->cpu != RS_NO_CPU)
		scanner->cpu_times[after->cpu] = scanner->walk->progress.reached;
}

static void note_order(PerfScanner *scanner, const PerfStamp *stamp)
{
	Walk *walk = scanner->walk;

	if ((int64_t)stamp->time < walk->passed ||
	    ((int64_t)stamp->time < walk->progress.reached &&
	     (stamp->cpu != walk->cpu || stamp->cpu == RS_NO_CPU)))
		scanner->seems_in_order = false;
	walk->cpu = stamp->cpu;
}

static void add_record(PerfScanner *scanner, const PerfRecord *record)
{
	size_t size = PERF_HEADER_SIZE + record->size;
	PerfProgress after = scanner->walk->progress;
	PerfStamp stamp = rs_perf_read_stamp(scanner->perf, record);
	bool is_possible = perf_stamp_is_possible(&stamp, scanner->n_cpus);
	int64_t earliest = is_possible ? perf_progress_advance(&after, &stamp) : after.reached;
	/* A record that does not say where it belongs stays with its neighbours. */
	uint32_t cpu = is_possible && stamp.timing != PERF_UNTIMED ? stamp.cpu : scanner->chunk_cpu;

	if (is_possible && stamp.cpu != RS_NO_CPU) {
		/* The gap of a LOST record began at the CPU's last record. */
		if (record->type == PERF_RECORD_LOST)
			earliest = MIN(earliest, scanner->cpu_times[stamp.cpu]);
		else if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_SWITCH ||
			 record->type == PERF_RECORD_SWITCH_CPU_WIDE)
			scanner->cpu_times[stamp.cpu] = earliest;
	}
	if (!adjoins(scanner, record) || !fits(scanner, earliest, cpu)) {
		begin_chunk(scanner, earliest, record->trailer ? record->trailer - size : 0,
			    !record->trailer);
		scanner->chunk_cpu = cpu;
		scanner->has_one_cpu = cpu != RS_NO_CPU;
	}
	scanner->has_one_cpu &= cpu == scanner->chunk_cpu;
	scanner->chunk->earliest = MIN(scanner->chunk->earliest, earliest);
	if (is_possible && stamp.timing == PERF_TIMED)
		note_order(scanner, &stamp);
	if (scanner->is_unpacked) {
		size_t used = perf_chunk_size(scanner->chunk);

		memcpy((uint8_t *)rs_scratch_reserve(&scanner->unpacked, used + size) + used,
		       record->body - PERF_HEADER_SIZE, size);
	}
	scanner->chunk->extent.end += size;
	scanner->walk->progress = after;
	if (is_possible && record->type == PERF_RECORD_SAMPLE)
		add_plain_samples(scanner, &stamp);
}

static void end_round(PerfScanner *scanner, const PerfRecord *record)
{
	/* Records cross a round's marker, so only the round before it is known to be complete. */
	if (scanner->n_walks == 1)
		scanner->walk->progress.promised = scanner->walk->latest_at_last_round;
	scanner->walk->latest_at_last_round = scanner->walk->progress.latest;
	if (!scanner->is_unpacked && adjoins(scanner, record))
		scanner->chunk->extent.end = record->trailer;
}

static void end_walk(PerfScanner *scanner)
{
	Walk *walk = scanner->walk;
	PerfChunk *last = begin_chunk(scanner, walk->progress.latest, 0, false);

	last->is_last = true;
	last->truncated = walk->cursor.truncated;
	last->damage = walk->cursor.damage;
	walk->ended = true;
}

static bool is_behind(const Walk *walk, const Walk *other)
{
	return walk->passed != other->passed ? walk->passed < other->passed :
					       walk->progress.latest < other->progress.latest;
}

/* Goes on with the file that is furthest behind. False if all have ended. */
static bool choose_walk(PerfScanner *scanner)
{
	scanner->walk = NULL;
	for (Walk *walk = scanner->walks; walk < scanner->walks + scanner->n_walks; walk++)
		if (!walk->ended && (!scanner->walk || is_behind(walk, scanner->walk)))
			scanner->walk = walk;
	if (!scanner->walk)
		return false;
	scanner->likely = scanner->seems_in_order ? scanner->walk->passed : RS_BEFORE_ALL_TIME;
	return true;
}

GPtrArray *rs_perf_scanner_next(PerfScanner *scanner)
{
	unsigned int most_chunks = CLAMP(TURN_CHUNKS / scanner->n_walks, 1, STEP_CHUNKS);
	unsigned int most_unpacked = CLAMP(TURN_UNPACKED / scanner->n_walks, 1, STEP_UNPACKED);
	PerfRecord record;
	int64_t latest;

	if (!choose_walk(scanner))
		return NULL;
	latest = scanner->walk->progress.latest;
	scanner->step = g_ptr_array_new_with_free_func(rs_perf_chunk_free);
	scanner->step_size = scanner->step_unpacked = 0;
	while (!scanner->walk->ended && scanner->step_size < STEP_SIZE &&
	       scanner->step_unpacked < most_unpacked && scanner->step->len < most_chunks) {
		if (!rs_perf_cursor_next(&scanner->walk->cursor, &record))
			end_walk(scanner);
		else if (record.type < PERF_ATTR)
			add_record(scanner, &record);
		else if (record.type == PERF_FINISHED_ROUND)
			end_round(scanner, &record);
	}
	end_chunk(scanner);
	scanner->walk->passed = latest;
	return scanner->step;
}

RS_SNAPSHOT_KNOWS(sizeof(PerfScanner) + sizeof(Walk) - sizeof(PerfCursor), 184);

static void visit_walk(Walk *walk, const PerfExtent *whole, RsSnapshot *snapshot)
{
	PerfExtent rest = { whole->file, rs_perf_cursor_offset(&walk->cursor), whole->end };

	RS_SNAPSHOT_STRUCT(snapshot, walk, RS_EXCEPT(walk->cursor));
	RS_SNAPSHOT_VALUE(snapshot, rest.start);
	rs_snapshot_expect(snapshot, !walk->cursor.inner.bytes && rest.start >= whole->start &&
					     rest.start <= whole->end);
	if (!rs_snapshot_restores(snapshot)) {
		rs_snapshot_expect(snapshot, walk->ended || !walk->cursor.truncated);
		return;
	}
	walk->cursor.truncated = false;
	walk->cursor.damage = NULL;
	rs_perf_cursor_move(&walk->cursor, &rest, NULL);
}

void rs_perf_scanner_visit(PerfScanner *scanner, RsSnapshot *snapshot)
{
	RS_SNAPSHOT_VALUE(snapshot, scanner->n_chunks);
	RS_SNAPSHOT_VALUE(snapshot, scanner->chunk_cpu);
	rs_snapshot_flag(snapshot, &scanner->seems_in_order);
	RS_SNAPSHOT_ITEMS(snapshot, scanner->cpu_times, scanner->n_cpus);
	for (unsigned int i = 0; i < scanner->n_walks; i++)
		visit_walk(&scanner->walks[i],
			   &g_array_index(scanner->perf->extents, PerfExtent, i), snapshot);
}
