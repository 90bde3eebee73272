// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/packets.h"

#include "base/fail.h"
#include "import/common/decompressor.h"
#include "import/perfetto/proto.h"

#define PACKET_TAG 0x0a
#define LONGEST_HEAD 11
#define READ_SIZE (64 << 10)
#define PACKETS_TO_JUDGE 8
#define MAX_RATIO 1000 /* as for a compressed file */
#define ANY_RATIO_SIZE (256 << 20)

#define MALFORMED "a packet is malformed"
#define TOO_LARGE "a packet is larger than the limit of 16 MiB"

/* The service ends a packet with this every few seconds. */
static const uint8_t sync_marker[] = { 0x82, 0x47, 0x7a, 0x76, 0xb2, 0x8d, 0x42, 0xba,
				       0x81, 0xdc, 0x33, 0x32, 0x6d, 0x57, 0xa0, 0x79 };

/* In the temporary file, this keeps the place of what could not be unpacked. */
static const uint8_t malformed_packet[] = { PACKET_TAG, 1, 0 };

uint64_t rs_packet_store_size(const RsPacketStore *store)
{
	return store->split + (store->tail ? store->tail->size : 0);
}

bool rs_packet_store_append(RsPacketStore *store, const void *bytes, size_t size, GError **error)
{
	if (!store->tail)
		store->tail = rs_file_new_temporary(store->file->path, error);
	return store->tail && (!size || rs_file_append(store->tail, bytes, size, error));
}

size_t rs_packet_store_read(const RsPacketStore *store, uint64_t offset, void *into, size_t size)
{
	if (offset < store->split)
		return rs_file_read(store->file, offset, into,
				    (size_t)MIN(size, store->split - offset));
	return store->tail ? rs_file_read(store->tail, offset - store->split, into, size) : 0;
}

/* Returns up to `size` bytes from the walk's place. */
static RsWire peek(RsPacketWalk *walk, size_t size)
{
	const uint8_t *start;

	size = (size_t)MIN(size, walk->end - walk->at);
	if (walk->at < walk->buffer_at || walk->at + size > walk->buffer_at + walk->buffer_size) {
		size_t wanted = (size_t)MIN(MAX(size, READ_SIZE), walk->end - walk->at);

		walk->buffer_at = walk->at;
		walk->buffer_size = rs_packet_store_read(
			walk->store, walk->at, rs_scratch_reserve(&walk->buffer, wanted), wanted);
		size = MIN(size, walk->buffer_size);
	}
	start = walk->buffer.bytes + (walk->at - walk->buffer_at);
	return (RsWire){ start, start + size };
}

/* Leaves the wire at the packet's first field. */
static bool read_head(RsWire *wire, uint64_t *size)
{
	return !rs_wire_is_empty(*wire) && *wire->at++ == PACKET_TAG && rs_wire_varint(wire, size);
}

static bool find_sync_marker(RsPacketWalk *walk)
{
	for (;;) {
		RsWire wire = peek(walk, READ_SIZE);
		size_t size = rs_wire_size(wire);
		const uint8_t *found = memmem(wire.at, size, sync_marker, sizeof(sync_marker));

		if (found) {
			walk->at += (size_t)(found - wire.at) + sizeof(sync_marker);
			return true;
		}
		if (size < READ_SIZE) {
			walk->at = walk->end;
			return false;
		}
		walk->at += size - sizeof(sync_marker);
	}
}

static void take_field(RsPacket *packet, const RsProtoField *field)
{
	switch (field->number) {
	case PACKET_TIMESTAMP:
		packet->time = field->value;
		packet->has_time = true;
		break;
	case PACKET_CLOCK:
		packet->clock = (uint32_t)field->value;
		break;
	case PACKET_SEQUENCE:
		packet->sequence = field->value;
		break;
	case PACKET_MACHINE:
		packet->machine = field->value;
		break;
	case PACKET_PID:
		packet->pid = MAX(rs_as_tid(field->value), 0);
		break;
	case PACKET_SEQUENCE_FLAGS:
		packet->clears_state |= (field->value & SEQUENCE_STATE_CLEARED) != 0;
		packet->needs_state = field->value & SEQUENCE_NEEDS_STATE;
		break;
	case PACKET_STATE_CLEARED:
		packet->clears_state |= field->value != 0;
		break;
	case PACKET_PREVIOUS_DROPPED:
		packet->follows_drop = field->value;
		break;
	case PACKET_FIRST_ON_SEQUENCE:
		packet->is_first = field->value;
		break;
	case PACKET_INTERNED_DATA:
		packet->interned = field->bytes;
		break;
	case PACKET_DEFAULTS:
		packet->defaults = field->bytes;
		packet->has_defaults = true;
		break;
	default:
		if (field->type == RS_WIRE_BYTES) {
			packet->kind = field->number;
			packet->content = field->bytes;
		}
	}
}

static bool is_compressed(uint32_t kind)
{
	return kind == PACKET_DEFLATED || kind == PACKET_ZSTD;
}

/* What is there of compressed content still holds whole packets. */
static bool salvage(RsWire rest, RsPacket *packet)
{
	uint64_t tag, size;

	if (!rs_wire_varint(&rest, &tag) || (tag & 7) != RS_WIRE_BYTES || tag > UINT32_MAX ||
	    !is_compressed((uint32_t)tag >> 3) || !rs_wire_varint(&rest, &size))
		return false;
	packet->kind = (uint32_t)tag >> 3;
	packet->content = rest;
	return true;
}

/* A packet that outlasts the file is cut, unless a later marker shows that its size is wrong. */
static bool step_over_rest(RsPacketWalk *walk, RsPacket *packet, bool may_be_cut)
{
	*packet = (RsPacket){ .damage = MALFORMED };
	if (find_sync_marker(walk) || !may_be_cut)
		return true;
	walk->is_cut = true;
	return false;
}

bool rs_packet_walk_next(RsPacketWalk *walk, RsPacket *packet)
{
	RsWire head, body;
	RsProtoField field;
	const uint8_t *first;
	uint64_t size;

	if (walk->at >= walk->end)
		return false;
	*packet = (RsPacket){ 0 };
	walk->start = walk->at;
	head = peek(walk, LONGEST_HEAD);
	first = head.at;
	if (!read_head(&head, &size))
		return step_over_rest(walk, packet,
				      rs_wire_size(head) < LONGEST_HEAD - 1 &&
					      (first == head.end || *first == PACKET_TAG));
	walk->at += (size_t)(head.at - first);
	if (size > RS_MAX_PERFETTO_PACKET) {
		if (size > walk->end - walk->at)
			return step_over_rest(walk, packet, true);
		packet->damage = TOO_LARGE;
		walk->at += size;
		return true;
	}
	body = peek(walk, (size_t)size);
	first = body.at;
	while (rs_wire_field(&body, &field))
		take_field(packet, &field);
	if ((uint64_t)(body.end - first) < size) {
		if (!salvage(body, packet))
			return step_over_rest(walk, packet, true);
		walk->is_cut = true;
		size = walk->end - walk->at;
	} else if (!rs_wire_is_empty(body)) {
		*packet = (RsPacket){ .damage = MALFORMED };
	}
	if (packet->kind)
		packet->offset = walk->at + (size_t)(packet->content.at - first);
	walk->at += size;
	return true;
}

void rs_packet_walk_clear(RsPacketWalk *walk)
{
	g_free(walk->buffer.bytes);
}

/* Returns the size of the whole packets at the start. */
static size_t measure_packets(const uint8_t *bytes, size_t size)
{
	RsWire wire = { bytes, bytes + size };
	size_t whole = 0;
	uint64_t length;

	while (read_head(&wire, &length) && length <= rs_wire_size(wire)) {
		wire.at += length;
		whole = (size_t)(wire.at - bytes);
	}
	return whole;
}

/* Data that fails its checksum is dropped whole, since any of it may be wrong. */
static void inflate_packets(const RsPacket *packet, bool is_cut, GByteArray *out)
{
	g_autofree RsDecompressor *decoder = g_new0(RsDecompressor, 1);
	RsDecompressStatus status = RS_DECOMPRESS_DAMAGED;
	size_t before = out->len, whole = 0;

	if (rs_decompressor_init(decoder, packet->kind == PACKET_ZSTD ? RS_ZSTD : RS_ZLIB)) {
		decoder->in =
			(ZSTD_inBuffer){ packet->content.at, rs_wire_size(packet->content), 0 };
		do {
			status = rs_decompress(decoder);
			g_byte_array_append(out, decoder->out, (unsigned int)decoder->produced);
			if (out->len - before > RS_MAX_PERFETTO_UNPACKED)
				status = RS_DECOMPRESS_DAMAGED;
		} while (status != RS_DECOMPRESS_DAMAGED &&
			 (decoder->in.pos < decoder->in.size ||
			  (status == RS_DECOMPRESS_MORE && decoder->produced)));
	}
	rs_decompressor_clear(decoder);
	if (out->len > before &&
	    (status == RS_DECOMPRESS_END || (status == RS_DECOMPRESS_MORE && is_cut)))
		whole = measure_packets(out->data + before, out->len - before);
	is_cut &= status == RS_DECOMPRESS_MORE;
	if (status == RS_DECOMPRESS_END && before + whole == out->len)
		return;
	g_byte_array_set_size(out, (unsigned int)(before + whole));
	if (!is_cut)
		g_byte_array_append(out, malformed_packet, sizeof(malformed_packet));
}

bool rs_packet_walk_unpack(RsPacketWalk *walk, const RsCancel *cancel, GError **error)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	const RsPacketStore *store = walk->store;
	uint64_t split = walk->at = walk->start;
	RsPacket packet;

	while (rs_packet_walk_next(walk, &packet)) {
		if (packet.damage) {
			g_byte_array_append(out, malformed_packet, sizeof(malformed_packet));
		} else if (is_compressed(packet.kind)) {
			inflate_packets(&packet, walk->is_cut, out);
		} else {
			size_t size = (size_t)(walk->at - walk->start);

			walk->at = walk->start;
			g_byte_array_append(out, peek(walk, size).at, (unsigned int)size);
			walk->at += size;
		}
		if (rs_cancel_triggered(cancel))
			return rs_fail_cancelled(error);
		if (out->len < READ_SIZE)
			continue;
		if (!rs_packet_store_append(walk->store, out->data, out->len, error))
			return false;
		g_byte_array_set_size(out, 0);
		if (store->tail->size > ANY_RATIO_SIZE &&
		    store->tail->size / MAX_RATIO > store->split)
			return rs_fail(error, RS_ERROR_INPUT,
				       "%s unpacks to more than the limit of %d times its size",
				       store->file->path, MAX_RATIO);
	}
	if (!rs_packet_store_append(walk->store, out->data, out->len, error))
		return false;
	walk->store->split = walk->at = split;
	walk->end = rs_packet_store_size(walk->store);
	walk->buffer_size = 0;
	return true;
}

static bool has_control_byte(RsWire wire)
{
	for (; !rs_wire_is_empty(wire); wire.at++)
		if (*wire.at < '\t')
			return true;
	return false;
}

/*
 * There is no magic number. A pprof profile also starts with field 1, but has only small numbers in
 * it. Text can start with a newline, but has no control bytes.
 */
bool rs_packets_probe(const RsFile *file)
{
	RsPacketStore store = { file, file->size, NULL };
	g_auto(RsPacketWalk) walk = { .store = &store, .end = file->size };
	unsigned int sound = 0, damaged = 0;
	uint8_t start[4096];
	size_t size = rs_file_read(file, 0, start, sizeof(start));
	RsPacket packet;

	if (!size || *start != PACKET_TAG || !has_control_byte((RsWire){ start, start + size }))
		return false;
	for (unsigned int i = 0; i < PACKETS_TO_JUDGE && rs_packet_walk_next(&walk, &packet); i++) {
		damaged += packet.damage != NULL;
		sound += packet.kind || packet.sequence || packet.has_time;
	}
	return sound > damaged;
}
