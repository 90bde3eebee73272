// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the fields of a protobuf message. */
#pragma once

#include "base/reader.h"

typedef struct {
	uint64_t number;
	bool has_bytes;
	uint64_t value;
	RsReader bytes;
} RsWireField;

/* False at the message's end; `overran` then says whether it was malformed. */
bool rs_wire_next(RsReader *message, RsWireField *field);
