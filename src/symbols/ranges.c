// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/ranges.h"

#include <stdlib.h>

/* The ranges that have begun, as pointers into one array. The highest pointer is on top. */
typedef struct {
	const RsRange **items;
	size_t count;
} Heap;

GArray *rs_ranges_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(RsRange));
}

void rs_ranges_add(GArray *ranges, uint64_t start, uint64_t size, const char *name)
{
	RsRange range = { start, start + MIN(size, UINT64_MAX - start), name };

	if (range.end > start)
		g_array_append_val(ranges, range);
}

static void push(Heap *heap, const RsRange *range)
{
	size_t at = heap->count++;

	for (; at && heap->items[(at - 1) / 2] < range; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = range;
}

static void pop(Heap *heap)
{
	const RsRange *last = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		if (child + 1 < heap->count && heap->items[child + 1] > heap->items[child])
			child++;
		if (heap->items[child] < last)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
}

static int compare_starts(const void *a, const void *b)
{
	const RsRange *first = *(const RsRange *const *)a, *second = *(const RsRange *const *)b;

	return (first->start > second->start) - (first->start < second->start);
}

static void add_piece(GArray *ranges, uint64_t start, uint64_t end, const char *name)
{
	RsRange *last = ranges->len ? &g_array_index(ranges, RsRange, ranges->len - 1) : NULL;

	if (last && last->end == start && last->name == name)
		last->end = end;
	else
		rs_ranges_add(ranges, start, end - start, name);
}

void rs_ranges_flatten(GArray *ranges)
{
	size_t count = 0, next = 0;
	g_autofree RsRange *given = g_array_steal(ranges, &count);
	g_autofree const RsRange **by_start = g_new(const RsRange *, count + 1);
	Heap begun = { g_new(const RsRange *, count + 1), 0 };
	uint64_t at = 0;

	for (size_t i = 0; i < count; i++)
		by_start[i] = &given[i];
	qsort(by_start, count, sizeof(*by_start), compare_starts);

	while (next < count || begun.count) {
		uint64_t end;

		if (!begun.count)
			at = by_start[next]->start;
		while (next < count && by_start[next]->start <= at)
			push(&begun, by_start[next++]);
		while (begun.count && begun.items[0]->end <= at)
			pop(&begun);
		if (!begun.count)
			continue;
		end = MIN(begun.items[0]->end, next < count ? by_start[next]->start : UINT64_MAX);
		add_piece(ranges, at, end, begun.items[0]->name);
		at = end;
	}
	g_free(begun.items);
}

const RsRange *rs_ranges_find(const GArray *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->len;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const RsRange *range = &g_array_index(ranges, RsRange, middle);

		if (address < range->start)
			high = middle;
		else if (address >= range->end)
			low = middle + 1;
		else
			return range;
	}
	return NULL;
}
