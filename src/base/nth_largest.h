// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <glib.h>

/* The least size that no more than `most` of these doubles reach; 0 if all may. It sorts them. */
double rs_cutoff(GArray *sizes, unsigned int most);
