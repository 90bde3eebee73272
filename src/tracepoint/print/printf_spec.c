// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/print/printf_spec.h"

#include <string.h>

#include "base/text.h"

#define MAX_DIGITS 3
#define MAX_EXTENSION 8

static const char *take_amount(const char *at, int *amount, bool *is_argument)
{
	*is_argument = *at == '*';
	if (*is_argument)
		return at + 1;
	for (int digits = 0; digits < MAX_DIGITS && g_ascii_isdigit(*at); digits++)
		*amount = 10 * MAX(*amount, 0) + (*at++ - '0');
	return at;
}

static const char *take_size(const char *at, unsigned int long_size, unsigned int *size)
{
	const struct {
		const char *letters;
		unsigned int size;
	} sizes[] = { { "hh", 1 },	  { "h", 2 },	      { "ll", 8 },	 { "L", 8 },
		      { "l", long_size }, { "z", long_size }, { "Z", long_size } };

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		if (rs_after_prefix(at, sizes[i].letters)) {
			*size = sizes[i].size;
			return at + strlen(sizes[i].letters);
		}
	}
	return at;
}

const char *rs_conversion_parse(const char *text, unsigned int long_size, RsConversion *conversion)
{
	const char *at = text + 1, *letter;
	size_t n_flags = strspn(at, "-+ #0");

	*conversion = (RsConversion){ .width = -1, .precision = -1, .size = 4 };
	if (n_flags >= sizeof(conversion->flags))
		return NULL;
	memcpy(conversion->flags, at, n_flags);
	at = take_amount(at + n_flags, &conversion->width, &conversion->takes_width);
	if (*at == '.') {
		conversion->precision = 0;
		at = take_amount(at + 1, &conversion->precision, &conversion->takes_precision);
	}
	letter = take_size(at, long_size, &conversion->size);
	if (!*letter || !strchr(letter == at ? "diuxXocsp" : "diuxXo", *letter))
		return NULL;
	conversion->letter = *letter;
	at = letter + 1;
	if (*letter == 'c')
		conversion->size = 1;
	if (*letter == 'p') {
		conversion->size = long_size;
		if (g_ascii_isalnum(*at))
			conversion->extension = *at;
		while (g_ascii_isalnum(*at))
			at++;
	}
	return at - letter <= MAX_EXTENSION ? at : NULL;
}
