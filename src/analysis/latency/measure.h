// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the cases of the chosen kinds that the question and the filters select. */
#pragma once

#include "analysis/latency/event_pairs.h"
#include "analysis/latency/series.h"

typedef struct RsCaseFinder RsCaseFinder;

typedef void RsCasesFunc(void *data, const RsCase *cases, size_t count);

/* With `for_why`, sleeps say if they are timed, and cases come sorted by their ends, but for
 * those of periodic jobs and those that were open when the trace ended. */
void rs_case_finder_subscribe(const RsLatencyKinds *kinds, const RsQuestion *question, bool for_why,
			      RsSubscription *subscription);
RsCaseFinder *rs_case_finder_new(const RsContext *context, const RsLatencyKinds *kinds,
				 bool for_why, RsCasesFunc *take, void *data);
void rs_case_finder_free(RsCaseFinder *cases);

/* From now on, only cases that are longer than this are wanted. */
void rs_case_finder_raise_bar(RsCaseFinder *cases, int64_t length);

/* Only cases that touch this time are wanted. Both its ends count. Call it before the read. */
void rs_case_finder_limit(RsCaseFinder *cases, RsWindow time);

/* Whether this may be, or hold, a case that is wanted. The finder adds its own sections. */
bool rs_case_finder_needs(const RsCaseFinder *cases, const RsReach *reach);

void rs_case_finder_consume(RsCaseFinder *cases, const RsBatch *batch);

/* Hands on those that the trace cuts off. */
void rs_case_finder_finish(RsCaseFinder *cases);

void rs_case_finder_add_health(const RsCaseFinder *cases, RsHealth *health);

/* Offers a case that the caller has found, with the key of this name. */
void rs_case_finder_offer(RsCaseFinder *cases, RsCase found, const char *key);

/* Notes that --key may be why nothing was found. */
void rs_case_finder_note_none(const RsCaseFinder *cases);

/* NULL unless the finder is for `why`, and the case went mostly to its task's earlier job. */
const RsOverrun *rs_case_finder_overrun(const RsCaseFinder *cases, const RsCase *found);

/* A task's key is "NAME:TID". */
void rs_case_finder_append_key(const RsCaseFinder *cases, GString *out, unsigned int kind,
			       uint32_t key);
void rs_append_task(GString *out, const RsTasks *tasks, RsTaskId task);
