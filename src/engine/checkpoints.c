// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/checkpoints.h"

#include "base/map.h"

#define NOT_HELD UINT32_MAX

static uint32_t find_section(const RsCheckpoints *checkpoints, uint64_t id)
{
	for (uint32_t i = 0; i < checkpoints->sections->len; i++)
		if (g_array_index(checkpoints->sections, RsHeldSection, i).id == id)
			return i;
	return NOT_HELD;
}

RsCheckpoints *rs_checkpoints_new(uint64_t plan, const GArray *sections)
{
	RsCheckpoints *checkpoints = g_new0(RsCheckpoints, 1);

	checkpoints->course.plan = plan;
	checkpoints->sections = g_array_new(FALSE, TRUE, sizeof(RsHeldSection));
	checkpoints->items = g_array_new(FALSE, TRUE, sizeof(RsCheckpoint));
	for (unsigned int i = 0; sections && i < sections->len; i++) {
		RsHeldSection section = { g_array_index(sections, RsSection, i).id, 0 };

		if (find_section(checkpoints, section.id) == NOT_HELD)
			g_array_append_val(checkpoints->sections, section);
	}
	return checkpoints;
}

void rs_checkpoints_free(RsCheckpoints *checkpoints)
{
	if (!checkpoints)
		return;
	rs_course_clear(&checkpoints->course);
	g_array_unref(checkpoints->sections);
	g_array_unref(checkpoints->items);
	rs_packed_file_clear(&checkpoints->pieces);
	g_free(checkpoints);
}

void rs_checkpoints_visit(RsCheckpoints *checkpoints, RsSnapshot *snapshot)
{
	int64_t cut = RS_BEFORE_ALL_TIME;

	rs_course_visit(&checkpoints->course, snapshot);
	RS_SNAPSHOT_VALUE(snapshot, checkpoints->step_back);
	RS_SNAPSHOT_VALUE(snapshot, checkpoints->pieces.size);
	rs_snapshot_array(snapshot, checkpoints->sections);
	rs_snapshot_array(snapshot, checkpoints->items);
	rs_snapshot_expect(snapshot, checkpoints->step_back >= 0);
	for (uint32_t i = 0; i < checkpoints->items->len; i++) {
		rs_snapshot_expect(snapshot, rs_checkpoint_at(checkpoints, i)->cut > cut);
		cut = rs_checkpoint_at(checkpoints, i)->cut;
	}
}

uint64_t rs_checkpoints_name(const RsCheckpoints *checkpoints)
{
	uint64_t name = checkpoints->course.plan;

	for (uint32_t i = 0; i < checkpoints->sections->len; i++)
		name = rs_digest_add(name,
				     g_array_index(checkpoints->sections, RsHeldSection, i).id);
	return name;
}

uint32_t rs_checkpoints_holding(const RsCheckpoints *checkpoints, const GArray *sections)
{
	uint64_t count = checkpoints->items->len;

	for (unsigned int i = 0; i < sections->len; i++) {
		uint32_t index =
			find_section(checkpoints, g_array_index(sections, RsSection, i).id);

		if (index == NOT_HELD)
			return 0;
		count = MIN(count, g_array_index(checkpoints->sections, RsHeldSection, index).held);
	}
	return (uint32_t)count;
}

bool rs_checkpoint_is_needed(RsCheckpoints *checkpoints, uint32_t index, RsNeedsFunc *needs,
			     const void *data)
{
	const RsCheckpoint *checkpoint = rs_checkpoint_at(checkpoints, index);
	RsReach reach = { RS_BEFORE_ALL_TIME, checkpoint->cut - 1, .kind = RS_REACH_STRETCH };
	g_autoptr(GByteArray) reaches = g_byte_array_new();

	if (index &&
	    __builtin_sub_overflow(checkpoint[-1].cut, checkpoints->step_back, &reach.start))
		reach.start = RS_BEFORE_ALL_TIME;
	if (needs(data, &reach) || !rs_packed_file_read(&checkpoints->pieces, checkpoint->reaches,
							reaches, RS_LARGEST_SNAPSHOT))
		return true;
	for (size_t at = 0; at + sizeof(reach) <= reaches->len; at += sizeof(reach)) {
		memcpy(&reach, reaches->data + at, sizeof(reach));
		if (reach.kind > RS_REACH_OF_PASS || needs(data, &reach))
			return true;
	}
	return false;
}

static bool restore_section(RsCheckpoints *checkpoints, const GByteArray *layout,
			    const RsSection *section, GByteArray *plain)
{
	RsSnapshot snapshot = rs_snapshot_from(layout->data, layout->len);
	g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(RsPiece));

	for (uint32_t left = find_section(checkpoints, section->id) + 1; left > 0; left--)
		rs_snapshot_array(&snapshot, pieces);
	if (snapshot.has_failed || !section->visit)
		return false;
	g_byte_array_set_size(plain, 0);
	for (unsigned int i = 0; i < pieces->len; i++)
		if (!rs_packed_file_read(&checkpoints->pieces, g_array_index(pieces, RsPiece, i),
					 plain, RS_LARGEST_SNAPSHOT))
			return false;
	snapshot = rs_snapshot_from(plain->data, plain->len);
	section->visit(section->state, &snapshot);
	return !snapshot.has_failed && !snapshot.left;
}

bool rs_checkpoint_restore(RsCheckpoints *checkpoints, uint32_t index, const RsSection *sections,
			   unsigned int count)
{
	g_autoptr(GByteArray) layout = g_byte_array_new();
	g_autoptr(GByteArray) plain = g_byte_array_new();
	bool is_sound = rs_packed_file_read(&checkpoints->pieces,
					    rs_checkpoint_at(checkpoints, index)->layout, layout,
					    RS_LARGEST_SNAPSHOT);

	for (unsigned int i = 0; is_sound && i < count; i++)
		is_sound = restore_section(checkpoints, layout, &sections[i], plain);
	return is_sound;
}
