// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stream is one sequence of events in time order, usually one CPU of one ring buffer. It is read
 * a block at a time, by one thread at a time, and can be read again from its start. Some streams
 * can also be read again from the start of any block.
 */
#pragma once

#include "base/inflate.h"
#include "base/snapshot.h"
#include "model/event.h"

#define RS_BEFORE_ALL_TIME INT64_MIN
#define RS_AFTER_ALL_TIME INT64_MAX

typedef struct RsBuffer RsBuffer;
typedef struct RsStream RsStream;

typedef enum {
	RS_DECODER_AUTO, /* our own page decoder for the host's layout, else kbuffer */
	RS_DECODER_WALK,
	RS_DECODER_KBUFFER,
} RsDecoder;

/* Memory that is reused from block to block, so that reading allocates only at first. */
typedef struct {
	uint8_t *bytes;
	size_t capacity;
} RsScratch;

void rs_scratch_grow(RsScratch *scratch, size_t size);

/* Keeps the content, and returns the memory. */
static inline void *rs_scratch_reserve(RsScratch *scratch, size_t size)
{
	if (G_UNLIKELY(size > scratch->capacity))
		rs_scratch_grow(scratch, size);
	return scratch->bytes;
}

typedef struct {
	RsScratch data; /* what the payloads point into */
	RsScratch storage; /* `count` events, then one RS_EVENT_BLOCK_END at `last_time` */
	size_t count;
	int64_t first_time; /* of the stream's first record, or RS_AFTER_ALL_TIME so far */
	int64_t last_time; /* of its latest record, subscribed or not, or RS_BEFORE_ALL_TIME */
	uint64_t stored_size; /* the input that this block used up */
	int64_t step_back; /* the stream's `longest_step_back` so far, from the decode pool */
	bool is_last;
	GByteArray *place; /* a snapshot of the reader before this block, if the read keeps those */
} RsBlock;

static inline RsEvent *rs_block_events(const RsBlock *block)
{
	return (RsEvent *)(void *)block->storage.bytes;
}

void rs_block_clear(RsBlock *block);

/* A decoding thread's buffers, used for whichever stream it is working on. */
typedef struct {
	RsInflater inflater;
	RsScratch packed, records;
} RsWorkspace;

void rs_workspace_clear(RsWorkspace *workspace);

#define RS_CPU_IS_TRIMMED \
	"the kernel gave out events that the file lacks, so the CPU is unknown before its " \
	"first record"

/* What reading a stream found. It is complete after the last block. */
typedef struct {
	uint64_t *type_counts; /* for each of the source's types */
	uint32_t
		*shortest; /* NULL, or for each type: its shortest record's size, or 0 if unknown */
	uint64_t records, unknown_records;
	uint64_t samples;
	uint64_t throttles; /* times that the kernel paused the sampling */
	uint64_t foreign_tids; /* records that give their task two different ids */
	uint64_t late_records; /* too far out of order to be put right */
	int64_t first_time, last_time; /* valid if there are records */
	uint64_t gaps; /* places where the kernel lost events */
	uint64_t uncounted_gaps; /* those where it did not say how many */
	int64_t lost_events;
	bool gaps_are_guessed; /* the gaps mark every place where events may have been lost */
	int64_t trimmed_events; /* the kernel delivered them, but the input lacks them */
	uint64_t steps_back; /* times that the clock went backwards */
	int64_t longest_step_back; /* the most that a record lies before an earlier one */
	uint64_t damaged_places;
	const char *first_damage; /* static text */
	bool truncated;
	/* Another read may get its events in another order, so no checkpoint holds. */
	bool order_may_vary;
	/* On a CPU that never switches, only its records show who ran. */
	bool has_writer, has_many_writers;
	int32_t writer; /* the tid in its first record */
} RsStreamStats;

void rs_stats_visit(RsStreamStats *stats, unsigned int n_types, RsSnapshot *snapshot);

RS_HOT_INLINE void rs_stats_note_writer(RsStreamStats *stats, int32_t tid)
{
	if (G_UNLIKELY(!stats->has_writer))
		stats->writer = tid;
	stats->has_writer = true;
	stats->has_many_writers |= tid != stats->writer;
}

RS_HOT_INLINE void rs_stats_note_size(RsStreamStats *stats, unsigned int type, uint32_t size)
{
	if (stats->shortest && G_UNLIKELY(size < stats->shortest[type] || !stats->shortest[type]))
		stats->shortest[type] = size;
}

/* The kernel lost `count` events in one place, or an unknown number if that is 0. */
static inline void rs_stats_note_loss(RsStreamStats *stats, uint64_t count)
{
	stats->gaps++;
	stats->uncounted_gaps += !count;
	rs_accumulate(&stats->lost_events, (int64_t)MIN(count, INT64_MAX));
}

static inline void rs_stats_note_damage(RsStreamStats *stats, const char *what)
{
	if (!stats->damaged_places++)
		stats->first_damage = what;
}

typedef struct {
	RsKindSet kinds;
	RsDecoder decoder;
	size_t block_size; /* roughly how much input a block should hold */
	size_t largest_block; /* no input may make a block much larger than this */
	/* NULL, or per type: the least record size if it is wanted as RS_EVENT_PICKED, else 0. */
	const uint32_t *picked;
	bool has_spare_thread; /* there are more jobs than streams */
} RsStreamOptions;

typedef struct {
	/* The statistics of a shared stream are followed by those of each of its CPUs. */
	void *(*open)(const RsStream *stream, const RsStreamOptions *options, RsStreamStats *stats);
	/* Fills all of the block but its end marker. Bad input is loss, never an error. */
	void (*fill)(void *reader, RsBlock *block, RsWorkspace *workspace);
	void (*close)(void *reader);
	/*
	 * Saves its place between two blocks, with its statistics, or restores a later one. May be
	 * NULL. With it, blocks and places must not depend on which records are wanted. It must
	 * also yield RS_EVENT_WRITER, and keep `shortest` and `longest_step_back`. A stream that
	 * never steps back may cut its blocks as it likes, and save any earlier place from which
	 * the rest follows: the merge passes over what comes again.
	 */
	void (*visit)(void *reader, RsSnapshot *snapshot);
} RsStreamClass;

/* An importer puts this at the start of its own struct, which g_free() releases. */
struct RsStream {
	const RsStreamClass *class; /* NULL if its events come through a shared stream */
	const RsBuffer *buffer;
	uint16_t index; /* in the capture */
	uint16_t cpu; /* RS_NO_CPU for a shared stream */
	uint64_t stored_size;
	/* This CPU of a shared stream has no records. Its size cannot show that. */
	bool is_empty;
	bool is_untraced; /* the recorder was told to leave it out */
};
