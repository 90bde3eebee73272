// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands that take each trace by itself have in common. */
#pragma once

#include "cli/job.h"
#include "cli/terminal.h"
#include "fleet/batch/batch.h"

/* It must not be moved. */
typedef struct {
	RsRequest request;
	RsBatchOrder order;
	char *options;
	Progress progress;
	unsigned int complaints;
} Many;

/* The job's request, for rows that a program will read: all of them, in their own order. */
RsRequest request_for_storing(const Job *job);

/* `tables` is borrowed. Clear it even on failure. */
bool many_init(Many *many, const Job *job, const char *const *tables, GError **error);
void many_clear(Many *many);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Many, many_clear)

/* Under the inputs and in --files-from, in the --shard. Clear the finder even on failure. */
bool find_traces(RsFinder *finder, const Job *job, const char *const *inputs, GError **error);

/* A store's tables are made already: fails on an option that would shape them, but for these. */
bool refuse_shaping(const Job *job, const char *const *allowed, GError **error);

/* These say how many traces lost events, or are not whole, and return that. */
int64_t warn_of_loss(RsDatabase *store);
int64_t warn_of_bad_traces(RsDatabase *store);

void warn_of_passed_over(const RsFinder *finder);
void warn_of_mixed_figures(RsDatabase *store);
