// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes kernel addresses out of what gets attached to public bugs. Each becomes "address#N", in the
 * order of first sight, so that equal ones stay equal and no bit of KASLR's offset remains.
 */
#pragma once

#include "base/map.h"
#include "model/capture.h"

typedef struct {
	bool only_top_half; /* otherwise the kernel may be of 32 bits, or s390's */
	const RsMap *pointers; /* values that events held as addresses; may be NULL */
	RsMap numbers;
	GString *texts[RS_MAX_COLUMNS];
	RsCell cells[RS_MAX_COLUMNS];
} RsAddressMask;

/* Whether every input is known to come from a kernel whose addresses all have bit 63 set. */
bool rs_kernel_is_in_top_half(const RsCapture *capture);

/* Whether a field of this name holds an address, although the kernel declares it as a number. */
bool rs_name_is_of_address(const char *name, size_t length);

RsAddressMask *rs_address_mask_new(bool only_top_half, const RsMap *pointers);
void rs_address_mask_free(RsAddressMask *mask);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsAddressMask, rs_address_mask_free)

void rs_address_mask_append(RsAddressMask *mask, GString *out, const char *text);

/* The row that it returns lasts until the next call. */
const RsCell *rs_address_mask_row(RsAddressMask *mask, const RsTable *table, const RsCell *cells);

/* A sentence that tells the reader, or NULL if no address was met. */
const char *rs_address_mask_remark(const RsAddressMask *mask);
