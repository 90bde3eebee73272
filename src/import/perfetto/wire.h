// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads protobuf messages that lie in memory. It is inlined, because each event passes through it
 * several times; common/protobuf_reader.h makes a call for each byte.
 */
#pragma once

#include "base/numbers.h"

typedef struct {
	const uint8_t *at, *end;
} RsWire;

enum {
	RS_WIRE_VARINT = 0,
	RS_WIRE_FIXED64 = 1,
	RS_WIRE_BYTES = 2,
	RS_WIRE_FIXED32 = 5
};

/* A number has no bytes, and bytes have the value 0. So a field of the wrong type does no harm. */
typedef struct {
	uint32_t number;
	uint8_t type;
	uint64_t value;
	RsWire bytes;
} RsProtoField;

RS_HOT_INLINE size_t rs_wire_size(RsWire wire)
{
	return (size_t)(wire.end - wire.at);
}

RS_HOT_INLINE bool rs_wire_is_empty(RsWire wire)
{
	return wire.at == wire.end;
}

/* Packs the low seven bits of each byte together. */
RS_HOT_INLINE uint64_t rs_wire_squeeze(uint64_t word)
{
	word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
	word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
	return (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
}

RS_HOT_INLINE bool rs_wire_varint(RsWire *wire, uint64_t *value)
{
	const uint8_t *at = wire->at;

	if (G_LIKELY(at != wire->end && *at < 0x80)) {
		*value = *wire->at++;
		return true;
	}
	if (G_LIKELY(rs_wire_size(*wire) >= 8)) {
		uint64_t word = rs_load64(at, RS_HOST_IS_BIG);
		uint64_t stops = ~word & UINT64_C(0x8080808080808080);

		if (G_LIKELY(stops)) {
			*value = rs_wire_squeeze(word & (stops ^ (stops - 1)));
			wire->at += __builtin_ctzll(stops) / 8 + 1;
			return true;
		}
	}
	*value = 0;
	for (unsigned int shift = 0; shift < 64 && at != wire->end; shift += 7) {
		*value |= (uint64_t)(*at & 0x7f) << shift;
		if (*at++ < 0x80) {
			wire->at = at;
			return true;
		}
	}
	return false;
}

/* False at the message's end, and at a malformed field. The second leaves the wire not empty. */
RS_HOT_INLINE bool rs_wire_field(RsWire *wire, RsProtoField *field)
{
	RsWire rest = *wire;
	uint64_t tag, size;

	if (rs_wire_is_empty(rest) || !rs_wire_varint(&rest, &tag) || tag < 8 || tag > UINT32_MAX)
		return false;
	*field = (RsProtoField){ (uint32_t)tag >> 3, tag & 7, 0, { rest.at, rest.at } };
	if (field->type == RS_WIRE_VARINT) {
		if (!rs_wire_varint(&rest, &field->value))
			return false;
	} else if (field->type == RS_WIRE_BYTES) {
		if (!rs_wire_varint(&rest, &size) || size > rs_wire_size(rest))
			return false;
		field->bytes = (RsWire){ rest.at, rest.at + size };
		rest.at += size;
	} else {
		size = field->type == RS_WIRE_FIXED64 ? 8 : 4;
		if ((size == 4 && field->type != RS_WIRE_FIXED32) || size > rs_wire_size(rest))
			return false;
		field->value = rs_load(rest.at, (unsigned int)size, RS_HOST_IS_BIG);
		rest.at += size;
	}
	*wire = rest;
	return true;
}

/* The last field with this number, as protobuf has it. Its own `number` is 0 if there is none. */
RsProtoField rs_wire_find(RsWire message, uint32_t number);

static inline uint64_t rs_wire_number(RsWire message, uint32_t number)
{
	return rs_wire_find(message, number).value;
}

static inline RsWire rs_wire_bytes(RsWire message, uint32_t number)
{
	return rs_wire_find(message, number).bytes;
}

static inline bool rs_wire_has(RsWire message, uint32_t number)
{
	return rs_wire_find(message, number).number;
}

/* Steps to the next field with this number. */
bool rs_wire_each(RsWire *message, uint32_t number, RsWire *bytes);

/* The items of a repeated number, packed or not. Set `message` and `number`, and zero the rest. */
typedef struct {
	RsWire message;
	uint32_t number;
	RsWire packed;
} RsWireNumbers;

bool rs_wire_next_number(RsWireNumbers *numbers, uint64_t *value);

static inline bool rs_wire_is(RsWire text, const char *expected)
{
	return rs_wire_size(text) == strlen(expected) &&
	       (rs_wire_is_empty(text) || !memcmp(text.at, expected, rs_wire_size(text)));
}

/* At most `most` bytes of a string, with a NUL, for g_free(). */
char *rs_wire_text(RsWire text, size_t most);
