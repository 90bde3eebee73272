// SPDX-License-Identifier: GPL-2.0-or-later
/* Loss and damage in words, for the formats that have no room for the table `health`. */
#pragma once

#include "model/health.h"

/*
 * Lines: first one that sums it all up, then the gravest notes. There are none if nothing is
 * missing, or `health` is NULL. For g_strfreev().
 */
char **rs_describe_losses(const RsHealth *health);
