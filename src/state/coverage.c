// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/coverage.h"

void rs_coverage_init(RsPool *pool, RsCoverage *coverage, const RsReading *reading)
{
	const RsCapture *capture = reading->capture;

	*coverage = (RsCoverage){
		.reading = reading,
		.streams = RS_POOL_NEW(pool, RsStreamCoverage, capture->streams->len),
		.cpus = RS_POOL_NEW(pool, RsCpuCoverage, capture->n_cpus),
		.buffer_kinds = RS_POOL_NEW(pool, RsKindSet, capture->buffers->len),
		.buffer_ended = RS_POOL_NEW(pool, bool, capture->buffers->len),
		.scheduler_gap_end = RS_BEFORE_ALL_TIME,
		.call_gap_end = RS_BEFORE_ALL_TIME,
	};
	for (unsigned int i = 0; i < capture->streams->len; i++) {
		coverage->streams[i].accepted = ~RS_KINDS_OWNED;
		/* A call on no known CPU has no CPU to claim. */
		if (rs_capture_stream(capture, i)->cpu == RS_NO_CPU)
			coverage->streams[i].accepted |= RS_KINDS_CALL;
		coverage->streams[i].buffer = rs_capture_stream(capture, i)->buffer->index;
		coverage->streams[i].gap_end = RS_BEFORE_ALL_TIME;
	}
	for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
		coverage->cpus[cpu].released_at = coverage->cpus[cpu].scheduler_gap_end =
			RS_BEFORE_ALL_TIME;
}

static void spread_gap(RsCoverage *coverage, const RsStream *stream)
{
	RsKindSet kinds = coverage->buffer_kinds[stream->buffer->index];
	int64_t end = coverage->streams[stream->index].gap_end;

	if (stream->cpu == RS_NO_CPU)
		return;
	if (kinds & RS_KINDS_SCHEDULER) {
		RsCpuCoverage *cpu = &coverage->cpus[stream->cpu];

		cpu->scheduler_gap_end = MAX(cpu->scheduler_gap_end, end);
		coverage->scheduler_gap_end = MAX(coverage->scheduler_gap_end, end);
	}
	if (kinds & RS_KINDS_CALL)
		coverage->call_gap_end = MAX(coverage->call_gap_end, end);
}

bool rs_coverage_claim(RsCoverage *coverage, const RsEvent *event)
{
	const RsCapture *capture = coverage->reading->capture;
	const RsStream *stream = rs_capture_stream(capture, event->stream);
	RsStreamCoverage *state = &coverage->streams[event->stream];
	RsKindSet *held = &coverage->buffer_kinds[stream->buffer->index];
	RsCpuCoverage *cpu = &coverage->cpus[event->cpu];
	bool is_call = RS_KIND(event->kind) & RS_KINDS_CALL;
	RsKindSet kinds = is_call ? RS_KINDS_CALL : RS_KIND(event->kind);
	RsOwner *owner = &cpu->owners[is_call ? RS_EVENT_CALL_ENTRY : event->kind];
	bool is_echo = state->refused && event->time - RS_LONGEST_ECHO_NS <= cpu->released_at;

	if (is_echo || !rs_owner_claim(owner, event)) {
		state->last_refused = event->time;
		if (!state->refused++)
			state->refused_for = *owner;
		return false;
	}
	coverage->follows_tasks |= event->kind == RS_EVENT_SWITCH && stream->buffer->follows_tasks;
	state->accepted |= kinds;
	if (!(*held & kinds)) {
		*held |= kinds;
		for (unsigned int i = 0; i < capture->streams->len; i++)
			if (rs_capture_stream(capture, i)->buffer == stream->buffer)
				spread_gap(coverage, rs_capture_stream(capture, i));
	}
	return true;
}

int64_t rs_coverage_whole_since(const RsCoverage *coverage, const RsEvent *event)
{
	const RsStreamCoverage *state = &coverage->streams[event->stream];
	const RsBuffer *buffer = rs_capture_buffer(coverage->reading->capture, state->buffer);

	if (buffer->follows_tasks ||
	    (state->gap_end == RS_BEFORE_ALL_TIME && buffer->has_ragged_start))
		return event->time;
	return MAX(state->gap_end, state->refused ?
					   state->last_refused :
					   coverage->reading->buffer_starts[state->buffer]);
}

void rs_coverage_note_loss(RsCoverage *coverage, const RsEvent *loss)
{
	RsStreamCoverage *state = &coverage->streams[loss->stream];

	state->gap_end = MAX(state->gap_end, loss->loss.until);
	spread_gap(coverage, rs_capture_stream(coverage->reading->capture, loss->stream));
}

void rs_coverage_end_buffer(RsCoverage *coverage, unsigned int buffer, int64_t time)
{
	const RsCapture *capture = coverage->reading->capture;
	int64_t next_start = RS_AFTER_ALL_TIME;

	coverage->buffer_ended[buffer] = true;
	for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
		for (size_t kind = 0; kind < G_N_ELEMENTS(coverage->cpus->owners); kind++)
			if (rs_owner_release(&coverage->cpus[cpu].owners[kind], capture, buffer))
				coverage->cpus[cpu].released_at = time;
	for (unsigned int i = 0; i < capture->buffers->len; i++)
		if (!coverage->buffer_ended[i])
			next_start = MIN(next_start, coverage->reading->buffer_starts[i]);
	if (next_start == RS_AFTER_ALL_TIME || next_start < time || time == RS_BEFORE_ALL_TIME)
		return;
	coverage->seams++;

	/* The gaps of a buffer that has ended now stop where the next buffer starts. */
	coverage->scheduler_gap_end = coverage->call_gap_end = RS_BEFORE_ALL_TIME;
	for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
		coverage->cpus[cpu].scheduler_gap_end = RS_BEFORE_ALL_TIME;
	for (unsigned int i = 0; i < capture->streams->len; i++) {
		if (coverage->buffer_ended[coverage->streams[i].buffer])
			coverage->streams[i].gap_end = next_start;
		spread_gap(coverage, rs_capture_stream(capture, i));
	}
}

void rs_coverage_add_health(const RsCoverage *coverage, RsHealth *health)
{
	const RsCapture *capture = coverage->reading->capture;

	if (coverage->seams)
		rs_health_add(health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, coverage->seams,
			      "one input or instance ends before the next starts; nothing is "
			      "measured across the time between");

	for (unsigned int i = 0; i < capture->streams->len; i++) {
		const RsStreamCoverage *state = &coverage->streams[i];
		const RsStream *stream = rs_capture_stream(capture, i);
		g_autofree char *used = NULL, *unused = NULL;

		if (!state->refused)
			continue;
		used = rs_buffer_describe(
			rs_capture_stream(capture, state->refused_for - 1U)->buffer);
		unused = rs_buffer_describe(stream->buffer);
		rs_health_add(
			health, RS_HEALTH_DUPLICATE, stream->cpu, state->refused,
			"scheduler or call events were recorded twice; used: %s; left out: %s",
			used, unused);
	}
}

RS_SNAPSHOT_KNOWS(sizeof(RsCoverage) + sizeof(RsStreamCoverage) + sizeof(RsCpuCoverage), 160);

void rs_coverage_visit(RsCoverage *coverage, RsSnapshot *snapshot)
{
	const RsCapture *capture = coverage->reading->capture;
	unsigned int n_streams = capture->streams->len;

	RS_SNAPSHOT_STRUCT(snapshot, coverage, RS_EXCEPT(coverage->reading),
			   RS_EXCEPT(coverage->streams), RS_EXCEPT(coverage->cpus),
			   RS_EXCEPT(coverage->buffer_kinds), RS_EXCEPT(coverage->buffer_ended));
	RS_SNAPSHOT_ITEMS(snapshot, coverage->streams, n_streams);
	RS_SNAPSHOT_ITEMS(snapshot, coverage->cpus, capture->n_cpus);
	RS_SNAPSHOT_ITEMS(snapshot, coverage->buffer_kinds, capture->buffers->len);
	RS_SNAPSHOT_ITEMS(snapshot, coverage->buffer_ended, capture->buffers->len);
	for (unsigned int i = 0; i < n_streams; i++) {
		const RsStreamCoverage *state = &coverage->streams[i];

		rs_snapshot_expect(snapshot, state->buffer < capture->buffers->len);
		rs_snapshot_expect(snapshot,
				   !state->refused || state->refused_for - 1U < n_streams);
		rs_snapshot_expect(snapshot, (state->accepted | RS_KINDS_OWNED) == ~(RsKindSet)0);
	}
	for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
		for (size_t kind = 0; kind < G_N_ELEMENTS(coverage->cpus->owners); kind++)
			rs_snapshot_expect(snapshot, coverage->cpus[cpu].owners[kind] <= n_streams);
}
