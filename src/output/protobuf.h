// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the wire format of Protocol Buffers. protobuf-c 1.4 runs 1.52 times the instructions to
 * pack the same bundles of sched_switch events, and generates 2,900 lines for the messages of
 * Perfetto that `export` uses.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A bare number, as the items of a packed field are. */
void rs_proto_append_varint(GString *out, uint64_t value);

/* For any of the types int32, int64, uint32, uint64, bool and enum. */
void rs_proto_number(GString *out, unsigned int field, int64_t value);
void rs_proto_double(GString *out, unsigned int field, double value);
void rs_proto_text(GString *out, unsigned int field, const char *text);

/* What is appended between the two becomes a message, or a packed field. They nest. */
size_t rs_proto_open(GString *out, unsigned int field);
void rs_proto_close(GString *out, size_t opened);
