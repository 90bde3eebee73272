// SPDX-License-Identifier: GPL-2.0-or-later
/* Which tables a command computes and writes, and in what order their rows come. */
#pragma once

#include "cli/job.h"

/* Lists the tables of --table, and the usual ones. The format must have been chosen. */
bool start_tables(Job *job, GError **error);

/* Settles the request's tables and their order, after the command's prepare(). */
bool finish_tables(Job *job, GError **error);

/* These skip names that are listed already. The names are borrowed. */
void add_table(GPtrArray *tables, const char *name);
void add_tables(GPtrArray *tables, const char *const *names);
void add_pass_tables(GPtrArray *tables, const Job *job, bool with_built_in);

/* A pass's table, or one of those that the commands over many traces have. Or NULL. */
const RsTable *find_any_table(const Job *job, const char *name);
