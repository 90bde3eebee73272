// SPDX-License-Identifier: GPL-2.0-or-later
/* A finished profile as the tables `functions`, `tree` and `edges`. */
#pragma once

#include "analysis/callgraph/profile.h"
#include "analysis/pass.h"

typedef struct {
	const RsCallgraphOptions *options;
	const RsSymbols *symbols;
	const RsProfile *profile;
	const char *event; /* what was sampled, or NULL */
	RsNodeId root; /* the profile's, or that of a tree of callers or callees */
	const bool *focus; /* NULL, or the functions that such a tree is about */
} RsProfileView;

extern const RsTable rs_functions_table, rs_tree_table, rs_edges_table;

void rs_profile_emit(const RsProfileView *view, const RsTable *table, RsSink *sink);
