// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/chunk_queue.h"
#include "import/perf/fast_path.h"

#define LARGEST_PIECE (64 << 10)
#define SMALLEST_PIECE (4 << 10)
#define PIECES_BUDGET (2 << 20) /* for one piece of each CPU, which are held together */

/* One call ends after this much input, decompressed data, or chunks. */
#define STEP_SIZE (2 << 20)
#define STEP_UNPACKED (256 << 10)
#define STEP_PIECES 1024
/* A directory's files share these limits between them. */
#define TURN_UNPACKED (4 << 20)
#define TURN_PIECES 32768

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

struct PerfScout {
	const Perf *perf;
	size_t piece_size;
	unsigned int n_cpus;
	int64_t *cpu_times; /* of each CPU's last sample or switch */
	uint64_t n_pieces;
	Walk *walks, *walk;
	unsigned int n_walks;
	bool seems_in_order; /* each file by itself, but for a CPU's own small steps back */
	int64_t likely;

	PerfPiece *piece; /* being cut, or NULL */
	uint32_t piece_cpu; /* of its first record */
	bool has_one_cpu;
	bool is_unpacked;
	RsScratch unpacked;

	GPtrArray *step; /* the pieces of this call */
	uint64_t step_size, step_unpacked;
};

void rs_perf_piece_free(void *piece)
{
	g_free(((PerfPiece *)piece)->unpacked);
	g_free(piece);
}

PerfScout *rs_perf_scout_new(const Perf *perf)
{
	PerfScout *scout = g_new0(PerfScout, 1);

	scout->perf = perf;
	scout->n_cpus = perf->ftrace->source->n_cpus;
	scout->piece_size =
		CLAMP(PIECES_BUDGET / MAX(scout->n_cpus, 1), SMALLEST_PIECE, LARGEST_PIECE);
	scout->cpu_times = g_new(int64_t, scout->n_cpus);
	for (unsigned int cpu = 0; cpu < scout->n_cpus; cpu++)
		scout->cpu_times[cpu] = RS_BEFORE_ALL_TIME;
	scout->n_walks = perf->extents->len;
	/* A directory has no rounds, and simpleperf sorts its records instead. */
	scout->seems_in_order = scout->n_walks > 1 || perf->is_android;
	scout->walks = g_new(Walk, scout->n_walks);
	for (unsigned int i = 0; i < scout->n_walks; i++) {
		const PerfExtent *extent = &g_array_index(perf->extents, PerfExtent, i);
		const int64_t none = RS_BEFORE_ALL_TIME;

		scout->walks[i] = (Walk){ .accounted = extent->start,
					  .progress = { none, none, none },
					  .latest_at_last_round = none,
					  .passed = none };
		rs_perf_cursor_init(&scout->walks[i].cursor, extent, perf->swap, true);
	}
	return scout;
}

void rs_perf_scout_free(PerfScout *scout)
{
	for (unsigned int i = 0; i < scout->n_walks; i++)
		rs_perf_cursor_clear(&scout->walks[i].cursor);
	g_free(scout->walks);
	g_free(scout->unpacked.bytes);
	g_free(scout->cpu_times);
	g_free(scout);
}

static void end_piece(PerfScout *scout)
{
	PerfPiece *piece = g_steal_pointer(&scout->piece);
	uint64_t offset = rs_perf_cursor_offset(&scout->walk->cursor);

	if (!piece)
		return;
	if (scout->is_unpacked) {
		piece->unpacked = g_memdup2(scout->unpacked.bytes, perf_piece_size(piece));
		scout->step_unpacked += perf_piece_size(piece);
	}
	piece->stored_size = offset - scout->walk->accounted;
	scout->walk->accounted = offset;
	scout->step_size += piece->stored_size;
	g_ptr_array_add(scout->step, piece);
}

static PerfPiece *begin_piece(PerfScout *scout, int64_t earliest, uint64_t offset, bool is_unpacked)
{
	end_piece(scout);
	scout->is_unpacked = is_unpacked;
	scout->piece = g_new(PerfPiece, 1);
	*scout->piece =
		(PerfPiece){ .earliest = earliest,
			     .rank = scout->n_pieces++,
			     .before = scout->walk->progress,
			     .likely = scout->likely,
			     .extent = { scout->walk->cursor.extent.file, offset, offset } };
	return scout->piece;
}

/* Whether the record lies right after the piece's others, in the file or among the unpacked. */
static bool adjoins(const PerfScout *scout, const PerfRecord *record)
{
	return scout->piece && scout->is_unpacked == !record->trailer &&
	       (scout->is_unpacked ||
		scout->piece->extent.end + PERF_HEADER_SIZE + record->size == record->trailer);
}

/* A chunk that can overtake earlier ones holds one CPU only, or it would reorder the others. */
static bool fits(const PerfScout *scout, int64_t earliest, uint32_t cpu)
{
	const PerfPiece *piece = scout->piece;
	bool is_same_cpu = cpu == scout->piece_cpu;

	if (perf_piece_size(piece) >= scout->piece_size)
		return false;
	/* perf record --overwrite writes each CPU's records backwards. */
	if (earliest < piece->earliest)
		return is_same_cpu && scout->has_one_cpu;
	return is_same_cpu || piece->earliest >= piece->before.latest;
}

static void add_plain_samples(PerfScout *scout, const PerfPlace *after)
{
	size_t used = perf_piece_size(scout->piece);
	PerfStretch stretch;

	if (!perf_stretch_begin(&stretch, scout->perf, &scout->walk->cursor, after))
		return;
	for (; used < scout->piece_size && perf_stretch_has_next(&stretch);
	     used += stretch.next_size)
		perf_stretch_pass(&stretch);
	scout->piece->extent.end +=
		perf_stretch_end(&stretch, &scout->walk->cursor, &scout->walk->progress);
	if (after->cpu != RS_NO_CPU)
		scout->cpu_times[after->cpu] = scout->walk->progress.reached;
}

static void note_order(PerfScout *scout, const PerfPlace *place)
{
	Walk *walk = scout->walk;

	if ((int64_t)place->time < walk->passed ||
	    ((int64_t)place->time < walk->progress.reached &&
	     (place->cpu != walk->cpu || place->cpu == RS_NO_CPU)))
		scout->seems_in_order = false;
	walk->cpu = place->cpu;
}

static void add_record(PerfScout *scout, const PerfRecord *record)
{
	size_t size = PERF_HEADER_SIZE + record->size;
	PerfProgress after = scout->walk->progress;
	PerfPlace place = rs_perf_read_place(scout->perf, record);
	bool is_possible = perf_place_is_possible(&place, scout->n_cpus);
	int64_t earliest = is_possible ? perf_progress_advance(&after, &place) : after.reached;
	/* A record that does not say where it belongs stays with its neighbours. */
	uint32_t cpu = is_possible && place.timing != PERF_UNTIMED ? place.cpu : scout->piece_cpu;

	if (is_possible && place.cpu != RS_NO_CPU) {
		/* The gap of a LOST record began at the CPU's last record. */
		if (record->type == PERF_LOST)
			earliest = MIN(earliest, scout->cpu_times[place.cpu]);
		else if (record->type == PERF_SAMPLE || record->type == PERF_SWITCH ||
			 record->type == PERF_SWITCH_CPU_WIDE)
			scout->cpu_times[place.cpu] = earliest;
	}
	if (!adjoins(scout, record) || !fits(scout, earliest, cpu)) {
		begin_piece(scout, earliest, record->trailer ? record->trailer - size : 0,
			    !record->trailer);
		scout->piece_cpu = cpu;
		scout->has_one_cpu = cpu != RS_NO_CPU;
	}
	scout->has_one_cpu &= cpu == scout->piece_cpu;
	scout->piece->earliest = MIN(scout->piece->earliest, earliest);
	if (is_possible && place.timing == PERF_TIMED)
		note_order(scout, &place);
	if (scout->is_unpacked) {
		size_t used = perf_piece_size(scout->piece);

		memcpy((uint8_t *)rs_scratch_reserve(&scout->unpacked, used + size) + used,
		       record->body - PERF_HEADER_SIZE, size);
	}
	scout->piece->extent.end += size;
	scout->walk->progress = after;
	if (is_possible && record->type == PERF_SAMPLE)
		add_plain_samples(scout, &place);
}

static void end_round(PerfScout *scout, const PerfRecord *record)
{
	/* Records cross a round's marker, so only the round before it is known to be complete. */
	if (scout->n_walks == 1)
		scout->walk->progress.promised = scout->walk->latest_at_last_round;
	scout->walk->latest_at_last_round = scout->walk->progress.latest;
	if (!scout->is_unpacked && adjoins(scout, record))
		scout->piece->extent.end = record->trailer;
}

static void end_walk(PerfScout *scout)
{
	Walk *walk = scout->walk;
	PerfPiece *last = begin_piece(scout, walk->progress.latest, 0, false);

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
static bool choose_walk(PerfScout *scout)
{
	scout->walk = NULL;
	for (Walk *walk = scout->walks; walk < scout->walks + scout->n_walks; walk++)
		if (!walk->ended && (!scout->walk || is_behind(walk, scout->walk)))
			scout->walk = walk;
	if (!scout->walk)
		return false;
	scout->likely = scout->seems_in_order ? scout->walk->passed : RS_BEFORE_ALL_TIME;
	return true;
}

GPtrArray *rs_perf_scout_next(PerfScout *scout)
{
	unsigned int most_pieces = CLAMP(TURN_PIECES / scout->n_walks, 1, STEP_PIECES);
	unsigned int most_unpacked = CLAMP(TURN_UNPACKED / scout->n_walks, 1, STEP_UNPACKED);
	PerfRecord record;
	int64_t latest;

	if (!choose_walk(scout))
		return NULL;
	latest = scout->walk->progress.latest;
	scout->step = g_ptr_array_new_with_free_func(rs_perf_piece_free);
	scout->step_size = scout->step_unpacked = 0;
	while (!scout->walk->ended && scout->step_size < STEP_SIZE &&
	       scout->step_unpacked < most_unpacked && scout->step->len < most_pieces) {
		if (!rs_perf_cursor_next(&scout->walk->cursor, &record))
			end_walk(scout);
		else if (record.type < PERF_ATTR)
			add_record(scout, &record);
		else if (record.type == PERF_FINISHED_ROUND)
			end_round(scout, &record);
	}
	end_piece(scout);
	scout->walk->passed = latest;
	return scout->step;
}
