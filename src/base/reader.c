// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/reader.h"

#include "base/numbers.h"

RsReader rs_reader_of_file(const RsFile *file, uint64_t offset, bool swap)
{
	return (RsReader){ .file = file, .at = offset, .end = file->size, .swap = swap };
}

RsReader rs_reader_of_memory(const void *memory, size_t size, bool swap)
{
	return (RsReader){ .memory = memory, .end = size, .swap = swap };
}

uint64_t rs_reader_left(const RsReader *reader)
{
	return reader->overran || reader->at > reader->end ? 0 : reader->end - reader->at;
}

static bool has(RsReader *reader, uint64_t size)
{
	if (size > rs_reader_left(reader))
		reader->overran = true;
	return !reader->overran;
}

bool rs_reader_bytes(RsReader *reader, void *into, size_t size)
{
	if (has(reader, size)) {
		if (reader->file)
			reader->overran = rs_file_read(reader->file, reader->at, into, size) < size;
		else
			memcpy(into, reader->memory + reader->at, size);
		reader->at += size;
	}
	if (reader->overran)
		memset(into, 0, size);
	return !reader->overran;
}

uint64_t rs_reader_number(RsReader *reader, unsigned int size)
{
	uint8_t bytes[8] = { 0 };

	rs_reader_bytes(reader, bytes, size);
	return rs_load(bytes, size, reader->swap);
}

RsReader rs_reader_slice(RsReader *reader, uint64_t size)
{
	bool fits = has(reader, size);
	RsReader slice = *reader;

	if (fits) {
		reader->at += size;
		slice.end = reader->at;
	}
	return slice;
}

void rs_reader_string(RsReader *reader, char *into, size_t capacity)
{
	size_t size = (size_t)MIN(capacity, rs_reader_left(reader));
	RsReader ahead = *reader;
	const char *end = rs_reader_bytes(&ahead, into, size) ? memchr(into, 0, size) : NULL;

	if (end) {
		reader->at += (size_t)(end - into) + 1;
	} else {
		reader->overran = true;
		into[0] = '\0';
	}
}

char *rs_reader_text(RsReader *reader, uint64_t size, size_t limit)
{
	char *text;

	if (size > limit)
		reader->overran = true;
	if (!has(reader, size))
		return g_strdup("");
	text = g_malloc((size_t)size + 1);
	rs_reader_bytes(reader, text, (size_t)size);
	text[size] = '\0';
	return text;
}
