// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Numbers the comms of one stream's switches, so that the tracker need not fetch each record from
 * the decoding core's cache to see that the names are unchanged.
 */
#pragma once

#include <string.h>

#include "model/event.h"

#define RS_COMM_SLOT_BITS 11

/* A zeroed one is empty. Most slots stay empty, so a search always ends. */
typedef struct {
	uint8_t slots[1 << RS_COMM_SLOT_BITS]; /* an id, or 0 */
	unsigned int count;
	uint8_t comms[RS_COMM_IDS][RS_COMM_SIZE];
} RsCommIds;

/* No comm has the id 0, but as that stands for any comm, a match with it does no harm. */
RS_HOT_INLINE bool rs_comm_has_id(const RsCommIds *ids, const uint8_t *comm, uint8_t id)
{
	return memcmp(ids->comms[id], comm, RS_COMM_SIZE) == 0;
}

/* An id stands for the same bytes for good. Returns 0 for a new comm once the ids have run out. */
RS_HOT_INLINE uint8_t rs_comm_id(RsCommIds *ids, const uint8_t *comm)
{
	uint64_t mixed = rs_load64(comm, false) + 31 * rs_load64(comm + 8, false);
	size_t slot = mixed * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RS_COMM_SLOT_BITS);

	for (; G_LIKELY(ids->slots[slot]); slot = (slot + 1) % sizeof(ids->slots))
		if (G_LIKELY(rs_comm_has_id(ids, comm, ids->slots[slot])))
			return ids->slots[slot];
	if (ids->count + 1 == RS_COMM_IDS)
		return 0;
	memcpy(ids->comms[++ids->count], comm, RS_COMM_SIZE);
	ids->slots[slot] = (uint8_t)ids->count;
	return ids->slots[slot];
}
