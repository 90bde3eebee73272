// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Instances and inputs can hold the same records twice. So for each CPU and each sort of record,
 * the first stream to deliver one owns them all, until its buffer ends.
 */
#pragma once

#include "model/capture.h"

/* A stream's index plus one, or 0 while there is no owner. */
typedef uint16_t RsOwner;

/* Whether the event's stream is the owner, which it becomes if there is none. */
RS_HOT_INLINE bool rs_owner_claim(RsOwner *owner, const RsEvent *event)
{
	if (G_UNLIKELY(*owner != event->stream + 1) && !*owner)
		*owner = event->stream + 1;
	return *owner == event->stream + 1;
}

/* Call it when a buffer ends. Returns true if the owner was one of its streams. */
static inline bool rs_owner_release(RsOwner *owner, const RsCapture *capture, unsigned int buffer)
{
	if (!*owner || rs_capture_stream(capture, *owner - 1U)->buffer->index != buffer)
		return false;
	*owner = 0;
	return true;
}
