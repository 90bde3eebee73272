// SPDX-License-Identifier: GPL-2.0-or-later
/* What is needed only while a trace is being opened, and the functions that take its packets. */
#pragma once

#include "import/perfetto/bundle_events.h"
#include "import/perfetto/clocks.h"

/* One writer's packets. They are in order, and later ones refer to earlier ones. */
typedef struct {
	RsFtraceSequence *ftrace; /* or NULL */
	uint64_t drops; /* places where Perfetto's own buffer lost some of them */
	bool lacks_start; /* or the version is too old to say */
	struct RsSequenceState *state; /* sequences.c */
} RsSequence;

typedef struct {
	int64_t time;
	uint64_t timer;
} RsCancelled;

typedef struct {
	RsStray stray;
	bool is_pending; /* it has not expired in its bundle */
	bool takes_over; /* it follows the cancel of an arming that the bundle does not hold */
} RsArming;

/* The kernel's count of a CPU's overwritten events. */
typedef struct {
	uint64_t at_start, at_end;
} RsOverruns;

typedef struct {
	RsPerfetto *trace;
	RsCapture *capture;
	RsPool *pool; /* freed once the trace is open */
	size_t size; /* of what the input has made us keep */
	GHashTable *sequences;
	GPtrArray *ftrace; /* RsFtraceSequence */
	RsClocks clocks;
	RsContent scratch;
	unsigned int n_cpus, kernel_version;
	bool is_32_bit;

	RsMap marker_writers; /* the tids that wrote to trace_marker */
	RsMap outer_tids; /* from a pid, and a tid in its namespace */
	RsMap track_ids; /* by uuid */
	GArray *tracks;
	RsMap late_names; /* from a module and an address to an id in `texts` */
	RsNames *texts;
	RsMap packet_ids; /* by field */
	GArray *packet_counts; /* RsPacketCount */
	bool has_track_events, has_samples, has_compact_switches;
	bool has_wake_flags, has_bare_wakes; /* with the kernel's flags, and without */
	bool has_stream;

	GArray *cancels; /* RsCancelled, in the bundle at hand */
	RsMap kernel_timers; /* the indexes in it that no task can be waiting for */
	GArray *armings; /* RsArming, in it */
	RsMap last_armings; /* from an index to a place there, plus one */

	GArray *overruns; /* by CPU */
	int64_t started; /* when the session began, or 0 */
	bool has_config, has_end_stats, keeps_earlier_events;
	bool was_overwritten, was_full; /* any of Perfetto's own buffers */
	uint64_t dropped_places, unparsed_bundles, foreign_packets;
	uint64_t damaged_places;
	const char *first_damage;
	bool is_cut;
} RsIndex;

typedef struct {
	uint32_t kind;
	uint64_t count;
} RsPacketCount;

static inline void rs_index_note_damage(RsIndex *index, const char *what)
{
	if (!index->damaged_places++)
		index->first_damage = what;
}

/* Accounts for memory, and says whether it is within RS_MAX_PERFETTO_INDEX. */
static inline bool rs_index_spend(RsIndex *index, uint64_t size)
{
	index->size =
		(size_t)MIN(index->size + MIN(size, RS_MAX_PERFETTO_INDEX), RS_MAX_PERFETTO_INDEX);
	return index->size < RS_MAX_PERFETTO_INDEX;
}

/* index.c */
void rs_index_init(RsIndex *index, RsPerfetto *trace, RsCapture *capture, RsPool *pool);
bool rs_index_read(RsIndex *index, const RsCancel *cancel, GError **error);
RsSequence *rs_index_sequence(RsIndex *index, const RsPacket *packet);

/* Fails if the user has cancelled, or the limit on memory is reached. */
bool rs_index_may_go_on(const RsIndex *index, const RsCancel *cancel, GError **error);

/* bundles.c */
RsLane *rs_lane_new(RsPool *pool);
void rs_lane_add_bundle(RsLane *lane, const RsBundle *bundle, RsWindow times);
void rs_lane_sort(RsLane *lane);
RsLane *rs_index_lane(RsIndex *index, RsFtraceSequence *ftrace, unsigned int cpu);
void rs_index_take_listed(RsIndex *index, RsSequence *sequence, const RsPacket *packet,
			  unsigned int cpu, const RsBundle *bundle, RsWindow times);
void rs_index_take_bundle(RsIndex *index, RsSequence *sequence, const RsPacket *packet);

/* strays.c. Takes the hrtimer events of a bundle from cancels.c. */
void rs_strays_take(RsIndex *index, const RsLayout *layout, const uint8_t *record, int64_t time);
void rs_strays_end_bundle(RsIndex *index, uint16_t cpu);
void rs_strays_finish(RsIndex *index);

/* export_notes.c. If the packet lists those that follow, from `start` on, the walk skips them. */
bool rs_export_skip_contents(const RsIndex *index, RsPacketWalk *walk, const RsPacket *packet);
void rs_export_take_contents(RsIndex *index, const RsPacket *packet, uint64_t start);

/* cancels.c. Takes each hrtimer event of a bundle, and finishes once the gaps are known. */
void rs_cancels_take(RsIndex *index, const RsLayout *layout, const RsPlainEvent *event);
void rs_cancels_end_bundle(RsIndex *index);
void rs_cancels_finish(RsIndex *index);

/* kernel_symbols.c */
void rs_index_take_symbols(RsIndex *index, RsFtraceSequence *ftrace, const RsPacket *packet);

/* losses.c */
void rs_index_take_ftrace_stats(RsIndex *index, RsWire stats);
void rs_index_take_trace_stats(RsIndex *index, RsWire stats);

/* Adds the gaps at the ends of the lanes, and the notes on all that is missing. */
void rs_index_settle_losses(RsIndex *index);

/* system.c */
void rs_index_take_system_info(RsIndex *index, RsWire info);
void rs_index_take_process_tree(RsIndex *index, RsWire tree);
void rs_index_name_task(RsIndex *index, int32_t tid, int32_t pid, RsWire name);

/* The kernel's tid for one that a process wrote, which may be its namespace's. Or RS_NO_TID. */
int32_t rs_index_outer_tid(const RsIndex *index, int32_t writer, int32_t pid, int32_t tid);
