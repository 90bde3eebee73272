// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/downsample.h"

#include "base/limits.h"
#include "model/stream.h"

#define FIRST_STEP_NS 1024

static void free_track(void *track)
{
	g_free(((RsTrack *)track)->items);
	g_free(track);
}

void rs_downsampler_clear(RsDownsampler *downsampler)
{
	g_clear_pointer(&downsampler->tracks, g_ptr_array_unref);
}

RsTrack *rs_downsampler_add_strip(RsDownsampler *downsampler, bool has_values)
{
	RsTrack *track = g_new0(RsTrack, 1);

	if (!downsampler->tracks)
		downsampler->tracks = g_ptr_array_new_with_free_func(free_track);
	track->has_values = has_values;
	g_ptr_array_add(downsampler->tracks, track);
	return track;
}

static bool is_short(const RsSegment *segment, int64_t step)
{
	return segment->count > 1 || segment->end - segment->start < step;
}

/* Steps are powers of two, so times within the same one differ only in their low bits. */
static bool belong_together(const RsDownsampler *downsampler, const RsSegment *first,
			    const RsSegment *second)
{
	int64_t step = downsampler->steps[first->zone];

	return first->zone == second->zone &&
	       (uint64_t)(first->start ^ second->start) < (uint64_t)step && is_short(first, step) &&
	       is_short(second, step);
}

static void merge_labels(RsSegment *into, const RsSegment *other)
{
	rs_accumulate(&into->filled, other->filled);
	if (rs_same_label(into->label, other->label)) {
		rs_accumulate(&into->labelled, other->labelled);
	} else if (other->labelled > into->labelled) {
		into->label = other->label;
		into->labelled = other->labelled;
	}
}

static void merge(const RsTrack *track, RsSegment *into, const RsSegment *other)
{
	if (other->start < into->start)
		into->cuts.start = other->cuts.start;
	if (other->end > into->end)
		into->cuts.end = other->cuts.end;
	into->start = MIN(into->start, other->start);
	into->end = MAX(into->end, other->end);
	into->count += MIN(other->count, UINT32_MAX - into->count);
	if (track->has_values) {
		into->low = MIN(into->low, other->low);
		into->high = MAX(into->high, other->high);
		into->last = other->last;
		into->known_until = other->known_until;
	} else {
		merge_labels(into, other);
	}
}

/* The caller has made room in the track. */
static void append(RsDownsampler *downsampler, RsTrack *track, RsSegment segment)
{
	RsSegment *last = track->count ? &track->items[track->count - 1] : NULL;

	track->is_shuffled |= last && segment.start < last->start;
	if (last && belong_together(downsampler, last, &segment)) {
		merge(track, last, &segment);
	} else {
		track->items[track->count++] = segment;
		downsampler->counts[segment.zone]++;
		downsampler->count++;
	}
}

static int outer_first(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	const RsSegment *first = a, *second = b;

	if (first->start != second->start)
		return first->start < second->start ? -1 : 1;
	return RS_COMPARE(second->end, first->end);
}

void rs_downsampler_finish(RsDownsampler *downsampler)
{
	memset(downsampler->counts, 0, sizeof(downsampler->counts));
	downsampler->count = 0;
	for (unsigned int i = downsampler->tracks ? downsampler->tracks->len : 0; i-- > 0;) {
		RsTrack *track = downsampler->tracks->pdata[i];
		uint32_t count = track->count;

		if (track->is_dropped) {
			g_ptr_array_remove_index_fast(downsampler->tracks, i);
			continue;
		}
		if (track->is_shuffled)
			g_qsort_with_data(track->items, (int)count, sizeof(RsSegment), outer_first,
					  NULL);
		track->is_shuffled = false;
		track->count = 0;
		for (uint32_t item = 0; item < count; item++)
			append(downsampler, track, track->items[item]);
		/* Otherwise a task that was busy once would keep its memory to the end. */
		if (track->count < track->capacity / 2) {
			track->capacity = track->count + track->count / 4;
			track->items = g_renew(RsSegment, track->items, track->capacity);
		}
	}
}

/* NULL if no zone can be merged any further. */
static int64_t *step_of_fullest(RsDownsampler *downsampler)
{
	int64_t *step = NULL;
	uint32_t most = 0;

	for (RsDetailLevel zone = 0; zone < RS_ZONES; zone++) {
		uint32_t load = downsampler->counts[zone] /
				(downsampler->claims ? MAX(downsampler->claims[zone], 1) : 1);

		if (load > most && downsampler->steps[zone] <= RS_MAX_TIME / 2) {
			most = load;
			step = &downsampler->steps[zone];
		}
	}
	return step;
}

static void add(RsDownsampler *downsampler, RsTrack *track, RsSegment segment)
{
	int64_t *step;

	RS_RESERVE(track->items, track->capacity, track->count + 1);
	append(downsampler, track, segment);
	if (G_LIKELY(downsampler->count <= downsampler->budget))
		return;
	/* Going well below the budget keeps the next few segments from costing another round. */
	while (downsampler->count > downsampler->budget / 8 * 7 &&
	       (step = step_of_fullest(downsampler))) {
		*step = *step ? 2 * *step : FIRST_STEP_NS;
		rs_downsampler_finish(downsampler);
	}
	/* Neighbours in different zones never merge, so there may be no way down. */
	if (downsampler->count > downsampler->budget / 8 * 7)
		downsampler->budget +=
			MIN(downsampler->budget / 4, UINT32_MAX - downsampler->budget);
}

void rs_downsampler_add(RsDownsampler *downsampler, RsTrack *track, RsDetailLevel zone,
			RsWindow time, RsSegmentLabel label, RsCuts cuts)
{
	add(downsampler, track,
	    (RsSegment){ .start = time.from,
			 .end = time.to,
			 .filled = time.to - time.from,
			 .labelled = time.to - time.from,
			 .label = label,
			 .cuts = cuts,
			 .count = 1,
			 .zone = zone });
}

void rs_downsampler_add_value(RsDownsampler *downsampler, RsTrack *track, RsDetailLevel zone,
			      int64_t time, double value)
{
	add(downsampler, track,
	    (RsSegment){ .start = time,
			 .end = time,
			 .low = value,
			 .high = value,
			 .last = value,
			 .known_until = RS_AFTER_ALL_TIME,
			 .count = 1,
			 .zone = zone });
}

void rs_track_doubt_value(RsTrack *track, int64_t time)
{
	RsSegment *last = track->count ? &track->items[track->count - 1] : NULL;

	if (last)
		last->known_until = MIN(last->known_until, MAX(time, last->end));
}
