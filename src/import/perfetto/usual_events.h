// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Nearly all of an export is switches and wakings with the same fields in the same order. These
 * functions expect that order, and so need no loop and no branch for each field. They may read
 * into RS_BUNDLE_PADDING. Any other event is left to records.c.
 */
#pragma once

#include "import/perfetto/context.h"
#include "import/perfetto/records.h"

typedef struct {
	const uint8_t *at;
	uint64_t wrong; /* not 0 once anything was not as expected */
} RsExpected;

#define RS_TAG(field, type) ((field) << 3 | (type))

/* Takes a one-byte tag, and a number of at most 49 bits. */
RS_HOT_INLINE uint64_t rs_expect_number(RsExpected *in, unsigned int field)
{
	uint64_t word = rs_load64(in->at, RS_HOST_IS_BIG);
	uint64_t stops = ~word & UINT64_C(0x8080808080808000);

	in->wrong |= ((word & 0xff) ^ RS_TAG(field, RS_WIRE_VARINT)) | !stops;
	in->at += __builtin_ctzll(stops | UINT64_C(1) << 63) / 8 + 1;
	return rs_wire_squeeze((word & (stops ^ (stops - 1))) >> 8);
}

/* The same, for at most 28 bits. */
RS_HOT_INLINE uint32_t rs_expect_small(RsExpected *in, unsigned int field)
{
	uint32_t word = rs_load32(in->at + 1, RS_HOST_IS_BIG), stops = ~word & 0x80808080;

	in->wrong |= (*in->at ^ RS_TAG(field, RS_WIRE_VARINT)) | !stops;
	in->at += __builtin_ctz(stops | 1U << 31) / 8 + 2;
	word &= stops ^ (stops - 1);
	word = (word & 0x007f007f) | (word & 0x7f007f00) >> 1;
	return (word & 0x3fff) | (word & 0x3fff0000) >> 2;
}

/* The same, for at most 7 bits. */
RS_HOT_INLINE uint32_t rs_expect_byte(RsExpected *in, unsigned int field)
{
	uint32_t value = in->at[1];

	in->wrong |= (*in->at ^ RS_TAG(field, RS_WIRE_VARINT)) | value >> 7;
	in->at += 2;
	return value;
}

RS_HOT_INLINE void rs_expect_comm(RsExpected *in, unsigned int field, uint8_t *into)
{
	static const uint8_t masks[2 * RS_COMM_BYTES] = { 255, 255, 255, 255, 255, 255, 255, 255,
							  255, 255, 255, 255, 255, 255, 255, 255 };
	unsigned int size = in->at[1] % RS_COMM_BYTES;
	uint64_t words[2], mask[2];

	in->wrong |= (*in->at ^ RS_TAG(field, RS_WIRE_BYTES)) | in->at[1] / RS_COMM_BYTES;
	memcpy(words, in->at + 2, sizeof(words));
	memcpy(mask, masks + RS_COMM_BYTES - size, sizeof(mask));
	words[0] &= mask[0];
	words[1] &= mask[1];
	memcpy(into, words, sizeof(words));
	in->at += 2 + size;
}

/* A task's comm, pid and prio are three fields in a row, and so are their slots. */
RS_HOT_INLINE void rs_expect_task(RsExpected *in, unsigned int field, const RsSlot *slots,
				  uint8_t *record)
{
	uint8_t *at = record + slots->offset;

	rs_expect_comm(in, field, at);
	rs_record_put32(at + RS_COMM_BYTES, rs_expect_small(in, field + 1));
	rs_record_put32(at + RS_COMM_BYTES + 4, G_LIKELY(in->at[1] < 0x80) ?
							rs_expect_byte(in, field + 2) :
							rs_expect_small(in, field + 2));
}

/* Fills the event's time, tid and flags, and the record after its head. NULL if unusual. */
RS_HOT_INLINE const RsLayout *rs_usual_event_read(const RsLayouts *layouts, RsWire message,
						  RsPlainEvent *event, uint8_t *record)
{
	RsExpected in = { message.at, 0 };
	const RsLayout *layout;
	bool is_switch;

	event->time = rs_expect_number(&in, FTRACE_TIMESTAMP);
	event->tid = rs_as_tid(rs_expect_small(&in, FTRACE_PID));
	event->flags = *in.at == RS_TAG(FTRACE_FLAGS, RS_WIRE_VARINT) ?
			       (int32_t)rs_expect_byte(&in, FTRACE_FLAGS) :
			       RS_NO_FLAGS;
	is_switch = *in.at == RS_TAG(FTRACE_SCHED_SWITCH, RS_WIRE_BYTES);
	if (is_switch) {
		layout = layouts->typed[FTRACE_SCHED_SWITCH];
		in.at += 2;
		if (!layout || in.at[-1] >= 0x80 || in.at[-1] != message.end - in.at)
			return NULL;
		rs_expect_task(&in, PREV_COMM + 1, &layout->slots[PREV_COMM], record);
		rs_record_put64(record + layout->slots[PREV_STATE].offset,
				rs_expect_small(&in, PREV_STATE + 1));
		rs_expect_task(&in, NEXT_COMM + 1, &layout->slots[NEXT_COMM], record);
	} else {
		layout = layouts->typed[FTRACE_SCHED_WAKING];
		in.at += 3;
		/* Its tag takes two bytes, of which the second is 1. */
		if (!layout || in.at[-3] != RS_TAG(FTRACE_SCHED_WAKING, RS_WIRE_BYTES) ||
		    in.at[-2] != 1 || in.at[-1] >= 0x80 || in.at[-1] != message.end - in.at)
			return NULL;
		rs_expect_task(&in, WAKING_COMM + 1, &layout->slots[WAKING_COMM], record);
		rs_record_put32(record + layout->slots[WAKING_CPU].offset,
				rs_expect_small(&in, WAKE_TARGET_CPU));
	}
	return !in.wrong && in.at == message.end ? layout : NULL;
}
