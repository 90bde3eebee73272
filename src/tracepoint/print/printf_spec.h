// SPDX-License-Identifier: GPL-2.0-or-later
/* One conversion of the kernel's printf, such as "%-8llx" or "%pS". */
#pragma once

#include <stdbool.h>

#define RS_WIDEST_CONVERSION 999

typedef struct {
	char flags[6];
	int width, precision; /* -1 if there is none */
	bool takes_width, takes_precision; /* from an argument */
	unsigned int size; /* of a number or a pointer, in bytes */
	char letter;
	char extension; /* the first of the letters after %p, or 0 */
} RsConversion;

/* `text` starts at the '%'. Returns what follows, or NULL if it is no conversion. */
const char *rs_conversion_parse(const char *text, unsigned int long_size, RsConversion *conversion);
