// SPDX-License-Identifier: GPL-2.0-or-later
/* Unaligned loads in either byte order, and arithmetic that untrusted numbers cannot overflow. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define RS_HOST_IS_BIG (G_BYTE_ORDER == G_BIG_ENDIAN)
#define RS_HOT_INLINE static inline __attribute__((always_inline))

/* -1, 0 or 1, for sorting. Like MIN(), it evaluates its arguments twice. */
#define RS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Defines a function for qsort() or g_array_sort() that orders structs by one member. */
#define RS_DEFINE_ORDER(name, Type, member) \
	static int name(const void *a, const void *b) \
	{ \
		return RS_COMPARE(((const Type *)a)->member, ((const Type *)b)->member); \
	}

/*
 * Binary search: the first index `i` below `count` for which `holds` is true, or else `count`. It
 * must be false up to some index and true from there on. bsearch() finds only exact matches.
 */
#define RS_BISECT(i, count, holds) \
	({ \
		size_t low_ = 0, high_ = (count); \
		while (low_ < high_) { \
			size_t i = low_ + (high_ - low_) / 2; \
			if (holds) \
				high_ = (i); \
			else \
				low_ = (i) + 1; \
		} \
		low_; \
	})

RS_HOT_INLINE uint16_t rs_load16(const uint8_t *at, bool swap)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return swap ? __builtin_bswap16(value) : value;
}

RS_HOT_INLINE uint32_t rs_load32(const uint8_t *at, bool swap)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return swap ? __builtin_bswap32(value) : value;
}

RS_HOT_INLINE uint64_t rs_load64(const uint8_t *at, bool swap)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return swap ? __builtin_bswap64(value) : value;
}

/* The size is 1, 2, 4 or 8. */
RS_HOT_INLINE uint64_t rs_load(const uint8_t *at, unsigned int size, bool swap)
{
	if (size == 4)
		return rs_load32(at, swap);
	if (size == 8)
		return rs_load64(at, swap);
	return size == 2 ? rs_load16(at, swap) : *at;
}

RS_HOT_INLINE uint64_t rs_round_up(uint64_t size, uint64_t unit)
{
	return (size + unit - 1) / unit * unit;
}

/* Adds an amount that is not negative, stopping at the largest value. */
RS_HOT_INLINE void rs_accumulate(int64_t *sum, int64_t amount)
{
	if (G_UNLIKELY(__builtin_add_overflow(*sum, amount, sum)))
		*sum = INT64_MAX;
}

/* The low 64 bits of (value * factor) >> shift, with a 128-bit product on any host. */
uint64_t rs_multiply_shift(uint64_t value, uint64_t factor, unsigned int shift);

/* g_realloc(), and for megabytes asks for huge pages, which save page faults and TLB misses. */
void *rs_realloc_large(void *memory, size_t size);

/* Allocates memory that will be filled at once, aligned for huge pages. For g_free(). */
void *rs_alloc_large(size_t size);

/* Makes a zero-filled array hold at least `count` items, and returns it. */
void *rs_grow(void *items, uint32_t *capacity, uint32_t count, size_t item_size);

/*
 * A growable array whose check is inlined on the per-event path. With GArray in just one of its
 * uses, for a stack's frames, `callgraph` runs 1.03 times the instructions on a CPU profile.
 */
#define RS_RESERVE(items, capacity, count) \
	do { \
		if (G_UNLIKELY(!(items) || (count) > (capacity))) \
			(items) = rs_grow(items, &(capacity), count, sizeof(*(items))); \
	} while (0)
