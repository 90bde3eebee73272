// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `next`: the commands that are worth running after a report. */
#pragma once

#include "analysis/why/why.h"

extern const RsTable rs_advice_table;

/* `why` is NULL unless that pass has run. */
void rs_advice_emit(const RsWhy *why, const RsQuestion *question, const RsReading *reading,
		    RsSink *sink);
