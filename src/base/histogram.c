// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/histogram.h"

#include "base/numbers.h"

#define SUB_BITS 6
#define SUB_BUCKETS (1U << SUB_BITS)
#define OCTAVES (64U - SUB_BITS)
#define LONGEST_LIST 4096

static unsigned int bucket_of(int64_t value)
{
	unsigned int shift = 63 - SUB_BITS - (unsigned int)__builtin_clzll(value | SUB_BUCKETS);

	return shift * SUB_BUCKETS + (unsigned int)(value >> shift);
}

static int64_t middle_of(unsigned int bucket)
{
	unsigned int shift = bucket < SUB_BUCKETS ? 0 : bucket / SUB_BUCKETS - 1;

	return ((int64_t)(bucket - shift * SUB_BUCKETS) << shift) + (((int64_t)1 << shift) >> 1);
}

static const uint16_t *list_of(const RsHistogram *histogram)
{
	return histogram->list_capacity ? histogram->list : histogram->few;
}

static void free_list(RsHistogram *histogram)
{
	if (histogram->list_capacity && !histogram->is_moved)
		g_free(histogram->list);
	histogram->list_capacity = 0;
	histogram->is_moved = false;
}

static void grow_list(RsHistogram *histogram, uint32_t count)
{
	bool has_list = histogram->list_capacity && !histogram->is_moved;
	const uint16_t *old = list_of(histogram);
	size_t old_count = MAX(histogram->list_capacity, G_N_ELEMENTS(histogram->few));
	uint32_t capacity = has_list ? histogram->list_capacity : 0;
	uint16_t *list =
		rs_grow(has_list ? histogram->list : NULL, &capacity, count, sizeof(*list));

	if (!has_list)
		memcpy(list, old, old_count * sizeof(*list));
	histogram->list = list;
	histogram->list_capacity = capacity;
	histogram->is_moved = false;
}

size_t rs_histogram_heap_items(const RsHistogram *histogram)
{
	return histogram->list_capacity && !histogram->is_moved ? (size_t)histogram->count : 0;
}

void rs_histogram_move(RsHistogram *histogram, uint16_t *room)
{
	size_t count = rs_histogram_heap_items(histogram);

	if (!count)
		return;
	memcpy(room, histogram->list, count * sizeof(*room));
	g_free(histogram->list);
	histogram->list = room;
	histogram->list_capacity = (uint32_t)count;
	histogram->is_moved = true;
}

RS_HOT_INLINE void set_listed(RsHistogram *histogram, uint32_t index, uint16_t bucket)
{
	if (G_UNLIKELY(index >= histogram->list_capacity)) {
		if (index < G_N_ELEMENTS(histogram->few)) {
			histogram->few[index] = bucket;
			return;
		}
		grow_list(histogram, index + 1);
	}
	histogram->list[index] = bucket;
}

void rs_histogram_clear(RsHistogram *histogram)
{
	for (unsigned int i = 0; histogram->octaves && i < OCTAVES; i++)
		g_free(histogram->octaves[i]);
	g_free(histogram->octaves);
	free_list(histogram);
	*histogram = (RsHistogram){ 0 };
}

static void add_to_octave(RsHistogram *histogram, unsigned int bucket, uint64_t count)
{
	uint64_t **octave = &histogram->octaves[bucket / SUB_BUCKETS];

	if (G_UNLIKELY(!*octave))
		*octave = g_new0(uint64_t, SUB_BUCKETS);
	(*octave)[bucket % SUB_BUCKETS] += count;
}

static void add_to_bucket(RsHistogram *histogram, unsigned int bucket, uint64_t count)
{
	if (!histogram->octaves && histogram->count + count > LONGEST_LIST) {
		histogram->octaves = g_new0(uint64_t *, OCTAVES);
		for (uint64_t i = 0; i < histogram->count; i++)
			add_to_octave(histogram, list_of(histogram)[i], 1);
		free_list(histogram);
	}
	if (histogram->octaves) {
		add_to_octave(histogram, bucket, count);
	} else {
		for (uint32_t i = (uint32_t)histogram->count; i < histogram->count + count; i++)
			set_listed(histogram, i, (uint16_t)bucket);
	}
	histogram->count += count;
}

static void widen(RsHistogram *histogram, int64_t min, int64_t max, int64_t sum)
{
	histogram->min = histogram->count ? MIN(histogram->min, min) : min;
	histogram->max = MAX(histogram->max, max);
	rs_accumulate(&histogram->sum, sum);
}

void rs_histogram_add(RsHistogram *histogram, int64_t value)
{
	widen(histogram, value, value, value);
	if (histogram->count < MIN(histogram->list_capacity, LONGEST_LIST))
		histogram->list[histogram->count++] = (uint16_t)bucket_of(value);
	else
		add_to_bucket(histogram, bucket_of(value), 1);
}

static uint64_t count_in(const RsHistogram *histogram, unsigned int bucket)
{
	const uint64_t *octave = histogram->octaves[bucket / SUB_BUCKETS];

	return octave ? octave[bucket % SUB_BUCKETS] : 0;
}

void rs_histogram_merge(RsHistogram *into, const RsHistogram *from)
{
	if (!from->count)
		return;
	widen(into, from->min, from->max, from->sum);
	if (!from->octaves) {
		for (uint64_t i = 0; i < from->count; i++)
			add_to_bucket(into, list_of(from)[i], 1);
		return;
	}
	for (unsigned int bucket = 0; bucket < OCTAVES * SUB_BUCKETS; bucket++)
		if (count_in(from, bucket))
			add_to_bucket(into, bucket, count_in(from, bucket));
}

void rs_histogram_list(const RsHistogram *histogram, RsBucketFunc *take, void *data)
{
	unsigned int first = bucket_of(histogram->min), last = bucket_of(histogram->max);
	uint16_t listed[OCTAVES * SUB_BUCKETS];

	if (histogram->count)
		take(data, histogram->min, 1);
	/* Counting the list costs far less than sorting it. */
	memset(listed + first, 0, (last - first + 1) * sizeof(*listed));
	for (size_t i = 0; !histogram->octaves && i < histogram->count; i++)
		listed[list_of(histogram)[i]]++;
	for (unsigned int bucket = first; histogram->count > 2 && bucket <= last; bucket++) {
		uint64_t count = histogram->octaves ? count_in(histogram, bucket) : listed[bucket];

		count -= (uint64_t)(bucket == first) + (bucket == last);
		if (count)
			take(data, CLAMP(middle_of(bucket), histogram->min, histogram->max), count);
	}
	if (histogram->count > 1)
		take(data, histogram->max, 1);
}

typedef struct {
	const unsigned int *thousandths, *end;
	int64_t *values;
	uint64_t passed, total;
} Ranking;

static void rank(void *data, int64_t value, uint64_t count)
{
	Ranking *ranking = data;

	ranking->passed += count;
	for (; ranking->thousandths < ranking->end &&
	       ranking->total * *ranking->thousandths <= 1000 * ranking->passed;
	     ranking->thousandths++)
		*ranking->values++ = value;
}

void rs_histogram_percentiles(const RsHistogram *histogram, const unsigned int *thousandths,
			      int64_t *values, size_t count)
{
	rs_histogram_list(
		histogram, rank,
		&(Ranking){ thousandths, thousandths + count, values, 0, histogram->count });
}
