// SPDX-License-Identifier: GPL-2.0-or-later
/* The call trees of two stores, merged by path. */
#pragma once

#include "fleet/diff/diff.h"

typedef struct RsTreeChanges RsTreeChanges;

extern const RsTable rs_tree_changes_table;

/*
 * `names` are the sides', for messages. Runs that are left out are noted in `health`. If the trees
 * cannot be compared, the error is RS_ERROR_MISSING.
 */
RsTreeChanges *rs_tree_changes_new(RsDatabase *const stores[RS_SIDES],
				   const char *const names[RS_SIDES], RsHealth *health,
				   GError **error);
void rs_tree_changes_free(RsTreeChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsTreeChanges, rs_tree_changes_free)

/* Whether its runs were searched for calls and stacks, and none has any. */
bool rs_store_has_no_stacks(RsDatabase *store);

/* NULL gives an empty table. */
void rs_tree_changes_emit(const RsTreeChanges *changes, unsigned int max_nodes, bool for_people,
			  RsSink *sink);
