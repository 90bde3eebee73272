// SPDX-License-Identifier: GPL-2.0-or-later
/* A store: the tables of many traces in one SQLite file. Documentation/batch.md has its schema. */
#pragma once

#include "fleet/sql/sqlite.h"

#define RS_RESULTS_VERSION 2

/*
 * Raise this with any change that corrects a stored figure, or finds other traces in a file.
 * `batch` computes rows of a lower revision again.
 */
#define RS_FIGURES_REVISION 2

/* Whether it is a file of SQLite's, whatever it holds. */
bool rs_is_database(const char *path);

/* Without a path it is a temporary one. NULL, with the file untouched, if it is no store. */
RsDatabase *rs_results_open(const char *path, bool to_write, GError **error);

/* One that is opened to be written has been brought up to RS_RESULTS_VERSION. */
int64_t rs_results_version(RsDatabase *store);

/* How many traces that could be read have figures of an older revision. */
int64_t rs_results_count_outdated(RsDatabase *store);

/*
 * A free path for a new trace: its name, or its location if a trace elsewhere has that name, with
 * a number if an earlier trace has that too. For g_free().
 */
char *rs_results_name(RsDatabase *store, const char *name, const char *location);

/* A label that the trace already has is kept, so that an old trace keeps its old commit. */
void rs_results_label(RsDatabase *store, const char *trace, const char *key, const char *value);

/* Removes a trace's rows from one table, or with NULL from the whole store. */
void rs_results_forget(RsDatabase *store, const char *trace, const char *table);

extern const RsTable rs_traces_table;

/* Emits that table, or any other of the store's. */
void rs_results_emit(RsDatabase *store, const RsTable *table, bool for_people, RsSink *sink);
