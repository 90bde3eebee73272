// SPDX-License-Identifier: GPL-2.0-or-later
/* Causes as a person counts them: a pool of threads that share a name is one cause. */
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
