// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A priority queue. GLib has no heap, and with GSequence instead, `info` on a uftrace recording
 * runs 2.9 times the instructions.
 */
#pragma once

#include <stdint.h>

/* Put it at the start of your own struct. */
typedef struct {
	int64_t key; /* the smallest comes first */
} RsHeapItem;

/* Start it zeroed. It does not own its items. */
typedef struct {
	RsHeapItem **items;
	uint32_t count, capacity;
} RsHeap;

void rs_heap_clear(RsHeap *heap);
void rs_heap_add(RsHeap *heap, RsHeapItem *item);

/* Both need a heap that is not empty. */
void *rs_heap_take(RsHeap *heap);

static inline int64_t rs_heap_least(const RsHeap *heap)
{
	return heap->items[0]->key;
}
