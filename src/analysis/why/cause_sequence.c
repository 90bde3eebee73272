// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/cause_sequence.h"

RsCourse *rs_course_new(uint32_t most_pieces)
{
	RsCourse *course = g_new0(RsCourse, 1);

	course->sheet.budget = most_pieces;
	course->pieces = rs_sheet_add_strip(&course->sheet, false);
	course->causes = g_array_new(FALSE, FALSE, sizeof(RsCauseKey));
	rs_map_init(&course->index);
	return course;
}

void rs_course_free(RsCourse *course)
{
	rs_sheet_clear(&course->sheet);
	g_array_unref(course->causes);
	rs_map_clear(&course->index);
	g_free(course);
}

static uint32_t number_cause(RsCourse *course, RsCauseKey cause)
{
	uint64_t key = rs_digest_add((uint64_t)cause.task << 32 | cause.detail,
				     (uint32_t)cause.kind << 8 | cause.remark);

	if (!rs_map_find(&course->index, key))
		rs_map_add(&course->index, key, g_array_append_val(course->causes, cause)->len);
	return rs_map_find(&course->index, key);
}

static void flush(RsCourse *course)
{
	if (course->pending.from < course->pending.to)
		rs_sheet_add(&course->sheet, course->pieces, 0, course->pending,
			     course->pending_label);
}

void rs_course_add(RsCourse *course, RsWindow time, RsCauseKey cause, RsTaskId waiter, uint16_t cpu)
{
	RsSegmentLabel label = { waiter, number_cause(course, cause), cpu };

	if (time.from == time.to)
		return;
	if (!rs_same_label(label, course->pending_label)) {
		flush(course);
		course->pending.to = time.to;
		course->pending_label = label;
	}
	course->pending.from = time.from;
}

void rs_course_finish(RsCourse *course)
{
	flush(course);
	rs_sheet_finish(&course->sheet);
}
