// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether two reads of a capture take the same course: the same tasks under the same ids, the same
 * intervals and the same gaps. Only then can one resume from the other's checkpoints.
 *
 * Reads that decode the same records do. So do most others, once a whole read has shown that the
 * records in which they differ are sound, and are not among those that the tracker acts on.
 */
#pragma once

#include "model/carry.h"
#include "model/scan.h"

/* Adds what any two reads of one course agree on, such as the layout of the capture. */
void rs_course_add_to_key(const RsReading *reading, RsDecoder decoder, GChecksum *key);

/* Stands for the records that a read decodes. */
uint64_t rs_course_plan(const RsReading *reading);

/* What a read knows of its course. Start it zeroed. */
typedef struct {
	uint64_t plan;
	bool is_shareable; /* with other plans; only then is the rest filled in */
	RsKindSet decoded, present;
	RsKindSet inert; /* the tracker could have acted on these, but they told it nothing */
	uint32_t *shortest; /* the size of each type's shortest record, for one source after another
			     */
	uint32_t n_types;
} RsCourse;

void rs_course_clear(RsCourse *course);

/* Takes a read that has reached the end. */
void rs_course_finish(RsCourse *course, const RsReading *reading, const RsCarry *tracker);

/* For a read that has been planned, and has the same key. */
bool rs_course_is_taken_by(const RsCourse *course, const RsReading *reading);

void rs_course_visit(RsCourse *course, RsSnapshot *snapshot);
