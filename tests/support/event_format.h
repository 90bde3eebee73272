// SPDX-License-Identifier: GPL-2.0-or-later
/* An event's format text and its records, both made from one list of C declarations. */
#pragma once

#include "support/ring.h"

typedef struct {
	char *system, *name;
	unsigned int id;
	GString *text; /* a test may damage it; records keep to the declarations */
	GArray *fields;
	size_t size;
} EventFormat;

/* What a record holds in one field: a number, a text, or `number` longs. */
typedef struct {
	const char *field;
	uint64_t number;
	const char *text;
	const uint64_t *longs;
} Value;

#define NUMBER(name, value) \
	{ \
		.field = (name), .number = (uint64_t)(value) \
	}
#define TEXT(name, value) \
	{ \
		.field = (name), .text = (value) \
	}
#define LONGS(name, values, count) \
	{ \
		.field = (name), .number = (count), .longs = (values) \
	}
#define VALUES(...) ((const Value[]){ __VA_ARGS__, { .field = NULL } })

/*
 * The declarations are separated by ';' and laid out with natural alignment. One that is named
 * "gap" takes room but does not appear in the text.
 */
EventFormat *event_format_new(const Layout *layout, const char *system, const char *name,
			      unsigned int id, const char *declarations, const char *print_format);
void event_format_free(EventFormat *format);

/* A record of rubbish, so that a reader that looks in the wrong place is found out. */
Bytes event_format_blank(const EventFormat *format, const Layout *layout);

/* Values for fields that the format lacks are left out, so one call suits every kernel. */
void event_format_fill(const EventFormat *format, Bytes *record, const Value *values);
