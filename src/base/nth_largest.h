// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <glib.h>

/*
 * Sorts an array of doubles. Returns the lowest threshold that keeps at most `most` of them, or 0.
 */
double rs_cutoff(GArray *sizes, unsigned int most);
