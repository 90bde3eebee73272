// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/recent_texts.h"

#include "base/digits.h"

#define SLOT_BITS 13
#define LONGEST_RECORD 72
#define LONGEST_TEXT 84

typedef struct {
	uint16_t type;
	uint8_t size, length; /* a size of 0 means that the slot is empty */
	uint8_t record[LONGEST_RECORD];
	char text[LONGEST_TEXT];
} Slot;

struct RsRecentTexts {
	Slot slots[1 << SLOT_BITS];
};

RsRecentTexts *rs_recent_texts_new(RsPool *pool)
{
	return RS_POOL_NEW(pool, RsRecentTexts, 1);
}

static bool fits(const RsEvent *record)
{
	return record->size && record->size <= LONGEST_RECORD;
}

static size_t slot_of(const RsEvent *record)
{
	uint64_t hash = 0;

	for (size_t at = 0; at + sizeof(hash) <= record->size; at += sizeof(hash))
		hash = ((hash ^ hash >> 32) + rs_load64(record->payload + at, false)) *
		       UINT64_C(0x9e3779b97f4a7c15);
	return (size_t)(hash >> (64 - SLOT_BITS));
}

bool rs_recent_texts_append(const RsRecentTexts *texts, const RsEvent *record, GString *out)
{
	const Slot *slot = fits(record) ? &texts->slots[slot_of(record)] : NULL;

	if (!slot || slot->size != record->size || slot->type != record->type ||
	    memcmp(slot->record, record->payload, record->size) != 0)
		return false;
	rs_append_bytes(out, slot->text, slot->length);
	return true;
}

void rs_recent_texts_keep(RsRecentTexts *texts, const RsEvent *record, const GString *text)
{
	Slot *slot;

	if (!fits(record) || text->len > LONGEST_TEXT)
		return;
	slot = &texts->slots[slot_of(record)];
	slot->type = record->type;
	slot->size = (uint8_t)record->size;
	slot->length = (uint8_t)text->len;
	memcpy(slot->record, record->payload, record->size);
	memcpy(slot->text, text->str, text->len);
}
