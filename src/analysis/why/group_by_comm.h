// SPDX-License-Identifier: GPL-2.0-or-later
/* Groups causes by task name, so that a pool of threads counts as one cause. */
#pragma once

#include "analysis/why/explanation.h"
#include "model/tasks.h"

typedef struct {
	const RsCause *largest;
	int64_t length;
	unsigned int count;
} RsCommGroup;

/* RsCommGroup items, largest first. The victim stays by itself. */
GArray *rs_group_by_comm(const RsExplanation *explanation, const RsTasks *tasks);
