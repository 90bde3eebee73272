// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/open_intervals.h"

#include "base/map.h"

#define FIRST_SLOTS 256

void rs_openings_clear(RsOpenings *openings)
{
	g_free(openings->slots);
	*openings = (RsOpenings){ 0 };
}

static RsOpening *slot_for(const RsOpenings *openings, uint64_t id)
{
	uint32_t mask = openings->n_slots - 1, index = rs_hash64(id) & mask;

	while (openings->slots[index].is_used && openings->slots[index].id != id)
		index = (index + 1) & mask;
	return &openings->slots[index];
}

RsOpening *rs_openings_find(const RsOpenings *openings, uint64_t id)
{
	RsOpening *slot = openings->count ? slot_for(openings, id) : NULL;

	return slot && slot->is_used ? slot : NULL;
}

static void grow(RsOpenings *openings)
{
	RsOpenings old = *openings;

	openings->n_slots = MAX(2 * old.n_slots, FIRST_SLOTS);
	openings->slots = g_new0(RsOpening, openings->n_slots);
	for (uint32_t i = 0; i < old.n_slots; i++)
		if (old.slots[i].is_used)
			*slot_for(openings, old.slots[i].id) = old.slots[i];
	g_free(old.slots);
}

RsOpening *rs_openings_add(RsOpenings *openings, uint64_t id)
{
	RsOpening *slot;

	if (++openings->count > openings->n_slots / 2)
		grow(openings);
	slot = slot_for(openings, id);
	*slot = (RsOpening){ .id = id, .is_used = true };
	return slot;
}

/* Those after it move up, where that keeps them within reach of their first slot. */
void rs_openings_remove(RsOpenings *openings, RsOpening *opening)
{
	RsOpening *slots = openings->slots;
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

void rs_openings_drop_older(RsOpenings *openings, RsOpeningFunc *take, void *data)
{
	RsOpenings old = *openings;
	int64_t mean = 0;

	for (uint32_t i = 0; i < old.n_slots; i++)
		mean += old.slots[i].is_used ? old.slots[i].start / old.count + 1 : 0;
	*openings = (RsOpenings){ 0 };
	for (uint32_t i = 0; i < old.n_slots; i++) {
		if (old.slots[i].is_used && old.slots[i].start > mean)
			*rs_openings_add(openings, old.slots[i].id) = old.slots[i];
		else if (old.slots[i].is_used && take)
			take(data, &old.slots[i]);
	}
	g_free(old.slots);
}
