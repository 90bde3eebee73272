// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/tracing_thresh.h"

#include "base/limits.h"
#include "tracepoint/match.h"

enum {
	CALLTIME,
	RETTIME
};

static const RsProbe exit_probe = { "ftrace:funcgraph_exit", { "calltime", "rettime" } };

/* Exits are numbered in the order of the merge, which settles ties in time. */
typedef struct {
	int64_t start, end;
	uint64_t address;
	uint64_t first_exit; /* the number of the first exit of this call or a callee */
	uint64_t epoch; /* the first exit since the clock last stepped back */
	int32_t tid;
	uint16_t depth, type, stream, cpu;
	uint8_t flags;
} Call;

struct RsThresh {
	const RsCapture *capture;
	bool *lacks_entries; /* for each buffer */
	bool clock_is_time;
	RsProbes probes;
	GArray *calls;
	/* For each task: its calls whose callers have not returned yet, as indexes. */
	GHashTable *orphans;
	uint64_t epoch;

	uint64_t exits; /* so far in this read */
	unsigned int next; /* the call whose entry is due next */
	RsBatch out;
	RsEvent entries[RS_BATCH_SIZE];
};

static bool has_only_exits(const RsReading *reading, unsigned int buffer)
{
	const RsSource *source = rs_capture_buffer(reading->capture, buffer)->source;
	RsKindSet kinds = 0;

	for (unsigned int i = 0; i < reading->capture->streams->len; i++) {
		if (rs_capture_stream(reading->capture, i)->buffer->index != buffer)
			continue;
		for (unsigned int type = 0; type < source->types->len; type++)
			if (reading->stats[i].type_counts[type])
				kinds |= RS_KIND(rs_source_type(source, type)->kind);
	}
	return reading->plans[buffer].on_timeline &&
	       (kinds & RS_KINDS_CALL) == RS_KIND(RS_EVENT_CALL_EXIT);
}

RsThresh *rs_thresh_new(const RsReading *reading)
{
	const RsCapture *capture = reading->capture;
	bool is_needed = false;
	RsThresh *thresh;

	for (unsigned int i = 0; i < capture->buffers->len; i++)
		is_needed |= has_only_exits(reading, i);
	if (!is_needed)
		return NULL;
	thresh = g_new0(RsThresh, 1);
	thresh->capture = capture;
	thresh->lacks_entries = g_new(bool, capture->buffers->len);
	for (unsigned int i = 0; i < capture->buffers->len; i++)
		thresh->lacks_entries[i] = has_only_exits(reading, i);
	thresh->clock_is_time = reading->clock_is_time;
	thresh->calls = g_array_new(FALSE, FALSE, sizeof(Call));
	thresh->orphans = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
						(GDestroyNotify)g_array_unref);
	rs_probes_init(&thresh->probes, capture);
	rs_probes_add(&thresh->probes, &exit_probe, 0, NULL);
	return thresh;
}

void rs_thresh_free(RsThresh *thresh)
{
	if (!thresh)
		return;
	rs_probes_clear(&thresh->probes);
	g_hash_table_unref(thresh->orphans);
	g_array_unref(thresh->calls);
	g_free(thresh->lacks_entries);
	g_free(thresh);
}

static unsigned int buffer_of(const RsThresh *thresh, const RsEvent *event)
{
	return rs_capture_stream(thresh->capture, event->stream)->buffer->index;
}

/* The duration of a call whose entry is to be restored. 0 for any other event. */
static int64_t duration_of(const RsThresh *thresh, const RsEvent *event)
{
	RsHook *const *hooks = thresh->probes.by_stream[event->stream];
	const RsHook *hook;
	uint64_t duration;

	if (event->kind != RS_EVENT_CALL_EXIT || !thresh->lacks_entries[buffer_of(thresh, event)])
		return 0;
	hook = hooks ? hooks[event->type] : NULL;
	if (!hook || event->size < hook->min_size)
		return 0;
	duration = (uint64_t)rs_hook_number(hook, RETTIME, event) -
		   (uint64_t)rs_hook_number(hook, CALLTIME, event);
	return duration < (uint64_t)(MIN(event->time, 0) + RS_MAX_TIME) ? (int64_t)duration : 0;
}

static Call *call_at(const RsThresh *thresh, unsigned int index)
{
	return &g_array_index(thresh->calls, Call, index);
}

/* Each CPU has its own idle task. */
static GArray *orphans_of(RsThresh *thresh, const RsEvent *event)
{
	int64_t key = (int64_t)buffer_of(thresh, event) << 32 |
		      (uint32_t)(event->tid > 0 ? event->tid : -event->cpu);
	GArray *orphans = g_hash_table_lookup(thresh->orphans, &key);

	if (!orphans) {
		orphans = g_array_new(FALSE, FALSE, sizeof(unsigned int));
		g_hash_table_insert(thresh->orphans, g_memdup2(&key, sizeof(key)), orphans);
	}
	return orphans;
}

/*
 * An exit is stamped a little after its duration was taken, and text rounds the stamp. So a start
 * may have to move: back to that of its first callee, or on to the end of the call before.
 */
static void nest(const RsThresh *thresh, GArray *orphans, Call *call)
{
	int64_t measured_start = call->start;

	for (; orphans->len; g_array_set_size(orphans, orphans->len - 1)) {
		const Call *last =
			call_at(thresh, g_array_index(orphans, unsigned int, orphans->len - 1));

		if (last->depth <= call->depth ||
		    (thresh->clock_is_time && last->end <= measured_start)) {
			call->start = MAX(call->start, last->end);
			return;
		}
		call->start = MIN(call->start, last->start);
		call->first_exit = last->first_exit;
	}
}

static void collect(RsThresh *thresh, const RsEvent *event, int64_t duration)
{
	unsigned int index = thresh->calls->len;
	Call call = { .start = event->time - (thresh->clock_is_time ? duration : 0),
		      .end = event->time,
		      .address = event->call.address,
		      .first_exit = index,
		      .tid = event->tid,
		      .depth = (uint16_t)event->call.depth,
		      .type = event->type,
		      .stream = event->stream,
		      .cpu = event->cpu,
		      .flags = event->flags & (RS_EVENT_IN_HARDIRQ | RS_EVENT_IN_SOFTIRQ) };
	GArray *orphans;

	if (index && call.end < call_at(thresh, index - 1)->end) {
		thresh->epoch = index;
		g_hash_table_remove_all(thresh->orphans);
	}
	call.epoch = thresh->epoch;
	orphans = orphans_of(thresh, event);
	nest(thresh, orphans, &call);
	g_array_append_val(orphans, index);
	g_array_append_val(thresh->calls, call);
}

static int compare_entries(const void *a, const void *b)
{
	const Call *first = a, *second = b;

	if (first->epoch != second->epoch)
		return RS_COMPARE(first->epoch, second->epoch);
	if (first->start != second->start)
		return RS_COMPARE(first->start, second->start);
	if (first->first_exit != second->first_exit)
		return RS_COMPARE(first->first_exit, second->first_exit);
	return RS_COMPARE(first->depth, second->depth);
}

void rs_thresh_collect(RsThresh *thresh, const RsBatch *batch)
{
	if (!batch) {
		g_hash_table_remove_all(thresh->orphans);
		g_array_sort(thresh->calls, compare_entries);
		return;
	}
	for (size_t i = 0; i < batch->count; i++) {
		int64_t duration = duration_of(thresh, batch->events[i]);

		if (duration)
			collect(thresh, batch->events[i], duration);
	}
}

void rs_thresh_rewind(RsThresh *thresh)
{
	thresh->exits = 0;
	thresh->next = 0;
}

static bool is_due(const RsThresh *thresh, const RsEvent *event, bool is_exit)
{
	const Call *call = thresh->next < thresh->calls->len ? call_at(thresh, thresh->next) : NULL;

	return call && call->epoch <= thresh->exits &&
	       (call->start < event->time || (is_exit && call->first_exit <= thresh->exits));
}

static RsEvent entry_of(const Call *call)
{
	return (RsEvent){ .time = call->start,
			  .tid = call->tid,
			  .type = call->type,
			  .stream = call->stream,
			  .cpu = call->cpu,
			  .kind = RS_EVENT_CALL_ENTRY,
			  .flags = call->flags | RS_EVENT_THRESH | RS_EVENT_SECOND,
			  .call = { .address = call->address, .depth = call->depth } };
}

static void append(RsBatch *out, RsEvent *event, RsBatchFunc *deliver, void *data)
{
	out->events[out->count++] = event;
	if (out->count == RS_BATCH_SIZE) {
		deliver(data, out);
		out->count = 0;
	}
}

void rs_thresh_restore(RsThresh *thresh, const RsBatch *batch, RsBatchFunc *deliver, void *data)
{
	RsBatch *out = &thresh->out;

	out->count = 0;
	for (size_t i = 0; i < batch->count; i++) {
		RsEvent *event = batch->events[i];
		bool is_exit = duration_of(thresh, event);

		while (is_due(thresh, event, is_exit)) {
			thresh->entries[out->count] = entry_of(call_at(thresh, thresh->next++));
			append(out, &thresh->entries[out->count], deliver, data);
		}
		event->flags |= is_exit ? RS_EVENT_THRESH : 0;
		thresh->exits += is_exit;
		append(out, event, deliver, data);
	}
	if (out->count)
		deliver(data, out);
}

void rs_thresh_add_health(const RsThresh *thresh, RsHealth *health)
{
	RsHealthNote *note = rs_health_remark(
		health, RS_HEALTH_NOT_RECORDED,
		thresh->calls->len ?
			"there are function exits but no entries, as with tracing_thresh, so "
			"shorter calls are missing and count in their callers' own time" :
			"there are function exits but neither entries nor durations, so every "
			"call is partial");

	if (thresh->calls->len)
		note->blindness = RS_MISSES_SHORT_CALLS;
}
