// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/bundle/sysprof_frames.h"

#include "base/limits.h"
#include "engine/bundle/call_sampler.h"

#define MOST_COUNTERS 65535
#define LONGEST_STACK (2 * RS_MAX_DEPTH + 2) /* a label may follow each frame */

struct RsSysprofFrames {
	RsSyscapWriter *writer;
	const RsReading *reading;
	const RsTasks *tasks;
	RsSymbols *symbols;
	RsCallSampler sampler;
	RsFrameRation ration;
	uint64_t samples_seen;
	RsMap counter_ids; /* by a digest of the type, group and name */
	const RsEventType *sampled; /* the only event whose samples are written */
	bool *is_named; /* for each function, whether its name has been written */
	uint32_t capacity;
};

static RsFrame head_of(const RsSysprofFrames *frames, RsFrameType type, int64_t time,
		       unsigned int cpu, RsTaskId task)
{
	return (RsFrame){ .cpu = (int16_t)(cpu == RS_NO_CPU ? -1 : (int)cpu),
			  .pid = task ? rs_task_pid_or_tid(&frames->tasks->items[task]) : -1,
			  .time = time,
			  .type = type };
}

/* Sysprof cannot show that a length is only a lower bound, so a mark without an end gets none. */
static void write_mark(RsSysprofFrames *frames, const RsMark *mark)
{
	RsFrameMark body = { .duration = MAX(mark->duration, 0) };

	if (!frames->reading->clock_is_time)
		return;
	RS_SET_TEXT(body.group, mark->labels.group);
	RS_SET_TEXT(body.name, mark->labels.name);
	rs_syscap_write_text(frames->writer,
			     head_of(frames, RS_FRAME_MARK, mark->start, mark->cpu, mark->task),
			     &body, sizeof(body), mark->labels.text);
}

static void take_span(RsSysprofFrames *frames, const RsEvent *span)
{
	const char *task = rs_names_get(frames->tasks->names, span->interval.name);
	int64_t period = frames->ration.span_period;
	char cpu[16];

	if (!span->span_tid || (span->flags & (RS_EVENT_PARTIAL | RS_EVENT_UNSURE)))
		return;
	/* In a long trace, keep only the spans that cross a multiple of the period. */
	if (period && span->interval.start / period == span->time / period)
		return;
	g_snprintf(cpu, sizeof(cpu), "CPU %u", span->cpu);
	write_mark(frames, &(RsMark){ .labels = { RS_SCHEDULER_GROUP, cpu, task ? task : "" },
				      .start = span->interval.start,
				      .duration = span->time - span->interval.start,
				      .task = span->task,
				      .cpu = span->cpu });
}

/* Returns the counter's id, after writing its definition if it is new, or 0 if there are too many.
 */
static uint32_t counter_id(RsSysprofFrames *frames, const RsCounterValue *value)
{
	RsFrameCounter counter = { .is_real = value->is_real };
	const char *group = value->labels.group, *name = value->labels.name;
	uint64_t key = rs_digest_add_text(rs_digest_add_text(value->is_real, group, strlen(group)),
					  name, strlen(name));
	uint32_t id = rs_map_find(&frames->counter_ids, key);

	if (id || frames->counter_ids.count == MOST_COUNTERS)
		return id;
	id = rs_map_number(&frames->counter_ids, key);

	RS_SET_TEXT(counter.category, group);
	RS_SET_TEXT(counter.name, name);
	RS_SET_TEXT(counter.description, value->labels.text);
	counter.id[RS_HOST_IS_BIG ? 2 : 0] = (uint8_t)id;
	counter.id[1] = (uint8_t)(id >> 8);
	counter.value = (uint64_t)value->integer;
	rs_syscap_write(frames->writer,
			head_of(frames, RS_FRAME_COUNTER_DEFINITION, value->time, RS_NO_CPU, 0),
			&(RsFrameList){ .n_items = 1 }, sizeof(RsFrameList), &counter,
			sizeof(counter));
	return id;
}

static void take_value(RsSysprofFrames *frames, const RsCounterValue *value)
{
	RsFrameValues values = { { counter_id(frames, value) }, { (uint64_t)value->integer } };

	if (values.ids[0])
		rs_syscap_write(frames->writer,
				head_of(frames, RS_FRAME_COUNTER_VALUES, value->time, value->cpu,
					value->task),
				&(RsFrameList){ .n_items = 1 }, sizeof(RsFrameList), &values,
				sizeof(values));
}

static void take_log(RsSysprofFrames *frames, const RsEvent *event)
{
	RsFrameLog body = { .severity = event->log.severity };
	RsLabels labels = rs_event_labels(event);

	RS_SET_TEXT(body.domain, labels.group);
	rs_syscap_write_text(frames->writer,
			     head_of(frames, RS_FRAME_LOG, event->time, event->cpu, event->task),
			     &body, sizeof(body), labels.text);
}

/*
 * Gives the function a made-up address, and names that in a JIT map when it is first used. Sysprof
 * then shows the name without needing the binary.
 */
static uint64_t address_of(RsSysprofFrames *frames, RsFunctionId function)
{
	uint64_t address = RS_JIT_TOKENS | function;
	uint8_t body[sizeof(RsFrameJitMap) + sizeof(address)];

	RS_RESERVE(frames->is_named, frames->capacity, function + 1);
	if (frames->is_named[function])
		return address;
	frames->is_named[function] = true;
	memcpy(body, &(RsFrameJitMap){ 1 }, sizeof(RsFrameJitMap));
	memcpy(body + sizeof(RsFrameJitMap), &address, sizeof(address));
	rs_syscap_write_text(
		frames->writer,
		head_of(frames, RS_FRAME_JIT_MAP, frames->reading->start, RS_NO_CPU, 0), body,
		sizeof(body), rs_symbols_get(frames->symbols, function)->name);
	return address;
}

/* Writes an allocation or a sample, with the event's time, CPU and task. */
static void write_stack(RsSysprofFrames *frames, const RsEvent *event, const RsFunctionId *stack)
{
	int32_t tid = event->task ? frames->tasks->items[event->task].tid : -1;
	RsFrame head = head_of(frames, RS_FRAME_SAMPLE, event->time, event->cpu, event->task);
	uint64_t addresses[LONGEST_STACK];
	uint16_t count = 0;

	/* Sysprof looks up only user-space addresses in JIT maps, so mark the whole stack as such.
	 */
	if (*stack)
		addresses[count++] = RS_CONTEXT_USER;
	for (; *stack && count < LONGEST_STACK; stack++)
		addresses[count++] = address_of(frames, *stack);
	if (event->kind == RS_EVENT_ALLOCATION) {
		RsFrameAllocation body = {
			((const RsSample *)(const void *)event->payload)->address,
			event->sample.weight, tid, count, 0
		};

		head.type = RS_FRAME_ALLOCATION;
		rs_syscap_write(frames->writer, head, &body, sizeof(body), addresses,
				count * sizeof(*addresses));
	} else {
		rs_syscap_write(frames->writer, head, &(RsFrameSample){ count, 0, tid },
				sizeof(RsFrameSample), addresses, count * sizeof(*addresses));
	}
}

static void take_sample(RsSysprofFrames *frames, const RsEvent *event)
{
	const RsEventType *type =
		rs_source_type(rs_event_source(frames->reading->capture, event), event->type);

	/* Sysprof would add up the samples of different events, so keep only the first event. */
	if (!frames->sampled)
		frames->sampled = type;
	if (type != frames->sampled && !g_str_equal(type->name, frames->sampled->name))
		return;
	/* CPUs are sampled in turn, so every Nth sample could always be from the same CPU. */
	if (!frames->ration.sample_stride ||
	    rs_hash64(frames->samples_seen++) % frames->ration.sample_stride == 0)
		write_stack(frames, event, rs_symbols_frames(frames->symbols, event));
}

RsSysprofFrames *rs_sysprof_frames_new(RsPool *pool, RsSyscapWriter *writer,
				       const RsReading *reading, const RsTasks *tasks,
				       RsSymbols *symbols, const RsFrameRation *ration)
{
	RsSysprofFrames *frames = RS_POOL_NEW(pool, RsSysprofFrames, 1);

	*frames = (RsSysprofFrames){
		.writer = writer,
		.reading = reading,
		.tasks = tasks,
		.symbols = symbols,
		.ration = *ration,
	};
	rs_pool_init_map(pool, &frames->counter_ids);
	rs_pool_add_growing(pool, &frames->is_named);
	rs_call_sampler_init(&frames->sampler, pool, symbols,
			     ration->call_bytes / sizeof(uint64_t));
	return frames;
}

void rs_sysprof_frames_consume(RsSysprofFrames *frames, const RsBatch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (event->kind == RS_EVENT_SPAN)
			take_span(frames, event);
		else if (event->kind == RS_EVENT_SAMPLE)
			take_sample(frames, event);
		else if (event->kind == RS_EVENT_ALLOCATION)
			write_stack(frames, event, rs_symbols_frames(frames->symbols, event));
		else if (event->kind == RS_EVENT_LOG)
			take_log(frames, event);
		else if (event->kind == RS_EVENT_MARK_INTERVAL && !rs_event_mark(event)->is_slice)
			write_mark(frames, rs_event_mark(event));
		else if (event->kind == RS_EVENT_VALUE)
			take_value(frames, rs_event_value(event));
		else if (!(RS_KIND(event->kind) & RS_KINDS_ANNOTATION))
			rs_call_sampler_take(&frames->sampler, event);
	}
}

/* Writes samples made from traced calls or stack records, for a trace that has no real ones. */
static void write_picks(RsSysprofFrames *frames)
{
	const RsCallSampler *sampler = &frames->sampler;
	RsFunctionId stack[LONGEST_STACK + 1];

	for (unsigned int i = 0; i < sampler->picks->len; i++) {
		const RsPick *pick = &g_array_index(sampler->picks, RsPick, i);
		size_t count = 0;

		for (RsNodeId node = pick->node; node != sampler->root && count < LONGEST_STACK;
		     node = sampler->tree.nodes[node].parent)
			stack[count++] = sampler->tree.nodes[node].function;
		stack[count] = 0;
		write_stack(frames,
			    &(RsEvent){ .time = pick->time, .task = pick->task, .cpu = pick->cpu },
			    stack);
	}
}

/*
 * Names each process, and each thread too: a frame has the thread's tid in place of a pid if it was
 * written before the thread's process was known.
 */
static void write_processes(RsSysprofFrames *frames)
{
	const RsTasks *tasks = frames->tasks;
	RsFrame head = head_of(frames, RS_FRAME_PROCESS, frames->reading->start, RS_NO_CPU, 0);

	head.pid = 0;
	rs_syscap_write_text(frames->writer, head, NULL, 0, "swapper");
	for (RsTaskId id = 1; id < tasks->count; id++) {
		head.pid = tasks->items[id].tid;
		if (head.pid > 0 && rs_task_name(tasks, id))
			rs_syscap_write_text(frames->writer, head, NULL, 0,
					     rs_task_name(tasks, id));
	}
}

void rs_sysprof_frames_finish(RsSysprofFrames *frames)
{
	if (!frames->sampled)
		write_picks(frames);
	write_processes(frames);
}
