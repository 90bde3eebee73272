// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/sysprof/frames.h"

#include "base/limits.h"

#define READ_SIZE (256 << 10)
/* After damage, so many headers in a row must make sense. */
#define HEADERS_TO_TRUST 3

void rs_frame_walk_clear(RsFrameWalk *walk)
{
	g_clear_pointer(&walk->buffer.bytes, g_free);
}

/* Returns the next `size` bytes of the walk, or NULL if the file ends sooner. */
static const uint8_t *fetch(RsFrameWalk *walk, size_t size)
{
	if (walk->at < walk->buffer_offset ||
	    walk->at + size > walk->buffer_offset + walk->buffer_size) {
		size_t wanted = (size_t)MIN(READ_SIZE, walk->end - walk->at);

		if (size > wanted)
			return NULL;
		walk->buffer_offset = walk->at;
		walk->buffer_size = rs_file_read(walk->file, walk->at,
						 rs_scratch_reserve(&walk->buffer, wanted), wanted);
		if (size > walk->buffer_size)
			return NULL;
	}
	return walk->buffer.bytes + (walk->at - walk->buffer_offset);
}

static RsFrame load_head(const RsFrameWalk *walk, const uint8_t *at)
{
	return (RsFrame){ .size = (uint16_t)RS_NUMBER_AT(walk, at, RsFrame, size),
			  .cpu = (int16_t)RS_NUMBER_AT(walk, at, RsFrame, cpu),
			  .pid = (int32_t)RS_NUMBER_AT(walk, at, RsFrame, pid),
			  .time = (int64_t)RS_NUMBER_AT(walk, at, RsFrame, time),
			  .type = at[offsetof(RsFrame, type)] };
}

static bool size_is_possible(const RsFrame *head)
{
	return head->size >= sizeof(RsFrame) && head->size % RS_FRAME_ALIGN == 0;
}

static bool is_time(int64_t time)
{
	return time > -RS_MAX_TIME && time < RS_MAX_TIME;
}

static bool values_are_possible(const RsFrame *head)
{
	return head->type && head->cpu >= -1 && head->cpu < RS_MAX_CPUS && is_time(head->time);
}

static bool frames_start_here(RsFrameWalk *walk)
{
	size_t ahead = 0;

	for (int i = 0; i < HEADERS_TO_TRUST && walk->at + ahead != walk->end; i++) {
		const uint8_t *bytes = fetch(walk, ahead + sizeof(RsFrame));
		RsFrame head = bytes ? load_head(walk, bytes + ahead) : (RsFrame){ 0 };

		if (!size_is_possible(&head) || !values_are_possible(&head) ||
		    head.type >= RS_FRAME_TYPES || head.pid < -1 || head.pid > RS_MAX_TID)
			return false;
		ahead += head.size;
	}
	return true;
}

static bool find_next_frame(RsFrameWalk *walk)
{
	for (walk->at += RS_FRAME_ALIGN; walk->at < walk->end; walk->at += RS_FRAME_ALIGN)
		if (frames_start_here(walk))
			return true;
	return false;
}

/* What the body must hold, given that its fixed part is there. */
static uint64_t variable_size(const RsFrameView *frame)
{
	switch (frame->head.type) {
	case RS_FRAME_SAMPLE:
		return 8 * RS_BODY_NUMBER(frame, RsFrameSample, n_addresses);
	case RS_FRAME_ALLOCATION:
		return 8 * RS_BODY_NUMBER(frame, RsFrameAllocation, n_addresses);
	case RS_FRAME_COUNTER_DEFINITION:
		return sizeof(RsFrameCounter) * RS_BODY_NUMBER(frame, RsFrameList, n_items);
	case RS_FRAME_COUNTER_VALUES:
		return sizeof(RsFrameValues) * RS_BODY_NUMBER(frame, RsFrameList, n_items);
	case RS_FRAME_JIT_MAP:
		return 9 * RS_BODY_NUMBER(frame, RsFrameJitMap, n_names);
	case RS_FRAME_FILE_CHUNK:
		return RS_BODY_NUMBER(frame, RsFrameFileChunk, size);
	case RS_FRAME_OVERLAY:
		return RS_BODY_NUMBER(frame, RsFrameOverlay, source_length) +
		       RS_BODY_NUMBER(frame, RsFrameOverlay, destination_length) + 2;
	default:
		return 0;
	}
}

static bool body_is_sound(const RsFrameView *frame)
{
	static const size_t fixed_sizes[UINT8_MAX + 1] = {
		[RS_FRAME_SAMPLE] = sizeof(RsFrameSample),
		[RS_FRAME_MAP] = sizeof(RsFrameMap),
		[RS_FRAME_FORK] = sizeof(RsFrameFork),
		[RS_FRAME_JIT_MAP] = sizeof(RsFrameJitMap),
		[RS_FRAME_COUNTER_DEFINITION] = sizeof(RsFrameList),
		[RS_FRAME_COUNTER_VALUES] = sizeof(RsFrameList),
		[RS_FRAME_MARK] = sizeof(RsFrameMark),
		[RS_FRAME_METADATA] = sizeof(RsFrameMetadata),
		[RS_FRAME_LOG] = sizeof(RsFrameLog),
		[RS_FRAME_FILE_CHUNK] = sizeof(RsFrameFileChunk),
		[RS_FRAME_ALLOCATION] = sizeof(RsFrameAllocation),
		[RS_FRAME_OVERLAY] = sizeof(RsFrameOverlay),
	};
	size_t fixed = fixed_sizes[frame->head.type];
	int64_t duration;

	if (frame->body_size < fixed || frame->body_size - fixed < variable_size(frame))
		return false;
	if (frame->head.type != RS_FRAME_MARK)
		return true;
	duration = (int64_t)RS_BODY_NUMBER(frame, RsFrameMark, duration);
	return is_time(duration) && is_time(frame->head.time + duration);
}

bool rs_frame_walk_next(RsFrameWalk *walk, RsFrameView *frame)
{
	while (walk->at < walk->end) {
		const uint8_t *bytes = fetch(walk, sizeof(RsFrame));
		RsFrame head =
			bytes ? load_head(walk, bytes) : (RsFrame){ .size = RS_MAX_FRAME_SIZE };

		bytes = size_is_possible(&head) ? fetch(walk, head.size) : NULL;
		if (!bytes) {
			/* A frame past the end means a cut, unless valid frames follow. */
			if (find_next_frame(walk) || !size_is_possible(&head))
				rs_stats_note_damage(&walk->stats,
						     "a frame has an impossible length");
			else
				walk->stats.truncated = true;
			continue;
		}
		*frame = (RsFrameView){ head, walk->at, bytes + sizeof(RsFrame),
					head.size - sizeof(RsFrame), walk->swap };
		walk->at += head.size;
		if (values_are_possible(&head) && body_is_sound(frame))
			return true;
		rs_stats_note_damage(&walk->stats,
				     "a frame is too short or holds an impossible value");
	}
	return false;
}

bool rs_frame_is_slice(const RsFrameView *frame, unsigned int *cpu)
{
	RsStringView name;

	if (frame->head.type != RS_FRAME_MARK ||
	    !rs_string_view_is(RS_TEXT_AT(frame->body, RsFrameMark, group), RS_SCHEDULER_GROUP) ||
	    (int64_t)RS_BODY_NUMBER(frame, RsFrameMark, duration) < 0)
		return false;
	name = RS_TEXT_AT(frame->body, RsFrameMark, name);
	if (name.length <= strlen("CPU ") || memcmp(name.start, "CPU ", strlen("CPU ")) != 0)
		return false;
	*cpu = 0;
	for (size_t i = strlen("CPU "); i < name.length; i++) {
		if (!g_ascii_isdigit(name.start[i]) || *cpu >= RS_MAX_CPUS)
			return false;
		*cpu = 10 * *cpu + (unsigned int)(name.start[i] - '0');
	}
	return *cpu < RS_MAX_CPUS;
}

bool rs_frame_is_timed(unsigned int type)
{
	return type == RS_FRAME_SAMPLE || type == RS_FRAME_COUNTER_VALUES ||
	       type == RS_FRAME_MARK || type == RS_FRAME_LOG || type == RS_FRAME_ALLOCATION ||
	       type == RS_FRAME_TRACE || type == RS_FRAME_DBUS_MESSAGE;
}
