// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits a ring-buffer page into records, by Ringside's own checking walk or by kbuffer. */
#pragma once

#include "model/stream.h"

typedef struct {
	uint32_t size;
	uint8_t long_size; /* the traced kernel's */
	bool big_endian;
	bool old_format; /* Linux 2.6.30 and before */
} RsPageLayout;

typedef struct {
	uint64_t time; /* as the kernel wrote it */
	uint32_t offset, size; /* of the payload */
} RsPageRecord;

typedef struct {
	uint64_t time;
	bool lost_before; /* the kernel lost events before this page */
	int64_t lost_count; /* 0 if it did not say how many */
	bool beyond_kbuffer; /* kbuffer would misread it */
	uint32_t room; /* bytes that the kernel left unused */
	size_t count;
	RsPageRecord *records; /* the caller's, with room for rs_page_max_records() */
} RsPage;

static inline bool rs_layout_swaps(const RsPageLayout *layout)
{
	return layout->big_endian != RS_HOST_IS_BIG;
}

static inline size_t rs_page_max_records(const RsPageLayout *layout)
{
	return layout->size / 8;
}

bool rs_layout_is_hosts(const RsPageLayout *layout);

/*
 * Checks every length in the page, which kbuffer does not. Where the input is cut, `available` is
 * below the page size, and the whole records still count. Returns NULL, or what is wrong.
 */
const char *rs_page_walk(const RsPageLayout *layout, const uint8_t *bytes, size_t available,
			 RsPage *page);

struct kbuffer *rs_kbuffer_new(const RsPageLayout *layout);

/* Replaces the records of a page that passed the walk with kbuffer's, unless it would be wrong. */
void rs_page_read_with_kbuffer(struct kbuffer *kbuffer, uint8_t *bytes, RsPage *page);
