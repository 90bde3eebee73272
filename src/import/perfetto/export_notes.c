// SPDX-License-Identifier: GPL-2.0-or-later
/* The packets that `export` writes for Ringside alone. model/export_hints.h describes them. */
#include "import/perfetto/user_events.h"

static bool read_listed(RsWire *list, uint64_t room, uint64_t *listed)
{
	for (size_t i = 0; i < RS_LISTED_NUMBERS; i++)
		if (!rs_wire_varint(list, &listed[i]) || !rs_is_valid_time(listed[i]))
			return false;
	return listed[RS_LISTED_CPU] < RS_MAX_CPUS &&
	       listed[RS_LISTED_SIZE] <= RS_MAX_PERFETTO_PACKET &&
	       listed[RS_LISTED_OFFSET] + listed[RS_LISTED_SIZE] <= room &&
	       listed[RS_LISTED_FIRST_TIME] <=
		       MIN(listed[RS_LISTED_FIRST_DRAWN], listed[RS_LISTED_LAST_TIME]);
}

static bool lists_soundly(RsWire list, uint64_t room)
{
	uint64_t listed[RS_LISTED_NUMBERS], total = 0;

	while (!rs_wire_is_empty(list))
		if (!read_listed(&list, room, listed) || (total += listed[RS_LISTED_SIZE]) > room)
			return false;
	return true;
}

bool rs_export_skip_contents(const RsIndex *index, RsPacketWalk *walk, const RsPacket *packet)
{
	/* A packet on sequence 1, with an empty RS_PACKET_CONTENTS. */
	static const uint8_t closing[] = { 0x0a, 6, 0x50, 1, 0x82, 0xa6, 0x1d, 0 };
	uint8_t found[sizeof(closing)];
	uint64_t size;

	if (packet->kind != RS_PACKET_CONTENTS || packet->machine || !index->trace->is_export)
		return false;
	size = rs_wire_number(packet->content, RS_CONTENTS_SIZE);
	/* If the file was cut or rewritten, the packets are read one by one. */
	if (!size || size > walk->end - walk->at ||
	    !lists_soundly(rs_wire_bytes(packet->content, RS_CONTENTS_BUNDLES), size) ||
	    rs_packet_store_read(walk->store, walk->at + size, found, sizeof(found)) !=
		    sizeof(found) ||
	    memcmp(found, closing, sizeof(found)) != 0)
		return false;
	walk->at += size;
	return true;
}

void rs_export_take_contents(RsIndex *index, const RsPacket *packet, uint64_t start)
{
	RsSequence *sequence = rs_index_sequence(index, packet);
	RsWire list = rs_wire_bytes(packet->content, RS_CONTENTS_BUNDLES);
	uint64_t listed[RS_LISTED_NUMBERS];

	while (read_listed(&list, UINT64_MAX, listed)) {
		RsWindow times = { (int64_t)listed[RS_LISTED_FIRST_TIME],
				   (int64_t)listed[RS_LISTED_LAST_TIME] };

		rs_index_take_listed(index, sequence, packet, (unsigned int)listed[RS_LISTED_CPU],
				     &(RsBundle){ (int64_t)listed[RS_LISTED_FIRST_DRAWN], times.to,
						  start + listed[RS_LISTED_OFFSET],
						  (uint32_t)listed[RS_LISTED_SIZE], 0, 0 },
				     times);
	}
}

/* It follows the gaps' slices, whose counts it replaces. */
void rs_export_take_lost(RsUserEvents *user, RsWire lost)
{
	RsIndex *index = user->index;
	RsProtoField cpu = rs_wire_find(lost, RS_LOST_CPU);
	RsLane *lane = user->lane;

	if (cpu.number && cpu.value < index->n_cpus && index->ftrace->len)
		lane = rs_index_lane(index, index->ftrace->pdata[0], (unsigned int)cpu.value);
	else
		user->has_records = true;
	lane->lost_events = (int64_t)MIN(rs_wire_number(lost, RS_LOST_COUNT), INT64_MAX);
	lane->uncounted_gaps = rs_wire_number(lost, RS_LOST_MAY_BE_MORE) != 0;
	lane->kernel_gaps = MAX(lane->kernel_gaps, 1);
}
