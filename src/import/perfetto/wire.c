// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/wire.h"

RsProtoField rs_wire_find(RsWire message, uint32_t number)
{
	RsProtoField found = { .bytes = { message.at, message.at } }, field;

	while (rs_wire_field(&message, &field))
		if (field.number == number)
			found = field;
	return found;
}

bool rs_wire_each(RsWire *message, uint32_t number, RsWire *bytes)
{
	RsProtoField field;

	while (rs_wire_field(message, &field)) {
		if (field.number == number) {
			*bytes = field.bytes;
			return true;
		}
	}
	return false;
}

bool rs_wire_next_number(RsWireNumbers *numbers, uint64_t *value)
{
	RsProtoField field;

	while (!rs_wire_varint(&numbers->packed, value)) {
		if (!rs_wire_field(&numbers->message, &field))
			return false;
		if (field.number != numbers->number)
			continue;
		if (field.type != RS_WIRE_BYTES) {
			*value = field.value;
			break;
		}
		numbers->packed = field.bytes;
	}
	return true;
}

char *rs_wire_text(RsWire text, size_t most)
{
	return g_strndup(rs_wire_is_empty(text) ? "" : (const char *)text.at,
			 MIN(rs_wire_size(text), most));
}
