// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/page_stream.h"

#include <kbuffer.h>
#include <stdlib.h>

#include "base/text.h"
#include "import/ftrace/plain_records.h"
#include "import/ftrace/record_count.h"

/* Clocks wobble by less than this; a larger step back is damage. */
#define LARGEST_WOBBLE RS_NS_PER_SECOND
#define USUAL_EVENT_SIZE 512 /* at most, but for stacks and long texts */
#define LARGEST_HEADER 16 /* with an extension of the time */
#define BLANK_PAGE "a page holds only zeros"
#define STATS_ROUNDING_NS 1000
#define CACHE_LINE 64

typedef struct {
	const RsPageStream *stream;
	RsStreamOptions options;
	RsStreamStats *stats;
	uint8_t *kinds; /* for each type, from rs_decoder_wanted_kind() */
	uint32_t *sizes; /* for each type: a record this long has been seen, and is long enough */
	int32_t writer; /* a tid that the tracker has been shown */
	RsPlainDecoder *plain; /* NULL if the common fields are unusual */
	RsPageCursor cursor;
	uint8_t *held_page; /* waits for the next block, to be checked against the page after it */
	bool holds_page;
	struct kbuffer *kbuffer; /* NULL when the walk hands out the records */
	int64_t last_time;
	uint64_t last_raw_time, last_raw_record; /* of the last page, and of its last record */
	bool gap_pending; /* records are missing before the next one */
	int64_t lost_in_gap; /* as far as the kernel counted them */
	bool blank_pending; /* a page of zeros came since the last record */
	RsRecordCount count_ahead;
	uint32_t largest_event; /* these three are kept only if the kernel dropped events */
	bool may_have_dropped; /* after the last page */
	uint64_t possible_drops;
} Reader;

static void forget_what_was_seen(Reader *reader)
{
	memset(reader->sizes, 0xff,
	       reader->stream->stream.buffer->source->types->len * sizeof(*reader->sizes));
	reader->writer = RS_NO_TID;
	if (reader->plain)
		rs_plain_decoder_forget(reader->plain);
}

static void *open_reader(const RsStream *base, const RsStreamOptions *options, RsStreamStats *stats)
{
	const RsPageStream *stream = (const RsPageStream *)base;
	unsigned int n_types = base->buffer->source->types->len;
	Reader *reader = g_new0(Reader, 1);

	reader->kinds = g_new(uint8_t, n_types);
	reader->sizes = g_new(uint32_t, n_types);
	for (unsigned int type = 0; type < n_types; type++)
		reader->kinds[type] =
			rs_decoder_wanted_kind(&stream->schema->decoders[type], type, options);
	reader->stream = stream;
	forget_what_was_seen(reader);
	reader->options = *options;
	reader->stats = stats;
	reader->plain = rs_plain_decoder_new(
		base, stream->schema,
		(RsKnownTypes){ reader->kinds, reader->sizes, stats->type_counts },
		options->kinds & RS_KIND(RS_EVENT_WRITER));
	reader->last_time = RS_BEFORE_ALL_TIME;
	/* Old kernels do not flag the first page of a buffer that wrapped. */
	reader->gap_pending = stream->counts.overrun > 0;
	rs_record_count_begin(&reader->count_ahead, stream);
	reader->gap_pending |= reader->count_ahead.falls_short;
	if (options->decoder == RS_DECODER_KBUFFER ||
	    (options->decoder == RS_DECODER_AUTO && !rs_layout_is_hosts(&stream->layout)))
		reader->kbuffer = rs_kbuffer_new(&stream->layout);
	return reader;
}

static void close_reader(void *data)
{
	Reader *reader = data;

	if (reader->kbuffer)
		kbuffer_free(reader->kbuffer);
	g_free(reader->held_page);
	g_free(reader->plain);
	g_free(reader->sizes);
	g_free(reader->kinds);
	g_free(reader);
}

static void note_damage(Reader *reader, const char *what)
{
	rs_stats_note_damage(reader->stats, what);
	reader->gap_pending = true;
}

static void note_loss(Reader *reader, int64_t count)
{
	rs_stats_note_loss(reader->stats, (uint64_t)count);
	rs_accumulate(&reader->lost_in_gap, count);
	reader->gap_pending = true;
}

/* A loss has the time of the record before it, so that a pass knows of a gap as it begins. */
static void write_loss(Reader *reader, RsEvent *event, int64_t until)
{
	*event = rs_loss_event(reader->stream->stream.index, reader->stream->stream.cpu,
			       reader->last_time, MAX(until, reader->last_time),
			       (uint64_t)reader->lost_in_gap);
	reader->lost_in_gap = 0;
	reader->gap_pending = false;
}

/* The slow path: a page's first record, one after a gap, or one whose time looks wrong. */
static bool admit(Reader *reader, int64_t time, RsEvent **next)
{
	RsStreamStats *stats = reader->stats;

	if (time >= RS_MAX_TIME || time <= -RS_MAX_TIME) {
		note_damage(reader, "a timestamp is out of range");
		return false;
	}
	if (stats->first_time == RS_AFTER_ALL_TIME)
		stats->first_time = time;
	if (reader->blank_pending)
		note_damage(reader, BLANK_PAGE);
	reader->blank_pending = false;
	stats->last_time = MAX(stats->last_time, reader->last_time);

	if (time < stats->last_time)
		stats->longest_step_back = MAX(stats->longest_step_back, stats->last_time - time);
	if (time < reader->last_time) {
		if (reader->last_time - time > LARGEST_WOBBLE)
			note_damage(reader, "time runs backwards");
		else
			stats->steps_back++;
		reader->gap_pending = true;
	}
	if (reader->gap_pending)
		write_loss(reader, (*next)++, time);
	return true;
}

/* The slow path for a record that is shorter than the earlier ones of its type. */
static bool is_long_enough(Reader *reader, unsigned int type, uint32_t size)
{
	uint32_t *shortest = reader->stats->shortest;

	if (shortest)
		shortest[type] = shortest[type] ? MIN(shortest[type], size) : size;
	if (size <
	    rs_decoder_needed_size(&reader->stream->schema->decoders[type], type, &reader->options))
		return false;
	reader->sizes[type] = size;
	return true;
}

/* What it reads often is copied to locals, which no store to an event can alias. */
static RsEvent *decode_any_records(Reader *reader, const uint8_t *bytes, const RsPage *page,
				   RsEvent *next)
{
	const RsSchema *schema = reader->stream->schema;
	const RsCommonFields common = schema->common;
	const uint16_t *types_by_id = schema->types_by_id;
	const RsEventDecoder *decoders = schema->decoders;
	const uint8_t *kinds = reader->kinds;
	const uint32_t *sizes = reader->sizes;
	const bool wants_all = reader->options.kinds & RS_KIND(RS_EVENT_GENERIC);
	const bool wants_writers = reader->options.kinds & RS_KIND(RS_EVENT_WRITER);
	int32_t writer = reader->writer;
	const uint16_t stream = reader->stream->stream.index, cpu = reader->stream->stream.cpu;
	const RsPageRecord *end = page->records + page->count;
	uint64_t *counts = reader->stats->type_counts;
	/* A record at or after this time can skip admit(). */
	int64_t admitted = RS_AFTER_ALL_TIME;

	for (const RsPageRecord *record = page->records; record < end; record++) {
		const uint8_t *payload = bytes + record->offset;
		int64_t time = (int64_t)record->time;
		RsRecordResult result = RS_RECORD_IMPOSSIBLE;
		const RsEventDecoder *decoder;
		unsigned int type;
		uint64_t id;

		if (G_UNLIKELY(time < admitted || time >= RS_MAX_TIME) &&
		    !admit(reader, time, &next)) {
			admitted = RS_AFTER_ALL_TIME;
			continue;
		}
		reader->last_time = admitted = time;

		if (G_LIKELY(record->size >= common.size)) {
			id = rs_field_unsigned(&common.type, payload);
			if (G_UNLIKELY(id > RS_MAX_EVENT_ID || !types_by_id[id])) {
				reader->stats->unknown_records++;
				continue;
			}
			type = types_by_id[id] - 1U;
			decoder = &decoders[type];
			counts[type]++;
			if (G_LIKELY(record->size >= sizes[type]) ||
			    is_long_enough(reader, type, record->size)) {
				int32_t tid = rs_read_tid(&common.pid, payload);

				if (kinds[type] == RS_EVENT_KINDS &&
				    (tid == writer || !wants_writers))
					continue;
				next->time = time;
				next->payload = payload;
				next->size = record->size;
				next->tid = writer = tid;
				next->type = (uint16_t)type;
				next->stream = stream;
				next->cpu = cpu;
				next->kind = kinds[type];
				next->flags = rs_read_context(&common, payload);
				result = kinds[type] == RS_EVENT_KINDS ?
						 RS_RECORD_IGNORED :
						 rs_decoder_decode(decoder, &schema->states, next);
			}
		}
		if (G_LIKELY(result == RS_RECORD_DECODED)) {
			writer = next->kind == RS_EVENT_SWITCH ? next->change.next_tid : writer;
			next++;
		} else if (result == RS_RECORD_IMPOSSIBLE) {
			note_damage(reader, RS_IMPOSSIBLE_RECORD);
			admitted = RS_AFTER_ALL_TIME;
			writer = RS_NO_TID;
		} else if (wants_all || wants_writers) {
			next++->kind = wants_all ? RS_EVENT_GENERIC : RS_EVENT_WRITER;
		}
	}
	reader->writer = writer;
	return next;
}

/* Whether admit() would find nothing to do at the page's first record. */
static bool follows_on(const Reader *reader, const RsPage *page)
{
	return reader->last_time != RS_BEFORE_ALL_TIME && !reader->gap_pending &&
	       !reader->blank_pending && page->count &&
	       (int64_t)page->records[0].time >= MAX(reader->last_time, reader->stats->last_time);
}

static RsEvent *decode_records(Reader *reader, const uint8_t *bytes, const RsPage *page,
			       RsEvent *next)
{
	RsPage rest = *page;

	if (reader->plain && follows_on(reader, page)) {
		size_t done =
			rs_decode_plain_records(reader->plain, bytes, page, &reader->writer, &next);

		if (done)
			reader->last_time = (int64_t)page->records[done - 1].time;
		rest.records += done;
		rest.count -= done;
	}
	return rest.count ? decode_any_records(reader, bytes, &rest, next) : next;
}

/* Whether the pages on both sides agree with each other, and this one is far from both. */
static bool is_out_of_place(const Reader *reader, const RsPage *page, const uint8_t *next_page)
{
	uint64_t before = reader->last_raw_time, last = page->records[page->count - 1].time, after;

	if (!next_page)
		return false;
	after = rs_load64(next_page, rs_layout_swaps(&reader->stream->layout));
	return after && after >= before &&
	       ((last > after && last - after > LARGEST_WOBBLE) ||
		(last < before && before - last > LARGEST_WOBBLE));
}

static RsEvent *reserve_events(RsBlock *block, size_t more)
{
	rs_scratch_reserve(&block->storage, (block->count + more) * sizeof(RsEvent));
	return rs_block_events(block) + block->count;
}

static void note_writers(const Reader *reader, const uint8_t *bytes, const RsPage *page)
{
	const RsCommonFields *common = &reader->stream->schema->common;

	for (size_t i = 0; i < page->count && !reader->stats->has_many_writers; i++)
		if (page->records[i].size >= common->size)
			rs_stats_note_writer(
				reader->stats,
				rs_read_tid(&common->pid, bytes + page->records[i].offset));
}

/*
 * With overwriting off, the kernel drops an event when it does not fit in the last page and the
 * next is still unread. No page says so, and a reader that catches up lets the trace go on: so any
 * full page may have drops after it. If nothing had been read, only the buffer's last can.
 */
static void note_possible_drop(Reader *reader, const RsPage *page)
{
	const RsCpuStats *counts = &reader->stream->counts;
	bool was_last = (int64_t)(reader->stats->records + page->count) >= counts->entries;

	if (reader->may_have_dropped) {
		reader->possible_drops++;
		reader->gap_pending = true;
	}
	for (size_t i = 0; i < page->count; i++)
		reader->largest_event = MAX(reader->largest_event, page->records[i].size);
	reader->may_have_dropped =
		page->room < MAX(reader->largest_event, USUAL_EVENT_SIZE) + LARGEST_HEADER &&
		(counts->read || counts->commit_overrun || was_last ||
		 reader->stream->stream.buffer->windows);
}

static void decode_page(Reader *reader, RsBlock *block, uint8_t *bytes, size_t left, RsPage *page)
{
	const RsPageStream *stream = reader->stream;
	size_t size = stream->layout.size;
	const char *damage = rs_page_walk(&stream->layout, bytes, MIN(left, size), page);
	RsEvent *first;

	if (!damage && page->count &&
	    is_out_of_place(reader, page, left >= size + 8 ? bytes + size : NULL))
		damage = "a page's time does not fit between its neighbours'";
	if (damage) {
		note_damage(reader, damage);
		return;
	}
	if (page->lost_before)
		note_loss(reader, page->lost_count);
	if (!page->count) {
		/* `import --time` leaves zeros in place of the pages that it drops. */
		reader->blank_pending |= !page->time && !stream->stream.buffer->windows;
		return;
	}

	if (reader->kbuffer)
		rs_page_read_with_kbuffer(reader->kbuffer, bytes, page);
	reader->last_raw_time = page->time;
	reader->last_raw_record = page->records[page->count ? page->count - 1 : 0].time;
	if (G_UNLIKELY(stream->counts.dropped || stream->counts.commit_overrun))
		note_possible_drop(reader, page);
	if (rs_timebase_converts(stream->timebase))
		for (size_t i = 0; i < page->count; i++)
			page->records[i].time = rs_timebase_convert(
				stream->timebase, stream->stream.cpu, page->records[i].time);

	/* At worst, a gap comes before every record. */
	first = reserve_events(block, 2 * page->count);
	block->count += (size_t)(decode_records(reader, bytes, page, first) - first);
	reader->stats->records += page->count;
	note_writers(reader, bytes, page);
}

static void count_drops(Reader *reader)
{
	const RsCpuStats *counts = &reader->stream->counts;
	int64_t dropped = counts->dropped + counts->commit_overrun;
	RsStreamStats *stats = reader->stats;

	stats->gaps += reader->possible_drops;
	stats->gaps_are_guessed = reader->possible_drops + reader->may_have_dropped > 1;
	if (!reader->possible_drops) {
		note_loss(reader, dropped);
		return;
	}
	rs_accumulate(&stats->lost_events, dropped);
	stats->gaps += reader->may_have_dropped;
	reader->gap_pending |= reader->may_have_dropped;
}

static void count_trimmed(Reader *reader)
{
	const RsCpuStats *counts = &reader->stream->counts;
	RsStreamStats *stats = reader->stats;

	if (stats->truncated || stats->damaged_places || reader->stream->stream.buffer->windows)
		return;
	stats->trimmed_events = MAX(counts->read - (int64_t)stats->records, 0);
	/* The kernel still had a later page than the file's last. */
	reader->gap_pending |=
		stats->trimmed_events && counts->oldest > STATS_ROUNDING_NS &&
		(uint64_t)counts->oldest - STATS_ROUNDING_NS > reader->last_raw_record;
}

static void end_stream(Reader *reader, RsBlock *block)
{
	const RsCpuStats *counts = &reader->stream->counts;
	RsStreamStats *stats = reader->stats;

	if (reader->blank_pending)
		note_damage(reader, BLANK_PAGE);
	if (counts->overrun && !stats->gaps) {
		stats->gaps = 1;
		stats->lost_events = counts->overrun;
	} else if (stats->uncounted_gaps && counts->overrun > stats->lost_events) {
		stats->lost_events = counts->overrun;
	}
	if (counts->dropped || counts->commit_overrun)
		count_drops(reader);
	count_trimmed(reader);
	if (reader->gap_pending || stats->truncated) {
		write_loss(reader, reserve_events(block, 1), RS_AFTER_ALL_TIME);
		block->count++;
	}
}

static RsPageOrder next_order(const Reader *reader)
{
	size_t page_size = reader->stream->layout.size;

	return (RsPageOrder){
		.page_size = page_size,
		.kept = reader->holds_page ? page_size : 0,
		.wanted = reader->options.block_size,
		.largest_chunk =
			MAX(reader->options.largest_block, RS_ALLOWED_CHUNK_PAGES * page_size),
		.is_trimmed = reader->stream->stream.buffer->windows != NULL,
	};
}

/* A read to where malloc() puts a large buffer needs a second copy; see rs_file_read(). */
static void align_pages(RsScratch *data, const RsPageOrder *order)
{
	size_t size = (size_t)rs_round_up(2 * order->page_size + order->wanted + 1, CACHE_LINE);

	data->bytes = aligned_alloc(CACHE_LINE, size);
	data->capacity = data->bytes ? size : 0;
}

static RsPageFetch fetch_pages(Reader *reader, RsBlock *block, RsWorkspace *workspace)
{
	RsPageOrder order = next_order(reader);
	size_t page_size = order.page_size;
	RsPageFetch fetch;

	if (!block->data.bytes)
		align_pages(&block->data, &order);
	if (order.kept)
		memcpy(rs_scratch_reserve(&block->data, page_size), reader->held_page, page_size);
	fetch = rs_pages_fetch(&reader->stream->extent, &reader->cursor, &order, &block->data,
			       workspace);
	reader->holds_page = fetch.size && !fetch.ended && !fetch.damage;
	if (reader->holds_page) {
		reader->held_page = reader->held_page ? reader->held_page : g_malloc(page_size);
		memcpy(reader->held_page, block->data.bytes + fetch.size - page_size, page_size);
	}
	return fetch;
}

static void decode_block(Reader *reader, RsBlock *block, RsWorkspace *workspace)
{
	RsStreamStats *stats = reader->stats;
	const RsPageLayout *layout = &reader->stream->layout;
	uint64_t used_before = reader->cursor.used;
	RsPageFetch fetch = fetch_pages(reader, block, workspace);
	RsPage page = { .records = rs_scratch_reserve(&workspace->records,
						      rs_page_max_records(layout) *
							      sizeof(RsPageRecord)) };

	for (size_t at = 0; at < fetch.size - (reader->holds_page ? layout->size : 0);
	     at += layout->size)
		decode_page(reader, block, block->data.bytes + at, fetch.size - at, &page);
	if (fetch.damage)
		note_damage(reader, fetch.damage);
	stats->truncated = fetch.truncated;
	stats->last_time = MAX(stats->last_time, reader->last_time);
	if (fetch.ended)
		end_stream(reader, block);

	block->stored_size = reader->cursor.used - used_before;
	block->is_last = fetch.ended;
}

static void fill_block(void *data, RsBlock *block, RsWorkspace *workspace)
{
	Reader *reader = data;
	RsPageOrder order = next_order(reader);

	block->count = 0;
	block->stored_size = 0;
	block->is_last = false;
	if (!reader->count_ahead.is_done) {
		rs_record_count_step(&reader->count_ahead, reader->stream, &order, &block->data,
				     workspace);
		reader->gap_pending |=
			reader->count_ahead.is_done && reader->count_ahead.falls_short;
	}
	if (reader->count_ahead.is_done)
		decode_block(reader, block, workspace);
	block->first_time = reader->stats->first_time;
	block->last_time = reader->last_time;
}

RS_SNAPSHOT_KNOWS(sizeof(Reader) - sizeof(RsStreamOptions), 184);

static void visit_reader(void *data, RsSnapshot *snapshot)
{
	Reader *reader = data;
	size_t page_size = reader->stream->layout.size;

	RS_SNAPSHOT_STRUCT(snapshot, reader, RS_EXCEPT(reader->stream), RS_EXCEPT(reader->options),
			   RS_EXCEPT(reader->stats), RS_EXCEPT(reader->kinds),
			   RS_EXCEPT(reader->sizes), RS_EXCEPT(reader->held_page),
			   RS_EXCEPT(reader->kbuffer), RS_EXCEPT(reader->writer),
			   RS_EXCEPT(reader->plain));
	if (rs_snapshot_restores(snapshot))
		forget_what_was_seen(reader);
	rs_snapshot_expect(snapshot, reader->last_time == RS_BEFORE_ALL_TIME ||
					     (reader->last_time > -RS_MAX_TIME &&
					      reader->last_time < RS_MAX_TIME));
	rs_stats_visit(reader->stats, reader->stream->stream.buffer->source->types->len, snapshot);
	if (reader->holds_page) {
		reader->held_page = reader->held_page ? reader->held_page : g_malloc(page_size);
		rs_snapshot_bytes(snapshot, reader->held_page, page_size);
	}
}

const RsStreamClass rs_page_stream_class = { open_reader, fill_block, close_reader, visit_reader };
