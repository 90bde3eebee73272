// SPDX-License-Identifier: GPL-2.0-or-later
/* The event formats of one source: from a record's id to its type and handler. */
#pragma once

#include "import/ftrace/decoders.h"

typedef struct {
	uint16_t *types_by_id; /* the type's index plus one, or 0, for every possible id */
	RsEventDecoder *decoders; /* for each of the source's types */
	RsCommonFields common;
	RsStateMap states;
} RsSchema;

void rs_schema_init(RsPool *pool, RsSchema *schema);

/* Takes the text, and adds a type to the source unless it has no name or no id of its own. */
void rs_schema_add(RsSchema *schema, RsSource *source, const char *system, char *text);

/* Parses the few formats that have handlers. Fails if no record at all could be decoded. */
bool rs_schema_bind(RsSchema *schema, RsSource *source, unsigned int long_size, bool big_endian,
		    GError **error);
