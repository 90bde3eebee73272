// SPDX-License-Identifier: GPL-2.0-or-later
/* Which tables a command computes and writes, and in what order their rows come. */
#pragma once

#include "cli/request.h"

/* The job's format must have been chosen. */
bool choose_tables(Job *job, const Arguments *arguments, GError **error);
bool choose_sort(Job *job, const char *sort, GError **error);

/* A pass's table, or one of those that the commands over many traces have. Or NULL. */
const RsTable *find_any_table(const Job *job, const char *name);
