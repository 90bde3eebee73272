// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/nth_largest.h"

#include <math.h>

#include "base/numbers.h"

static int largest_first(const void *a, const void *b)
{
	double first = *(const double *)a, second = *(const double *)b;

	return RS_COMPARE(second, first);
}

double rs_cutoff(GArray *sizes, unsigned int most)
{
	if (sizes->len <= most)
		return 0;
	g_array_sort(sizes, largest_first);
	return nextafter(g_array_index(sizes, double, most), INFINITY);
}
