// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/sysprof/decode.h"

#include "base/limits.h"

#define NAME_SIZE 64

static const struct {
	const char *name;
	RsEventKind kind;
} types[] = {
	[RS_FRAME_TIMESTAMP - 1] = { "timestamp", RS_EVENT_GENERIC },
	[RS_FRAME_SAMPLE - 1] = { "sample", RS_EVENT_SAMPLE },
	[RS_FRAME_MAP - 1] = { "map", RS_EVENT_MAP },
	[RS_FRAME_PROCESS - 1] = { "process", RS_EVENT_RENAME },
	[RS_FRAME_FORK - 1] = { "fork", RS_EVENT_FORK },
	[RS_FRAME_EXIT - 1] = { "exit", RS_EVENT_EXIT },
	[RS_FRAME_JIT_MAP - 1] = { "jit_map", RS_EVENT_GENERIC },
	[RS_FRAME_COUNTER_DEFINITION - 1] = { "counter_definition", RS_EVENT_GENERIC },
	[RS_FRAME_COUNTER_VALUES - 1] = { "counter_values", RS_EVENT_COUNTER },
	[RS_FRAME_MARK - 1] = { "mark", RS_EVENT_MARK },
	[RS_FRAME_METADATA - 1] = { "metadata", RS_EVENT_GENERIC },
	[RS_FRAME_LOG - 1] = { "log", RS_EVENT_LOG },
	[RS_FRAME_FILE_CHUNK - 1] = { "file_chunk", RS_EVENT_GENERIC },
	[RS_FRAME_ALLOCATION - 1] = { "allocation", RS_EVENT_ALLOCATION },
	[RS_FRAME_OVERLAY - 1] = { "overlay", RS_EVENT_MAP },
	[RS_FRAME_TRACE - 1] = { "trace", RS_EVENT_GENERIC },
	[RS_FRAME_DBUS_MESSAGE - 1] = { "dbus_message", RS_EVENT_GENERIC },
	[RS_SYSCAP_TYPE_NEWER] = { "unknown", RS_EVENT_GENERIC },
	/* A separate type shows that the capture has scheduling data; it is still named "mark". */
	[RS_SYSCAP_TYPE_SLICE] = { "mark", RS_EVENT_SLICE },
};

void rs_syscap_add_types(RsSource *source)
{
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		rs_source_add_type(source, "sysprof", types[i].name, types[i].kind);
	rs_source_type(source, RS_FRAME_PROCESS - 1)->text[0] =
		(RsField){ .size = NAME_SIZE, .storage = RS_FIELD_INLINE };
}

typedef struct {
	const RsSyscapDecoder *decoder;
	const RsFrameView *frame;
	RsEvent event;
} Decoding;

static bool wants(const Decoding *decoding, RsEventKind kind)
{
	return decoding->decoder->kinds & RS_KIND(kind);
}

static void *yield(Decoding *decoding, RsEventKind kind, size_t size)
{
	void *payload;

	decoding->event.kind = kind;
	decoding->event.size = (uint32_t)size;
	payload = rs_reorder_add(decoding->decoder->reorder, &decoding->event);
	decoding->event.flags |= RS_EVENT_SECOND;
	return payload;
}

/* Returns the position after its NUL. */
static char *put_text(char *into, RsStringView text)
{
	memcpy(into, text.start, text.length);
	into[text.length] = '\0';
	return into + text.length + 1;
}

static void yield_labels(Decoding *decoding, RsEventKind kind, RsStringView group,
			 RsStringView name, RsStringView text)
{
	char *payload = yield(decoding, kind, group.length + name.length + text.length + 3);

	put_text(put_text(put_text(payload, group), name), text);
}

static void decode_stack(Decoding *decoding)
{
	const RsFrameView *frame = decoding->frame;
	bool is_sample = frame->head.type == RS_FRAME_SAMPLE;
	RsEventKind kind = is_sample ? RS_EVENT_SAMPLE : RS_EVENT_ALLOCATION;
	const uint8_t *addresses =
		frame->body + (is_sample ? sizeof(RsFrameSample) : sizeof(RsFrameAllocation));
	size_t count = is_sample ? RS_BODY_NUMBER(frame, RsFrameSample, n_addresses) :
				   RS_BODY_NUMBER(frame, RsFrameAllocation, n_addresses);
	int32_t tid = rs_as_tid(is_sample ? RS_BODY_NUMBER(frame, RsFrameSample, tid) :
					    RS_BODY_NUMBER(frame, RsFrameAllocation, tid));
	RsEvent *event = &decoding->event;
	RsSample *sample;

	event->sample.pid = event->tid;
	/* Writers that know no thread leave -1 or 0. */
	event->tid = tid > 0 ? tid : event->tid;
	if (!wants(decoding, kind))
		return;
	event->sample.weight =
		is_sample ? 1 : MAX((int64_t)RS_BODY_NUMBER(frame, RsFrameAllocation, size), 0);
	sample = yield(decoding, kind, sizeof(*sample) + 8 * count);
	*sample = (RsSample){
		.address = is_sample ? 0 : RS_BODY_NUMBER(frame, RsFrameAllocation, address),
		.n_frames = (uint32_t)count,
	};
	for (size_t i = 0; i < count; i++)
		sample->words[i] = rs_load64(addresses + 8 * i, frame->swap);
}

static RsBuildId parse_build_id(RsStringView text)
{
	RsBuildId id = { 0 };

	if (text.length % 2 == 0 || text.length / 2 > sizeof(id.bytes) || *text.start != '@')
		return id;
	for (size_t i = 1; i < text.length; i += 2) {
		int high = g_ascii_xdigit_value(text.start[i]),
		    low = g_ascii_xdigit_value(text.start[i + 1]);

		if (high < 0 || low < 0)
			return (RsBuildId){ 0 };
		id.bytes[id.size++] = (uint8_t)(high << 4 | low);
	}
	return id;
}

static RsMapping *yield_map(Decoding *decoding, RsMapChange change, size_t text_size)
{
	decoding->event.map.pid = decoding->event.tid;
	decoding->event.map.change = change;
	return yield(decoding, RS_EVENT_MAP, sizeof(RsMapping) + text_size);
}

static void decode_map(Decoding *decoding)
{
	const RsFrameView *frame = decoding->frame;
	RsStringView path = rs_frame_tail(frame, sizeof(RsFrameMap));
	RsMapping *mapping = yield_map(decoding, RS_MAP_USER, path.length + 1);
	uint64_t start = RS_BODY_NUMBER(frame, RsFrameMap, start),
		 end = RS_BODY_NUMBER(frame, RsFrameMap, end);

	*mapping = (RsMapping){
		.start = start,
		.length = end > start ? end - start : 0,
		.offset = RS_BODY_NUMBER(frame, RsFrameMap, offset),
		.build_id =
			parse_build_id(rs_frame_tail(frame, sizeof(RsFrameMap) + path.length + 1)),
	};
	put_text(mapping->path, path);
}

static void decode_overlay(Decoding *decoding)
{
	const RsFrameView *frame = decoding->frame;
	size_t source_length = RS_BODY_NUMBER(frame, RsFrameOverlay, source_length);
	RsStringView on_host = rs_frame_text(frame->body + sizeof(RsFrameOverlay), source_length);
	RsStringView seen = rs_frame_tail(frame, sizeof(RsFrameOverlay) + source_length + 1);
	RsMapping *mapping = yield_map(decoding, RS_MAP_OVERLAY, seen.length + on_host.length + 2);

	*mapping = (RsMapping){ 0 };
	put_text(put_text(mapping->path, seen), on_host);
}

/* The frame holds a command line, or a task's name, which may have spaces and slashes itself. */
static RsStringView name_in(RsStringView line)
{
	bool is_path = line.length && (*line.start == '/' || *line.start == '.');
	const char *space = memchr(line.start, ' ', line.length), *slash;

	if (space && (is_path || line.length > RS_LONGEST_COMM))
		line.length = (size_t)(space - line.start);
	slash = is_path ? memrchr(line.start, '/', line.length) : NULL;
	if (slash)
		line = (RsStringView){ slash + 1, line.length - (size_t)(slash + 1 - line.start) };
	line.length = MIN(line.length, NAME_SIZE - 1);
	return line;
}

static void decode_life(Decoding *decoding, RsEventKind kind)
{
	const RsFrameView *frame = decoding->frame;
	RsEvent *event = &decoding->event;
	int32_t tid = kind == RS_EVENT_FORK ?
			      rs_as_tid(RS_BODY_NUMBER(frame, RsFrameFork, child_pid)) :
			      event->tid;

	if (tid < 0)
		return;
	if (wants(decoding, kind)) {
		event->life.tid = event->life.old_tid = tid;
		event->life.pid = kind == RS_EVENT_RENAME ? tid : RS_NO_PID;
		/* Sysprof writes a fork for a new thread too. */
		event->life.fork_kind = RS_FORK_UNKNOWN;
		if (kind == RS_EVENT_RENAME)
			put_text(memset(yield(decoding, kind, NAME_SIZE), 0, NAME_SIZE),
				 name_in(rs_frame_tail(frame, 0)));
		else
			yield(decoding, kind, 0);
	}
	if (kind == RS_EVENT_FORK && wants(decoding, RS_EVENT_MAP)) {
		event->map.pid = tid;
		event->map.parent_pid = event->tid;
		event->map.change = RS_MAP_INHERIT;
		yield(decoding, RS_EVENT_MAP, 0);
	}
}

static void decode_value(Decoding *decoding, uint32_t id, uint64_t value)
{
	static const RsFrameCounter undefined = { .name = "undefined" };
	const RsFrameCounter *counter =
		g_hash_table_lookup(decoding->decoder->index->counters, GUINT_TO_POINTER(id));
	const uint8_t *texts = (const uint8_t *)(counter ? counter : &undefined);

	decoding->event.counter.integer = (int64_t)value;
	decoding->event.counter.id = id;
	decoding->event.counter.is_real = counter && counter->is_real;
	yield_labels(decoding, RS_EVENT_COUNTER, RS_TEXT_AT(texts, RsFrameCounter, category),
		     RS_TEXT_AT(texts, RsFrameCounter, name),
		     RS_TEXT_AT(texts, RsFrameCounter, description));
}

static void decode_values(Decoding *decoding)
{
	const RsFrameView *frame = decoding->frame;

	for (size_t i = 0; i < RS_BODY_NUMBER(frame, RsFrameList, n_items); i++) {
		const uint8_t *group =
			frame->body + sizeof(RsFrameList) + i * sizeof(RsFrameValues);
		const uint8_t *values = group + offsetof(RsFrameValues, values);

		for (size_t place = 0; place < G_N_ELEMENTS(((RsFrameValues *)0)->ids); place++) {
			uint32_t id = rs_load32(group + 4 * place, frame->swap);

			if (id)
				decode_value(decoding, id,
					     rs_load64(values + 8 * place, frame->swap));
		}
	}
}

static void decode_mark(Decoding *decoding, RsEventKind kind)
{
	const RsFrameView *frame = decoding->frame;
	int64_t duration = (int64_t)RS_BODY_NUMBER(frame, RsFrameMark, duration);

	if (!wants(decoding, kind))
		return;
	decoding->event.mark.duration = duration;
	decoding->event.time += kind == RS_EVENT_SLICE ? duration : 0;
	yield_labels(decoding, kind, RS_TEXT_AT(frame->body, RsFrameMark, group),
		     RS_TEXT_AT(frame->body, RsFrameMark, name),
		     rs_frame_tail(frame, sizeof(RsFrameMark)));
}

static void decode_body(Decoding *decoding, RsEventKind kind)
{
	const RsFrameView *frame = decoding->frame;

	if (kind == RS_EVENT_SAMPLE || kind == RS_EVENT_ALLOCATION) {
		decode_stack(decoding);
	} else if (RS_KIND(kind) & RS_KINDS_LIFETIME) {
		decode_life(decoding, kind);
	} else if (frame->head.type == RS_FRAME_MARK) {
		decode_mark(decoding, RS_EVENT_MARK);
	} else if (!wants(decoding, kind)) {
		return;
	} else if (kind == RS_EVENT_MAP) {
		(frame->head.type == RS_FRAME_MAP ? decode_map : decode_overlay)(decoding);
	} else if (kind == RS_EVENT_COUNTER) {
		decode_values(decoding);
	} else if (kind == RS_EVENT_LOG) {
		decoding->event.log.severity =
			(uint16_t)RS_BODY_NUMBER(frame, RsFrameLog, severity);
		yield_labels(decoding, kind, RS_TEXT_AT(frame->body, RsFrameLog, domain),
			     (RsStringView){ "", 0 }, rs_frame_tail(frame, sizeof(RsFrameLog)));
	}
}

static void count(RsStreamStats *stats, const RsFrame *head, unsigned int type)
{
	stats->records++;
	stats->type_counts[type]++;
	stats->samples += head->type == RS_FRAME_SAMPLE;
	if (rs_frame_is_timed(head->type)) {
		stats->first_time = MIN(stats->first_time, head->time);
		stats->last_time = MAX(stats->last_time, head->time);
	}
}

void rs_syscap_decode(const RsSyscapDecoder *decoder, const RsFrameView *frame)
{
	unsigned int type = MIN(frame->head.type - 1U, RS_SYSCAP_TYPE_NEWER), cpu, place;
	Decoding decoding = { .decoder = decoder, .frame = frame };

	if (rs_frame_is_slice(frame, &cpu))
		type = RS_SYSCAP_TYPE_SLICE;
	else
		cpu = frame->head.cpu < 0 ? RS_NO_CPU : (unsigned int)frame->head.cpu;
	/* The second test fails only if the file has changed since it was indexed. */
	if (cpu != RS_NO_CPU && cpu >= decoder->index->n_cpus)
		return;
	place = cpu == RS_NO_CPU ? 0 : 1 + cpu;
	count(&decoder->stats[place], &frame->head, type);

	decoding.event = (RsEvent){ .time = frame->head.time,
				    .tid = rs_as_tid((uint32_t)frame->head.pid),
				    .type = (uint16_t)type,
				    .stream = (uint16_t)(decoder->stream->index + place),
				    .cpu = (uint16_t)cpu };
	decode_body(&decoding, types[type].kind);
	if (wants(&decoding, RS_EVENT_GENERIC) && !(decoding.event.flags & RS_EVENT_SECOND))
		yield(&decoding, RS_EVENT_GENERIC, 0);
	if (type == RS_SYSCAP_TYPE_SLICE)
		decode_mark(&decoding, RS_EVENT_SLICE);
}
