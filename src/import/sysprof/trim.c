// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies a Sysprof capture without the timed frames outside the windows. */
#include "import/common/trim.h"
#include "import/sysprof/index.h"

bool rs_shrink_syscap(RsShrinker *shrinker, const RsStream *stream)
{
	const RsSyscapIndex *index = shrinker->source->importer_data;
	g_auto(RsFrameWalk) walk = { .file = shrinker->from,
				     .swap = index->swap,
				     .at = sizeof(RsSyscapHeader),
				     .end = shrinker->from->size };
	RsFrameView frame;

	rs_shrinker_copy(shrinker, 0, sizeof(RsSyscapHeader));
	while (rs_shrinker_may_go_on(shrinker) && rs_frame_walk_next(&walk, &frame))
		if (!rs_frame_is_timed(frame.head.type) ||
		    rs_buffer_has_time(stream->buffer, frame.head.time))
			rs_shrinker_put(shrinker, frame.body - sizeof(RsFrame), frame.head.size);
	return true;
}
