// SPDX-License-Identifier: GPL-2.0-or-later
/* The options that belong to one command, as a question for the passes. */
#pragma once

#include "cli/request.h"

bool choose_question(Job *job, const Arguments *arguments, GError **error);
