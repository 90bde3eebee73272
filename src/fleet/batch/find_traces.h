// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the traces under a directory, and the packed files that may hold more. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	char *path; /* as it is opened */
	char *name; /* the same, tidied, in valid UTF-8 */
	char *location; /* its real directory and its name, which tell traces apart */
	int64_t size, modified_ns; /* of a directory: the sum and the latest of all in it */
	char *stamp; /* changes with any write, even one that keeps the size and the time */
	int64_t settled_us; /* the time of day from which a write is sure to change the stamp */
	char *problem; /* why it cannot be read, or NULL if it is worth trying */
	bool is_missing, is_directory, is_stream;
	bool is_packed; /* it may turn out to hold many traces, or none */
	bool is_expected; /* the user named it, so it gets a row even if it is no trace */
	bool is_passed_over; /* it has turned out to hold none */
} RsFound;

typedef struct {
	unsigned int shard, n_shards; /* from 1; 0 of 0 is everything */
	GPtrArray *traces; /* RsFound pointers */
	GHashTable *locations; /* to their RsFound */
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

/* Packed files count only once a batch has looked into them. */
uint64_t rs_finder_count_passed_over(const RsFinder *finder);

/* Whether nothing has been written to it since it was found. */
bool rs_found_is_unchanged(const RsFound *found);

/* Without empty parts and ".", in valid UTF-8. For g_free(). */
char *rs_tidy_path(const char *path);

/* With all links followed. False unless both exist. */
bool rs_path_is_inside(const char *path, const char *directory);
