// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A sink that keeps every table as text, and queries on it.
 *
 * A selector is a table's name and any conditions: "spans cpu=0 tid=10". An unknown value reads
 * "-". `tree` gains a column `path`, such as "task10/main/f".
 */
#pragma once

#include "model/table.h"
#include "support/suite.h"

typedef struct {
	RsSink sink;
	GPtrArray *tables;
	GPtrArray *path; /* of the latest node of a tree, for each depth */
	GStringChunk *texts;
	GError *error; /* of the import or the analysis */
	uint64_t rows; /* in all tables */
	uint64_t fail_at_row; /* if not 0, the sink fails on taking that many */
} Result;

Result *result_new(void);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

/* The named columns of the selected rows, sorted: "0 10; 1 20". It lasts as long as the result. */
const char *result_rows(Result *result, const char *selector, const char *columns);

size_t result_count(Result *result, const char *selector);
int64_t result_sum(Result *result, const char *selector, const char *column);

/* One column of the selected rows in their own order, as int64_t. Unknown values are 0. */
GArray *result_numbers(Result *result, const char *selector, const char *column);

/* Every cell of every table in order, for g_free(). */
char *result_dump(const Result *result);

/* The order of the rows does not matter. */
#define expect_rows(result, selector, columns, wanted) \
	expect_rows_at(G_STRLOC, result, selector, columns, wanted)
void expect_rows_at(const char *where, Result *result, const char *selector, const char *columns,
		    const char *wanted);

#define expect_healthy(result) expect_rows(result, "health", "kind detail", "")

#define expect_error(result, wanted_code, part) \
	do { \
		expect(g_error_matches((result)->error, RS_ERROR, wanted_code)); \
		expect_contains((result)->error ? (result)->error->message : NULL, part); \
	} while (0)
