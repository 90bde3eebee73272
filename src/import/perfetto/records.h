// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds the record that an event's layout describes. */
#pragma once

#include "import/perfetto/private.h"

/* The kernel functions that a bundle's indexes stand for. */
typedef struct {
	const uint64_t *addresses;
	uint32_t count;
} RsSymbolTable;

/* What a record needs beside the event's own fields. */
typedef struct {
	RsSymbolTable symbols;
	int32_t tid;
	uint16_t cpu;
} RsRecordSetting;

/* `record` has room for RS_MAX_RECORD bytes. Returns its size, or 0 if the payload is malformed. */
uint32_t rs_record_build(const RsLayout *layout, RsWire payload, const RsRecordSetting *setting,
			 uint8_t *record);

RS_HOT_INLINE void rs_record_put32(uint8_t *at, uint32_t value)
{
	memcpy(at, &value, sizeof(value));
}

RS_HOT_INLINE void rs_record_put64(uint8_t *at, uint64_t value)
{
	memcpy(at, &value, sizeof(value));
}

RS_HOT_INLINE void rs_record_put_comm(uint8_t *at, const uint8_t *name, size_t size)
{
	memset(at, 0, RS_COMM_BYTES);
	memcpy(at, name, MIN(size, RS_COMM_BYTES - 1));
}

/* Both are 0 if the layout has no such field. */
RS_HOT_INLINE uint32_t rs_record_get32(const RsLayout *layout, RsPlace place, const uint8_t *record)
{
	return layout->places[place] ? rs_load32(record + layout->places[place], false) : 0;
}

RS_HOT_INLINE uint64_t rs_record_get64(const RsLayout *layout, RsPlace place, const uint8_t *record)
{
	return layout->places[place] ? rs_load64(record + layout->places[place], false) : 0;
}
