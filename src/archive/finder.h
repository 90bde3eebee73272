// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the traces in an archive. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	char *path; /* as it is opened */
	char *name; /* the same, tidied, in valid UTF-8 */
	char *location; /* its real directory and its name, which tell traces apart */
	int64_t size, modified_ns; /* of a directory: the sum and the latest of all in it */
	bool is_missing;
} RsFound;

typedef struct {
	unsigned int shard, n_shards; /* from 1; 0 of 0 is everything */
	bool trusts_names; /* an empty or compressed file counts too, if it is named like a trace */
	GPtrArray *traces; /* RsFound pointers */
	GHashTable *locations;
	uint64_t passed_over; /* files that are no trace */
	uint64_t in_other_shards;
} RsFinder;

void rs_finder_init(RsFinder *finder, unsigned int shard, unsigned int n_shards);
void rs_finder_clear(RsFinder *finder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsFinder, rs_finder_clear)

/*
 * Searches a directory that is not itself a trace. Anything else counts as a trace, and so does
 * what cannot be looked at, so that it fails where the user sees it.
 */
void rs_finder_add(RsFinder *finder, const char *root);

/* The same for each path in a file, or in standard input for "-". */
bool rs_finder_add_list(RsFinder *finder, const char *list, char separator, GError **error);

/* With all links followed. False unless both exist. */
bool rs_path_is_inside(const char *path, const char *directory);
