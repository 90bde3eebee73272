// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the packets of a file, and unpacks those that are compressed. */
#pragma once

#include "import/perfetto/wire.h"
#include "model/stream.h"

/* Documentation/inputs.md lists these limits. */
#define RS_MAX_PERFETTO_PACKET (16 << 20)
#define RS_MAX_PERFETTO_UNPACKED (64 << 20) /* of one compressed packet */

/*
 * The file up to `split`, followed by a temporary file. That takes everything from the first
 * compressed packet on, so that each is unpacked once and not once for each CPU and each read.
 */
typedef struct {
	const RsFile *file;
	uint64_t split;
	RsFile *tail; /* NULL until something is appended */
} RsPacketStore;

uint64_t rs_packet_store_size(const RsPacketStore *store);
bool rs_packet_store_append(RsPacketStore *store, const void *bytes, size_t size, GError **error);

/* Stops at `split`, which no packet crosses. Returns the bytes read. Thread-safe. */
size_t rs_packet_store_read(const RsPacketStore *store, uint64_t offset, void *into, size_t size);

/* The fields that any packet can have, and the one that is its content. */
typedef struct {
	uint32_t kind; /* the content's field, or 0 */
	RsWire content;
	uint64_t offset; /* of the content, in the store */
	RsWire interned, defaults;
	uint64_t time, sequence, machine;
	uint32_t clock;
	int32_t pid; /* of its writer, or 0 */
	bool has_time, has_defaults, clears_state, needs_state, follows_drop, is_first;
	const char *damage; /* if this is set, it stands for what could not be read */
} RsPacket;

/* Set `store` and `end`, and zero the rest. */
typedef struct {
	RsPacketStore *store;
	uint64_t at, end;
	uint64_t start; /* of the latest packet */
	bool is_cut;
	RsScratch buffer;
	uint64_t buffer_at;
	size_t buffer_size;
} RsPacketWalk;

/* The packet lasts until the next call. Of a cut one, only compressed content is given. */
bool rs_packet_walk_next(RsPacketWalk *walk, RsPacket *packet);

/* Unpacks everything from the latest packet on into the store, and takes the walk back there. */
bool rs_packet_walk_unpack(RsPacketWalk *walk, const RsCancel *cancel, GError **error);

void rs_packet_walk_clear(RsPacketWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsPacketWalk, rs_packet_walk_clear)

bool rs_packets_probe(const RsFile *file);
