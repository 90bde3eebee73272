// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/address_space.h"

#include "base/numbers.h"

struct RsSpace {
	unsigned int references;
	GArray *ranges;
};

RsSpace *rs_space_ref(RsSpace *space)
{
	if (space)
		space->references++;
	return space;
}

void rs_space_unref(RsSpace *space)
{
	if (!space || --space->references)
		return;
	g_array_unref(space->ranges);
	g_free(space);
}

static RsMappedRange *range_at(const RsSpace *space, unsigned int index)
{
	return &g_array_index(space->ranges, RsMappedRange, index);
}

/* The index of the first range that reaches the address or lies above it. */
static unsigned int first_reaching(const RsSpace *space, uint64_t address)
{
	return RS_BISECT(i, space->ranges->len, range_at(space, i)->last >= address);
}

static RsSpace *make_private(RsSpace *space)
{
	RsSpace *copy;

	if (space && space->references == 1)
		return space;
	copy = g_new(RsSpace, 1);
	copy->references = 1;
	copy->ranges = space ? g_array_copy(space->ranges) :
			       g_array_new(FALSE, FALSE, sizeof(RsMappedRange));
	rs_space_unref(space);
	return copy;
}

RsSpace *rs_space_map(RsSpace *space, const RsMappedRange *range)
{
	unsigned int first, end, count = 0;
	RsMappedRange pieces[3];

	space = make_private(space);
	first = end = first_reaching(space, range->start);
	while (end < space->ranges->len && range_at(space, end)->start <= range->last)
		end++;

	if (first < end && range_at(space, first)->start < range->start) {
		pieces[count] = *range_at(space, first);
		pieces[count++].last = range->start - 1;
	}
	pieces[count++] = *range;
	if (first < end && range_at(space, end - 1)->last > range->last) {
		RsMappedRange *rest = &pieces[count++];

		*rest = *range_at(space, end - 1);
		rest->offset += range->last + 1 - rest->start;
		rest->start = range->last + 1;
	}
	if (first < end)
		g_array_remove_range(space->ranges, first, end - first);
	g_array_insert_vals(space->ranges, first, pieces, count);
	return space;
}

const RsMappedRange *rs_space_find(const RsSpace *space, uint64_t address)
{
	unsigned int index = space ? first_reaching(space, address) : 0;

	if (!space || index == space->ranges->len || range_at(space, index)->start > address)
		return NULL;
	return range_at(space, index);
}
