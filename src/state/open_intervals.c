// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/open_intervals.h"

#include "base/map.h"

#define FIRST_SLOTS 256

void rs_open_intervals_clear(RsOpenIntervals *openings)
{
	g_free(openings->slots);
	*openings = (RsOpenIntervals){ 0 };
}

static RsOpenInterval *slot_for(const RsOpenIntervals *openings, uint64_t id)
{
	uint32_t mask = openings->n_slots - 1, index = rs_hash64(id) & mask;

	while (openings->slots[index].is_used && openings->slots[index].id != id)
		index = (index + 1) & mask;
	return &openings->slots[index];
}

RsOpenInterval *rs_open_intervals_find(const RsOpenIntervals *openings, uint64_t id)
{
	RsOpenInterval *slot = openings->count ? slot_for(openings, id) : NULL;

	return slot && slot->is_used ? slot : NULL;
}

static void grow(RsOpenIntervals *openings)
{
	RsOpenIntervals old = *openings;

	openings->n_slots = MAX(2 * old.n_slots, FIRST_SLOTS);
	openings->slots = g_new0(RsOpenInterval, openings->n_slots);
	for (uint32_t i = 0; i < old.n_slots; i++)
		if (old.slots[i].is_used)
			*slot_for(openings, old.slots[i].id) = old.slots[i];
	g_free(old.slots);
}

RsOpenInterval *rs_open_intervals_add(RsOpenIntervals *openings, uint64_t id)
{
	RsOpenInterval *slot;

	if (++openings->count > openings->n_slots / 2)
		grow(openings);
	slot = slot_for(openings, id);
	*slot = (RsOpenInterval){ .id = id, .is_used = true };
	return slot;
}

/* Later entries move into the hole, so that linear probing still finds them. */
void rs_open_intervals_remove(RsOpenIntervals *openings, RsOpenInterval *opening)
{
	RsOpenInterval *slots = openings->slots;
	uint32_t mask = openings->n_slots - 1, hole = (uint32_t)(opening - slots);

	for (uint32_t next = (hole + 1) & mask; slots[next].is_used; next = (next + 1) & mask) {
		if (((next - rs_hash64(slots[next].id)) & mask) >= ((next - hole) & mask)) {
			slots[hole] = slots[next];
			hole = next;
		}
	}
	slots[hole].is_used = false;
	openings->count--;
}

void rs_open_intervals_drop_older(RsOpenIntervals *openings, RsOpenIntervalFunc *take, void *data)
{
	RsOpenIntervals old = *openings;
	int64_t mean = 0;

	for (uint32_t i = 0; i < old.n_slots; i++)
		mean += old.slots[i].is_used ? old.slots[i].start / old.count + 1 : 0;
	*openings = (RsOpenIntervals){ 0 };
	for (uint32_t i = 0; i < old.n_slots; i++) {
		if (old.slots[i].is_used && old.slots[i].start > mean)
			*rs_open_intervals_add(openings, old.slots[i].id) = old.slots[i];
		else if (old.slots[i].is_used && take)
			take(data, &old.slots[i]);
	}
	g_free(old.slots);
}

RS_SNAPSHOT_KNOWS(sizeof(RsOpenIntervals) + sizeof(RsOpenInterval), 80);

/* The slots keep their places, since callers go through them in order. */
RsTaskId rs_open_intervals_visit(RsOpenIntervals *openings, RsSnapshot *snapshot)
{
	RsTaskId highest = 0;

	openings->slots = rs_snapshot_growing(snapshot, openings->slots, &openings->n_slots,
					      sizeof(RsOpenInterval), UINT32_MAX);
	openings->count = 0;
	for (uint32_t i = 0; i < openings->n_slots; i++) {
		if (openings->slots[i].is_used) {
			openings->count++;
			highest = MAX(highest, openings->slots[i].task);
		}
	}
	rs_snapshot_expect(snapshot, openings->count <= openings->n_slots / 2 &&
					     !(openings->n_slots & (openings->n_slots - 1)));
	return highest;
}
