// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A spill whose items come only roughly in the order of their keys, and are read greatest first.
 *
 * An item that is in order goes straight to the first spill. The others are sorted a few thousand
 * at a time into a second, what is too late even for that into a third, and so on. So memory
 * follows the depth of the disorder, and not the number of items.
 */
#pragma once

#include "base/spill.h"

typedef struct RsSortedSpill RsSortedSpill;

/* An item's key is the int64_t at this offset. */
RsSortedSpill *rs_sorted_spill_new(size_t item_size, size_t key_offset);
void rs_sorted_spill_free(RsSortedSpill *spill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsSortedSpill, rs_sorted_spill_free)

void rs_sorted_spill_add(RsSortedSpill *spill, const void *item);

/* The greatest item that is left, valid until the next call, or NULL. Add none after this. */
const void *rs_sorted_spill_take(RsSortedSpill *spill);

bool rs_sorted_spill_is_whole(const RsSortedSpill *spill, GError **error);
