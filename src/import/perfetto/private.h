// SPDX-License-Identifier: GPL-2.0-or-later
/* What opening a Perfetto trace learns. The streams only read it. */
#pragma once

#include "import/perfetto/layouts.h"
#include "import/perfetto/packets.h"
#include "import/perfetto/proto.h"

/* For bundles, symbols, tracks and interned data together. */
#define RS_MAX_PERFETTO_INDEX (512 << 20)

/* `export` fills unknown time with a made-up thread, whose tid is this plus the CPU. */
#define RS_FIRST_MADE_UP_TID 10000000

typedef struct {
	int64_t first_time, last_time;
	uint64_t offset; /* in the store */
	uint32_t size;
	uint32_t symbols_at, n_symbols; /* its table, among the trace's `symbols` */
} RsBundle;

/* Where one stream's events lie. */
typedef struct {
	GArray *bundles; /* RsBundle; in the end, by their first times */
	GArray *gaps; /* RsWindow; in the end, by their starts */
	int64_t first_time, last_time;
	uint64_t size;
	uint64_t kernel_gaps, uncounted_gaps; /* only an export tells the second apart */
	int64_t lost_events; /* in those, or 0 if that is unknown */
	uint64_t drops_seen, damage_seen; /* the sequence's and the trace's, at its last bundle */
	bool awaits_gap, skipped_bundle; /* since its last bundle that could be used */
} RsLane;

/* The bundles of one recorder of ftrace, which a sequence of packets holds. */
typedef struct {
	uint64_t id;
	GPtrArray *lanes; /* by CPU; some are NULL */
	uint32_t symbols_at, n_symbols;
	uint64_t damage_seen;
	bool marks_ends; /* its bundles say where the ones before them ended */
} RsFtraceSequence;

/* An arming whose timer was not seen to expire on the CPU that armed it. */
typedef struct {
	int64_t time, soft;
	int64_t until; /* its bundle's next event of that timer, by which it was over */
	uint16_t cpu;
} RsStray;

typedef struct {
	RsPool *pool;
	RsSource *source;
	RsPacketStore store;
	uint64_t packets_end; /* in the store; converted events follow */
	RsLayouts layouts;
	RsWindow extent; /* of the ftrace events */
	GArray *symbols; /* uint64_t: tables from an index to an address, or to 0 */
	uint64_t sleeper_function; /* the address of hrtimer_wakeup(), or 0 */
	GArray *doubts; /* RsWindow: when any task's timer may have been cancelled */
	GArray *strays; /* RsStray; in the end, by time */
	bool has_part[RS_N_PARTS];
	bool has_compact;
	bool is_export; /* Ringside wrote it */
	uint64_t *
		counted; /* for each type: packets that yield no event. The first stream has them */
} RsPerfetto;

typedef struct {
	uint64_t gaps;
	int64_t lost;
	bool has_samples; /* or calls of its idle task */
} RsSampledCpu;

typedef struct {
	RsStream stream;
	const RsPerfetto *trace;
	const RsLane *lane;
	uint64_t sequence;
	bool is_first;
	const GArray *sampled_cpus; /* of the shared stream */
} RsPerfettoStream;

/* stream.c has one for each CPU's ftrace events, and user_stream.c one for all other events. */
extern const RsStreamClass rs_perfetto_ftrace_class, rs_perfetto_user_class;

/* Puts what the index knows of a stream into its statistics. */
void rs_perfetto_begin_stats(const RsPerfettoStream *stream, RsStreamStats *stats);

static inline bool rs_is_valid_time(uint64_t time)
{
	return time < (uint64_t)RS_MAX_TIME;
}

/* Older versions of Perfetto wrote real addresses. An index is far smaller than any of those. */
static inline bool rs_is_pointer_index(uint64_t value)
{
	return value < 1U << 24;
}
