// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the values of an event's fields in its text. */
#pragma once

#include "base/scan.h"
#include "import/text/event_patterns.h"
#include "model/synthetic_symbols.h"

#define RS_TEXT_FIELDS 32
#define RS_TEXT_STEPS 16
#define RS_MINOR_BITS 20 /* of a device's number */

typedef struct {
	char name[48];
	size_t length;
	RsValueKind kind;
	bool is_optional, is_one_if_absent;
} RsTextField;

/* A step matches a field, any text or nothing, and then the words in `after`. */
typedef struct {
	int field;
	RsValueKind kind;
	RsStringView after;
} RsPatternStep;

typedef struct {
	RsPatternStep steps[RS_TEXT_STEPS];
	unsigned int count;
} RsPattern;

typedef struct {
	RsTextField fields[RS_TEXT_FIELDS];
	unsigned int count;
	RsPattern *patterns;
	unsigned int n_patterns;
	bool is_settled; /* until then, NAME=VALUE pairs add fields */
} RsTextLayout;

typedef struct {
	uint32_t found, numeric; /* a bit for each field */
	RsStringView texts[RS_TEXT_FIELDS];
	uint64_t numbers[RS_TEXT_FIELDS];
} RsTextValues;

/* The pattern may be NULL. */
void rs_text_layout_init(RsPool *pool, RsTextLayout *layout, const RsEventPattern *known);

/* False if a field that is needed is missing or makes no sense. */
bool rs_text_read_fields(RsTextLayout *layout, const char *text, RsNamedCode *code,
			 RsTextValues *values);

/* Whether an unknown event is a known one with a garbled name. */
bool rs_text_is_misspelt(const char *name, const char *text);

/* Reads an address, or a kernel function's name, for which it makes up an address. */
const char *rs_scan_function(const char *at, RsNamedCode *code, uint64_t *address);
