// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/heap.h"

#include "base/numbers.h"

void rs_heap_clear(RsHeap *heap)
{
	g_free(heap->items);
	*heap = (RsHeap){ 0 };
}

void rs_heap_add(RsHeap *heap, RsHeapItem *item)
{
	uint32_t place = heap->count++;

	RS_RESERVE(heap->items, heap->capacity, heap->count);
	for (; place && heap->items[(place - 1) / 2]->key > item->key; place = (place - 1) / 2)
		heap->items[place] = heap->items[(place - 1) / 2];
	heap->items[place] = item;
}

void *rs_heap_take(RsHeap *heap)
{
	RsHeapItem **items = heap->items, *least = items[0], *last = items[--heap->count];
	uint32_t place = 0;

	for (uint32_t child = 1; child < heap->count; child = 2 * place + 1) {
		child += child + 1 < heap->count && items[child + 1]->key < items[child]->key;
		if (items[child]->key >= last->key)
			break;
		items[place] = items[child];
		place = child;
	}
	items[place] = last;
	return least;
}
