// SPDX-License-Identifier: GPL-2.0-or-later
/* The stream of one CPU's ftrace events. */
#include "import/ftrace/comm_ids.h"
#include "import/perfetto/context.h"
#include "import/perfetto/records.h"
#include "import/perfetto/timers.h"
#include "import/perfetto/usual_events.h"

#define STATE_NO_LOAD 0x400
#define RECORD_PADDING 8

typedef struct {
	const RsPerfettoStream *stream;
	RsStreamOptions options;
	RsStreamStats *stats;
	uint8_t *kinds; /* for each type, from rs_decoder_wanted_kind() */
	RsCommIds *comms; /* only if usual_events.h suits the trace */
	RsBundleQueue queue;
	RsCpuContext context;
	RsPerfettoTimers timers;
	uint32_t gaps_sent;
	int32_t writer; /* the tid of the latest record */
	int64_t last_time;
	bool gap_pending; /* events are missing before the next one */
} Reader;

/* The block that is being filled. */
typedef struct {
	RsBlock *block;
	uint8_t *record; /* where the next one goes */
	size_t work; /* the most that its records could take if all were wanted */
	RsRecordSetting setting; /* of the event at hand */
} Output;

void rs_perfetto_begin_stats(const RsPerfettoStream *stream, RsStreamStats *stats)
{
	const RsPerfetto *trace = stream->trace;
	const RsLane *lane = stream->lane;

	stats->first_time = lane->first_time;
	stats->last_time = lane->last_time;
	stats->gaps = lane->kernel_gaps;
	stats->lost_events = lane->lost_events;
	stats->uncounted_gaps = lane->lost_events ? lane->uncounted_gaps : lane->kernel_gaps;
	if (!stream->is_first)
		return;
	for (unsigned int type = 0; type < trace->source->types->len; type++)
		stats->type_counts[type] = trace->counted[type];
}

static void *open_reader(const RsStream *base, const RsStreamOptions *options, RsStreamStats *stats)
{
	const RsPerfettoStream *stream = (const RsPerfettoStream *)base;
	const RsLayouts *layouts = &stream->trace->layouts;
	Reader *reader = g_new0(Reader, 1);

	reader->stream = stream;
	reader->options = *options;
	reader->stats = stats;
	reader->kinds = g_new(uint8_t, layouts->all->len);
	for (unsigned int type = 0; type < layouts->all->len; type++)
		reader->kinds[type] =
			rs_decoder_wanted_kind(&layouts->schema.decoders[type], type, options);
	reader->last_time = RS_BEFORE_ALL_TIME;
	reader->writer = RS_NO_TID;
	if (stream->trace->is_export && !stream->trace->has_compact && stream->lane->size)
		reader->comms = g_new0(RsCommIds, 1);
	rs_bundle_queue_init(&reader->queue, stream, rs_content_list_ftrace);
	rs_context_reset(&reader->context);
	rs_perfetto_begin_stats(stream, stats);
	return reader;
}

static void close_reader(void *data)
{
	Reader *reader = data;

	rs_bundle_queue_clear(&reader->queue);
	g_free(reader->kinds);
	g_free(reader->comms);
	g_free(reader);
}

RS_HOT_INLINE RsEvent *next_event(RsBlock *block)
{
	rs_scratch_reserve(&block->storage, (block->count + 1) * sizeof(RsEvent));
	return rs_block_events(block) + block->count;
}

static void send_gap(Reader *reader, RsBlock *block, RsWindow gap)
{
	const RsStream *stream = &reader->stream->stream;
	const RsLane *lane = reader->stream->lane;
	/* Perfetto counts the lost events only for the whole trace. */
	bool is_counted = lane->gaps->len == 1 && lane->kernel_gaps == 1 && !reader->gap_pending;

	reader->last_time = MAX(reader->last_time, gap.from);
	*next_event(block) = rs_loss_event(stream->index, stream->cpu, reader->last_time,
					   MAX(gap.to, reader->last_time),
					   is_counted ? (uint64_t)lane->lost_events : 0);
	block->count++;
	reader->gap_pending = false;
	rs_context_reset(&reader->context);
	rs_perfetto_timers_forget(&reader->timers);
}

RS_HOT_INLINE void send_gaps_before(Reader *reader, RsBlock *block, int64_t time)
{
	const GArray *gaps = reader->stream->lane->gaps;

	if (G_UNLIKELY(reader->gap_pending))
		send_gap(reader, block, (RsWindow){ reader->last_time, time });
	while (G_UNLIKELY(reader->gaps_sent < gaps->len) &&
	       g_array_index(gaps, RsWindow, reader->gaps_sent).from < time)
		send_gap(reader, block, g_array_index(gaps, RsWindow, reader->gaps_sent++));
}

static void note_damage(Reader *reader, const char *what)
{
	rs_stats_note_damage(reader->stats, what);
	reader->gap_pending = true;
}

/* A task of RS_NO_TID is unknown: its arrival was not recorded, or `export` made it up. */
RS_HOT_INLINE RsRecordResult decode_switch(const RsLayouts *layouts, const RsEventDecoder *decoder,
					   RsEvent *event)
{
	RsRecordResult result = rs_decode_switch(decoder->fields, &layouts->schema.states, event);

	/* `export` has this for an unknown state, since no kernel reports it alone. */
	if (layouts->has_old_states && event->change.prev_state == RS_STATE_IDLE &&
	    rs_field_unsigned(&decoder->fields[RS_PREV_STATE], event->payload) == STATE_NO_LOAD)
		event->change.prev_state = RS_STATE_UNKNOWN;
	if (G_LIKELY(result == RS_RECORD_DECODED))
		return result;
	for (unsigned int side = RS_PREV_PID; side <= RS_NEXT_PID; side++) {
		int64_t pid = rs_field_signed(&decoder->fields[side], event->payload);

		if (rs_as_tid((uint64_t)pid) == RS_NO_TID && pid != RS_NO_TID &&
		    pid != RS_FIRST_MADE_UP_TID + event->cpu)
			return result;
	}
	return RS_RECORD_DECODED;
}

/* Returns the kind of the event that it has added, or RS_EVENT_KINDS. */
RS_HOT_INLINE uint8_t yield(Reader *reader, Output *out, const RsLayout *layout, RsRecordHead head,
			    uint32_t size, uint8_t flags)
{
	const RsLayouts *layouts = &reader->stream->trace->layouts;
	const RsEventDecoder *decoder = &layouts->schema.decoders[layout->type];
	RsEvent *event = next_event(out->block);
	RsRecordResult result;

	memcpy(out->record, &head, sizeof(head));
	event->time = reader->last_time;
	event->payload = out->record;
	event->size = size;
	event->tid = head.tid;
	event->type = layout->type;
	event->stream = reader->stream->stream.index;
	event->cpu = reader->stream->stream.cpu;
	event->kind = reader->kinds[layout->type];
	event->flags = flags | rs_read_context(&layouts->schema.common, out->record);
	result = event->kind == RS_EVENT_SWITCH ?
			 decode_switch(layouts, decoder, event) :
			 rs_decoder_decode(decoder, &layouts->schema.states, event);
	if (G_UNLIKELY(result == RS_RECORD_IMPOSSIBLE)) {
		note_damage(reader, RS_IMPOSSIBLE_RECORD);
		return RS_EVENT_KINDS;
	}
	if (G_UNLIKELY(result == RS_RECORD_IGNORED)) {
		event->kind = reader->options.kinds & RS_KIND(RS_EVENT_GENERIC) ? RS_EVENT_GENERIC :
										  RS_EVENT_WRITER;
		if (!(reader->options.kinds & RS_KIND(event->kind)))
			return RS_EVENT_KINDS;
	}
	out->block->count++;
	out->record += rs_round_up(size, 8);
	return event->kind;
}

/* Counts a record, and tells the tracker of a task that only unwanted ones would show. */
RS_HOT_INLINE void count(Reader *reader, Output *out, const RsLayout *layout, int32_t tid)
{
	if (G_UNLIKELY(tid != reader->writer) && reader->kinds[layout->type] == RS_EVENT_KINDS &&
	    (reader->options.kinds & RS_KIND(RS_EVENT_WRITER))) {
		*next_event(out->block) = (RsEvent){ .time = reader->last_time,
						     .tid = tid,
						     .type = layout->type,
						     .stream = reader->stream->stream.index,
						     .cpu = reader->stream->stream.cpu,
						     .kind = RS_EVENT_WRITER };
		out->block->count++;
	}
	reader->writer = tid;
	out->work += layout->size;
	if (reader->stats->shortest)
		reader->stats->shortest[layout->type] = layout->size;
	reader->stats->records++;
	reader->stats->type_counts[layout->type]++;
	rs_stats_note_writer(reader->stats, tid);
}

RS_HOT_INLINE void advance_to(Reader *reader, Output *out, int64_t time)
{
	send_gaps_before(reader, out->block, time);
	reader->last_time = MAX(reader->last_time, time);
}

/* At the trace's edges, the tracker makes a partial span of one that lacks its switch. */
static bool is_only_drawn(const RsPerfetto *trace, const RsPlainEvent *plain)
{
	int64_t time = (int64_t)(plain->time - plain->delay);

	return plain->hint == RS_HINT_NO_RECORD ||
	       (plain->hint == RS_HINT_OPENS && time == trace->extent.from) ||
	       (plain->hint == RS_HINT_CLOSES && time == trace->extent.to);
}

RS_HOT_INLINE uint8_t flags_of_hint(uint64_t hint)
{
	if (G_LIKELY(!hint))
		return 0;
	return hint == RS_HINT_LAST_SEEN ? RS_EVENT_UNSURE : RS_EVENT_PARTIAL;
}

static void take_compact(Reader *reader, Output *out, const RsRun *run)
{
	const RsPerfetto *trace = reader->stream->trace;
	const RsLayout *layout =
		trace->layouts.typed[run->next->form == RS_ENTRY_SWITCH ? FTRACE_SCHED_SWITCH :
									  FTRACE_SCHED_WAKING];
	/* Without switches, nothing shows that another task has come since the last plain event. */
	RsRecordHead head = { .tid = trace->has_part[RS_SWITCHES] ? reader->context.tid :
								    RS_NO_TID };
	uint32_t size;

	advance_to(reader, out, run->next->time);
	if (G_UNLIKELY(!layout))
		return;
	head.type = layout->type;
	head.flags = rs_context_take(&reader->context, trace, layout->part, head.tid,
				     run->content->compacts[run->next->at].flags);
	size = rs_context_expand(&reader->context, layout, run->content, run->next, out->record);
	reader->timers.ended_flags = 0;
	count(reader, out, layout, head.tid);
	if (reader->kinds[layout->type] != RS_EVENT_KINDS)
		yield(reader, out, layout, head, size, 0);
}

/* An export has the flag of every wake-up by an interrupt, but not the task that it landed on. */
RS_HOT_INLINE void complete_exported_waking(const RsCpuContext *context, RsPlainEvent *waking)
{
	if (waking->flags == RS_NO_FLAGS)
		waking->flags = 0;
	else if (context->hard | context->soft)
		waking->tid = context->tid;
}

/* Takes the switch that the block ends with. */
RS_HOT_INLINE void number_comms(Reader *reader, RsBlock *block, const RsLayout *layout)
{
	RsEvent *event = rs_block_events(block) + block->count - 1;

	event->change.comms[0] =
		rs_comm_id(reader->comms, event->payload + layout->slots[PREV_COMM].offset);
	event->change.comms[1] =
		rs_comm_id(reader->comms, event->payload + layout->slots[NEXT_COMM].offset);
}

/* Does what take_plain() would, for most events of an export. False for any other. */
RS_HOT_INLINE bool take_usual(Reader *reader, Output *out, const RsRun *run)
{
	const RsPerfetto *trace = reader->stream->trace;
	const uint8_t *at = run->content->bytes.bytes + run->next->at;
	RsCpuContext *context = &reader->context;
	RsPlainEvent plain;
	const RsLayout *layout = rs_usual_event_read(
		&trace->layouts, (RsWire){ at, at + run->next->size }, &plain, out->record);
	RsRecordHead head;

	if (G_UNLIKELY(!layout || (int64_t)plain.time > reader->stream->lane->last_time))
		return false;
	advance_to(reader, out, (int64_t)plain.time);
	if (layout->part == RS_WAKES)
		complete_exported_waking(context, &plain);
	count(reader, out, layout, plain.tid);
	context->tid = plain.tid;
	head = (RsRecordHead){ .type = layout->type, .tid = plain.tid };
	head.flags = rs_context_take(context, trace, layout->part, plain.tid, plain.flags);
	reader->timers.ended_flags = 0;
	if (reader->kinds[layout->type] != RS_EVENT_KINDS &&
	    yield(reader, out, layout, head, layout->size, 0) == RS_EVENT_SWITCH)
		number_comms(reader, out->block, layout);
	return true;
}

/* The index has not looked inside the bundles that an export lists. */
RS_HOT_INLINE bool read_plain(const Reader *reader, const RsRun *run, RsPlainEvent *plain)
{
	const uint8_t *at = run->content->bytes.bytes + run->next->at;
	const RsLane *lane = reader->stream->lane;

	return rs_plain_event_read((RsWire){ at, at + run->next->size }, plain) &&
	       (int64_t)(plain->time - plain->delay) >= lane->first_time &&
	       (int64_t)(plain->time - plain->delay) <= lane->last_time;
}

static void take_plain(Reader *reader, Output *out, const RsRun *run)
{
	const RsPerfetto *trace = reader->stream->trace;
	RsCpuContext *context = &reader->context;
	const RsLayout *layout;
	bool is_wanted, tells_task;
	RsPlainEvent plain;
	RsRecordHead head;
	uint32_t size;

	if (G_UNLIKELY(!read_plain(reader, run, &plain))) {
		note_damage(reader, "an event is malformed");
		return;
	}
	layout = rs_layouts_find(&trace->layouts, reader->stream->sequence, plain.number,
				 plain.payload);
	if (G_UNLIKELY(!layout)) {
		advance_to(reader, out, run->next->time);
		reader->stats->unknown_records++;
		return;
	}
	advance_to(reader, out, (int64_t)(plain.time - plain.delay));
	if (G_UNLIKELY(plain.hint) && is_only_drawn(trace, &plain))
		return;
	if (trace->is_export && layout->part == RS_WAKES)
		complete_exported_waking(context, &plain);
	count(reader, out, layout, plain.tid);
	if (!context->saw_arrival)
		context->tid = plain.tid;
	head = (RsRecordHead){ .type = layout->type,
			       .flags = rs_context_take(context, trace, layout->part, plain.tid,
							plain.flags),
			       .tid = plain.tid };
	if (layout->part < RS_ARMS_TIMER)
		reader->timers.ended_flags = 0;
	is_wanted = reader->kinds[layout->type] != RS_EVENT_KINDS;
	tells_task = trace->has_compact && plain.number == FTRACE_SCHED_SWITCH;
	if (!is_wanted && !tells_task && layout->part < RS_ENTERS_SOFTIRQ)
		return;

	out->setting.tid = plain.tid;
	size = rs_record_build(layout, plain.payload, &out->setting, out->record);
	if (G_UNLIKELY(!size)) {
		note_damage(reader, "an event is malformed");
		return;
	}
	if (tells_task)
		rs_context_arrive(context, layout, out->record);
	else if (layout->part >= RS_ARMS_TIMER)
		head.flags = rs_perfetto_timers_take(
			&reader->timers, &(RsTimerEvent){ reader->stream, run, layout, out->record,
							  head.tid, head.flags });
	else if (layout->part >= RS_ENTERS_SOFTIRQ)
		rs_context_follow(context, layout, out->record);
	if (is_wanted)
		yield(reader, out, layout, head, size, flags_of_hint(plain.hint));
}

static void take_run(Reader *reader, Output *out, RsRun *run)
{
	const RsBundle *bundle = &reader->queue.bundles[run->bundle];

	if (bundle->n_symbols)
		out->setting.symbols.addresses = &g_array_index(reader->stream->trace->symbols,
								uint64_t, bundle->symbols_at);
	out->setting.symbols.count = bundle->n_symbols;
	/* The gap for a damaged bundle lasts as long as that did. */
	while (reader->gap_pending && run->next != run->end &&
	       run->next->time < reader->queue.lost_until)
		run->next++;
	for (; run->next != run->end && out->work < reader->options.block_size; run->next++) {
		out->work += run->next->size + RECORD_PADDING;
		if (run->next->form != RS_ENTRY_PLAIN)
			take_compact(reader, out, run);
		else if (!reader->comms || !take_usual(reader, out, run))
			take_plain(reader, out, run);
	}
}

static void fill_block(void *data, RsBlock *block, G_GNUC_UNUSED RsWorkspace *workspace)
{
	Reader *reader = data;
	size_t room = reader->options.block_size + RS_MAX_RECORD;
	Output out = { .block = block,
		       .setting.cpu = reader->stream->stream.cpu,
		       .record = rs_scratch_reserve(&block->data,
						    reader->queue.n_bundles ? room : 1) };
	uint64_t used = reader->queue.used;
	/* The streams' statistics share cache lines, which each record would take from another
	 * core. */
	RsStreamStats *shared = reader->stats, own = *shared;
	RsRun run;

	reader->stats = &own;
	block->count = 0;
	block->is_last = false;
	while (out.work < reader->options.block_size && !block->is_last) {
		block->is_last = !rs_bundle_queue_peek(&reader->queue, &run);
		if (block->is_last) {
			send_gaps_before(reader, block, RS_AFTER_ALL_TIME);
		} else if (reader->queue.damage) {
			note_damage(reader, g_steal_pointer(&reader->queue.damage));
		} else {
			take_run(reader, &out, &run);
			rs_bundle_queue_advance(&reader->queue, &run);
		}
	}
	reader->stats->last_time = MAX(reader->stats->last_time, reader->last_time);
	block->stored_size = reader->queue.used - used;
	block->first_time = reader->stats->first_time;
	block->last_time = reader->last_time;
	*shared = own;
	reader->stats = shared;
}

RS_SNAPSHOT_KNOWS(sizeof(Reader) - sizeof(RsStreamOptions), 3872);

static void visit_reader(void *data, RsSnapshot *snapshot)
{
	Reader *reader = data;

	RS_SNAPSHOT_STRUCT(snapshot, reader, RS_EXCEPT(reader->stream), RS_EXCEPT(reader->options),
			   RS_EXCEPT(reader->stats), RS_EXCEPT(reader->kinds),
			   RS_EXCEPT(reader->comms), RS_EXCEPT(reader->queue),
			   RS_EXCEPT(reader->timers.armed));
	if (!rs_snapshot_expect(snapshot, reader->timers.count <= RS_MOST_ARMED &&
						  reader->last_time < RS_MAX_TIME &&
						  (reader->last_time == RS_BEFORE_ALL_TIME ||
						   reader->last_time >= 0)))
		return;
	RS_SNAPSHOT_ITEMS(snapshot, reader->timers.armed, reader->timers.count);
	rs_stats_visit(reader->stats, reader->stream->trace->source->types->len, snapshot);
	rs_bundle_queue_visit(&reader->queue, snapshot);
}

const RsStreamClass rs_perfetto_ftrace_class = { open_reader, fill_block, close_reader,
						 visit_reader };
