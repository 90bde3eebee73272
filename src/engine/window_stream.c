// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/window_stream.h"

/* What is inside the windows depends on these, wherever they lie. */
#define LASTING_KINDS (RS_KINDS_LIFETIME | RS_KIND(RS_EVENT_MAP))

typedef struct {
	const RsStream *stream;
	const RsWindow *windows;
	unsigned int n_windows, gaps_sent; /* gap N lies before window N */
	RsKindSet kinds;
	void *inner;
	RsStreamStats *stats, *inner_stats;
	unsigned int n_places; /* the stream, and the CPUs that share it */
	RsScratch kept;
	size_t n_kept;
} Clip;

static void *open_clip(const RsStream *stream, const RsStreamOptions *options, RsStreamStats *stats)
{
	const RsSource *source = stream->buffer->source;
	RsStreamOptions inner_options = *options;
	Clip *clip = g_new0(Clip, 1);

	clip->stream = stream;
	clip->windows = (const RsWindow *)(void *)stream->buffer->windows->data;
	clip->n_windows = stream->buffer->windows->len;
	clip->kinds = options->kinds;
	clip->stats = stats;
	clip->n_places = rs_stream_places(stream);
	clip->inner_stats = g_new(RsStreamStats, clip->n_places);
	for (unsigned int i = 0; i < clip->n_places; i++) {
		clip->inner_stats[i] = stats[i];
		clip->inner_stats[i].type_counts = g_new0(uint64_t, source->types->len);
	}
	/* To count what is inside, it must see every record. */
	inner_options.kinds |= RS_KIND(RS_EVENT_GENERIC) | RS_KINDS_SAMPLE;
	clip->inner = stream->class->open(stream, &inner_options, clip->inner_stats);
	return clip;
}

static void close_clip(void *data)
{
	Clip *clip = data;

	clip->stream->class->close(clip->inner);
	for (unsigned int i = 0; i < clip->n_places; i++)
		g_free(clip->inner_stats[i].type_counts);
	g_free(clip->inner_stats);
	g_free(clip->kept.bytes);
	g_free(clip);
}

/* Clamps a time between the start of the first window and the end of the last. */
static int64_t confine(const Clip *clip, int64_t time)
{
	if (time == RS_BEFORE_ALL_TIME || time == RS_AFTER_ALL_TIME)
		return time;
	return CLAMP(time, clip->windows[0].from, clip->windows[clip->n_windows - 1].to);
}

static void keep(Clip *clip, const RsEvent *event)
{
	RsEvent *kept = rs_scratch_reserve(&clip->kept, (clip->n_kept + 1) * sizeof(*kept));

	kept[clip->n_kept] = *event;
	kept[clip->n_kept++].time = confine(clip, event->time);
}

static int64_t gap_start(const Clip *clip, unsigned int gap)
{
	return gap ? clip->windows[gap - 1].to : RS_BEFORE_ALL_TIME;
}

static void send_gaps(Clip *clip, int64_t up_to)
{
	for (; clip->gaps_sent < clip->n_windows && gap_start(clip, clip->gaps_sent) <= up_to;
	     clip->gaps_sent++)
		for (unsigned int place = clip->n_places > 1; place < clip->n_places; place++)
			keep(clip,
			     &(RsEvent){ .time = gap_start(clip, clip->gaps_sent),
					 .tid = RS_NO_TID,
					 .stream = (uint16_t)(clip->stream->index + place),
					 .cpu = (uint16_t)(place ? place - 1 : clip->stream->cpu),
					 .kind = RS_EVENT_LOSS,
					 .loss.until = clip->windows[clip->gaps_sent].from });
}

static void count(const Clip *clip, const RsEvent *event)
{
	RsStreamStats *stats = &clip->stats[event->stream - clip->stream->index];

	stats->samples += (RS_KIND(event->kind) & RS_KINDS_SAMPLE) != 0;
	if (event->flags & RS_EVENT_SECOND)
		return;
	stats->records++;
	stats->type_counts[event->type]++;
}

static void take(Clip *clip, RsEvent *event)
{
	int64_t start = event->time - (event->kind == RS_EVENT_SLICE ? event->mark.duration : 0);
	const RsWindow *window = rs_buffer_window_from(clip->stream->buffer, start);

	send_gaps(clip, event->time);
	if (event->kind == RS_EVENT_LOSS) {
		if (window && event->loss.until > window->from)
			keep(clip, event);
		return;
	}
	if (window && window->from <= start && event->time <= window->to)
		count(clip, event);
	else if (RS_KIND(event->kind) & LASTING_KINDS)
		event->flags |= RS_EVENT_SECOND;
	else
		return;
	if (!(clip->kinds & RS_KIND(event->kind))) {
		if (!(clip->kinds & RS_KIND(RS_EVENT_GENERIC)) || (event->flags & RS_EVENT_SECOND))
			return;
		event->kind = RS_EVENT_GENERIC;
	}
	keep(clip, event);
}

static void finish_stats(const Clip *clip)
{
	for (unsigned int i = 0; i < clip->n_places; i++) {
		RsStreamStats *stats = &clip->stats[i], own = *stats;

		*stats = clip->inner_stats[i];
		stats->type_counts = own.type_counts;
		stats->shortest = own.shortest;
		stats->records = own.records;
		stats->samples = own.samples;
		stats->first_time = confine(clip, stats->first_time);
		stats->last_time = confine(clip, stats->last_time);
	}
}

static void fill_block(void *data, RsBlock *block, RsWorkspace *workspace)
{
	Clip *clip = data;
	RsScratch spare;

	if (!clip->n_windows) {
		block->count = block->stored_size = 0;
		block->first_time = RS_AFTER_ALL_TIME;
		block->last_time = RS_BEFORE_ALL_TIME;
		block->is_last = true;
		return;
	}
	clip->stream->class->fill(clip->inner, block, workspace);
	clip->n_kept = 0;
	/* The merge passes over the blocks before a stream's first record. */
	if (block->first_time != RS_AFTER_ALL_TIME) {
		for (size_t i = 0; i < block->count; i++)
			take(clip, &rs_block_events(block)[i]);
		send_gaps(clip, block->is_last ? RS_AFTER_ALL_TIME : block->last_time);
		block->last_time = MAX(block->last_time, gap_start(clip, clip->gaps_sent - 1));
	}
	spare = block->storage;
	block->storage = clip->kept;
	clip->kept = spare;
	block->count = clip->n_kept;
	block->first_time = confine(clip, block->first_time);
	block->last_time = confine(clip, block->last_time);
	if (block->is_last)
		finish_stats(clip);
}

const RsStreamClass rs_clip_class = { open_clip, fill_block, close_clip, NULL };
