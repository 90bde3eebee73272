// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Masks kernel addresses in formats that get attached to public bug reports. Each becomes
 * "address#N", numbered as first seen, so equal addresses stay equal and the KASLR offset is
 * hidden.
 */
#pragma once

#include "base/pool.h"
#include "model/capture.h"

typedef struct {
	RsPool *pool;
	bool only_top_half; /* false for 32-bit and s390 kernels, and if unknown */
	const RsMap *pointers; /* values that events held as addresses; may be NULL */
	RsMap numbers;
	GString *texts[RS_MAX_COLUMNS];
	RsCell cells[RS_MAX_COLUMNS];
} RsAddressMask;

/* Whether every input is known to come from a kernel whose addresses all have bit 63 set. */
bool rs_kernel_is_in_top_half(const RsCapture *capture);

/* Whether a field of this name holds an address, although the kernel declares it as a number. */
bool rs_name_is_of_address(const char *name, size_t length);

RsAddressMask *rs_address_mask_new(RsPool *pool, bool only_top_half, const RsMap *pointers);

/* For g_free(). */
char *rs_address_mask_text(RsAddressMask *mask, const char *text);

/* The row that it returns lasts until the next call. */
const RsCell *rs_address_mask_row(RsAddressMask *mask, const RsTable *table, const RsCell *cells);

/* A sentence that tells the reader, or NULL if no address was met. */
const char *rs_address_mask_remark(const RsAddressMask *mask);
