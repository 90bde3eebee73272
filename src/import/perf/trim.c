// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the records anew, uncompressed: without the samples and switches outside the windows, or
 * without stack memory, or both. What was cut short or damaged still is.
 */
#include "import/perf/strip_stacks.h"

/* In the file's header. */
#define ATTRS_AT 16 /* the size of one, and their offset */
#define DATA_AT 40 /* the data's offset and size */

#define SAMPLE_TYPE_AT 24 /* in an attr */
#define LONGEST_FEATURE_TABLE 4096
#define LAST_OWN_TYPE 127 /* of the records that perf makes, with room for new ones */
#define FIRST_ANDROID_TYPE 32769
#define LAST_ANDROID_TYPE 32800
#define ANDROID_FAILED_UNWINDING 32776 /* it has the stack again */

typedef struct {
	RsTrimmer *trimmer;
	const PerfStream *stream;
	const Perf *perf;
	const PerfExtent *extent;
	const RsSymbolCache *stacks; /* NULL if stack memory stays */
	GByteArray *body;
	bool has_changed;
} Copy;

static bool is_needed(const Copy *copy, const PerfRecord *record)
{
	PerfStamp stamp;

	if (!copy->trimmer->order->cuts || !copy->stream->stream.buffer->windows ||
	    (record->type != PERF_RECORD_SAMPLE && record->type != PERF_RECORD_SWITCH &&
	     record->type != PERF_RECORD_SWITCH_CPU_WIDE))
		return true;
	stamp = rs_perf_read_stamp(copy->perf, record);
	return stamp.timing != PERF_TIMED ||
	       rs_buffer_has_time(copy->stream->stream.buffer, (int64_t)stamp.time);
}

static void put_header(const Copy *copy, uint32_t type, uint16_t misc, uint64_t size)
{
	rs_trimmer_put_number(copy->trimmer, type, 4, copy->perf->swap);
	rs_trimmer_put_number(copy->trimmer, misc, 2, copy->perf->swap);
	rs_trimmer_put_number(copy->trimmer, size, 2, copy->perf->swap);
}

/* A record of an unknown type is damage, and its bytes may include samples with stack memory. */
static bool may_hide_stack(uint32_t type)
{
	if (type >= FIRST_ANDROID_TYPE)
		return type > LAST_ANDROID_TYPE || type == ANDROID_FAILED_UNWINDING;
	return type > LAST_OWN_TYPE || (type >= PERF_KERNEL_TYPES && type < PERF_ATTR);
}

static void strip_attr(const Copy *copy, const PerfRecord *record)
{
	uint64_t type =
		rs_perf_stripped_type(rs_load64(record->body + SAMPLE_TYPE_AT, copy->perf->swap));

	type = copy->perf->swap ? GUINT64_SWAP_LE_BE(type) : type;
	g_byte_array_append(g_byte_array_set_size(copy->body, 0), record->body,
			    (guint)record->size);
	memcpy(copy->body->data + SAMPLE_TYPE_AT, &type, sizeof(type));
}

static void strip(Copy *copy, PerfRecord *record)
{
	GByteArray *body = copy->body;

	if (may_hide_stack(record->type)) {
		copy->has_changed |= record->size || record->trailer_size;
		*record = (PerfRecord){ .type = record->type, .body = record->body };
		return;
	}
	if (record->type == PERF_RECORD_SAMPLE)
		rs_perf_strip_sample(copy->perf, record, copy->stacks, body);
	else if (record->type == PERF_ATTR && record->size >= SAMPLE_TYPE_AT + 8)
		strip_attr(copy, record);
	else
		return;
	if (body->len == record->size &&
	    (!body->len || !memcmp(body->data, record->body, body->len)))
		return;
	copy->has_changed = true;
	record->body = body->data;
	record->size = body->len;
}

static void put_records(Copy *copy)
{
	RsTrimmer *trimmer = copy->trimmer;
	g_auto(PerfCursor) cursor = rs_perf_cursor_of(copy->extent, copy->perf->swap, true);
	PerfRecord record;

	while (rs_trimmer_may_go_on(trimmer) && rs_perf_cursor_next(&cursor, &record)) {
		if (!is_needed(copy, &record) || cursor.truncated)
			continue;
		if (copy->stacks)
			strip(copy, &record);
		/* The size of simpleperf's long records, which have no body, counts the trailer. */
		put_header(copy, record.type, record.misc,
			   PERF_HEADER_SIZE + (record.size ? record.size : record.trailer_size));
		rs_trimmer_put(trimmer, record.body, record.size);
		rs_trimmer_copy(trimmer, record.trailer, record.trailer_size);
	}
	/* With no data at all, the file would pass for an unfinished one. */
	put_header(copy, PERF_FINISHED_ROUND, 0, PERF_HEADER_SIZE);
	/* What cannot be read is left out. An impossible header, or a lone one, stands for it. */
	if (cursor.damage)
		put_header(copy, 0, 0, 0);
	else if (cursor.truncated)
		put_header(copy, PERF_RECORD_SAMPLE, 0, UINT16_MAX);
	copy->has_changed |= cursor.damage || cursor.truncated;
}

static void put_data_section(const Copy *copy, uint64_t start, uint64_t size)
{
	rs_trimmer_seek(copy->trimmer, DATA_AT);
	rs_trimmer_put_number(copy->trimmer, start, 8, copy->perf->swap);
	rs_trimmer_put_number(copy->trimmer, size, 8, copy->perf->swap);
}

/* A feature that the old end cut short must not run on into the data that follows it here. */
static void put_feature_table(const Copy *copy)
{
	uint64_t end = copy->trimmer->from->size;
	bool swap = copy->perf->swap;
	uint8_t table[LONGEST_FEATURE_TABLE];
	size_t size = rs_file_read(copy->trimmer->from, copy->extent->end, table, sizeof(table));

	for (size_t at = 0; at + 16 <= size; at += 16) {
		uint64_t offset = rs_load64(table + at, swap);
		uint64_t length = rs_load64(table + at + 8, swap);

		rs_trimmer_put_number(copy->trimmer, offset, 8, swap);
		rs_trimmer_put_number(copy->trimmer,
				      offset <= end && length <= end - offset ? length : INT64_MAX,
				      8, swap);
	}
}

/* The data and the table of features that follows it move to the end, so the rest stays put. */
static void move_data(Copy *copy)
{
	RsTrimmer *trimmer = copy->trimmer;
	uint64_t start = trimmer->from->size, size;

	rs_trimmer_seek(trimmer, copy->extent->end);
	rs_trimmer_copy(trimmer, copy->extent->end, start - copy->extent->end);
	put_records(copy);
	size = rs_trimmer_tell(trimmer) - start;
	put_feature_table(copy);
	put_data_section(copy, start, size);
}

static void strip_header(Copy *copy)
{
	RsReader header = rs_reader_of_file(copy->trimmer->from, ATTRS_AT, copy->perf->swap);
	uint64_t entry_size = rs_reader_number(&header, 8), first = rs_reader_number(&header, 8);

	for (unsigned int i = 0; i < copy->perf->attrs->len; i++) {
		uint64_t type = perf_attr(copy->perf, i)->sample_type;

		if (rs_perf_stripped_type(type) == type)
			continue;
		rs_trimmer_seek(copy->trimmer, first + i * entry_size + SAMPLE_TYPE_AT);
		rs_trimmer_put_number(copy->trimmer, rs_perf_stripped_type(type), 8,
				      copy->perf->swap);
		copy->has_changed = true;
	}
}

static void copy_file(Copy *copy)
{
	const PerfExtent *extent = copy->extent;
	RsTrimmer *trimmer = copy->trimmer;
	bool has_header = extent->start > PERF_PIPE_HEADER_SIZE;

	rs_trimmer_copy(trimmer, 0, extent->start);
	if (!has_header || copy->perf->is_unfinished) {
		put_records(copy);
	} else if (extent->end <= trimmer->from->size) {
		move_data(copy);
	} else {
		put_records(copy);
		put_data_section(copy, extent->start,
				 rs_trimmer_tell(trimmer) - extent->start + PERF_HEADER_SIZE);
	}
	if (has_header && copy->stacks)
		strip_header(copy);
}

bool rs_trim_perf(RsTrimmer *trimmer, const RsStream *base)
{
	const PerfStream *stream = (const PerfStream *)base;
	const Perf *perf = stream->perf;
	g_autoptr(GByteArray) body = g_byte_array_new();
	Copy copy = { .trimmer = trimmer,
		      .stream = stream,
		      .perf = perf,
		      .stacks = rs_perf_has_user_state(base) ? trimmer->order->stacks : NULL,
		      .body = body,
		      .has_changed = trimmer->order->cuts && base->buffer->windows };

	for (unsigned int i = 0; (copy.stacks || copy.has_changed) && i < perf->extents->len; i++) {
		copy.extent = &g_array_index(perf->extents, PerfExtent, i);
		if (g_str_equal(copy.extent->file->path, trimmer->from->path) &&
		    copy.extent->start <= trimmer->from->size) {
			copy_file(&copy);
			return copy.has_changed;
		}
	}
	return false;
}
