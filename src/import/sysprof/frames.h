// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks the frames of a Sysprof capture, and hands out those whose content fits them. */
#pragma once

#include "base/scan.h"
#include "model/stream.h"
#include "model/syscap_format.h"

/* One frame. Its header is in the host's byte order; its body is as in the file. */
typedef struct {
	RsFrame head;
	uint64_t offset;
	const uint8_t *body;
	size_t body_size;
	bool swap;
} RsFrameView;

/* A number in a struct at `at`, in the byte order of `owner`; and one in a frame's body. */
#define RS_NUMBER_AT(owner, at, type, member) \
	rs_load((at) + offsetof(type, member), sizeof(((type *)0)->member), (owner)->swap)
#define RS_BODY_NUMBER(frame, type, member) RS_NUMBER_AT(frame, (frame)->body, type, member)

static inline RsStringView rs_frame_text(const void *start, size_t room)
{
	return (RsStringView){ start, strnlen(start, room) };
}

#define RS_TEXT_AT(at, type, member) \
	rs_frame_text((at) + offsetof(type, member), sizeof(((type *)0)->member))

/* The text that starts `skip` bytes into the body. */
static inline RsStringView rs_frame_tail(const RsFrameView *frame, size_t skip)
{
	skip = MIN(skip, frame->body_size);
	return rs_frame_text(frame->body + skip, frame->body_size - skip);
}

/* Set the first four and zero the rest. */
typedef struct {
	const RsFile *file;
	bool swap;
	uint64_t at, end;
	RsScratch buffer;
	uint64_t buffer_offset;
	size_t buffer_size;
	RsStreamStats stats; /* only damage and truncation */
} RsFrameWalk;

void rs_frame_walk_clear(RsFrameWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsFrameWalk, rs_frame_walk_clear)

/* False at the end. It steps over damage. The body is valid until the next call. */
bool rs_frame_walk_next(RsFrameWalk *walk, RsFrameView *frame);

/* Whether a mark is one of Sysprof's run slices, and on which CPU. */
bool rs_frame_is_slice(const RsFrameView *frame, unsigned int *cpu);

/* Whether frames of this type record activity. The times of the others mean nothing. */
bool rs_frame_is_timed(unsigned int type);
