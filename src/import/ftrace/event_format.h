// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the fields of an event's format, and steps over malformed lines. libtraceevent crashes on
 * damaged format text, so it is not used for this.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "model/capture.h"

typedef struct {
	char name[64], type[128];
	unsigned int offset, size;
	RsFieldStorage storage; /* as declared: INLINE, DATA_LOC or REL_LOC */
	bool is_array, is_signed;
} RsFieldLine;

/* Reads the `name:` and `ID:` lines, which is all that most formats are ever needed for. */
bool rs_format_identify(const char *text, char **name, unsigned int *id);

/* Finds one field, in an event's format or in header_page. */
bool rs_format_find_line(const char *text, const char *name, RsFieldLine *line);

/* An RsSource's `list_fields`. */
GArray *rs_format_list_fields(const RsSource *source, const RsEventType *type);
