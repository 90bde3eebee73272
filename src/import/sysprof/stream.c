// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/sysprof/sysprof.h"

#include "import/common/reorder.h"
#include "import/sysprof/decode.h"

typedef struct {
	RsSyscapDecoder decoder;
	RsFrameWalk walk; /* of the current run */
	unsigned int next_run;
	size_t block_size;
	uint64_t used; /* since the last block */
} Reader;

static bool read_frame(void *data)
{
	Reader *reader = data;
	const GArray *runs = reader->decoder.index->runs;
	const RsSyscapRun *run;
	RsFrameView frame;

	if (rs_frame_walk_next(&reader->walk, &frame)) {
		if (rs_frame_is_timed(frame.head.type))
			rs_reorder_note_time(reader->decoder.reorder, frame.head.time);
		rs_syscap_decode(&reader->decoder, &frame);
		reader->used += frame.head.size;
		return true;
	}
	if (reader->next_run == runs->len)
		return false;
	run = &g_array_index(runs, RsSyscapRun, reader->next_run++);
	reader->walk.at = run->offset;
	reader->walk.end = run->end;
	rs_reorder_settle(reader->decoder.reorder, run->earliest - 1);
	return true;
}

static void *open_reader(const RsStream *stream, const RsStreamOptions *options,
			 RsStreamStats *stats)
{
	const RsSyscapIndex *index = stream->buffer->source->importer_data;
	Reader *reader = g_new0(Reader, 1);

	reader->decoder = (RsSyscapDecoder){ index, stream, options->kinds,
					     rs_reorder_new(stats, read_frame, reader), stats };
	reader->walk = (RsFrameWalk){ .file = index->file, .swap = index->swap };
	reader->block_size = options->block_size;
	stats->first_time = index->first_time;
	stats->last_time = index->last_time;
	stats->damaged_places = index->flaws.damaged_places;
	stats->first_damage = index->flaws.first_damage;
	stats->truncated = index->flaws.truncated;
	return reader;
}

static void fill_block(void *data, RsBlock *block, G_GNUC_UNUSED RsWorkspace *workspace)
{
	Reader *reader = data;

	reader->used = 0;
	rs_reorder_fill(reader->decoder.reorder, block, reader->block_size);
	block->stored_size = reader->used;
	/* The file has shrunk since it was indexed. */
	reader->decoder.stats->truncated |= reader->walk.stats.truncated;
}

static void close_reader(void *data)
{
	Reader *reader = data;

	rs_frame_walk_clear(&reader->walk);
	rs_reorder_free(reader->decoder.reorder);
	g_free(reader);
}

const RsStreamClass rs_syscap_stream_class = { open_reader, fill_block, close_reader, NULL };
