// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads numbers and strings from a file or from memory, within bounds. After an overrun it returns
 * zeros and empty strings, so a parser checks `overran` once for each record.
 */
#pragma once

#include "base/file.h"

typedef struct {
	const RsFile *file; /* NULL when reading memory */
	const uint8_t *memory;
	uint64_t at, end;
	bool swap;
	bool overran;
} RsReader;

RsReader rs_reader_of_file(const RsFile *file, uint64_t offset, bool swap);
RsReader rs_reader_of_memory(const void *memory, size_t size, bool swap);

uint64_t rs_reader_left(const RsReader *reader);
bool rs_reader_bytes(RsReader *reader, void *into, size_t size);

/* An unsigned number of 1, 2, 4 or 8 bytes. */
uint64_t rs_reader_number(RsReader *reader, unsigned int size);

/* Steps over the next bytes and returns a reader confined to them. */
RsReader rs_reader_slice(RsReader *reader, uint64_t size);

/* A string that ends with a NUL. One that does not fit counts as an overrun. */
void rs_reader_string(RsReader *reader, char *into, size_t capacity);

/* The next bytes with a NUL after them, for g_free(). More than `limit` counts as an overrun. */
char *rs_reader_text(RsReader *reader, uint64_t size, size_t limit);
