// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/open_ends.h"

void rs_open_ends_init(RsOpenEnds *ends, const RsReading *reading)
{
	const RsCapture *capture = reading->capture;

	*ends = (RsOpenEnds){ .reading = reading,
			      .all = RS_NO_GAPS,
			      .streams = g_new(RsGaps, capture->streams->len),
			      .buffers = g_new(RsOpenBuffer, capture->buffers->len) };
	for (unsigned int i = 0; i < capture->streams->len; i++)
		ends->streams[i] = RS_NO_GAPS;
	for (unsigned int i = 0; i < capture->buffers->len; i++)
		ends->buffers[i] = (RsOpenBuffer){ .gaps = RS_NO_GAPS };
}

void rs_open_ends_clear(RsOpenEnds *ends)
{
	g_free(ends->streams);
	g_free(ends->buffers);
}

RS_SNAPSHOT_KNOWS(sizeof(RsOpenEnds) + sizeof(RsOpenBuffer) - 2 * sizeof(RsGaps), 48);

void rs_open_ends_visit(RsOpenEnds *ends, RsSnapshot *snapshot)
{
	const RsCapture *capture = ends->reading->capture;

	RS_SNAPSHOT_VALUE(snapshot, ends->all);
	RS_SNAPSHOT_ITEMS(snapshot, ends->streams, capture->streams->len);
	RS_SNAPSHOT_ITEMS(snapshot, ends->buffers, capture->buffers->len);
}

static const RsBuffer *buffer_of(const RsOpenEnds *ends, unsigned int stream)
{
	return rs_capture_stream(ends->reading->capture, stream)->buffer;
}

void rs_open_ends_take(RsOpenEnds *ends, const RsEvent *event)
{
	RsOpenBuffer *buffer = &ends->buffers[buffer_of(ends, event->stream)->index];

	if (event->kind == RS_EVENT_BUFFER_END) {
		buffer->has_ended = true;
		buffer->end = event->time;
	} else {
		rs_gaps_add(&ends->all, event);
		rs_gaps_add(&buffer->gaps, event);
		rs_gaps_add(&ends->streams[event->stream], event);
	}
}

void rs_open_ends_finish(RsOpenEnds *ends, const RsHealth *health)
{
	for (unsigned int i = 0; i < health->len; i++) {
		const RsHealthNote *note = rs_health_note(health, i);

		ends->lacks_cpus |= note->cpu != RS_ANY_CPU && note->kind == RS_HEALTH_NOT_RECORDED;
		ends->lacks_tasks |=
			note->cpu != RS_ANY_CPU && note->kind == RS_HEALTH_INCONSISTENT;
	}
}

static bool may_be_filtered_out(const RsOpenEnds *ends, unsigned int stream, RsEndPlace place)
{
	return place == RS_OUT_OF_SIGHT || (place == RS_BY_ITS_TASK && ends->lacks_cpus) ||
	       (place == RS_BY_ANY_TASK &&
		(ends->lacks_cpus || ends->lacks_tasks || buffer_of(ends, stream)->follows_tasks));
}

int64_t rs_open_ends_seen_until(const RsOpenEnds *ends, unsigned int stream, RsEndPlace place)
{
	const RsOpenBuffer *buffer = &ends->buffers[buffer_of(ends, stream)->index];

	if (may_be_filtered_out(ends, stream, place))
		return RS_BEFORE_ALL_TIME;
	return buffer->has_ended ? buffer->end : RS_AFTER_ALL_TIME;
}

RsEnd rs_open_ends_find(const RsOpenEnds *ends, int64_t start, unsigned int stream,
			RsEndPlace place, RsDeath death)
{
	const RsOpenBuffer *buffer = &ends->buffers[buffer_of(ends, stream)->index];
	const RsGaps *gaps = place == RS_ON_ITS_CPU ? &ends->streams[stream] : &buffer->gaps;
	int64_t last = buffer->has_ended ? buffer->end : ends->reading->end;
	bool has_died = death.is_known && death.time >= start;
	bool ends_there = has_died && death.time <= last;
	int64_t whole_since = rs_gaps_whole_since(gaps, last);

	if (ends_there)
		whole_since = MIN(gaps->end, death.whole_since);
	if (may_be_filtered_out(ends, stream, place) ||
	    (place != RS_BY_ITSELF && whole_since > start))
		return (RsEnd){ has_died ? death.time : MAX(ends->reading->end, start),
				RS_END_IS_HIDDEN };
	return ends_there ? (RsEnd){ death.time, RS_END_IS_KNOWN } :
			    (RsEnd){ MAX(last, start), RS_END_NOT_REACHED };
}
