// SPDX-License-Identifier: GPL-2.0-or-later
/* Guards against `-o run*.dat`, where the shell makes the first recording the output. */
#pragma once

#include "cli/job.h"

/* Fails if the output is a recording, a store, or binary data that no command here wrote. */
bool check_output_may_be_replaced(const Job *job, GError **error);
