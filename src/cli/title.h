// SPDX-License-Identifier: GPL-2.0-or-later
/* The title of a page, a picture or a profile: the command that gives its figures. */
#pragma once

#include "cli/job.h"

/* For g_free(). */
char *make_title(const Job *job);
