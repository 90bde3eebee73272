// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout of ftrace's kernel_stack and user_stack. */
#pragma once

#include "model/event.h"
#include "model/field.h"

/* `first` is the first address, which the record must hold. The field `size` need not exist. */
static inline uint32_t rs_stack_record_frames(const RsField *first, const RsField *size,
					      const RsEvent *record)
{
	uint64_t terminator = first->size == 8 ? UINT64_MAX : UINT32_MAX;
	uint64_t most = MIN((record->size - first->offset) / first->size, RS_MAX_DEPTH);
	uint32_t count = 0;

	if (rs_field_exists(size))
		most = MIN(most, rs_field_unsigned(size, record->payload));
	for (; count < most; count++) {
		uint64_t address =
			rs_field_unsigned(first, record->payload + (size_t)count * first->size);

		if (!address || address == terminator)
			break;
	}
	return count;
}
