// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the options into a request, and chooses the format and the tables. */
#pragma once

#include "cli/job.h"

/* Every error is one of usage. */
bool prepare_job(Job *job, GError **error);
