// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/common/protobuf_reader.h"

enum {
	VARINT = 0,
	FIXED64 = 1,
	BYTES = 2,
	FIXED32 = 5
};

static uint64_t read_varint(RsReader *message)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint64_t byte = rs_reader_number(message, 1);

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	message->overran = true;
	return 0;
}

bool rs_wire_next(RsReader *message, RsWireField *field)
{
	uint64_t tag, type;

	if (!rs_reader_left(message))
		return false;
	tag = read_varint(message);
	type = tag & 7;
	*field = (RsWireField){ .number = tag >> 3, .has_bytes = type == BYTES };
	if (type == VARINT)
		field->value = read_varint(message);
	else if (type == BYTES)
		field->bytes = rs_reader_slice(message, read_varint(message));
	else if (type == FIXED64 || type == FIXED32)
		field->value = rs_reader_number(message, type == FIXED64 ? 8 : 4);
	else
		message->overran = true;
	return !message->overran;
}
