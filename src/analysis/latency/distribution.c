// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/distribution.h"

#include "base/paged.h"

#define FIRST_PERIOD_NS 1000
#define RETIRED_AT_ONCE 2048U
#define ARCHIVE_ITEMS (16U << 20) /* each archive keeps a file open */
#define DECADE(power) (power), 2 * (power), 5 * (power)
#define THREE_DECADES(power) DECADE(power), DECADE(10 * (power)), DECADE(100 * (power))
#define NINE_DECADES(power) \
	THREE_DECADES(power), THREE_DECADES(1000 * (power)), THREE_DECADES(1000000 * (power))

static const int64_t edges[RS_BANDS + 1] = { 0, NINE_DECADES(INT64_C(1)),
					     NINE_DECADES(INT64_C(1000000000)),
					     DECADE(INT64_C(1000000000000000000)), INT64_MAX };

int64_t rs_band_edge(unsigned int band)
{
	return edges[band];
}

unsigned int rs_band_of(int64_t length)
{
	unsigned int band = 0;

	while (band + 1 < RS_BANDS && length >= edges[band + 1])
		band++;
	return band;
}

void rs_worst_init(RsWorst *worst, uint64_t wanted)
{
	*worst = (RsWorst){ g_array_new(FALSE, FALSE, sizeof(RsCase)), wanted, -1 };
}

void rs_worst_clear(RsWorst *worst)
{
	g_clear_pointer(&worst->cases, g_array_unref);
}

static int longest_first(const void *a, const void *b)
{
	int64_t first = rs_case_length(a), second = rs_case_length(b);

	return RS_COMPARE(second, first);
}

void rs_worst_sort(RsWorst *worst)
{
	g_array_sort(worst->cases, longest_first);
	if (worst->cases->len > worst->wanted) {
		g_array_set_size(worst->cases, (unsigned int)worst->wanted);
		worst->to_beat =
			rs_case_length(&g_array_index(worst->cases, RsCase, worst->wanted - 1));
	}
}

void rs_worst_add(RsWorst *worst, const RsCase *found)
{
	if (G_LIKELY(rs_case_length(found) <= worst->to_beat))
		return;
	g_array_append_vals(worst->cases, found, 1);
	if (worst->cases->len / 2 >= worst->wanted)
		rs_worst_sort(worst);
}

void rs_distribution_init(RsDistribution *distribution, uint64_t worst_cases)
{
	*distribution = (RsDistribution){ 0 };
	distribution->archives = g_ptr_array_new_with_free_func(rs_paged_free);
	rs_worst_init(&distribution->worst, worst_cases);
	rs_worst_init(&distribution->worst_unfinished, worst_cases);
	for (unsigned int bits = 1; bits < 64; bits++)
		distribution->band_by_bits[bits] = (uint8_t)rs_band_of((int64_t)1 << (bits - 1));
}

void rs_distribution_clear(RsDistribution *distribution)
{
	for (uint32_t i = 0; i < distribution->capacity; i++) {
		rs_page_out_at(i);
		rs_histogram_clear(&distribution->keys[i].histogram);
	}
	for (size_t i = 0; distribution->periods && i < RS_PERIODS; i++)
		rs_histogram_clear(&distribution->periods[i]);
	rs_histogram_clear(&distribution->all.histogram);
	rs_worst_clear(&distribution->worst);
	rs_worst_clear(&distribution->worst_unfinished);
	rs_paged_free(distribution->keys);
	g_clear_pointer(&distribution->archives, g_ptr_array_unref);
	g_free(distribution->periods);
}

void rs_distribution_follow_time(RsDistribution *distribution, int64_t origin)
{
	distribution->periods = g_new0(RsHistogram, RS_PERIODS);
	distribution->origin = origin;
	distribution->period = FIRST_PERIOD_NS;
}

static void widen_periods(RsDistribution *distribution, unsigned int factor)
{
	for (unsigned int i = 1; i < RS_PERIODS; i++) {
		rs_histogram_merge(&distribution->periods[i / factor], &distribution->periods[i]);
		rs_histogram_clear(&distribution->periods[i]);
	}
	distribution->period *= factor;
}

static int64_t period_at(const RsDistribution *distribution, int64_t time)
{
	return time > distribution->origin ? (time - distribution->origin) / distribution->period :
					     0;
}

unsigned int rs_distribution_fit_periods(RsDistribution *distribution, int64_t end,
					 unsigned int most)
{
	for (unsigned int i = 0; i < RS_PERIODS; i++)
		if (distribution->periods[i].count && period_at(distribution, end) < i)
			end = distribution->origin + i * distribution->period;
	while (period_at(distribution, end) >= most) {
		int64_t last = period_at(distribution, end);

		widen_periods(distribution, last / 2 < most ? 2 : last / 5 < most ? 5 : 10);
	}
	return (unsigned int)period_at(distribution, end) + 1;
}

static void merge_unmeasured(RsUnmeasured *into, const RsUnmeasured *more)
{
	into->count += more->count;
	into->max = MAX(into->max, more->max);
	into->sum += MIN(more->sum, INT64_MAX - into->sum);
}

static void add_unmeasured(RsDistribution *distribution, RsStatistics *key, const RsCase *found)
{
	int64_t length = rs_case_length(found);

	if (found->may_go_on) {
		key->first_open = key->n_open++ ? MIN(key->first_open, found->start) : found->start;
		return;
	}
	merge_unmeasured(found->status == RS_CASE_EXCLUDED ? &key->excluded : &key->unfinished,
			 &(RsUnmeasured){ 1, length, length });
	if (found->status == RS_CASE_UNFINISHED)
		rs_worst_add(&distribution->worst_unfinished, found);
}

static void retire_keys(RsDistribution *distribution, uint32_t end)
{
	for (uint32_t i = distribution->n_retired; i < MIN(end, distribution->capacity); i++) {
		RsHistogram *histogram = &distribution->keys[i].histogram;
		size_t count = rs_histogram_heap_items(histogram);

		if (!count)
			continue;
		if (count > distribution->room_left) {
			distribution->room = RS_PAGED_NEW(uint16_t, ARCHIVE_ITEMS);
			distribution->room_left = ARCHIVE_ITEMS;
			g_ptr_array_add(distribution->archives, distribution->room);
		}
		rs_histogram_move(histogram, distribution->room);
		distribution->room += count;
		distribution->room_left -= count;
	}
	distribution->n_retired = end;
	if (distribution->room)
		rs_page_out();
}

void rs_distribution_add(RsDistribution *distribution, const RsCase *found)
{
	int64_t length = rs_case_length(found);
	unsigned int bits = length ? 64 - (unsigned int)__builtin_clzll((uint64_t)length) : 0;
	unsigned int band;
	RsStatistics *key;

	if (G_UNLIKELY(found->key >= distribution->n_retired + 2 * RETIRED_AT_ONCE))
		retire_keys(distribution, found->key - RETIRED_AT_ONCE);
	RS_RESERVE_PAGED(distribution->keys, distribution->capacity, found->key + 1);
	key = &distribution->keys[found->key];
	key->task = !key->is_used || key->task == found->task ? found->task : 0;
	key->is_used = true;
	key->prio = found->prio;
	if (G_UNLIKELY(found->status != RS_CASE_WHOLE)) {
		add_unmeasured(distribution, key, found);
		return;
	}
	if (length > key->histogram.max || !key->histogram.count)
		key->max_at = found->start;
	rs_histogram_add(&key->histogram, length);
	/* Each edge is at least twice the one before, so the length passes at most one more. */
	band = distribution->band_by_bits[bits];
	distribution->bands[band + ((band + 1 < RS_BANDS) & (length >= edges[band + 1]))]++;
	rs_worst_add(&distribution->worst, found);
	if (G_LIKELY(!distribution->periods))
		return;
	while (period_at(distribution, found->start) >= RS_PERIODS)
		widen_periods(distribution, 10);
	rs_histogram_add(&distribution->periods[period_at(distribution, found->start)], length);
}

static void keep_longer(RsWorst *worst, int64_t length)
{
	unsigned int count = 0;

	rs_worst_sort(worst);
	while (count < worst->cases->len &&
	       rs_case_length(&g_array_index(worst->cases, RsCase, count)) > length)
		count++;
	g_array_set_size(worst->cases, count);
}

static void bound_open(RsStatistics *key, int64_t end)
{
	RsUnmeasured open = { key->n_open, MAX(end - key->first_open, 0), 0 };

	if (__builtin_mul_overflow(open.max, open.count, &open.sum))
		open.sum = INT64_MAX;
	merge_unmeasured(&key->excluded, &open);
}

void rs_distribution_finish(RsDistribution *distribution, int64_t trace_end)
{
	RsStatistics *all = &distribution->all;

	rs_worst_sort(&distribution->worst);
	if (distribution->worst.cases->len)
		all->max_at = g_array_index(distribution->worst.cases, RsCase, 0).start;
	for (uint32_t i = 0; i < distribution->capacity; i++) {
		rs_page_out_at(i);
		if (distribution->keys[i].n_open)
			bound_open(&distribution->keys[i], trace_end);
		rs_histogram_merge(&all->histogram, &distribution->keys[i].histogram);
		merge_unmeasured(&all->excluded, &distribution->keys[i].excluded);
		merge_unmeasured(&all->unfinished, &distribution->keys[i].unfinished);
		all->is_used |= distribution->keys[i].is_used;
	}
	keep_longer(&distribution->worst_unfinished, all->histogram.max);
}
