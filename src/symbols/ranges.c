// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/ranges.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/numbers.h"
#include "base/scan.h"

/* An entry in the heap of open ranges, whose top is the range that was added last. */
typedef struct {
	RsHeapItem item;
	const RsRange *range;
} Ranked;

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

RS_DEFINE_ORDER(compare_starts, Ranked, range->start)

static const RsRange *winner(const RsHeap *begun)
{
	return ((const Ranked *)begun->items[0])->range;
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
	g_autofree Ranked *by_start = g_new(Ranked, count + 1);
	RsHeap begun = { 0 };
	uint64_t at = 0;

	for (size_t i = 0; i < count; i++)
		by_start[i] = (Ranked){ { -(int64_t)i }, &given[i] };
	qsort(by_start, count, sizeof(*by_start), compare_starts);

	while (next < count || begun.count) {
		uint64_t end;

		if (!begun.count)
			at = by_start[next].range->start;
		while (next < count && by_start[next].range->start <= at)
			rs_heap_add(&begun, &by_start[next++].item);
		while (begun.count && winner(&begun)->end <= at)
			rs_heap_take(&begun);
		if (!begun.count)
			continue;
		end = MIN(winner(&begun)->end,
			  next < count ? by_start[next].range->start : UINT64_MAX);
		add_piece(ranges, at, end, winner(&begun)->name);
		at = end;
	}
	rs_heap_clear(&begun);
}

const RsRange *rs_ranges_find(const GArray *ranges, uint64_t address)
{
	const RsRange *all = (const RsRange *)(const void *)ranges->data;
	size_t first = RS_BISECT(i, ranges->len, all[i].end > address);

	return first < ranges->len && all[first].start <= address ? &all[first] : NULL;
}

/* A number in hex, and the blanks that must follow it. */
static const char *scan_column(const char *at, uint64_t *number)
{
	at = rs_scan_hex(at, number);
	return at && rs_is_blank(*at) ? rs_scan_blanks(at) : NULL;
}

GArray *rs_ranges_of_jit_map(char *text)
{
	GArray *ranges = rs_ranges_new();

	for (char *line; (line = rs_next_line(&text));) {
		uint64_t start = 0, size = 0;
		const char *name = scan_column(scan_column(g_strstrip(line), &start), &size);

		if (name)
			rs_ranges_add(ranges, start, size, name);
	}
	rs_ranges_flatten(ranges);
	return ranges;
}
