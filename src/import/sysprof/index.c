// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/sysprof/index.h"

#include "base/fail.h"

#define RUN_SIZE (64 << 10)

static char *copy_text(RsStringView text)
{
	return g_strndup(text.start, text.length);
}

static void take_jit_map(RsSyscapIndex *index, const RsFrameView *frame)
{
	uint64_t left = RS_BODY_NUMBER(frame, RsFrameJitMap, n_names);

	for (size_t at = sizeof(RsFrameJitMap); left && at + 8 < frame->body_size; left--) {
		uint64_t address = rs_load64(frame->body + at, frame->swap);
		RsStringView name = rs_frame_tail(frame, at + 8);

		g_hash_table_replace(index->jit_names, g_memdup2(&address, sizeof(address)),
				     copy_text(name));
		at += 8 + name.length + 1;
	}
}

static void take_counters(RsSyscapIndex *index, const RsFrameView *frame)
{
	for (size_t i = 0; i < RS_BODY_NUMBER(frame, RsFrameList, n_items); i++) {
		RsFrameCounter *counter = g_memdup2(
			frame->body + sizeof(RsFrameList) + i * sizeof(*counter), sizeof(*counter));
		unsigned int low = frame->swap != RS_HOST_IS_BIG ? 2 : 0;
		unsigned int id = counter->id[low] | (unsigned int)counter->id[1] << 8 |
				  (unsigned int)counter->id[2 - low] << 16;

		g_hash_table_replace(index->counters, GUINT_TO_POINTER(id), counter);
	}
}

static void take_chunk(RsSyscapIndex *index, const RsFrameView *frame)
{
	g_autofree char *path = copy_text(RS_TEXT_AT(frame->body, RsFrameFileChunk, path));
	RsSyscapFile *file = g_hash_table_lookup(index->files_by_path, path);
	RsSyscapChunk chunk = { frame->offset + sizeof(RsFrame) + sizeof(RsFrameFileChunk),
				(uint32_t)RS_BODY_NUMBER(frame, RsFrameFileChunk, size) };

	if (!file || file->is_whole) {
		file = RS_POOL_NEW(index->pool, RsSyscapFile, 1);
		file->path = rs_pool_add(index->pool, g_steal_pointer(&path), g_free);
		file->chunks = RS_POOL_ARRAY(index->pool, RsSyscapChunk);
		g_ptr_array_add(index->files, file);
		g_hash_table_replace(index->files_by_path, file->path, file);
	}
	g_array_append_val(file->chunks, chunk);
	file->size += chunk.size;
	file->is_whole = RS_BODY_NUMBER(frame, RsFrameFileChunk, flags) &
			 RS_LAST_CHUNK(frame->swap != RS_HOST_IS_BIG);
}

static void add_to_runs(RsSyscapIndex *index, const RsFrameView *frame)
{
	RsSyscapRun *run = index->runs->len ?
				   &g_array_index(index->runs, RsSyscapRun, index->runs->len - 1) :
				   NULL;
	RsSyscapRun own = { frame->offset, frame->offset + frame->head.size, frame->head.time };
	int64_t end = frame->head.time;
	unsigned int cpu;

	/* No run holds damage, so reading it again finds the same frames. */
	if (run && run->end == own.offset && run->end - run->offset < RUN_SIZE) {
		run->end = own.end;
		run->earliest = MIN(run->earliest, own.earliest);
	} else {
		g_array_append_val(index->runs, own);
	}
	index->n_cpus = MAX(index->n_cpus, (unsigned int)(frame->head.cpu + 1));
	if (rs_frame_is_slice(frame, &cpu))
		index->n_cpus = MAX(index->n_cpus, cpu + 1);
	if (!rs_frame_is_timed(frame->head.type))
		return;
	if (frame->head.type == RS_FRAME_MARK)
		end += MAX((int64_t)RS_BODY_NUMBER(frame, RsFrameMark, duration), 0);
	index->first_time = MIN(index->first_time, frame->head.time);
	index->last_time = MAX(index->last_time, end);
}

static void take_frame(RsSyscapIndex *index, const RsFrameView *frame)
{
	add_to_runs(index, frame);
	if (frame->head.type == RS_FRAME_JIT_MAP)
		take_jit_map(index, frame);
	else if (frame->head.type == RS_FRAME_COUNTER_DEFINITION)
		take_counters(index, frame);
	else if (frame->head.type == RS_FRAME_FILE_CHUNK)
		take_chunk(index, frame);
	else if (frame->head.type == RS_FRAME_METADATA)
		g_hash_table_replace(index->metadata,
				     copy_text(RS_TEXT_AT(frame->body, RsFrameMetadata, id)),
				     copy_text(rs_frame_tail(frame, sizeof(RsFrameMetadata))));
}

RS_DEFINE_ORDER(compare_runs, RsSyscapRun, earliest)

static bool read_header(const RsFile *file, bool *swap, GError **error)
{
	RsSyscapHeader header;

	if (rs_file_read(file, 0, &header, sizeof(header)) < sizeof(header))
		return rs_fail(error, RS_ERROR_INPUT, "%s: cut short in its header", file->path);
	if (header.version != RS_SYSCAP_VERSION)
		return rs_fail(error, RS_ERROR_INPUT,
			       "%s: Sysprof capture version %u is not supported, only %d",
			       file->path, header.version, RS_SYSCAP_VERSION);
	*swap = (header.little_endian & 1) == RS_HOST_IS_BIG;
	return true;
}

RsSyscapIndex *rs_syscap_index_new(RsPool *pool, const RsFile *file, const RsCancel *cancel,
				   GError **error)
{
	g_auto(RsFrameWalk) walk = { .file = file,
				     .at = sizeof(RsSyscapHeader),
				     .end = file->size };
	RsSyscapIndex *index;
	RsFrameView frame;

	if (!read_header(file, &walk.swap, error))
		return NULL;
	index = RS_POOL_NEW(pool, RsSyscapIndex, 1);
	*index = (RsSyscapIndex){
		.pool = pool,
		.file = file,
		.swap = walk.swap,
		.first_time = RS_AFTER_ALL_TIME,
		.last_time = RS_BEFORE_ALL_TIME,
		.runs = RS_POOL_ARRAY(pool, RsSyscapRun),
		.files = rs_pool_pointers(pool, NULL),
		.files_by_path = rs_pool_table(pool, g_str_hash, g_str_equal, NULL, NULL),
		.counters = rs_pool_table(pool, NULL, NULL, NULL, g_free),
		.metadata = rs_pool_table(pool, g_str_hash, g_str_equal, g_free, g_free),
		.jit_names = rs_pool_table(pool, g_int64_hash, g_int64_equal, g_free, g_free),
	};
	while (rs_frame_walk_next(&walk, &frame)) {
		if (rs_cancel_triggered(cancel)) {
			rs_set_error(error, RS_ERROR_CANCELLED, "cancelled");
			return NULL;
		}
		take_frame(index, &frame);
	}
	g_array_sort(index->runs, compare_runs);
	index->flaws = walk.stats;
	return index;
}
