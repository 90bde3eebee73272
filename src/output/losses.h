// SPDX-License-Identifier: GPL-2.0-or-later
/* Loss and damage in words, for the formats that have no room for the table `health`. */
#pragma once

#include "model/health.h"

/*
 * Returns a summary line and then the most serious notes, for g_strfreev(). The list is empty if
 * nothing is missing or `health` is NULL.
 */
char **rs_describe_losses(const RsHealth *health);
