// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes plain records: those with the usual common fields, in order, and of a type and length
 * that the stream has had before. page_stream.c decodes the few others, and would give the same
 * events.
 */
#pragma once

#include "import/ftrace/page.h"
#include "import/ftrace/schema.h"

typedef struct RsPlainDecoder RsPlainDecoder;

/* What page_stream.c knows of each type. It is borrowed. */
typedef struct {
	const uint8_t *kinds; /* from rs_decoder_wanted_kind() */
	const uint32_t *sizes; /* no plain record is shorter */
	uint64_t *counts;
} RsKnownTypes;

/* For g_free(). Returns NULL if the common fields are unusual. */
RsPlainDecoder *rs_plain_decoder_new(const RsStream *stream, const RsSchema *schema,
				     RsKnownTypes known, bool wants_writers);

/* Call it after raising any of the sizes. */
void rs_plain_decoder_forget(RsPlainDecoder *plain);

/*
 * Decodes a page as far as its records are plain, advances `events`, and returns how many records
 * it took. The page must have some. `last_writer` is the tid that needs no RS_EVENT_WRITER.
 */
size_t rs_decode_plain_records(RsPlainDecoder *plain, const uint8_t *bytes, const RsPage *page,
			       int32_t *last_writer, RsEvent **events);
