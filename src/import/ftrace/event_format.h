// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libtraceevent crashes on damaged format text. So this checks each line, and gives the library a
 * new text made of the lines that pass.
 */
#pragma once

#include <event-parse.h>
#include <glib.h>
#include <stdbool.h>

#include "model/capture.h"

typedef struct {
	char name[64];
	unsigned int offset, size;
} RsFieldLine;

/* Reads the `name:` and `ID:` lines, which is all that most formats are ever needed for. */
bool rs_format_identify(const char *text, char **name, unsigned int *id);

/* Finds one field without libtraceevent: header_page has fields, but is not an event's format. */
bool rs_format_find_line(const char *text, const char *name, RsFieldLine *line);

/* An RsSource's `list_fields`. It needs no libtraceevent either. */
GArray *rs_format_list_fields(const RsSource *source, const RsEventType *type);

/* The format's fields, less any malformed ones. Its print format is left out. May be NULL. */
struct tep_event *rs_format_parse(struct tep_handle *tep, const char *system, const char *text);
