// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/page.h"

#include <kbuffer.h>

#define DELTA_BITS 27
#define DELTA_MASK ((1U << DELTA_BITS) - 1)
#define COMMIT_MASK ((1U << 27) - 1)
#define COMMIT_LOST (1U << 31)
#define COMMIT_LOST_COUNTED (1U << 30)
#define STAMP_SPAN (UINT64_C(1) << 59) /* an absolute time holds only the bits below this */

enum {
	TYPE_LONG_DATA,
	TYPE_PADDING = 29,
	TYPE_EXTEND,
	TYPE_STAMP
};
enum {
	OLD_PADDING,
	OLD_EXTEND,
	OLD_STAMP,
	OLD_DATA
};

bool rs_layout_is_hosts(const RsPageLayout *layout)
{
	return !rs_layout_swaps(layout) && layout->long_size == sizeof(long) && !layout->old_format;
}

/* Splits an event's first word. An old header becomes the current one that means the same. */
RS_HOT_INLINE unsigned int split_header(uint32_t word, bool big_endian, bool old, uint32_t *delta)
{
	unsigned int bits = big_endian ? word >> DELTA_BITS : word & 31;
	unsigned int old_type = big_endian ? bits >> 3 : bits & 3;

	*delta = big_endian ? word & DELTA_MASK : word >> 5;
	if (!old)
		return bits;
	if (old_type == OLD_DATA)
		return big_endian ? bits & 7 : bits >> 2;
	if (old_type == OLD_EXTEND)
		return TYPE_EXTEND;
	*delta = 0;
	return old_type == OLD_PADDING ? TYPE_PADDING : TYPE_STAMP;
}

static uint64_t absolute_time(uint64_t stamp, uint64_t previous, RsPage *page)
{
	uint64_t high_bits = previous & ~(STAMP_SPAN - 1);

	page->beyond_kbuffer |= high_bits != 0;
	stamp |= high_bits;
	return high_bits && stamp < previous ? stamp + STAMP_SPAN : stamp;
}

/* Returns false if an event does not fit. Inlined so that the host's layout gets its own loop. */
RS_HOT_INLINE bool walk_events(const uint8_t *bytes, uint32_t at, uint32_t end, bool big_endian,
			       bool old, RsPage *page)
{
	bool swap = big_endian != RS_HOST_IS_BIG;
	RsPageRecord *record = page->records;
	uint64_t time = page->time;

	while (at + 4 <= end) {
		uint32_t delta, word;
		unsigned int type =
			split_header(rs_load32(bytes + at, swap), big_endian, old, &delta);

		if (G_LIKELY(type - 1 < TYPE_PADDING - 1)) {
			if (G_UNLIKELY(at + 4 + 4 * type > end))
				break;
			time += delta;
			*record++ = (RsPageRecord){ time, at + 4, 4 * type };
			at += 4 + 4 * type;
			continue;
		}
		if (type == TYPE_PADDING && !delta) {
			at = end;
			break;
		}
		if (at + 8 > end || (old && type == TYPE_STAMP))
			break;

		word = rs_load32(bytes + at + 4, swap);
		if (type >= TYPE_EXTEND) {
			uint64_t value = ((uint64_t)word << DELTA_BITS) + delta;

			/* In the old format, kbuffer keeps only 32 bits of an extension. */
			page->beyond_kbuffer |= old && value > UINT32_MAX;
			time = type == TYPE_EXTEND ? time + value :
						     absolute_time(value, time, page);
			at += 8;
			continue;
		}
		/* The word is a length that counts itself. */
		if (word < 4 || word > end - at - 4)
			break;
		page->beyond_kbuffer |= word % 4 != 0;
		word = (word + 3) & ~3U;
		if (word > end - at - 4)
			break;
		/* The writer measured the next delta from a discarded event too. */
		time += delta;
		if (type == TYPE_LONG_DATA)
			*record++ = (RsPageRecord){ time, at + 8, word - 4 };
		at += 4 + word;
	}
	page->count = (size_t)(record - page->records);
	return at == end;
}

const char *rs_page_walk(const RsPageLayout *layout, const uint8_t *bytes, size_t available,
			 RsPage *page)
{
	uint32_t start = 8U + layout->long_size, commit, end;
	bool swap = rs_layout_swaps(layout), is_cut, fits;

	*page = (RsPage){ .records = page->records };
	if (available < start)
		return NULL;
	page->time = rs_load64(bytes, swap);
	commit = (uint32_t)rs_load(bytes + 8, layout->long_size, swap);
	end = start + (commit & COMMIT_MASK);
	if (end > layout->size)
		return "a page claims more data than it can hold";

	page->room = layout->size - end;
	is_cut = end > available;
	/* kbuffer looks for the type in the wrong bits of an old big-endian header. */
	page->beyond_kbuffer = is_cut || (layout->old_format && layout->big_endian);
	page->lost_before = commit & COMMIT_LOST;
	if (page->lost_before && (commit & COMMIT_LOST_COUNTED)) {
		if (end + layout->long_size <= available)
			page->lost_count = (int64_t)rs_load(bytes + end, layout->long_size, swap);
		else
			page->beyond_kbuffer = true;
		page->lost_count = MAX(page->lost_count, 0);
	}

	end = (uint32_t)MIN(end, available);
	if (!swap && !layout->old_format)
		fits = walk_events(bytes, start, end, RS_HOST_IS_BIG, false, page);
	else
		fits = walk_events(bytes, start, end, layout->big_endian, layout->old_format, page);
	if (fits || is_cut)
		return NULL;
	/* Some earlier length was wrong, and there is no telling which. */
	page->count = 0;
	return "an event's length does not fit its page";
}

struct kbuffer *rs_kbuffer_new(const RsPageLayout *layout)
{
	struct kbuffer *kbuffer =
		kbuffer_alloc(layout->long_size == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			      layout->big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);

	if (kbuffer && layout->old_format)
		kbuffer_set_old_format(kbuffer);
	return kbuffer;
}

void rs_page_read_with_kbuffer(struct kbuffer *kbuffer, uint8_t *bytes, RsPage *page)
{
	if (!page->count || page->beyond_kbuffer || kbuffer_load_subbuffer(kbuffer, bytes))
		return;
	/* Stop at the walk's last record, because kbuffer takes final padding for a length. */
	for (size_t i = 0; i < page->count; i++) {
		unsigned long long time;
		const uint8_t *payload =
			i ? kbuffer_next_event(kbuffer, &time) : kbuffer_read_event(kbuffer, &time);

		if (!payload) {
			page->count = i;
			return;
		}
		page->records[i] = (RsPageRecord){ time, (uint32_t)(payload - bytes),
						   (uint32_t)kbuffer_event_size(kbuffer) };
	}
}
