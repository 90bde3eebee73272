// SPDX-License-Identifier: GPL-2.0-or-later
/* Shared by batch, diff and check, which analyse each trace separately. */
#pragma once

#include "cli/job.h"
#include "cli/terminal.h"
#include "fleet/batch/batch.h"

/* The job's request, for rows that a program will read: all of them, in their own order. */
RsRequest request_for_storing(const Job *job);

/* `tables` is borrowed. */
bool init_order(RsBatchOrder *order, Job *job, const char *const *tables, GError **error);

/* Finds the --shard's traces under the inputs and in --files-from. Always clear the finder. */
bool find_traces(RsFinder *finder, const Job *job, const char *const *inputs, GError **error);

/* A store's tables are computed already, so this fails on options that would change them. */
bool refuse_shaping(const Job *job, const char *const *allowed, GError **error);

/* These print and return how many traces lost events, and how many failed or are damaged. */
int64_t warn_of_loss(RsDatabase *store);
int64_t warn_of_bad_traces(RsDatabase *store);

void warn_of_passed_over(const RsFinder *finder);
void warn_of_mixed_figures(RsDatabase *store);
