// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <linux/perf_event.h>

#include "base/map.h"
#include "import/common/reorder.h"
#include "import/ftrace/source.h"

enum {
	/* Newer than some copies of the kernel's header. */
	PERF_CALLCHAIN_DEFERRED = 22,
	PERF_KERNEL_TYPES,
	/* Made by perf itself. */
	PERF_ATTR = 64,
	PERF_EVENT_TYPE,
	PERF_TRACING_DATA,
	PERF_BUILD_ID,
	PERF_FINISHED_ROUND,
	PERF_AUXTRACE = 71,
	PERF_THREAD_MAP = 73,
	PERF_CPU_MAP,
	PERF_EVENT_UPDATE = 78,
	PERF_FEATURE = 80,
	PERF_COMPRESSED,
	PERF_COMPRESSED2 = 83,
};

#define PERF_MAP_OF_JIT_CODE 0x4000 /* simpleperf's, among the bits of protection */
#define PERF_OFF_CPU_EVENT "offcpu-time"
#define PERF_COMM_SIZE 16
#define PERF_PIPE_HEADER_SIZE 16
#define PERF_HEADER_SIZE 8 /* of a record */

/* Where the fields of a fixed size lie in a sample, or in the end of another record. */
typedef struct {
	int8_t ip, tid, time, cpu, period; /* negative if it is not there */
	uint8_t size;
} PerfLayout;

typedef struct {
	uint32_t type;
	uint64_t config, period, sample_type, read_format, branch_type, register_mask;
	bool by_frequency, has_sample_id, has_clock;
	bool waits_for_exec; /* as only the events of one command do */
	bool has_switch_records;
	bool is_off_cpu; /* `perf record --off-cpu` made its samples */
	int32_t clock;
	PerfLayout head, tail;
	char *name; /* NULL until the file gives one */
	uint16_t event_type; /* among the source's */
	bool has_format;
	RsArch arch; /* of 64-bit code; a sample says if its own is 32-bit */
} PerfAttr;

typedef struct {
	const RsFile *file;
	uint64_t start, end; /* as claimed: the file may end sooner */
} PerfExtent;

typedef struct {
	RsFtrace *ftrace; /* has the source, and the tracepoints' formats */
	bool swap, big_endian;
	GArray *extents; /* PerfExtent: one, or one for each file of a directory */
	GArray *attrs; /* PerfAttr */
	RsMap attrs_by_id; /* the index, plus one */
	int sample_id_at, other_id_back; /* from the start and the end; negative if there is none */
	PerfLayout common_head; /* size 0 unless all samples have their time and CPU there */
	GPtrArray *event_names; /* in the order of the attrs */
	GHashTable *build_ids; /* a path to an RsBuildId */
	char *arch, *release, *version;
	bool has_formats, has_switch_tracepoint, is_compressed, is_unfinished;
	bool follows_tasks; /* it was recorded without -a or -C */
	bool has_switch_records; /* of those tasks */
	unsigned int n_online; /* CPUs, or 0 if it does not say */
	bool *chosen_cpus; /* for each CPU, if -C left out some that were online; else NULL */
	bool is_android; /* simpleperf wrote it */
	GArray *missing_files; /* of a directory: the N of each data.N, as unsigned int */
	bool knows_date;
	int64_t date_offset;
	uint16_t record_types[PERF_KERNEL_TYPES]; /* the source's type for each */
} Perf;

static inline PerfAttr *perf_attr(const Perf *perf, unsigned int index)
{
	return &g_array_index(perf->attrs, PerfAttr, index);
}

/* cursor.c: the records of an extent, compressed or not. */

typedef struct {
	uint32_t type;
	uint16_t misc;
	const uint8_t *body; /* after the header, until the next record is read */
	size_t size;
	uint64_t trailer; /* where it ends in the file, or 0 if it was unpacked */
	uint64_t trailer_size; /* of the data that follows it there */
} PerfRecord;

typedef struct {
	uint8_t *bytes;
	size_t at, end;
} PerfWindow;

typedef struct {
	PerfExtent extent; /* its start is the next byte to read */
	bool swap, unpacks;
	PerfWindow outer, inner;
	uint8_t *room; /* the outer window's buffer */
	struct ZSTD_DCtx_s *zstd;
	const uint8_t *packed;
	size_t packed_size;
	bool may_hold_more; /* the decompressor filled the window last time */
	bool truncated;
	const char *damage;
} PerfCursor;

PerfCursor rs_perf_cursor_of(const PerfExtent *extent, bool swap, bool unpacks);
void rs_perf_cursor_clear(PerfCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PerfCursor, rs_perf_cursor_clear)

/* Moves to other uncompressed records: those at `bytes`, or if that is NULL those in the file. */
void rs_perf_cursor_move(PerfCursor *cursor, const PerfExtent *extent, uint8_t *bytes);

RS_HOT_INLINE uint64_t rs_perf_cursor_offset(const PerfCursor *cursor)
{
	return cursor->extent.start - (cursor->outer.end - cursor->outer.at);
}

/* False at the end, which `truncated` or `damage` may explain. */
bool rs_perf_cursor_next(PerfCursor *cursor, PerfRecord *record);

/* sample.c: the fields of samples, and the sample_id that ends other records. */

typedef enum {
	PERF_UNTIMED,
	PERF_UNTIMED_SAMPLE,
	PERF_TIMED,
	PERF_MADE_UP, /* synthesized by perf, for what existed before it started */
} PerfTiming;

typedef struct {
	uint64_t time; /* 0 unless it is PERF_TIMED */
	uint32_t cpu; /* RS_NO_CPU if it is not given */
	PerfTiming timing;
} PerfStamp;

typedef struct {
	const PerfAttr *attr;
	int32_t pid, tid;
	PerfStamp stamp;

	/* Of samples alone. The arrays are in the file's byte order. */
	uint64_t ip, period;
	const uint8_t *frames, *raw, *registers, *stack;
	size_t n_frames, raw_size, stack_size;
	uint64_t register_abi;
	bool is_deferred; /* its user frames come in another record, which has this cookie */
	uint64_t cookie;
	/* Where its chain starts, or would; where its user registers and stack start and end. */
	const uint8_t *chain, *user_state, *rest;
} PerfFields;

/* Finds the offsets of the fields, once the attrs are known. */
void rs_perf_lay_out(Perf *perf);

/* False if the record is too short for them. `attr` is NULL for a sample of an unknown event. */
bool rs_perf_read_sample(const Perf *perf, const PerfRecord *record, PerfFields *fields);

/* Also subtracts the sample_id from the record's size. */
bool rs_perf_read_sample_id(const Perf *perf, PerfRecord *record, PerfFields *fields);

/* A record that cannot be read has neither time nor CPU. */
PerfStamp rs_perf_read_stamp(const Perf *perf, const PerfRecord *record);

RS_HOT_INLINE bool perf_stamp_is_possible(const PerfStamp *stamp, unsigned int n_cpus)
{
	return (stamp->cpu < n_cpus || stamp->cpu == RS_NO_CPU) && stamp->time < RS_MAX_TIME;
}

/* How far a walk in the order of one file has come. */
typedef struct {
	int64_t reached; /* the last record's time */
	int64_t latest; /* of all times so far */
	int64_t promised; /* by the round markers: nothing earlier is still to come */
} PerfProgress;

/* Returns the record's time. An untimed record gets the last time; a synthesized one is first. */
RS_HOT_INLINE int64_t perf_progress_advance(PerfProgress *progress, const PerfStamp *stamp)
{
	if (G_LIKELY(stamp->timing == PERF_TIMED))
		progress->reached = (int64_t)stamp->time;
	else if (stamp->timing == PERF_MADE_UP)
		return RS_BEFORE_ALL_TIME;
	else if (stamp->timing == PERF_UNTIMED_SAMPLE)
		progress->reached = MAX(progress->reached, 0);
	progress->latest = MAX(progress->latest, progress->reached);
	return progress->reached;
}

RsArch rs_perf_find_arch(const Perf *perf, const PerfAttr *attr);

/* The size of the RsSample that the next function writes. */
size_t rs_perf_sample_size(const PerfFields *fields);
void rs_perf_build_sample(const Perf *perf, const PerfFields *fields, uint16_t misc,
			  RsSample *sample);

/* features.c: what the header, or a pipe's header records, say about the recording. */

bool rs_perf_add_attr(Perf *perf, RsReader *attr, RsReader *ids, GError **error);
void rs_perf_read_feature(Perf *perf, uint64_t id, RsReader *feature);
void rs_perf_read_tracing_data(Perf *perf, RsReader *data);
bool rs_perf_read_header_record(Perf *perf, const RsFile *file, const PerfRecord *record,
				GError **error);

/* Returns perf's usual name for an attr that the file does not name, for g_free(). */
char *rs_perf_usual_name(const PerfAttr *attr);

/* target.c: finds which tasks and CPUs were recorded, once the attrs are laid out. */

void rs_perf_find_target(Perf *perf);

/* simpleperf.c: Android's additions. Give it every record, and then its features. */

#define PERF_FIRST_ANDROID_FEATURE 128

typedef struct PerfAndroid PerfAndroid;

PerfAndroid *rs_perf_android_new(Perf *perf);
void rs_perf_android_read_record(PerfAndroid *android, const RsFile *file,
				 const PerfRecord *record);
void rs_perf_android_read_feature(PerfAndroid *android, uint64_t id, RsReader *feature);

/* Also frees it. */
void rs_perf_android_finish(PerfAndroid *android);

/* deferred_callchain.c: holds samples back until their user frames come. */

typedef struct PerfDeferred PerfDeferred;

PerfDeferred *rs_perf_deferred_new(RsPool *pool, RsReorder *reorder);

/* Takes the sample. */
void rs_perf_deferred_add_sample(PerfDeferred *deferred, const RsEvent *event, uint64_t cookie,
				 RsSample *sample);
void rs_perf_deferred_add_chain(PerfDeferred *deferred, int32_t tid, RsReader *body);

bool rs_perf_deferred_holds_any(const PerfDeferred *deferred);

/* Sends on what is held, with the kernel's frames alone. */
void rs_perf_deferred_give_up(PerfDeferred *deferred);

/* stream.c */

typedef struct {
	RsStream stream;
	const Perf *perf;
} PerfStream;

extern const RsStreamClass rs_perf_stream_class, rs_compressed_perf_stream_class;

/* trim.c */
bool rs_trim_perf(RsTrimmer *trimmer, const RsStream *base);
