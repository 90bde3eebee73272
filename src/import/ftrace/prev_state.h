// SPDX-License-Identifier: GPL-2.0-or-later
/* What sched_switch's prev_state means. Its bits differ between kernels; its print format says. */
#pragma once

#include "model/event.h"

#define RS_STATE_TABLE_SIZE 512

typedef enum {
	RS_STATES_AS_PRINTED,
	/* Two kernel bugs that the print format does not show. */
	RS_STATES_AS_INDEX, /* early 4.14: the number of the bit, plus one */
	RS_STATES_SHIFTED, /* up to 4.19.8: every state one bit too high */
} RsStateEncoding;

typedef struct {
	char letters[64]; /* for each bit, or NUL */
	uint64_t preempted;
	bool from_format; /* if not, only the bits for S and D, which never moved, are known */
	RsStateEncoding encoding;
	uint8_t table[RS_STATE_TABLE_SIZE];
} RsStateMap;

void rs_state_map_init(RsStateMap *map, const char *format_text);

/* Whether this is the layout that the kernels with those bugs print. */
bool rs_state_map_may_be_buggy(const RsStateMap *map);

/* Changes the encoding, and returns true, if only a buggy kernel could have written this switch. */
bool rs_state_map_detect_bug(RsStateMap *map, uint64_t raw, bool from_idle);

RsTaskState rs_state_map_classify(const RsStateMap *map, uint64_t raw);

RS_HOT_INLINE uint8_t rs_state_map_lookup(const RsStateMap *map, uint64_t raw)
{
	return G_LIKELY(raw < RS_STATE_TABLE_SIZE) ? map->table[raw] :
						     (uint8_t)rs_state_map_classify(map, raw);
}
