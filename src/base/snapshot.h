// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A snapshot holds some state as bytes, which only the same build can read. One function "visits"
 * the state both to save it and to restore it, so the two directions cannot disagree.
 *
 * A struct is copied whole, except for the members that its visitor names. A new number or flag is
 * therefore included by itself. A new pointer needs thought, and RS_SNAPSHOT_KNOWS asks for it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/paged.h"

#define RS_LARGEST_SNAPSHOT (16 << 20)

typedef struct RsSnapshot {
	GByteArray *saved; /* NULL when restoring */
	const uint8_t *next;
	size_t left;
	/* It grew too large, ran out, or broke a bound. What was restored may only be freed. */
	bool has_failed;
} RsSnapshot;

/* Empties the array, and saves into it. */
RsSnapshot rs_snapshot_to(GByteArray *saved);
RsSnapshot rs_snapshot_from(const void *bytes, size_t size);

static inline bool rs_snapshot_restores(const RsSnapshot *snapshot)
{
	return !snapshot->saved;
}

/*
 * States a bound that the code relies on. Saving checks it too, so nothing is saved that would be
 * refused. Returns whether all is well so far.
 */
static inline bool rs_snapshot_expect(RsSnapshot *snapshot, bool holds)
{
	snapshot->has_failed |= !holds;
	return !snapshot->has_failed;
}

void rs_snapshot_bytes(RsSnapshot *snapshot, void *bytes, size_t size);
#define RS_SNAPSHOT_VALUE(snapshot, value) rs_snapshot_bytes(snapshot, &(value), sizeof(value))
#define RS_SNAPSHOT_ITEMS(snapshot, items, count) \
	rs_snapshot_bytes(snapshot, items, (count) * sizeof(*(items)))

/*
 * For an array that grows. It fails on one of more than `most` items. The macro stops where paging
 * begins, since a copy would bring the dead tasks back into memory.
 */
void *rs_snapshot_growing(RsSnapshot *snapshot, void *items, uint32_t *capacity, size_t item_size,
			  uint32_t most);
#define RS_SNAPSHOT_GROWING(snapshot, items, capacity) \
	((items) = rs_snapshot_growing(snapshot, items, &(capacity), sizeof(*(items)), \
				       RS_MOST_UNPAGED))

/* A flag by itself, whose byte is checked. */
void rs_snapshot_flag(RsSnapshot *snapshot, bool *flag);

/* The items must hold no pointers. */
void rs_snapshot_array(RsSnapshot *snapshot, GArray *array);

/* The text may be NULL. One that is restored points into the snapshot's bytes. */
const char *rs_snapshot_text(RsSnapshot *snapshot, const char *text);

typedef struct {
	const void *start, *end;
} RsSnapshotHole;

void rs_snapshot_struct(RsSnapshot *snapshot, void *object, size_t size,
			const RsSnapshotHole *holes);

/* Visits a struct without the members given as RS_EXCEPT(object->member). */
#define RS_SNAPSHOT_STRUCT(snapshot, object, ...) \
	rs_snapshot_struct(snapshot, object, sizeof(*(object)), \
			   (const RsSnapshotHole[]){ __VA_ARGS__, { NULL, NULL } })
#define RS_EXCEPT(member) ((RsSnapshotHole){ &(member), &(member) + 1 })

/* Stops a 64-bit build when a visited type changes its size. */
#define RS_SNAPSHOT_KNOWS(size, known) \
	_Static_assert(sizeof(void *) != 8 || (size) == (known), \
		       "a checkpoint copies this type: leave out a new pointer and visit what it " \
		       "points to, bound a new index, and then correct the size")
