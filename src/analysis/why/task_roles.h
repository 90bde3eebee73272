// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the workload from the tasks that only keep the kernel or the recording going. */
#pragma once

#include "model/tasks.h"

typedef enum {
	RS_WORKLOAD,
	RS_HOUSEKEEPING,
	RS_RECORDER,
} RsTaskRole;

/* A trace does not mark kernel threads, so this goes by the name. */
RsTaskRole rs_task_role(const RsTasks *tasks, RsTaskId task);
