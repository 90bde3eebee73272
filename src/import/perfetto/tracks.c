// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/tracks.h"

#include "model/export_hints.h"

#define LONGEST_NAME 256
#define MOST_ANCESTORS 32

static void take_name(RsIndex *index, RsTrack *track, RsWire name)
{
	size_t size = MIN(rs_wire_size(name), LONGEST_NAME);
	uint32_t before = track->name;

	if (size)
		track->name = rs_names_add(index->texts, (const char *)name.at, size);
	if (track->name != before)
		rs_index_spend(index, size);
}

void rs_tracks_describe(RsIndex *index, const RsPacket *packet)
{
	RsWire descriptor = packet->content;
	uint32_t id = rs_map_number(&index->track_ids, rs_wire_number(descriptor, TRACK_UUID));
	RsProtoField field;
	RsTrack *track;

	if (id > index->tracks->len) {
		g_array_set_size(index->tracks, id);
		rs_index_spend(index, 2 * sizeof(RsTrack));
	}
	track = &g_array_index(index->tracks, RsTrack, id - 1);
	while (rs_wire_field(&descriptor, &field)) {
		bool is_thread = field.number == TRACK_THREAD;

		if (field.number == TRACK_PARENT) {
			track->parent = field.value;
		} else if (field.number == TRACK_NAME || field.number == TRACK_STATIC_NAME ||
			   field.number == TRACK_ATRACE_NAME) {
			take_name(index, track, field.bytes);
		} else if (field.number == TRACK_COUNTER) {
			track->multiplier =
				(int64_t)rs_wire_number(field.bytes, COUNTER_MULTIPLIER);
			track->is_incremental = rs_wire_number(field.bytes, COUNTER_IS_INCREMENTAL);
		} else if (is_thread || field.number == TRACK_PROCESS) {
			RsWire name =
				rs_wire_bytes(field.bytes, is_thread ? THREAD_NAME : PROCESS_NAME);

			track->pid = MAX(rs_as_tid(rs_wire_number(field.bytes, OWNER_PID)), 0);
			track->lacks_pid = rs_wire_number(field.bytes, RS_OWNER_LACKS_PID);
			if (is_thread)
				track->tid =
					MAX(rs_as_tid(rs_wire_number(field.bytes, THREAD_TID)), 0);
			/* A process that describes itself is believed over any other. */
			if (!track->writer || packet->pid == track->pid)
				track->writer = packet->pid;
			take_name(index, track, name);
		}
		track->has_description |= field.number == TRACK_DESCRIPTION;
	}
}

RsTrack *rs_tracks_find(const RsIndex *index, uint64_t uuid)
{
	uint32_t id = rs_map_find(&index->track_ids, uuid);

	return id ? &g_array_index(index->tracks, RsTrack, id - 1) : NULL;
}

const char *rs_track_name(const RsIndex *index, const RsTrack *track)
{
	return track && track->name ? rs_names_get(index->texts, track->name) : "";
}

static int32_t outer_id(const RsIndex *index, const RsTrack *track, int32_t id)
{
	return id ? MAX(rs_index_outer_tid(index, track->writer, track->pid, id), 0) : 0;
}

RsTrackOwner rs_track_owner(const RsIndex *index, const RsTrack *track)
{
	for (unsigned int i = 0; track && i < MOST_ANCESTORS; i++) {
		if (track->pid || track->tid)
			return (RsTrackOwner){ outer_id(index, track, track->pid),
					       outer_id(index, track, track->tid) };
		track = track->parent ? rs_tracks_find(index, track->parent) : NULL;
	}
	return (RsTrackOwner){ 0 };
}

static void name_owners(RsIndex *index, bool threads)
{
	for (unsigned int i = 0; i < index->tracks->len; i++) {
		const RsTrack *track = &g_array_index(index->tracks, RsTrack, i);
		const uint8_t *name = (const uint8_t *)rs_track_name(index, track);
		RsTrackOwner owner = rs_track_owner(index, track);

		if (threads ? track->tid : track->pid && !track->tid)
			rs_index_name_task(index, threads ? owner.tid : owner.pid,
					   track->lacks_pid ? 0 : owner.pid,
					   (RsWire){ name, name + strlen((const char *)name) });
	}
}

/* A thread's own name is better than its process's, so those come second. */
void rs_tracks_name_tasks(RsIndex *index)
{
	name_owners(index, false);
	name_owners(index, true);
}
