// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Remembers the texts of recent short records, in a fixed amount of memory. The same few tasks
 * wake and follow one another, so most of the scheduler's records repeat byte for byte.
 */
#pragma once

#include "base/pool.h"
#include "model/event.h"

typedef struct RsRecentTexts RsRecentTexts;

/* For the records of one input. */
RsRecentTexts *rs_recent_texts_new(RsPool *pool);

/* Appends the text that was kept for an identical record. False if there is none. */
bool rs_recent_texts_append(const RsRecentTexts *texts, const RsEvent *record, GString *out);

void rs_recent_texts_keep(RsRecentTexts *texts, const RsEvent *record, const GString *text);
