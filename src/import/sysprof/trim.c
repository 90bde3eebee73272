// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies a Sysprof capture without the timed frames outside the windows. */
#include "import/sysprof/sysprof.h"

bool rs_trim_syscap(RsTrimmer *trimmer, const RsStream *stream)
{
	const RsSyscapIndex *index = trimmer->source->importer_data;
	g_auto(RsFrameWalk) walk = { .file = trimmer->from,
				     .swap = index->swap,
				     .at = sizeof(RsSyscapHeader),
				     .end = trimmer->from->size };
	RsFrameView frame;

	if (!stream->buffer->windows)
		return false;
	rs_trimmer_copy(trimmer, 0, sizeof(RsSyscapHeader));
	while (rs_trimmer_may_go_on(trimmer) && rs_frame_walk_next(&walk, &frame))
		if (!rs_frame_is_timed(frame.head.type) ||
		    rs_buffer_has_time(stream->buffer, frame.head.time))
			rs_trimmer_put(trimmer, frame.body - sizeof(RsFrame), frame.head.size);
	return true;
}
