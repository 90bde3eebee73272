// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits a text into lines, and strips what editors, mail and logs have added to them. */
#pragma once

#include "base/file.h"

typedef struct {
	const RsFile *file;
	uint64_t offset;
	char mark[2]; /* the first bytes, which may be a byte order mark */
	char *buffer;
	uint32_t capacity;
	size_t at, used;
	char separator;
	bool is_drained;
	bool may_be_styled; /* the buffer may hold colours or no-break spaces */

	/* These describe the latest line. */
	uint64_t number; /* from 1 */
	size_t length;
	bool is_unfinished; /* the file ends inside it */
	bool is_too_long; /* only its start is given */
	bool is_logged; /* it had the prefix of dmesg or of a log */
	bool has_hole; /* zeros stand for some of it, as after a crash */
} RsTextLines;

/* Returns false if the file does not start like text. It must be cleared either way. */
bool rs_text_lines_init(RsTextLines *lines, const RsFile *file);
void rs_text_lines_clear(RsTextLines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsTextLines, rs_text_lines_clear)

/* Valid until the next call. NULL at the end. */
const char *rs_text_lines_next(RsTextLines *lines);
