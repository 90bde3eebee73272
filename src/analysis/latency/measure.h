// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the cases of the chosen kinds that the question and the filters select. */
#pragma once

#include "analysis/latency/event_pairs.h"

typedef struct RsCases RsCases;

typedef void RsCasesFunc(void *data, const RsCase *cases, size_t count);

/* With `for_why`, sleeps say if they are timed, and cases come sorted by their ends, but for
 * those that were open when the trace ended. */
void rs_cases_subscribe(const RsKinds *kinds, const RsQuestion *question, bool for_why,
			RsSubscription *subscription);
RsCases *rs_cases_new(const RsContext *context, const RsKinds *kinds, bool for_why,
		      RsCasesFunc *take, void *data);
void rs_cases_free(RsCases *cases);

/* From now on, only cases that are longer than this are wanted. */
void rs_cases_raise_bar(RsCases *cases, int64_t length);

void rs_cases_consume(RsCases *cases, const RsBatch *batch);

/* Hands on those that the trace cuts off. */
void rs_cases_finish(RsCases *cases);

void rs_cases_add_health(const RsCases *cases, RsHealth *health);

/* Notes that --key may be why nothing was found. */
void rs_cases_note_none(const RsCases *cases);

/* A task's key is "NAME:TID". */
void rs_cases_append_key(const RsCases *cases, GString *out, unsigned int kind, uint32_t key);
void rs_append_task(GString *out, const RsTasks *tasks, RsTaskId task);
