// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/downsample.h"

#include "base/limits.h"
#include "model/stream.h"

#define FIRST_STEP_NS 1024

static void free_strip(void *strip)
{
	g_free(((RsStrip *)strip)->items);
	g_free(strip);
}

void rs_sheet_clear(RsSheet *sheet)
{
	g_clear_pointer(&sheet->strips, g_ptr_array_unref);
}

RsStrip *rs_sheet_add_strip(RsSheet *sheet, bool has_values)
{
	RsStrip *strip = g_new0(RsStrip, 1);

	if (!sheet->strips)
		sheet->strips = g_ptr_array_new_with_free_func(free_strip);
	strip->has_values = has_values;
	g_ptr_array_add(sheet->strips, strip);
	return strip;
}

static bool is_short(const RsSegment *segment, int64_t step)
{
	return segment->count > 1 || segment->end - segment->start < step;
}

/* Steps are powers of two, so times within the same one differ only in their low bits. */
static bool belong_together(const RsSheet *sheet, const RsSegment *first, const RsSegment *second)
{
	int64_t step = sheet->steps[first->zone];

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

static void merge(const RsStrip *strip, RsSegment *into, const RsSegment *other)
{
	if (other->start < into->start)
		into->cuts.start = other->cuts.start;
	if (other->end > into->end)
		into->cuts.end = other->cuts.end;
	into->start = MIN(into->start, other->start);
	into->end = MAX(into->end, other->end);
	into->count += MIN(other->count, UINT32_MAX - into->count);
	if (strip->has_values) {
		into->low = MIN(into->low, other->low);
		into->high = MAX(into->high, other->high);
		into->last = other->last;
		into->known_until = other->known_until;
	} else {
		merge_labels(into, other);
	}
}

/* The strip has room for it. */
static void append(RsSheet *sheet, RsStrip *strip, RsSegment segment)
{
	RsSegment *last = strip->count ? &strip->items[strip->count - 1] : NULL;

	strip->is_shuffled |= last && segment.start < last->start;
	if (last && belong_together(sheet, last, &segment)) {
		merge(strip, last, &segment);
	} else {
		strip->items[strip->count++] = segment;
		sheet->counts[segment.zone]++;
		sheet->count++;
	}
}

static int outer_first(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	const RsSegment *first = a, *second = b;

	if (first->start != second->start)
		return first->start < second->start ? -1 : 1;
	return RS_COMPARE(second->end, first->end);
}

void rs_sheet_finish(RsSheet *sheet)
{
	memset(sheet->counts, 0, sizeof(sheet->counts));
	sheet->count = 0;
	for (unsigned int i = 0; sheet->strips && i < sheet->strips->len; i++) {
		RsStrip *strip = sheet->strips->pdata[i];
		uint32_t count = strip->count;

		if (strip->is_shuffled)
			g_qsort_with_data(strip->items, (int)count, sizeof(RsSegment), outer_first,
					  NULL);
		strip->is_shuffled = false;
		strip->count = 0;
		for (uint32_t item = 0; item < count; item++)
			append(sheet, strip, strip->items[item]);
		/* A task that was busy once would keep its room to the end. */
		if (strip->count < strip->capacity / 2) {
			strip->capacity = strip->count + strip->count / 4;
			strip->items = g_renew(RsSegment, strip->items, strip->capacity);
		}
	}
}

/* NULL if no zone can be merged any further. */
static int64_t *step_of_fullest(RsSheet *sheet)
{
	int64_t *step = NULL;
	uint32_t most = 0;

	for (RsZone zone = 0; zone < RS_ZONES; zone++) {
		uint32_t load =
			sheet->counts[zone] / (sheet->claims ? MAX(sheet->claims[zone], 1) : 1);

		if (load > most && sheet->steps[zone] <= RS_MAX_TIME / 2) {
			most = load;
			step = &sheet->steps[zone];
		}
	}
	return step;
}

static void add(RsSheet *sheet, RsStrip *strip, RsSegment segment)
{
	int64_t *step;

	RS_RESERVE(strip->items, strip->capacity, strip->count + 1);
	append(sheet, strip, segment);
	if (G_LIKELY(sheet->count <= sheet->budget))
		return;
	/* Room to spare, or the next few segments would cost another round. */
	while (sheet->count > sheet->budget / 8 * 7 && (step = step_of_fullest(sheet))) {
		*step = *step ? 2 * *step : FIRST_STEP_NS;
		rs_sheet_finish(sheet);
	}
	/* Neighbours in different zones never merge, so there may be no way down. */
	if (sheet->count > sheet->budget / 8 * 7)
		sheet->budget += MIN(sheet->budget / 4, UINT32_MAX - sheet->budget);
}

void rs_sheet_add(RsSheet *sheet, RsStrip *strip, RsZone zone, RsWindow time, RsSegmentLabel label)
{
	rs_sheet_add_cut(sheet, strip, zone, time, label, (RsCuts){ RS_NOT_CUT, RS_NOT_CUT });
}

void rs_sheet_add_cut(RsSheet *sheet, RsStrip *strip, RsZone zone, RsWindow time,
		      RsSegmentLabel label, RsCuts cuts)
{
	add(sheet, strip,
	    (RsSegment){ .start = time.from,
			 .end = time.to,
			 .filled = time.to - time.from,
			 .labelled = time.to - time.from,
			 .label = label,
			 .cuts = cuts,
			 .count = 1,
			 .zone = zone });
}

void rs_sheet_add_value(RsSheet *sheet, RsStrip *strip, RsZone zone, int64_t time, double value)
{
	add(sheet, strip,
	    (RsSegment){ .start = time,
			 .end = time,
			 .low = value,
			 .high = value,
			 .last = value,
			 .known_until = RS_AFTER_ALL_TIME,
			 .count = 1,
			 .zone = zone });
}

void rs_strip_doubt_value(RsStrip *strip, int64_t time)
{
	RsSegment *last = strip->count ? &strip->items[strip->count - 1] : NULL;

	if (last)
		last->known_until = MIN(last->known_until, MAX(time, last->end));
}
